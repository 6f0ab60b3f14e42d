package delivery

import (
	"cmp"
	"reflect"
	"slices"

	"k8s.io/utils/ptr"

	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/selection"
)

// share is one profile's standing on a cluster. All shares of a Plan are judged against the same labels.
type share struct {
	profile  plan.Profile
	identity plan.Identity
	verdict  selection.Verdict

	// selects is nil if the profile is gone.
	selects func(labels map[string]string) bool

	// hasSummary is set while the profile has a summary for the cluster, even one that is being deleted.
	hasSummary bool

	// render is the latest, if there has been one since the hub started.
	render *Render

	// pending is set while a newer render is on its way.
	pending bool

	// waiting is set while the profile holds its latest revision back from the cluster.
	waiting bool

	// upcomingRevision is that one, or one that waits for its Local items. upcoming is what it names, if the Plan needs to know.
	upcomingRevision string
	upcoming         []plan.ObjectName

	// paused, dryRun and protected are set by the profile or its summary, whether or not anything is rendered yet.
	paused, dryRun, protected bool

	// reserved lists the releases of a profile that is stalled, and so will not be rendered.
	reserved []plan.ReleaseName

	// withdrawal is set when the profile has ordered one.
	withdrawal *plan.Withdrawal
}

// orders is all that a cluster's next Plan is made from.
type orders struct {
	frozen   bool
	labels   map[string]string
	steering plan.Steering
	checks   plan.ClusterChecks
	shares   []share
}

// compose returns the Plan that follows old, or nil if old is still right.
// A Plan is not written only to say that renders are pending or that labels have changed to no effect, nor to forget one withdrawal among many.
func compose(old *plan.Plan, orders orders, report *plan.Report) *plan.Plan {
	if orders.frozen {
		return freeze(old, orders)
	}
	if sameOrders(old, next(old, orders, report, false)) && sameSteering(old.Steering, orders.steering) && sameJSON(old.Checks, orders.checks) &&
		!labelsMislead(old, orders) {
		return nil
	}
	composed := next(old, orders, report, true)
	composed.Sequence, composed.Steering, composed.Checks, composed.Labels = old.Sequence+1, orders.steering, orders.checks, orders.labels
	return composed
}

// freeze changes no add-on and not the agent's Deployment. The agent must still be able to follow its hub, and to tell whether the cluster is ready.
func freeze(old *plan.Plan, orders orders) *plan.Plan {
	paused := *old
	paused.Paused, paused.Sequence, paused.Checks = true, old.Sequence+1, orders.checks
	paused.Steering.Hub, paused.Steering.ConfirmedAt = orders.steering.Hub, orders.steering.ConfirmedAt
	if old.Paused && sameSteering(old.Steering, paused.Steering) && sameJSON(old.Checks, paused.Checks) {
		return nil
	}
	return &paused
}

// next puts in what is not worth a write of its own only if the Plan is being written anyway.
func next(old *plan.Plan, orders orders, report *plan.Report, writing bool) *plan.Plan {
	composed := &plan.Plan{Epoch: old.Epoch, Sequence: old.Sequence, Lineage: old.Lineage, Steering: old.Steering, Labels: old.Labels, Checks: old.Checks}
	composed.Entries = slices.Grow(composed.Entries, len(old.Entries))
	for _, s := range orders.shares {
		if s.withdrawal != nil {
			composed.Withdrawals = append(composed.Withdrawals, *s.withdrawal)
		} else if entry := s.entry(old, writing); entry != nil {
			// A new departure need not be written down until the Plan's labels are replaced.
			if writing || entry.Departure != nil {
				entry.Departure = s.departure(old, orders.labels)
			}
			composed.Entries = append(composed.Entries, *entry)
		}
	}
	slices.SortFunc(composed.Entries, func(a, b plan.Entry) int { return a.Profile.Compare(b.Profile) })
	if len(composed.Withdrawals)+len(old.Withdrawals) == 0 {
		return composed
	}

	byProfile := make(map[plan.Profile]share, len(orders.shares))
	for _, s := range orders.shares {
		byProfile[s.profile] = s
	}
	// A withdrawal stays until it is carried out and its summary has seen that, unless its profile returns.
	othersToGo := !writing && len(composed.Withdrawals) > 0
	for _, withdrawal := range old.Withdrawals {
		// One with prerequisites would tie their removal to that of its own dependants.
		stays := !slices.Contains(report.Withdrawn, withdrawal.ID) || othersToGo && len(withdrawal.DependsOn) == 0
		if s := byProfile[withdrawal.Profile]; s.verdict != selection.Wanted && s.withdrawal == nil && stays {
			composed.Withdrawals = append(composed.Withdrawals, withdrawal)
		}
	}
	slices.SortFunc(composed.Withdrawals, func(a, b plan.Withdrawal) int { return a.Profile.Compare(b.Profile) })

	for i := range composed.Withdrawals {
		withdrawal := &composed.Withdrawals[i]
		withdrawal.Paused = byProfile[withdrawal.Profile].paused
		withdrawal.WaitsFor = successorsOf(withdrawal.Profile, composed.Entries, old, byProfile, orders.labels)
	}
	return composed
}

