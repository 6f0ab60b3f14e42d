package engine

import (
	"cmp"
	"context"

	"capstan.dev/capstan/pkg/check"
	"capstan.dev/capstan/pkg/health"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

// vitals follow a provisioned feature. Engine.mu guards them.
type vitals struct {
	stop context.CancelFunc

	// These are each zero until they have been looked at.
	workloads, checks, restarts plan.Health
}

// health is zero until all has been looked at.
func (v *vitals) health() plan.Health {
	if v == nil || v.workloads.State == "" || v.checks.State == "" || v.restarts.State == "" {
		return plan.Health{}
	}
	return health.Worst(v.workloads, v.checks, v.restarts)
}

func (v *vitals) end() {
	if v != nil {
		v.stop()
	}
}

// followHealth begins afresh to follow a provisioned feature, until its run is replaced. The engine must be locked.
func (e *Engine) followHealth(r *run) {
	r.vitals.end()
	ctx, stop := context.WithCancel(e.lifetime)
	healthy := plan.Health{State: plan.Healthy}
	v := &vitals{stop: stop, workloads: healthy, checks: healthy, restarts: healthy}
	r.vitals = v

	record := e.recordAt(r)
	if record == nil {
		return
	}
	client := e.as(e.identityOf(r)).dynamic
	note := func(part *plan.Health, found plan.Health) {
		e.mu.Lock()
		defer e.mu.Unlock()
		if ctx.Err() == nil {
			*part = found
			e.noteHealth(r)
		}
	}

	was := cmp.Or(record.Health.State, plan.Progressing)
	if r.order.feature.Settings.Reloader && was == plan.Progressing {
		v.restarts = plan.Health{}
		e.tasks.Go(func() {
			e.followRestarts(ctx, r.owner.Profile, func(found plan.Health) { note(&v.restarts, found) })
		})
	}
	if workloads := workloadsIn(record.Items); len(workloads) > 0 {
		v.workloads = plan.Health{}
		e.tasks.Go(func() {
			e.monitor.Follow(ctx, client, workloads, was, func(found plan.Health) { note(&v.workloads, found) })
		})
	}
	if specs := r.order.feature.Settings.Checks.Health; len(specs) > 0 {
		if !r.verified {
			v.checks = plan.Health{}
		}
		r.verified = false
		e.tasks.Go(func() {
			for findings := range e.checks.Follow(ctx, client, check.OnDeployment("validateHealths", specs)) {
				if len(findings) == 0 {
					note(&v.checks, healthy)
				} else {
					note(&v.checks, plan.Health{State: plan.Unhealthy, Message: findings.String()})
				}
			}
		})
	}
}

// noteHealth stores a change of state, from which a restarted engine goes on.
func (e *Engine) noteHealth(r *run) {
	e.stirred.Notify()
	record, now := e.recordAt(r), r.vitals.health()
	if record == nil || now.State == "" || now.State == record.Health.State {
		return
	}
	if now.State == plan.Unhealthy || record.Health.State == plan.Unhealthy {
		e.logFor(r).Info("Health changed", "state", now.State, "cause", now.Message)
	}
	record.Health = now
	e.edited()
}

// healthOf returns what a Report says of a provisioned feature. The record's health is cleared by each deployment.
func healthOf(r *run, record *inventory.Record) plan.Health {
	var stored plan.Health
	if record != nil {
		stored = record.Health
	}
	return cmp.Or(r.vitals.health(), stored, plan.Health{State: plan.Progressing, Message: "its workloads and checks have not been looked at yet"})
}

func workloadsIn(items inventory.Items) (workloads []inventory.ID) {
	for _, id := range items.InOrder() {
		if release := items[id].Release; release != nil {
			workloads = append(workloads, workloadsIn(release.Objects)...)
		} else if health.IsWorkload(id.GroupKind()) {
			workloads = append(workloads, id)
		}
	}
	return workloads
}
