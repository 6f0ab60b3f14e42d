package engine

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"

	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/redact"
	"capstan.dev/capstan/pkg/reload"
)

// reloaded is a workload of a feature that has the reloader on.
type reloaded struct {
	owner    inventory.Owner
	identity plan.Identity
	id       inventory.ID
}

// reloadWorkloads restarts such workloads when what they mount changes. It needs no hub.
func (e *Engine) reloadWorkloads(ctx context.Context) {
	keepFollowers(ctx, e, e.reloadedWorkloads, func(ctx context.Context, workload reloaded) {
		keeper := reloadKeeper{&worker{Engine: e, owner: workload.owner, identity: workload.identity}, workload.id}
		reload.Follow(ctx, keeper.cluster().dynamic, workload.id, keeper)
		keeper.Hindered(nil)
		keeper.forgetIfOff()
	})
}

func (e *Engine) reloadedWorkloads() sets.Set[reloaded] {
	workloads := sets.New[reloaded]()
	var collect func(inventory.Owner, inventory.Items)
	collect = func(owner inventory.Owner, items inventory.Items) {
		for id, item := range items {
			if item.Release != nil {
				collect(owner, item.Release.Objects)
			} else if reload.Covers(id.GroupKind()) {
				workloads.Insert(reloaded{owner, e.deployedIdentity(owner), id})
			}
		}
	}
	for owner, record := range e.inventory.Records {
		if record.Feature.Settings.Reloader {
			collect(owner, record.Items)
		}
	}
	return workloads
}

// reloadKeeper keeps a workload's baseline in the inventory, so that a change made while the engine was down is not missed.
type reloadKeeper struct {
	*worker
	id inventory.ID
}

func (k reloadKeeper) AwaitTurn(ctx context.Context) bool {
	for {
		changed := k.changed.Next()
		var free bool
		if k.locked(func() {
			r := k.runs[k.owner]
			free = r != nil && !k.plan.Pauses(k.owner.Profile) && !r.order.dryRun && !r.order.removesAll()
		}); free {
			return ctx.Err() == nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

func (k reloadKeeper) MayRestart(ctx context.Context) error { return k.checkAccount(ctx, k.identity) }

func (k reloadKeeper) Baseline() (baseline reload.Baseline) {
	k.locked(func() {
		for _, holding := range k.inventory.Holdings(k.id) {
			baseline = holding.Item.Mounts
		}
	})
	return baseline
}

func (k reloadKeeper) Advance(baseline reload.Baseline, restartedFor []string) {
	if len(restartedFor) > 0 {
		k.log.Info("Restarted", "profile", k.owner.Profile.String(), "feature", k.owner.Feature, "object", k.id.String(), "changed", restartedFor)
	}
	k.locked(func() {
		for _, holding := range k.inventory.Holdings(k.id) {
			holding.Item.Mounts = baseline
			k.edited()
		}
	})
	// The workload is followed whether or not this succeeds, and housekeeping tries again.
	_ = k.commit(k.lifetime)
}

func (k reloadKeeper) Hindered(err error) {
	if err == nil {
		k.setAwaited(nil)
		return
	}
	k.setAwaited([]string{fmt.Sprintf("%s: the reloader cannot follow it: %v", k.id, redact.LocalPorts(err))})
}

// forgetIfOff keeps the reloader, if it is switched on again, from restarting for what changed meanwhile.
func (k reloadKeeper) forgetIfOff() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, holding := range k.inventory.Holdings(k.id) {
		if holding.Item.Mounts != nil && !k.inventory.Records[holding.Owner].Feature.Settings.Reloader {
			holding.Item.Mounts = nil
			k.edited()
		}
	}
}