// entry returns the share's entry, or nil. Leaving one out orders nothing: the agent keeps what it has, as unclaimed.
func (s share) entry(old *plan.Plan, markPending bool) *plan.Entry {
	previous := old.Entry(s.profile)
	switch {
	case s.verdict != selection.Wanted && (previous == nil || !s.hasSummary):
		return nil
	// A newcomer can wait for its render, unless it has a withdrawal to cancel.
	case previous == nil && s.render == nil && (s.pending || s.waiting) && !markPending && old.Withdrawal(s.profile) == nil:
		return nil
	}

	entry := *cmp.Or(previous, &plan.Entry{Profile: s.profile})
	entry.Identity, entry.Paused, entry.Protected, entry.Upcoming = s.identity, s.paused, s.protected, s.upcoming
	entry.Pending = s.pending && !s.dryRun && (entry.Pending || markPending)
	entry.Leaving = s.verdict == selection.Unwanted && !s.identity.IsZero() && !s.paused && (entry.Leaving || markPending)
	if s.reserved != nil || s.verdict != selection.Wanted {
		entry.Reserved = s.reserved
	}
	if s.render != nil {
		s.render.fill(&entry, previous, old.Sequence+1)
	}
	entry.Incomplete = entry.Incomplete || len(entry.Features) < len(plan.FeatureIDs)
	return &entry
}

// fill puts a render into an entry. A feature that did not render stays as the previous entry, which may be nil, had it.
func (r *Render) fill(entry, previous *plan.Entry, sequence int64) {
	entry.Revision, entry.DryRun, entry.Incomplete = r.Revision, r.DryRun, r.Incomplete || r.Pending && entry.Incomplete
	entry.Reserved, entry.Refresh = nil, r.Refresh
	if !r.DryRun {
		entry.DependsOn, entry.Reserved = r.DependsOn, r.Reserved
	}
	var features, proposed, kept []*plan.Feature
	for _, id := range plan.FeatureIDs {
		if !r.DryRun {
			features = append(features, merge(previous.LastOrdered(id), r.Features[id], r.Revision, sequence))
			continue
		}
		kept = append(kept, previous.LastOrdered(id))
		// An earlier proposal is no last good state: a prediction for it would mislead.
		if r.Features[id] != nil || r.Pending {
			proposed = append(proposed, merge(previous.Proposal(id), r.Features[id], r.Revision, sequence))
		}
	}
	entry.Features, entry.Proposed, entry.Kept = collect(features, entry.Features), collect(proposed, entry.Proposed), collect(kept, entry.Kept)
}

// confirms reports whether a render says just what a published entry, which may be nil, does, and nothing waits for it.
func (r *Render) confirms(entry *plan.Entry) bool {
	if entry == nil || entry.Pending || r.Pending || r.Withheld || r.Leaving || len(r.DependsOn) > 0 {
		return false
	}
	filled := *entry
	r.fill(&filled, entry, 0)
	return reflect.DeepEqual(&filled, entry)
}

// collect lists the features that are not nil. If they point at just the elements of before, it returns that, which is quick to compare.
func collect(features []*plan.Feature, before []plan.Feature) (list []plan.Feature) {
	features = slices.DeleteFunc(features, func(feature *plan.Feature) bool { return feature == nil })
	unchanged := len(features) == len(before)
	for i := 0; unchanged && i < len(before); i++ {
		unchanged = features[i] == &before[i]
	}
	if unchanged {
		return before
	}
	list = slices.Grow(list, len(features))
	for _, feature := range features {
		list = append(list, *feature)
	}
	return list
}

// merge keeps a feature as it was unless a complete render changes what is deployed or where it is stored.
func merge(published, rendered *plan.Feature, revision string, sequence int64) *plan.Feature {
	deployed := rendered != nil && published != nil && published.Hash == rendered.Hash
	if rendered == nil || deployed && slices.EqualFunc(published.Parts, rendered.Parts, sameOrigin) {
		return published
	}
	merged := *rendered
	merged.Revision, merged.Since = revision, sequence
	if deployed {
		merged.Revision, merged.Since = published.Revision, published.Since
	}
	return &merged
}

// sameOrigin is for parts that deploy the same.
func sameOrigin(a, b plan.Part) bool {
	return a.Source == b.Source && a.Content.Name == b.Content.Name && a.Content.Shared == b.Content.Shared && ptr.Equal(a.Chart, b.Chart)
}

func sameOrders(a, b *plan.Plan) bool {
	return a.Paused == b.Paused && sameItems(a.Entries, b.Entries) && sameItems(a.Withdrawals, b.Withdrawals)
}

// sameItems compares them in place, since a copy of each would go to the heap.
func sameItems[T any](a, b []T) bool {
	same := len(a) == len(b)
	for i := 0; same && i < len(a); i++ {
		same = sameJSON(&a[i], &b[i])
	}
	return same
}

// sameSteering goes by hashes, since a Deployment is not quite the same after a trip through JSON.
func sameSteering(a, b plan.Steering) bool {
	aHub, bHub := cmp.Or(a.Hub, &plan.Endpoint{}), cmp.Or(b.Hub, &plan.Endpoint{})
	aAgent, bAgent := cmp.Or(a.Agent, &plan.Workload{}), cmp.Or(b.Agent, &plan.Workload{})
	return a.ConfirmedAt == b.ConfirmedAt && sameJSON(aHub, bHub) && aAgent.Hash == bAgent.Hash && aAgent.Timeout == bAgent.Timeout
}

// sameJSON takes an empty list for a missing one, as a Plan that has been read back does.
func sameJSON[T any](a, b T) bool {
	return reflect.DeepEqual(a, b) || content.DigestOf(a) == content.DigestOf(b)
}
