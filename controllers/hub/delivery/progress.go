package delivery

import (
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
	progress := Progress{Entry: b.published.Entry(profile), Withdrawal: b.published.Withdrawal(profile), Reported: b.reportedOn(profile)}
	if b.writeErr != nil {
		progress.WriteErr = b.writeErr.Error()
	}
	if progress.Withdrawal != nil {
		progress.Withdrawn = slices.Contains(b.report.Withdrawn, progress.Withdrawal.ID)
		progress.LeftBehind = b.report.LeftBehind[progress.Withdrawal.ID]
	}
	if render := b.renders[profile]; render != nil {
		progress.Unmet = b.unmet(render.DependsOn)
	}
	if progress.Entry != nil && progress.Entry.DryRun {
		progress.Predicted = b.predictedOf(progress.Entry)
	}
	return progress
}

func (b *Box) predictedOf(entry *plan.Entry) map[configv1.FeatureID]plan.Prediction {
	predicted := map[configv1.FeatureID]plan.Prediction{}
	for _, feature := range entry.Proposed {
		if b.predictionsErr != nil {
			predicted[feature.ID] = plan.Prediction{Hash: feature.Hash, Error: b.predictionsErr.Error()}
		} else if said := b.predictions.Feature(entry.Profile, feature.ID); said != nil {
			predicted[feature.ID] = *said
		}
	}
	return predicted
}

// Unmet returns those of the prerequisites that are not provisioned.
func (b *Box) Unmet(prerequisites []plan.Profile) []plan.Profile {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.unmet(prerequisites)
}

func (b *Box) unmet(prerequisites []plan.Profile) (unmet []plan.Profile) {
	for _, prerequisite := range prerequisites {
		if !b.isProvisioned(prerequisite, sets.New[plan.Profile]()) {
			unmet = append(unmet, prerequisite)
		}
	}
	return unmet
}

// isProvisioned covers the profile's own prerequisites, but for those that have been seen.
func (b *Box) isProvisioned(profile plan.Profile, seen sets.Set[plan.Profile]) bool {
	if seen.Has(profile) {
		return true
	}
	seen.Insert(profile)
	entry, reported := b.published.Entry(profile), b.reportedOn(profile)
	if entry == nil || entry.Pending || entry.Incomplete {
		return false
	}
	if render := b.renders[profile]; render != nil && !entry.Paused && render.Revision != entry.Revision {
		return false
	}
	for _, feature := range entry.Features {
		if said := reported[feature.ID]; said.Hash != feature.Hash || said.Status != configv1.FeatureProvisioned {
			return false
		}
	}
	return !slices.ContainsFunc(entry.DependsOn, func(prerequisite plan.Profile) bool { return !b.isProvisioned(prerequisite, seen) })
}

func (b *Box) reportedOn(profile plan.Profile) map[configv1.FeatureID]plan.FeatureReport {
	entry, reports := b.published.Entry(profile), map[configv1.FeatureID]plan.FeatureReport{}
	for _, id := range plan.FeatureIDs {
		if said := b.report.Feature(profile, id); said != nil {
			reported := *said
			if feature := entry.Feature(id); feature != nil && (b.report.Epoch != b.published.Epoch || b.report.Sequence < feature.Since) {
				reported.Hash = ""
			}
			reports[id] = reported
		}
	}
	return reports
}
