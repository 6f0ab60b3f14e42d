package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

// graph gives each profile's prerequisites.
type graph map[plan.Profile][]plan.Profile

func (g graph) add(profile plan.Profile, prerequisites []plan.Profile) {
	if len(prerequisites) > 0 {
		g[profile] = append(g[profile], prerequisites...)
	}
}

// walk visits once each profile that from needs, directly or not. It returns a cycle among them, if there is one.
func (g graph) walk(from plan.Profile, visit func(plan.Profile)) (cycle []plan.Profile) {
	seen := sets.New[plan.Profile]()
	var descend func(path []plan.Profile)
	descend = func(path []plan.Profile) {
		for _, next := range g[path[len(path)-1]] {
			if i := slices.Index(path, next); i >= 0 && cycle == nil {
				cycle = append(slices.Clone(path[i:]), next)
			}
			if !seen.Has(next) {
				seen.Insert(next)
				visit(next)
				descend(append(path, next))
			}
		}
	}
	descend([]plan.Profile{from})
	return cycle
}

func (g graph) needs(dependant, prerequisite plan.Profile) (found bool) {
	g.walk(dependant, func(p plan.Profile) { found = found || p == prerequisite })
	return found
}

// graphOf returns the dependencies that a Plan's entries have.
func graphOf(p *plan.Plan) graph {
	g := graph{}
	for _, entry := range p.Entries {
		if !entry.DryRun {
			g.add(entry.Profile, entry.DependsOn)
		}
	}
	return g
}

// unmetPrerequisites says of each profile that one needs, directly or not, why it is not provisioned.
func unmetPrerequisites(p *plan.Plan, profile plan.Profile, stateOf func(inventory.Owner) configv1.FeatureStatus) (unmet []string) {
	cycle := graphOf(p).walk(profile, func(prerequisite plan.Profile) {
		if why := whyUnmet(p, prerequisite, stateOf); why != "" {
			unmet = append(unmet, fmt.Sprintf("%s: %s", prerequisite, why))
		}
	})
	if cycle == nil {
		return unmet
	}
	var names []string
	for _, member := range cycle {
		names = append(names, member.Name)
	}
	return []string{fmt.Sprintf("%s: dependsOn has a cycle: %s", cycle[1], strings.Join(names, " -> "))}
}

func whyUnmet(p *plan.Plan, profile plan.Profile, stateOf func(inventory.Owner) configv1.FeatureStatus) string {
	entry := p.Entry(profile)
	switch {
	case entry == nil && p.Withdrawal(profile) != nil:
		return "it is being withdrawn from this cluster"
	case entry == nil:
		return "it does not exist, or is not meant for this cluster"
	case entry.DryRun:
		return "it is in DryRun mode"
	case entry.Pending:
		return "the hub is rendering it"
	case entry.Incomplete, len(entry.Features) < len(plan.FeatureIDs):
		return "the hub has not delivered all of it"
	}
	why := ""
	for _, id := range plan.FeatureIDs {
		switch stateOf(inventory.Owner{Profile: profile, Feature: id}) {
		case configv1.FeatureProvisioned:
		case configv1.FeatureFailed:
			return fmt.Sprintf("its %s feature has failed", id)
		default:
			why = "it is not provisioned yet"
		}
	}
	return why
}

func (e *Engine) unmetPrerequisites(profile plan.Profile) []string {
	return unmetPrerequisites(e.plan, profile, func(owner inventory.Owner) configv1.FeatureStatus {
		if e.awaitsDependant(owner) {
			return configv1.FeatureProvisioned
		}
		return e.runs[owner].state
	})
}

// awaitsDependant reports whether a feature has come as far as pruning, and waits there
// for a chart of its own dependant to take objects over. That chart cannot wait in turn.
func (e *Engine) awaitsDependant(owner inventory.Owner) bool {
	for w, awaited := range e.waits {
		if w.owner != owner {
			continue
		}
		for _, r := range e.runs {
			for release := range r.preview.objects {
				if slices.Contains(awaited, awaitingTaker(release, r.owner.Profile)) && graphOf(e.plan).needs(r.owner.Profile, owner.Profile) {
					return true
				}
			}
		}
	}
	return false
}

// remainingDependants lists the profiles that need one, directly or not, and still have something in the
// cluster. What runs may need more than its profile now says. Those in a cycle with it are left out.
func remainingDependants(p *plan.Plan, inv *inventory.Inventory, profile plan.Profile) (remaining []string) {
	g, present := graphOf(p), map[string]plan.Profile{}
	for _, withdrawal := range p.Withdrawals {
		g.add(withdrawal.Profile, withdrawal.DependsOn)
	}
	for owner, record := range inv.Records {
		g.add(owner.Profile, record.DependsOn)
		if g[owner.Profile] != nil && (len(record.Items) > 0 || record.Removal.ID != "") {
			present[owner.Profile.String()] = owner.Profile
		}
	}
	for _, name := range slices.Sorted(maps.Keys(present)) {
		switch dependant := present[name]; {
		case !g.needs(dependant, profile), g.needs(profile, dependant):
		case p.Withdrawal(dependant) != nil:
			remaining = append(remaining, name+": it depends on this profile, and is removed first")
		default:
			remaining = append(remaining, name+": it depends on this profile, and is still deployed")
		}
	}
	return remaining
}

// noteDependencies records a provisioned feature's prerequisites, which then outlast it whatever becomes of its entry.
func (e *Engine) noteDependencies(r *run) {
	record, entry := e.recordAt(r), e.plan.Entry(r.owner.Profile)
	if record == nil || r.order.feature == nil || r.state != configv1.FeatureProvisioned || entry == nil || entry.Pending || entry.Incomplete {
		return
	}
	if !slices.Equal(record.DependsOn, entry.DependsOn) {
		record.DependsOn = entry.DependsOn
		e.edited()
	}
}
