package delivery

import (
	"cmp"
	"reflect"
	"slices"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/selection"
)

// share is one profile's standing on a cluster. All shares of a Plan are judged against the same labels.
type share struct {
	profile plan.Profile
	verdict selection.Verdict

	// moved is set if the verdict was another under the labels of the old Plan.
	moved bool

	// hasSummary is set while the profile has a summary for the cluster, even one that is being deleted.
	hasSummary bool

	// render is the latest, if there has been one since the hub started.
	render *Render

	// pending is set while a newer render is on its way.
	pending bool

	// withdrawal is set when the profile has ordered one.
	withdrawal *plan.Withdrawal
}

// compose returns the Plan that follows old, or nil if old is still right.
// A Plan is not written only to say that renders are pending, or that labels have changed.
func compose(old *plan.Plan, labels map[string]string, shares []share, report *plan.Report) *plan.Plan {
	if reflect.DeepEqual(old, next(old, shares, report, false)) {
		return nil
	}
	composed := next(old, shares, report, true)
	composed.Sequence++
	// The old labels tell who succeeds whom, so they stay until each profile that they lost is withdrawn.
	if !slices.ContainsFunc(shares, func(s share) bool {
		return s.moved && s.verdict == selection.Unwanted && composed.Entry(s.profile) != nil
	}) {
		composed.Labels = labels
	}
	return composed
}

func next(old *plan.Plan, shares []share, report *plan.Report, markPending bool) *plan.Plan {
	composed := &plan.Plan{Epoch: old.Epoch, Sequence: old.Sequence, Labels: old.Labels}
	byProfile := map[plan.Profile]share{}
	for _, s := range shares {
		byProfile[s.profile] = s
		if s.withdrawal != nil {
			composed.Withdrawals = append(composed.Withdrawals, *s.withdrawal)
		} else if entry := s.entry(old, markPending); entry != nil {
			composed.Entries = append(composed.Entries, *entry)
		}
	}
	// A withdrawal stays until it is carried out and its summary has seen that, unless its profile returns.
	for _, withdrawal := range old.Withdrawals {
		if s := byProfile[withdrawal.Profile]; s.verdict != selection.Wanted && s.withdrawal == nil && !slices.Contains(report.Withdrawn, withdrawal.ID) {
			composed.Withdrawals = append(composed.Withdrawals, withdrawal)
		}
	}
	slices.SortFunc(composed.Entries, func(a, b plan.Entry) int { return cmp.Compare(a.Profile.String(), b.Profile.String()) })
	slices.SortFunc(composed.Withdrawals, func(a, b plan.Withdrawal) int { return cmp.Compare(a.Profile.String(), b.Profile.String()) })

	for i := range composed.Withdrawals {
		withdrawal := &composed.Withdrawals[i]
		published := old.Withdrawal(withdrawal.Profile)
		withdrawal.WaitsFor = nil
		for _, entry := range composed.Entries {
			newcomer := byProfile[entry.Profile]
			succeeds := newcomer.moved && byProfile[withdrawal.Profile].moved
			if published != nil {
				succeeds = slices.Contains(published.WaitsFor, entry.Profile)
			}
			// A Helm feature that fails still reserves its releases by name.
			unknown := entry.Feature(configv1.FeatureResources) == nil || entry.Feature(configv1.FeatureKustomize) == nil
			if succeeds && unknown && newcomer.verdict == selection.Wanted {
				withdrawal.WaitsFor = append(withdrawal.WaitsFor, entry.Profile)
			}
		}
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
	case previous == nil && s.render == nil && s.pending && !markPending && old.Withdrawal(s.profile) == nil:
		return nil
	}

	entry := *cmp.Or(previous, &plan.Entry{Profile: s.profile})
	entry.Pending = s.pending && (entry.Pending || markPending)
	if s.render != nil {
		entry.Revision, entry.Reserved, entry.Features = s.render.Revision, s.render.Reserved, nil
		for _, id := range plan.FeatureIDs {
			if feature := merge(previous.Feature(id), s.render.Features[id], s.render.Revision, old.Sequence+1); feature != nil {
				entry.Features = append(entry.Features, *feature)
			}
		}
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
