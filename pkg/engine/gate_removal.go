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

// accountInterval is how often a tenant's removal that waits for a check asks whether the tenant still has its rights.
const accountInterval = 30 * time.Second

// awaitRemovalClearance holds a withdrawal until its dependants are gone and its preDeleteChecks pass.
func (e *Engine) awaitRemovalClearance(ctx context.Context, r *run) error {
	withdrawal := r.order.withdrawal
	checks := withdrawal.Checks.For(r.owner.Feature)
	var begun, held bool
	e.locked(func() {
		record := e.recordAt(r)
		begun, held = record != nil && record.Removal.ID == withdrawal.ID, !e.removalHold(r).isEmpty()
	})
	if !begun && !r.order.paused && (held || len(checks.PreDelete) > 0) {
		// The add-on stays in service for now. A failure to watch it is no reason to keep it longer.
		_ = e.resumeWatching(ctx, r)
	}
	if err := e.awaitHold(ctx, r, e.removalHold); err != nil || begun || withdrawal.Leave {
		return err
	}
	if err := e.awaitRemovalChecks(ctx, r, check.OnRemoval("preDeleteChecks", checks.PreDelete, nil)); err != nil {
		return err
	}
	if err := e.awaitHold(ctx, r, e.removalHold); err != nil {
		return err
	}
	apis, err := e.view.Current()
	if err != nil {
		return err
	}
	e.editRecord(ctx, r, func(record *inventory.Record) {
		record.Removal = inventory.Removal{ID: withdrawal.ID, Served: check.ServedKinds(checks.PostDelete, apis)}
		record.Unverified, record.Health = true, plan.Health{}
	})
	return nil
}

func (e *Engine) removalHold(r *run) hold {
	withdrawal := r.order.withdrawal
	// A profile that holds nothing may still be the link between its dependants and its prerequisites.
	isLink := len(withdrawal.DependsOn) > 0 && r.owner.Feature == configv1.FeatureResources
	switch {
	case e.recordAt(r) == nil && !isLink:
		return hold{}
	case e.plan.Pauses(r.owner.Profile):
		return pauseHold()
	case withdrawal.Leave:
		return hold{}
	}
	return hold{profiles: remainingDependants(e.plan, e.inventory, r.owner.Profile)}
}

// awaitRemoved holds a withdrawal that has removed everything until its postDeleteChecks pass.
func (e *Engine) awaitRemoved(ctx context.Context, r *run) error {
	withdrawal := r.order.withdrawal
	if withdrawal == nil || withdrawal.Leave {
		return nil
	}
	var served []string
	e.locked(func() {
		if record := e.recordAt(r); record != nil {
			served = record.Removal.Served
		}
	})
	return e.awaitRemovalChecks(ctx, r, check.OnRemoval("postDeleteChecks", withdrawal.Checks.For(r.owner.Feature).PostDelete, served))
}

// awaitRemovalChecks runs none for a feature that was never deployed, or whose tenant cannot remove it any more.
func (e *Engine) awaitRemovalChecks(ctx context.Context, r *run, checks []*check.Check) error {
	deployed := e.deployedFeature(r.owner)
	if len(checks) == 0 || deployed.Hash == "" {
		return nil
	}
	identity := deployed.Settings.Identity
	if identity.IsZero() {
		return e.awaitChecks(ctx, r, checks)
	}
	for !e.isPowerless(ctx, r, identity) {
		bounded, cancel := context.WithTimeoutCause(ctx, accountInterval, errAgain)
		err := e.awaitChecks(bounded, r, checks)
		if cancel(); !errors.Is(err, errAgain) {
			return err
		}
	}
	e.locked(func() { e.setHold(r, hold{}) })
	return nil
}

// isPowerless reports whether a tenant has lost its account or its rights. Its checks could then
// only hold a withdrawal for ever, and guard nothing. A check that alone is forbidden still holds.
func (e *Engine) isPowerless(ctx context.Context, r *run, identity plan.Identity) bool {
	if isRefusal(e.checkAccount(ctx, identity)) {
		return true
	}
	var held []inventory.ID
	var leftBehind bool
	e.locked(func() {
		held, leftBehind = e.inventory.Items(r.owner).InOrder(), len(e.inventory.LeftBehind[r.order.withdrawal.ID]) > 0
	})
	if len(held) == 0 {
		return leftBehind
	}
	permit := e.newPermit(r.owner.Profile, identity)
	return !slices.ContainsFunc(held, func(id inventory.ID) bool { return !isRefusal(permit.check(ctx, id)) })
}
