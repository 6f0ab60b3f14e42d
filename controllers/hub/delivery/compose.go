package delivery

import (
	"cmp"
	"reflect"
	"slices"

	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/selection"
)

// share is one profile's standing on a cluster. All shares of a Plan are judged against the same labels.
type share struct {
	profile plan.Profile
	verdict selection.Verdict

	// hasSummary is set while the profile has a summary for the cluster, even one that is being deleted.
	hasSummary bool

	// render is the latest, if there has been one since the hub started.
	render *Render

	// pending is set while a newer render is on its way, and stalled when none will come.
	pending, stalled bool

	// withdrawal is set when the profile has ordered one.
	withdrawal *plan.Withdrawal
}

// compose returns the Plan that follows old, or nil if old is still right.
// A Plan is not written only to say that renders are pending.
func compose(old *plan.Plan, shares []share, report *plan.Report) *plan.Plan {
	if reflect.DeepEqual(old, next(old, shares, report, false)) {
		return nil
	}
	composed := next(old, shares, report, true)
	composed.Sequence++
	return composed
}

func next(old *plan.Plan, shares []share, report *plan.Report, markPending bool) *plan.Plan {
	composed := &plan.Plan{Epoch: old.Epoch, Sequence: old.Sequence}
	byProfile := map[plan.Profile]share{}
	leaving := false
	for _, s := range shares {
		byProfile[s.profile] = s
		leaving = leaving || s.verdict == selection.Unwanted && s.hasSummary
	}

	// A withdrawal stays until it is carried out and its summary has seen that, unless its profile returns.
	for _, withdrawal := range old.Withdrawals {
		s, done := byProfile[withdrawal.Profile], slices.Contains(report.Withdrawn, withdrawal.ID)
		if s.verdict != selection.Wanted && s.withdrawal == nil && !done {
			composed.Withdrawals, leaving = append(composed.Withdrawals, withdrawal), true
		}
	}
	for _, s := range shares {
		if s.withdrawal != nil {
			composed.Withdrawals = append(composed.Withdrawals, *s.withdrawal)
		} else if entry := s.entry(old, leaving, markPending); entry != nil {
			composed.Entries = append(composed.Entries, *entry)
		}
	}
	slices.SortFunc(composed.Entries, func(a, b plan.Entry) int { return cmp.Compare(a.Profile.String(), b.Profile.String()) })
	slices.SortFunc(composed.Withdrawals, func(a, b plan.Withdrawal) int { return cmp.Compare(a.Profile.String(), b.Profile.String()) })
	return composed
}

// entry returns the share's entry, or nil. Leaving one out orders nothing: the agent keeps what it has, as unclaimed.
func (s share) entry(old *plan.Plan, leaving, markPending bool) *plan.Entry {
	previous := old.Entry(s.profile)
	if s.verdict != selection.Wanted {
		if previous == nil || !s.hasSummary {
			return nil
		}
		kept := *previous
		kept.HoldsRemovals = false
		return &kept
	}
	// A profile that returns cancels its withdrawal at once, rendered or not.
	if previous == nil && s.render == nil && s.pending && !markPending && old.Withdrawal(s.profile) == nil {
		return nil
	}

	entry := plan.Entry{Profile: s.profile}
	if previous != nil {
		entry = *previous
	}
	wasHolding := previous == nil || previous.HoldsRemovals
	if s.render != nil {
		entry.Revision, entry.Reserved, entry.Features = s.render.Revision, s.render.Reserved, nil
		for _, id := range plan.FeatureIDs {
			if feature := merge(previous.Feature(id), s.render.Features[id], s.render.Revision, old.Sequence+1); feature != nil {
				entry.Features = append(entry.Features, *feature)
			}
		}
	}

	switch failed := s.stalled || s.render != nil && s.render.Failed; {
	case s.pending:
		entry.HoldsRemovals = entry.HoldsRemovals || markPending
	case failed:
		// One that fails as it arrives may be the successor of one that is leaving. One that was already broken holds up nobody.
		entry.HoldsRemovals = leaving && wasHolding
	case s.render != nil:
		entry.HoldsRemovals = false
	}
	return &entry
}

// merge keeps a feature as it was unless a complete render changes what is deployed or where it is stored.
func merge(published, rendered *plan.Feature, revision string, sequence int64) *plan.Feature {
	if rendered == nil {
		return published
	}
	merged := *rendered
	merged.Revision, merged.Since = revision, sequence
	if published != nil && published.Hash == rendered.Hash {
		if slices.Equal(published.Refs(), rendered.Refs()) && sameSources(published, rendered) {
			return published
		}
		merged.Revision, merged.Since = published.Revision, published.Since
	}
	return &merged
}

func sameSources(a, b *plan.Feature) bool {
	return slices.EqualFunc(a.Parts, b.Parts, func(a, b plan.Part) bool { return a.Source == b.Source })
}
