package health

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"

	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/redact"
	"capstan.dev/capstan/pkg/watches"
)

// maxCauses is how many causes a message names.
const maxCauses = 3

// Monitor follows the workloads of one cluster, with one watch for each kind, namespace and identity.
type Monitor struct {
	pool *watches.Pool[sighting]
}

// NewMonitor returns a Monitor.
func NewMonitor() *Monitor { return &Monitor{pool: watches.NewPool(sight)} }

type workload struct {
	id   inventory.ID
	view *watches.View[sighting]
	standing
}

// Follow reports the health of workloads, once it has seen them as they are now
// and then whenever it changes, until ctx ends. They were last known to be in the given state.
func (m *Monitor) Follow(ctx context.Context, client dynamic.Interface, ids []inventory.ID, was plan.HealthState, report func(plan.Health)) {
	bell, views := watches.NewBell(), map[watches.Query]*watches.View[sighting]{}
	workloads := make([]workload, len(ids))
	for i, id := range ids {
		resource := id.GroupKind().WithVersion("v1").GroupVersion().WithResource(workloadResources[id.GroupKind()])
		query := watches.Query{Client: client, Resource: resource, Namespace: id.Namespace}
		if views[query] == nil {
			views[query] = m.pool.Open(query, bell)
		}
		workloads[i] = workload{id: id, view: views[query], standing: standing{state: was}}
	}
	defer func() {
		for _, view := range views {
			view.Close()
		}
	}()

	for last := (plan.Health{}); ; {
		now := time.Now()
		if health, known := assess(workloads, now); known && health != last {
			last = health
			report(health)
		}
		if !watches.Rest(ctx, time.Since(now)) {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-bell:
		case <-nextDeadline(workloads):
		}
	}
}

func assess(workloads []workload, now time.Time) (_ plan.Health, known bool) {
	type listing struct {
		sightings map[cache.ObjectName]sighting
		err       error
	}
	listings := map[*watches.View[sighting]]listing{}
	all := make([]plan.Health, len(workloads))
	for i := range workloads {
		w := &workloads[i]
		listed, found := listings[w.view]
		if !found {
			listed.sightings, listed.err = w.view.Objects()
			listings[w.view] = listed
		}
		if errors.Is(listed.err, watches.ErrPending) {
			return plan.Health{}, false
		}
		if listed.err != nil {
			// What cannot be seen is not healthy, but no reason to roll anything back either.
			w.deadline = time.Time{}
			all[i] = plan.Health{State: plan.Progressing, Message: fmt.Sprintf("%s cannot be watched: %v", w.id, redact.LocalPorts(listed.err))}
			continue
		}
		seen, exists := listed.sightings[cache.NewObjectName(w.id.Namespace, w.id.Name)]
		if !exists {
			seen = absent(w.id.GroupKind())
		}
		w.standing = w.after(w.id.GroupKind(), seen, now)
		all[i] = plan.Health{State: w.state, Message: fmt.Sprintf("%s: %s", w.id, seen.lacking)}
	}
	return Worst(all...), true
}

func nextDeadline(workloads []workload) <-chan time.Time {
	var deadlines []time.Time
	for _, w := range workloads {
		if !w.deadline.IsZero() {
			deadlines = append(deadlines, w.deadline)
		}
	}
	if len(deadlines) == 0 {
		return nil
	}
	return time.After(time.Until(slices.MinFunc(deadlines, time.Time.Compare)))
}

// Worst returns the worst of the states, with its first few causes.
func Worst(all ...plan.Health) plan.Health {
	for _, state := range []plan.HealthState{plan.Unhealthy, plan.Progressing} {
		var causes []string
		for _, health := range all {
			if health.State == state {
				causes = append(causes, health.Message)
			}
		}
		if len(causes) > maxCauses {
			causes = append(causes[:maxCauses], fmt.Sprintf("and %d more", len(causes)-maxCauses))
		}
		if len(causes) > 0 {
			return plan.Health{State: state, Message: plan.Clip(strings.Join(causes, "; "), plan.MaxMessage/2)}
		}
	}
	return plan.Health{State: plan.Healthy}
}
