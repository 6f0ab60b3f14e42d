package link

import (
	"context"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/pkg/broadcast"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/task"
)

// annex is an outbox that is delivered in the background, so that neither a Report nor a heartbeat waits for it.
type annex struct {
	outbox

	latest  atomic.Pointer[account]
	doubted atomic.Bool
	changed broadcast.Signal
}

type account struct {
	encode func() (capstanv1.ReportSpec, error)
	blank  bool
}

// SetHoldings implements engine.Annexes.
func (l *Link) SetHoldings(holdings *plan.Holdings) {
	l.holdings.set(account{encode: holdings.Encode, blank: len(holdings.Features) == 0})
}

// SetPredictions implements engine.Annexes.
func (l *Link) SetPredictions(predictions *plan.Predictions) {
	l.predictions.set(account{encode: predictions.Encode, blank: len(predictions.Features) == 0})
}

func (a *annex) set(latest account) {
	a.latest.Store(&latest)
	a.changed.Notify()
}

// doubt has the hub's copy read again.
func (a *annex) doubt() {
	a.doubted.Store(true)
	a.changed.Notify()
}

// keepCurrent delivers an annex each time that it changes, until ctx ends.
func (l *Link) keepCurrent(ctx context.Context, a *annex) {
	newDelays := func() func() time.Duration { return task.Delays(250*time.Millisecond, time.Minute).Step }
	for delay, logged := newDelays(), false; ; {
		changed := a.changed.Next()
		var retry <-chan time.Time
		err := l.deliverAnnex(ctx, a)
		if err == nil {
			delay, logged = newDelays(), false
		} else {
			retry = time.After(delay())
		}
		// The heartbeat tells of all other trouble.
		if !logged && (apierrors.IsForbidden(err) || apierrors.IsNotFound(err)) {
			logged = true
			l.log.Error(err, "ClusterConfigurations and dry runs may be out of date", "advice", "if the hub is older than this agent, run capstanctl init")
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-retry:
		}
	}
}

func (l *Link) deliverAnnex(ctx context.Context, a *annex) error {
	a.Lock()
	defer a.Unlock()
	if a.doubted.Swap(false) {
		a.onHub = nil
	}
	if latest := a.latest.Load(); latest != nil {
		a.encode, a.blank = latest.encode, latest.blank
	}
	return l.deliver(ctx, &a.outbox)
}
