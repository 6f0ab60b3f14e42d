package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

var errSuperseded = errors.New("interrupted by a newer order while")

// run carries out one order.
type run struct {
	owner  inventory.Owner
	order  order
	cancel func()
	done   chan struct{}

	// watching is set once what was deployed before the engine started is watched for drift again.
	watching bool

	// began is when the attempt under way got to work.
	began time.Time
	// precheckPassed is set once the preDeployChecks have passed, so that a retry does not run them again.
	precheckPassed bool
	// checkedSince is when the checks that the run waits for began not to pass.
	checkedSince time.Time

	// The rest is guarded by Engine.mu.

	// claims is what the order asks for. It is nil until the order's content has arrived.
	claims claims

	state   configv1.FeatureStatus
	failure failure
	hold    hold

	// vitals is set once the feature is provisioned, and verified until then if validateHealths have just passed.
	vitals   *vitals
	verified bool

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
		if r.order.dryRun || r.order.paused {
			e.stopWatching(r)
		}
		e.execute(ctx, r)
	})
}

// stopWatching ends the repair of all that a run's feature holds.
func (e *Engine) stopWatching(r *run) {
	var ids []inventory.ID
	e.locked(func() {
		for id, item := range e.inventory.Items(r.owner) {
			if ids = append(ids, id); item.Release != nil {
				ids = append(ids, item.Release.Objects.InOrder()...)
			}
		}
	})
	for _, id := range ids {
		e.detector.Forget(id, managerOf(r.owner, id))
	}
	e.detector.Sweep()
	r.watching = false
}

// execute attempts the order until it is carried out, and then for as long as
// it depends on the cluster's APIs.
func (e *Engine) execute(ctx context.Context, r *run) {
	for retries := r.newRetries(); e.awaitUnpaused(ctx); {
		apisChanged, engineChanged := e.view.Changed(), e.changed.Next()
		r.began = time.Now()
		err := guarded(func() error { return e.attempt(ctx, r, apisChanged) })
		if errors.Is(err, errAgain) {
			continue
		}
		reason, final := e.conclude(ctx, r, err)
		if final {
			return
		}

		var retry <-chan time.Time
		var early <-chan struct{}
		switch reason {
		case "":
			if r.order.paused || !e.followsAPIs(r) {
				return
			}
			retries, early = r.newRetries(), apisChanged
		case plan.ReasonAPIUnavailable:
			early = apisChanged
		case plan.ReasonConflict, plan.ReasonDeliveryFailed:
			early = engineChanged
		}
		if err != nil {
			retry = time.After(retries.delay(reason))
		}
		select {
		case <-ctx.Done():
		case <-retry:
			retries.waited(reason)
		case <-early:
		}
	}
}

// guarded keeps a panic to the feature that caused it.
func guarded(attempt func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the engine panicked: %v", cause)
		}
	}()
	return attempt()
}

func (e *Engine) attempt(ctx context.Context, r *run, apisChanged <-chan struct{}) error {
	if r.order.withdrawal != nil {
		if err := e.awaitRemovalClearance(ctx, r); err != nil {
			return err
		}
		return e.withdraw(ctx, r)
	}
	// What runs now stays protected even if the new order's content never arrives.
	var resumeErr error
	if !r.order.dryRun && !r.order.paused {
		resumeErr = e.resumeWatching(ctx, r)
	}
	if r.order.feature == nil {
		return resumeErr
	}

	var holds, complete bool
	e.locked(func() {
		record := e.recordAt(r)
		holds = record != nil && len(record.Items) > 0
		if complete = record != nil && record.Complete && record.Feature.Hash == r.order.feature.Hash; complete && r.claims == nil {
			r.claims = claimsOn(record.Items)
			e.changed.Notify()
		}
	})
	var err error
	switch {
	case r.order.removesAll():
		if holds {
			if err := e.awaitClearance(ctx, r); err != nil {
				return err
			}
		}
		return e.withdraw(ctx, r)
	case !complete:
		err = e.deploy(ctx, r)
	case r.owner.Feature == configv1.FeatureHelm && !r.order.paused:
		err = errors.Join(resumeErr, e.followAPIs(ctx, r))
	default:
		err = resumeErr
	}
	if err != nil {
		return err
	}
	return e.verify(ctx, r, apisChanged)
}

func (e *Engine) deploy(ctx context.Context, r *run) error {
	deploy := e.deployObjects
	if r.owner.Feature == configv1.FeatureHelm {
		deploy = e.deployReleases
	}
	if err := deploy(ctx, r); err != nil {
		return err
	}
	r.watching = true
	e.complete(ctx, r)
	return nil
}

// begin records that a run is about to change the cluster.
func (e *Engine) begin(r *run) {
	record := e.inventory.Record(r.owner)
	if record.Feature.Hash != r.order.feature.Hash {
		record.Supersede(record.Feature.Hash)
		record.Unverified, record.Health = true, plan.Health{}
	} else if !record.Complete {
		return
	}
	record.Feature, record.Complete = *r.order.feature, false
	if !record.Feature.Settings.DetectsDrift() {
		record.Drift = nil
	}
	e.edited()
}

// complete records success before it is reported, so that a restart repeats
// nothing. A run that was displaced at the last moment has not got all that it wanted.
func (e *Engine) complete(ctx context.Context, r *run) {
	e.editRecord(ctx, r, func(record *inventory.Record) {
		record.Complete, record.AppliedAt, record.Failures = true, new(metav1.Now().Rfc3339Copy()), inventory.Failures{}
		record.Unverified = record.Unverified && len(r.order.feature.Settings.Checks.Health) > 0
	})
	// The add-on is deployed whether or not this succeeds, and housekeeping tries again.
	_ = e.commit(e.lifetime)
}
