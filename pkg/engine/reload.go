package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/redact"
	"capstan.dev/capstan/pkg/reload"
	"capstan.dev/capstan/pkg/task"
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
		keeper := e.keeperOf(workload)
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

// followRestarts reports Progressing until the reloader has restarted what a deployment calls for, in any feature
// of the profile. The old pods would otherwise vouch for the new configuration, and a rollout go on to the next cluster.
func (e *Engine) followRestarts(ctx context.Context, profile plan.Profile, report func(plan.Health)) {
	for delays := task.Delays(retryDelay, time.Minute); ; {
		awaited := e.dueRestart(ctx, profile)
		if awaited == "" {
			report(plan.Health{State: plan.Healthy})
			return
		}
		report(plan.Health{State: plan.Progressing, Message: awaited})
		if !task.Pause(ctx, delays.Step()) {
			return
		}
	}
}

// dueRestart names the first of a profile's workloads that may have yet to be restarted.
func (e *Engine) dueRestart(ctx context.Context, profile plan.Profile) string {
	var workloads []reloaded
	e.locked(func() { workloads = e.reloadedWorkloads().UnsortedList() })
	workloads = slices.DeleteFunc(workloads, func(workload reloaded) bool { return workload.owner.Profile != profile })
	slices.SortFunc(workloads, func(a, b reloaded) int { return cmp.Compare(a.id.String(), b.id.String()) })
	for _, workload := range workloads {
		keeper := e.keeperOf(workload)
		switch due, err := reload.IsDue(ctx, keeper.cluster().dynamic, workload.id, keeper.Baseline()); {
		case due:
			return workload.id.String() + ": the reloader has yet to restart it"
		case err != nil && !isRefusal(err): // What the reloader may not read, it does not restart.
			return fmt.Sprintf("%s: the reloader cannot follow it: %v", workload.id, redact.LocalPorts(err))
		}
	}
	return ""
}

func (e *Engine) keeperOf(workload reloaded) reloadKeeper {
	return reloadKeeper{&worker{Engine: e, owner: workload.owner, identity: workload.identity}, workload.id}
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
		// At once, so that no Report has the restart as done and the health from before it.
		if r, record := k.runs[k.owner], k.inventory.Records[k.owner]; len(restartedFor) > 0 && r != nil && r.vitals != nil && record != nil {
			record.Health = plan.Health{}
			k.followHealth(r)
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
