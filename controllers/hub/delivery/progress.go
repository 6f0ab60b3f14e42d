package delivery

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
)

// Progress is how far one profile has got on a cluster.
type Progress struct {
	Entry      *plan.Entry
	Withdrawal *plan.Withdrawal
	Withdrawn  bool

	// Successors lists the entries that are not rendered yet, and may take over what the withdrawal gives up.
	Successors []*plan.Entry

	// LeftBehind lists what the withdrawal had no right to remove.
	LeftBehind []string

	// Reported holds the agent's word on each feature. Its hash is cleared if it
	// was said before the published feature arrived, and so can match only by coincidence.
	Reported map[configv1.FeatureID]plan.FeatureReport

	// Predicted holds the agent's latest dry run of each proposed feature, which may be of an earlier hash.
	Predicted map[configv1.FeatureID]plan.Prediction

	// Unmet lists the prerequisites of the latest render that are not provisioned.
	Unmet []plan.Profile

	// WriteErr says why the Plan could not be written.
	WriteErr string
}

// Progress returns how far a profile has got.
func (b *Box) Progress(profile plan.Profile) Progress {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.progress(profile)
}

// Unmet returns those of the prerequisites that are not provisioned.
func (b *Box) Unmet(prerequisites []plan.Profile) []plan.Profile {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.unmet(prerequisites)
}

// view is all that Progress is derived from. What it points to is replaced, never changed.
type view struct {
	published *plan.Plan
	writeErr  error
	renders   map[plan.Profile]*Render
	report    *plan.Report

	// predictions is nil until it has been read, and empty if it cannot be.
	predictions    *plan.Predictions
	predictionsErr error
}

// snapshot returns the view as it is now, to be read without the lock.
func (b *Box) snapshot() view {
	b.mu.Lock()
	defer b.mu.Unlock()
	snapshot := b.view
	snapshot.renders = maps.Clone(b.renders)
	return snapshot
}

// isSame may miss that two views say the same, but is quick. Renders bear on Progress only if one of them has prerequisites.
func (v *view) isSame(other *view) bool {
	return v.published == other.published && v.report == other.report && v.predictions == other.predictions &&
		v.writeErr == nil && other.writeErr == nil &&
		(maps.Equal(v.renders, other.renders) || !v.hasDependants() && !other.hasDependants())
}

func (v *view) hasDependants() bool {
	for _, render := range v.renders {
		if len(render.DependsOn) > 0 {
			return true
		}
	}
	return false
}

func (v *view) progress(profile plan.Profile) Progress {
	progress := Progress{Entry: v.published.Entry(profile), Withdrawal: v.published.Withdrawal(profile), Reported: v.reportedOn(profile)}
	if v.writeErr != nil {
		progress.WriteErr = v.writeErr.Error()
	}
	if progress.Withdrawal != nil {
		progress.Withdrawn = slices.Contains(v.report.Withdrawn, progress.Withdrawal.ID)
		progress.LeftBehind = v.report.LeftBehind[progress.Withdrawal.ID]
		for i := range v.published.Entries {
			if entry := &v.published.Entries[i]; entry.Pending || slices.Contains(progress.Withdrawal.WaitsFor, entry.Profile) {
				progress.Successors = append(progress.Successors, entry)
			}
		}
	}
	if render := v.renders[profile]; render != nil {
		progress.Unmet = v.unmet(render.DependsOn)
	}
	if progress.Entry != nil && progress.Entry.DryRun {
		progress.Predicted = v.predictedOf(progress.Entry)
	}
	return progress
}

func (v *view) predictedOf(entry *plan.Entry) map[configv1.FeatureID]plan.Prediction {
	predicted := map[configv1.FeatureID]plan.Prediction{}
	for _, feature := range entry.Proposed {
		if v.predictionsErr != nil {
			predicted[feature.ID] = plan.Prediction{Hash: feature.Hash, Error: v.predictionsErr.Error()}
		} else if said := v.predictions.Feature(entry.Profile, feature.ID); said != nil {
			predicted[feature.ID] = *said
		}
	}
	return predicted
}

func (v *view) unmet(prerequisites []plan.Profile) (unmet []plan.Profile) {
	for _, prerequisite := range prerequisites {
		if !v.isProvisioned(prerequisite, sets.New[plan.Profile]()) {
			unmet = append(unmet, prerequisite)
		}
	}
	return unmet
}

// isProvisioned covers the profile's own prerequisites, but for those that have been seen.
func (v *view) isProvisioned(profile plan.Profile, seen sets.Set[plan.Profile]) bool {
	if seen.Has(profile) {
		return true
	}
	seen.Insert(profile)
	entry, reported := v.published.Entry(profile), v.reportedOn(profile)
	if entry == nil || entry.Pending || entry.Incomplete {
		return false
	}
	if render := v.renders[profile]; render != nil && !entry.Paused && render.Revision != entry.Revision {
		return false
	}
	for _, feature := range entry.Features {
		if said := reported[feature.ID]; said.Hash != feature.Hash || said.Status != configv1.FeatureProvisioned {
			return false
		}
	}
	return !slices.ContainsFunc(entry.DependsOn, func(prerequisite plan.Profile) bool { return !v.isProvisioned(prerequisite, seen) })
}

func (v *view) reportedOn(profile plan.Profile) map[configv1.FeatureID]plan.FeatureReport {
	entry, reports := v.published.Entry(profile), map[configv1.FeatureID]plan.FeatureReport{}
	for _, id := range plan.FeatureIDs {
		if said := v.report.Feature(profile, id); said != nil {
			reported := *said
			if feature := entry.Feature(id); feature != nil && (v.report.Epoch != v.published.Epoch || v.report.Sequence < feature.Since) {
				reported.Hash = ""
			}
			reports[id] = reported
		}
	}
	return reports
}
