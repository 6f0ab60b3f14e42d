// Package local applies the items with deploymentType Local to the hub itself.
//
// One engine serves them all, so that conflicts between profiles and between
// clusters are settled as they are in a spoke. It starts when the first item comes.
package local

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/pkg/broadcast"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/engine"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/task"
)

// +kubebuilder:rbac:groups="",resources=serviceaccounts,verbs=impersonate
// +kubebuilder:rbac:groups=apiregistration.k8s.io,resources=apiservices,verbs=get;list;watch

const (
	// Namespace holds the ledger and the engine's state, apart from that of a hub which also manages itself.
	Namespace  = "capstan-local"
	ledgerName = "capstan-ledger"

	maxActive   = 4
	openTimeout = 5 * time.Second
	// writeInterval gathers the orders of many summaries into one write.
	writeInterval = 100 * time.Millisecond
)

// Deployer keeps the ledger, and runs the engine that carries it out.
type Deployer struct {
	hub      *rest.Config
	secrets  corev1client.SecretInterface
	document *content.Document[ledger]
	wake     func(summary client.ObjectKey)
	log      logr.Logger

	holdingsChanged func(fleet.ClusterID)

	// parts belongs to Start.
	parts parts

	// ordered is notified when the ledger changes, and informed when more is known of how it stands.
	ordered, informed broadcast.Signal

	mu     sync.Mutex
	ledger ledger
	loaded bool
	// published is the Plan of the ledger as it was last stored.
	published *plan.Plan
	report    *plan.Report
	// holdings and predictions are nil until the engine has told them.
	holdings    map[fleet.ClusterID][]plan.Holding
	predictions map[plan.Profile]*plan.Predictions
	// resumed is set if nothing was applied before this process, or if that cannot be learnt.
	resumed  bool
	writeErr error
}

// NewDeployer returns a Deployer that calls wake, which must not block, for a summary whose state may have changed.
func NewDeployer(hub *rest.Config, secrets corev1client.SecretsGetter, wake func(summary client.ObjectKey), log logr.Logger) *Deployer {
	own := secrets.Secrets(Namespace)
	return &Deployer{
		hub: hub, secrets: own, document: content.NewDocument[ledger](own, ledgerName, plan.Format),
		wake: wake, log: log.WithValues("cluster", "hub"), published: &plan.Plan{}, holdingsChanged: func(fleet.ClusterID) {},
	}
}

// Start implements manager.Runnable.
func (d *Deployer) Start(ctx context.Context) error {
	stored, ok := d.load(ctx)
	if !ok {
		return nil
	}
	var stopEngine func()
	for delays := task.Delays(writeInterval, 10*time.Second); ; {
		ordered := d.ordered.Next()
		d.mu.Lock()
		next := d.ledger
		next.Orders = maps.Clone(next.Orders)
		d.mu.Unlock()

		err := d.publish(ctx, next, next.Sequence != stored)
		if stopEngine == nil && next.Sequence > 0 && err == nil {
			if stopEngine, err = d.startEngine(ctx); err != nil {
				return err
			}
			defer stopEngine() // This is reached once.
		}
		delay := writeInterval
		if err != nil {
			delay = delays.Step()
		} else {
			stored, delays = next.Sequence, task.Delays(writeInterval, 10*time.Second)
			select {
			case <-ordered:
				delay /= 10
			case <-ctx.Done():
			}
		}
		if !task.Pause(ctx, delay) {
			return nil
		}
	}
}

// load reads the ledger, however long that takes, and returns its sequence. One that
// is lost is begun afresh: the summaries fill it again, and the engine removes nothing meanwhile.
func (d *Deployer) load(ctx context.Context) (sequence int64, ok bool) {
	for delays, logged := task.Delays(writeInterval, 10*time.Second), false; ; logged = true {
		stored, err := d.document.Load(ctx)
		if err == nil || content.IsLost(err) {
			d.mu.Lock()
			defer d.mu.Unlock()
			d.ledger, d.loaded, d.resumed = *cmp.Or(stored, &ledger{}), true, stored == nil
			d.informed.Notify()
			return d.ledger.Sequence, true
		}
		if !logged && ctx.Err() == nil {
			d.log.Error(err, "Cannot learn what is applied to the hub")
		}
		if !task.Pause(ctx, delays.Step()) {
			return 0, false
		}
	}
}

// publish stores the ledger before the engine hears of it, so that no restart goes back on an order.
func (d *Deployer) publish(ctx context.Context, next ledger, changed bool) error {
	composed, err := compose(next, &d.parts)
	if err == nil && changed {
		if err = d.document.Save(ctx, &next); err != nil {
			// The write may have happened all the same, and the next must name that version.
			_, _ = d.document.Load(ctx)
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if err != nil || d.writeErr != nil {
		d.resumed = true
		d.wakeAll()
	}
	if d.writeErr = err; err == nil {
		d.published = composed
	}
	d.informed.Notify()
	return err
}

func (d *Deployer) startEngine(ctx context.Context) (stop func(), err error) {
	e, err := engine.New(engine.Options{
		Cluster: d.hub, Mailbox: courier{d}, Store: d.secrets, WithoutStoredPlan: true, Confine: confine, MaxActive: maxActive, Log: d.log,
	})
	if err != nil {
		return nil, fmt.Errorf("starting the engine for the hub: %w", err)
	}
	return task.Start(ctx, func(ctx context.Context) {
		defer task.Start(ctx, func(ctx context.Context) { e.KeepAnnexes(ctx, courier{d}) })()
		e.Run(ctx)
	}), nil
}

// await returns once known, which is called with the Deployer locked, is true.
func (d *Deployer) await(ctx context.Context, known func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	for {
		changed := d.informed.Next()
		d.mu.Lock()
		done := known()
		d.mu.Unlock()
		if done {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return fmt.Errorf("learning what is applied to the hub: %w", ctx.Err())
		}
	}
}

// The rest is called with the Deployer locked.

func (d *Deployer) set(o order) {
	if d.ledger.Orders == nil {
		d.ledger.Orders = map[string]order{}
	}
	d.ledger.Orders[o.Pair.key()] = o
	d.edited()
}

func (d *Deployer) edited() {
	d.ledger.Sequence++
	d.ordered.Notify()
}

// withdraw gives an order its withdrawal. One that has begun can still be turned into leaving.
func (d *Deployer) withdraw(o order, leave bool) order {
	if o.Withdrawal == nil || leave && !o.Withdrawal.Leave {
		o.Withdrawal = &plan.Withdrawal{ID: fmt.Sprint(d.ledger.Sequence + 1), Profile: o.Pair.inPlan(), Leave: leave}
		d.set(o)
	}
	return o
}

// read takes in the engine's Report, and forgets the orders whose withdrawal it confirms.
func (d *Deployer) read(report *plan.Report) {
	d.report = report
	d.wakeAll()
	for key, o := range d.ledger.Orders {
		if o.Withdrawal != nil && slices.Contains(report.Withdrawn, o.Withdrawal.ID) {
			delete(d.ledger.Orders, key)
			d.edited()
		}
	}
	d.informed.Notify()
}

func (d *Deployer) wakeAll() {
	for _, o := range d.ledger.Orders {
		d.wake(fleet.SummaryKey(o.Pair.Profile, o.Pair.Cluster))
	}
}

func (d *Deployer) problem() string {
	switch {
	case d.writeErr != nil:
		return d.writeErr.Error()
	case d.report != nil:
		return d.report.Problem
	default:
		return ""
	}
}
