package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/check"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

// checkPatience is how long a check may not pass before its feature counts as failed. It is still followed then.
const checkPatience = 5 * time.Minute

// errAgain ends a wait so that the attempt begins anew. It is no failure.
var errAgain = errors.New("the attempt must begin again")

// hold is what a run waits for at a gate, where it has no work slot.
type hold struct {
	// profiles are prerequisites or dependants, and others is all else.
	profiles, others []string
}

func (h hold) all() []string { return slices.Concat(h.others, h.profiles) }

func (h hold) isEmpty() bool { return len(h.profiles)+len(h.others) == 0 }

func (e *Engine) setHold(r *run, next hold) {
	if !slices.Equal(r.hold.all(), next.all()) {
		r.hold = next
		e.stirred.Notify()
	}
}

// awaitClearance holds a run until it may change the cluster. It has declared
// its claims by then, so that others' handovers and removals need not wait for it.
func (e *Engine) awaitClearance(ctx context.Context, r *run) error {
	var spent, begun bool
	e.locked(func() {
		record := e.recordAt(r)
		spent, begun = e.hasGivenUp(r), record != nil && record.Feature.Hash == r.order.feature.Hash
	})
	if spent {
		<-ctx.Done()
		return context.Cause(ctx)
	}
	if err := e.awaitHold(ctx, r, e.deploymentHold); err != nil {
		return err
	}
	if specs := r.order.feature.Settings.Checks.PreDeploy; len(specs) > 0 && !begun && !r.precheckPassed {
		if err := e.awaitChecks(ctx, r, check.OnDeployment("preDeployChecks", specs)); err != nil {
			return err
		}
		r.precheckPassed = true
		return e.awaitHold(ctx, r, e.deploymentHold)
	}
	return nil
}

func (e *Engine) deploymentHold(r *run) hold {
	record := e.recordAt(r)
	switch {
	case e.plan.Pauses(r.owner.Profile):
		return pauseHold()
	case record != nil && record.Feature.Hash == r.order.feature.Hash && !record.Unverified:
		return hold{} // This was provisioned before, and is only being mended.
	case !e.clusterIsReady():
		return hold{others: []string{"the cluster's readinessChecks"}}
	}
	return hold{profiles: e.unmetPrerequisites(r.owner.Profile)}
}

func pauseHold() hold { return hold{others: []string{"the end of the pause"}} }

// verify holds a run that has applied everything until its validateHealths pass.
// If the served APIs change meanwhile, a chart may have more to deploy first.
func (e *Engine) verify(ctx context.Context, r *run, apisChanged <-chan struct{}) error {
	var due bool
	e.locked(func() {
		record := e.recordAt(r)
		if due = record != nil && record.Unverified; due && record.AppliedAt != nil {
			r.checkedSince = record.AppliedAt.Time
		}
	})
	if !due {
		return nil
	}
	waiting, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if e.followsAPIs(r) {
		go func() {
			select {
			case <-apisChanged:
				cancel(errAgain)
			case <-waiting.Done():
			}
		}()
	}
	if err := e.awaitChecks(waiting, r, check.OnDeployment("validateHealths", r.order.feature.Settings.Checks.Health)); err != nil {
		return err
	}
	e.editRecord(ctx, r, func(record *inventory.Record) { record.Unverified, r.verified = false, true })
	// As in complete, the add-on is deployed whether or not this succeeds.
	_ = e.commit(e.lifetime)
	return nil
}

// awaitHold waits until holdOf, which reads the engine's state, finds nothing.
func (e *Engine) awaitHold(ctx context.Context, r *run, holdOf func(*run) hold) error {
	for {
		stirred := e.stirred.Next()
		var free bool
		e.locked(func() {
			found := holdOf(r)
			if free = found.isEmpty(); !free && r.state == configv1.FeatureProvisioned {
				e.setState(r, r.order.busyState(), failure{})
			}
			e.setHold(r, found)
		})
		if free {
			return context.Cause(ctx)
		}
		select {
		case <-stirred:
			r.began = time.Now()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// awaitChecks waits until all checks pass at once, and keeps the run's state true meanwhile.
func (e *Engine) awaitChecks(ctx context.Context, r *run, checks []*check.Check) error {
	if r.checkedSince.IsZero() {
		r.checkedSince = time.Now()
	}
	following, stop := context.WithCancel(ctx)
	results := e.checks.Follow(following, e.workerFor(r).cluster().dynamic, checks)
	defer func() {
		stop()
		for range results {
		}
	}()

	var findings check.Findings
	var outOfPatience <-chan time.Time
	for {
		var open bool
		select {
		case findings, open = <-results:
			if !open {
				return context.Cause(ctx)
			}
		case <-outOfPatience:
		}
		waited := time.Since(r.checkedSince)
		state, failed := stateAtChecks(r.order, findings, waited)
		if outOfPatience = nil; state != configv1.FeatureFailed {
			outOfPatience = time.After(checkPatience - waited)
		}
		e.locked(func() {
			e.setState(r, state, failed)
			e.setHold(r, hold{others: findings.Texts()})
		})
		if len(findings) == 0 {
			r.checkedSince = time.Time{}
			return nil
		}
	}
}

// stateAtChecks gives checks time: most do not pass at first, and a failure can roll a fleet back.
func stateAtChecks(o order, findings check.Findings, waited time.Duration) (configv1.FeatureStatus, failure) {
	if findings.AnyBroken() || len(findings) > 0 && waited >= checkPatience {
		return configv1.FeatureFailed, failure{plan.ReasonCheckFailed, plan.Clip(findings.String(), plan.MaxMessage)}
	}
	return o.busyState(), failure{}
}

// recordAt returns the record of a run's feature, or nil. The engine must be locked.
func (e *Engine) recordAt(r *run) *inventory.Record { return e.inventory.Records[r.owner] }

// deployedFeature returns the last feature whose deployment began for an owner, or a zero one. The engine must not be locked.
func (e *Engine) deployedFeature(owner inventory.Owner) plan.Feature {
	e.mu.Lock()
	defer e.mu.Unlock()
	if record := e.inventory.Records[owner]; record != nil {
		return record.Feature
	}
	return plan.Feature{}
}

// editRecord changes a run's record, unless there is none or the run has been replaced.
func (e *Engine) editRecord(ctx context.Context, r *run, edit func(*inventory.Record)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if record := e.recordAt(r); record != nil && ctx.Err() == nil {
		edit(record)
		e.edited()
	}
}
