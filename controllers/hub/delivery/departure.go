package delivery

import (
	"maps"
	"slices"

	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/selection"
)

// matches reports whether the share's profile would select the cluster if it had these labels.
func (s share) matches(labels map[string]string) bool { return s.selects != nil && s.selects(labels) }

// departure returns nil unless a change of labels has taken the share's profile away. Each entry
// has its own, since a withdrawal can be held for days while other profiles come and go.
func (s share) departure(old *plan.Plan, labels map[string]string) *plan.Departure {
	switch previous := old.Entry(s.profile); {
	case previous == nil || s.matches(labels):
		return nil
	case previous.Departure == nil && s.matches(old.Labels):
		return &plan.Departure{Labels: old.Labels}
	default:
		return previous.Departure
	}
}

// labelsMislead reports whether a profile that is in the old Plan matches only newer labels, as after an
// edit to its selector. Its departure could then not be told from the Plan.
func labelsMislead(old *plan.Plan, orders orders) bool {
	return !maps.Equal(old.Labels, orders.labels) && slices.ContainsFunc(orders.shares, func(s share) bool {
		return old.Entry(s.profile) != nil && !s.matches(old.Labels) && s.matches(orders.labels)
	})
}

// successorsOf lists the entries that a withdrawal waits for. Once it is published no further one is added,
// because the old Plan then has no entry that could have a departure.
func successorsOf(leaving plan.Profile, entries []plan.Entry, old *plan.Plan, shares map[plan.Profile]share, labels map[string]string) (successors []plan.Profile) {
	published, departure := old.Withdrawal(leaving), shares[leaving].departure(old, labels)
	for i := range entries {
		s := shares[entries[i].Profile]
		if len(entries[i].Features) == len(plan.FeatureIDs) || s.verdict != selection.Wanted || s.dryRun {
			continue
		}
		if published != nil && slices.Contains(published.WaitsFor, s.profile) || departure != nil && s.matches(labels) && !s.matches(departure.Labels) {
			successors = append(successors, s.profile)
		}
	}
	return successors
}
