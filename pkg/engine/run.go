package engine

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/discovery"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/redact"
	"capstan.dev/capstan/pkg/task"
)

// retryDelay is the first delay after most failures.
const retryDelay = 250 * time.Millisecond

var errSuperseded = errors.New("interrupted by a newer order while")

// run carries out one order.
type run struct {
	owner  inventory.Owner
	order  order
	cancel func()
	done   chan struct{}

	// watching is set once what was deployed before the engine started is watched for drift again.
	watching bool

	// The rest is guarded by Engine.mu.

	// claims is what the order asks for. It is nil until the order's content has arrived.
	claims claims

	state   configv1.FeatureStatus
	failure failure

	// deployed is what this run has already deployed, and a retry leaves alone.
	deployed sets.Set[inventory.ID]
	// acted is set when the cluster has been changed, until that is logged.
	acted bool

	releaseErrors map[inventory.ID]error
	preview       preview
	// checking is set while a check of the releases' records is due.
	checking bool

	// unreachable is what could not be removed because its API is down. Nothing else waits for that.
	unreachable sets.Set[inventory.ID]
}

type failure struct{ reason, message string }

func newRun(owner inventory.Owner, order order) *run {
	return &run{
		owner: owner, order: order, done: make(chan struct{}),
		deployed: sets.New[inventory.ID](), unreachable: sets.New[inventory.ID](), releaseErrors: map[inventory.ID]error{},
	}
}

func (r *run) hasEnded() bool {
	if r == nil {
		return true
	}
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

func (e *Engine) launch(r, previous *run) {
	ctx, cancel := context.WithCancelCause(e.lifetime)
	r.cancel = func() { cancel(errSuperseded) }
	e.tasks.Go(func() {
		defer close(r.done)
		defer r.cancel()
		if previous != nil {
			<-previous.done
			r.watching = previous.watching
		}
		e.execute(ctx, r)
	})
}

// execute attempts the order until it is carried out, and then for as long as
// it depends on the cluster's APIs.
func (e *Engine) execute(ctx context.Context, r *run) {
	for backoff := r.backoff(); e.awaitUnpaused(ctx); {
		apisChanged, engineChanged := e.view.Changed(), e.changed.Next()
		started := time.Now()
		err := e.attempt(ctx, r)
		if ctx.Err() != nil {
			return
		}
		reason := e.conclude(r, err, time.Since(started))

		var retry <-chan time.Time
		var early <-chan struct{}
		switch reason {
		case "":
			if !e.followsAPIs(r) {
				return
			}
			backoff, early = r.backoff(), apisChanged
		case plan.ReasonAPIUnavailable:
			early = apisChanged
		case plan.ReasonConflict, plan.ReasonDeliveryFailed:
			early = engineChanged
		}
		if err != nil {
			retry = time.After(backoff.Step())
		}
		select {
		case <-ctx.Done():
		case <-retry:
		case <-early:
		}
	}
}

// backoff is slower for Helm, where each retry runs hooks and makes a revision.
func (r *run) backoff() *wait.Backoff {
	if r.owner.Feature == configv1.FeatureHelm {
		return task.Delays(2*time.Second, 3*time.Minute)
	}
	return task.Delays(retryDelay, 40*time.Second)
}

func (e *Engine) attempt(ctx context.Context, r *run) error {
	if r.order.withdrawal != nil {
		return e.withdraw(ctx, r)
	}
	// What runs now stays protected even if the new order's content never arrives.
	resumeErr := e.resumeWatching(ctx, r)
	if r.order.feature == nil {
		return resumeErr
	}

	var complete bool
	e.locked(func() {
		record := e.inventory.Records[r.owner]
		if complete = record != nil && record.Complete && record.Feature.Hash == r.order.feature.Hash; complete && r.claims == nil {
			r.claims = claimsOn(record.Items)
			e.changed.Notify()
		}
	})
	var err error
	switch {
	case len(r.order.feature.Parts) == 0:
		return e.withdraw(ctx, r)
	case complete && r.owner.Feature == configv1.FeatureHelm:
		return errors.Join(resumeErr, e.followAPIs(ctx, r))
	case complete:
		return resumeErr
	case r.owner.Feature == configv1.FeatureHelm:
		err = e.deployReleases(ctx, r)
	default:
		err = e.deployObjects(ctx, r)
	}
	if err == nil {
		r.watching = true
		e.complete(ctx, r)
	}
	return err
}

// begin records that a run is about to change the cluster.
func (e *Engine) begin(r *run) {
	record := e.inventory.Record(r.owner)
	if record.Complete || record.Feature.Hash != r.order.feature.Hash {
		record.Feature, record.Complete = *r.order.feature, false
		if !record.Feature.Settings.DetectsDrift() {
			record.Drift = nil
		}
		e.edited()
	}
}

// complete records success before it is reported, so that a restart repeats nothing.
func (e *Engine) complete(ctx context.Context, r *run) {
	e.locked(func() {
		// A run that was displaced at the last moment has not got all that it wanted.
		if ctx.Err() == nil {
			record := e.inventory.Record(r.owner)
			record.Complete, record.AppliedAt = true, new(metav1.Now().Rfc3339Copy())
			e.edited()
		}
	})
	// The add-on is deployed whether or not this succeeds, and housekeeping tries again.
	_ = e.commit(e.lifetime)
}

// conclude sets a run's state from the outcome of an attempt, and returns the reason if it failed.
func (e *Engine) conclude(r *run, err error, took time.Duration) string {
	e.detector.Sweep()
	e.mu.Lock()
	defer e.mu.Unlock()

	log := e.log.WithValues("profile", r.owner.Profile.String(), "feature", r.owner.Feature)
	if r.order.feature != nil {
		log = log.WithValues("revision", r.order.feature.Revision)
	}
	state, failed := configv1.FeatureProvisioned, failure{}
	switch {
	case err != nil:
		state, failed = configv1.FeatureFailed, failure{reasonFor(err, r.order), plan.Clip(redact.LocalPorts(err).Error(), plan.MaxMessage)}
		if failed != r.failure {
			log.Error(errors.New(failed.message), "Failed", "reason", failed.reason)
		}
	case r.acted && r.order.withdrawal != nil && r.order.withdrawal.Leave:
		log.Info("Released")
	case r.acted && r.order.removesAll():
		log.Info("Removed", "duration", took.Round(time.Millisecond).String())
	case r.acted:
		log.Info("Deployed", "duration", took.Round(time.Millisecond).String())
	}
	r.acted = r.acted && err != nil

	// Not for a new message alone, or a run that is woken by this would wake itself.
	if state != r.state || failed.reason != r.failure.reason {
		e.changed.Notify()
	}
	if r.state, r.failure = state, failed; err == nil {
		r.preview.releases, r.preview.objects = nil, nil
	}
	e.stirred.Notify()
	return failed.reason
}

func reasonFor(err error, order order) string {
	switch {
	case is[*conflictError](err):
		return plan.ReasonConflict
	case is[*deliveryError](err):
		return plan.ReasonDeliveryFailed
	case is[*discovery.UnavailableError](err):
		return plan.ReasonAPIUnavailable
	case order.removesAll():
		return plan.ReasonRemovalFailed
	default:
		return plan.ReasonDeployFailed
	}
}

func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}
