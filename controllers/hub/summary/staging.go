package summary

import (
	"slices"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/delivery"
	"capstan.dev/capstan/pkg/plan"
)

// onTheHub begins what is said about Local items.
const onTheHub = "on the hub: "

// stage applies a render's Local items, and offers for the Plan each feature whose Local items are provisioned.
func stage(p pair, rendered *rendering) []outcome {
	staged, outcomes := rendered.whole, slices.Clone(rendered.outcomes)
	staged.Features = map[configv1.FeatureID]*plan.Feature{}
	if staged.DryRun {
		proposeLocal(p, outcomes, staged.Refresh)
	} else {
		p.share.EndDryRun()
	}
	p.share.Pause(p.suspension() != "")
	for i := range outcomes {
		o := &outcomes[i]
		if o.local != nil && !staged.DryRun {
			o.onHub = applyLocal(p, &staged, *o.local)
		}
		switch {
		case o.remote == nil:
		case staged.DryRun || !o.waitsForHub():
			staged.Features[o.id] = o.remote
		case o.onHub.Status != configv1.FeatureFailed && len(o.onHub.Awaiting) == 0:
			staged.Pending = true
		default:
			// That may take any time, and a pending render holds up every removal in the cluster.
			staged.Incomplete, staged.Withheld = true, true
		}
	}
	p.box.Stage(rendered.profile, &staged)
	return outcomes
}

func (o outcome) waitsForHub() bool {
	return o.onHub.Status != "" && o.onHub.Status != configv1.FeatureProvisioned
}

// applyLocal returns the state of a feature's Local items, which is zero if it has never had any.
func applyLocal(p pair, staged *delivery.Render, feature plan.Feature) plan.FeatureReport {
	latest := p.share.Latest(feature.ID)
	if latest == nil && len(feature.Parts) == 0 {
		return plan.FeatureReport{}
	}
	ordered, suspended := latest != nil && latest.Hash == feature.Hash, p.suspension() != ""
	var awaited []string
	switch {
	case ordered && suspended:
		return p.share.State(feature.ID)
	case suspended:
		awaited = []string{"the end of the pause"}
	case !ordered:
		for _, prerequisite := range p.box.Unmet(staged.DependsOn) {
			awaited = append(awaited, notProvisioned(prerequisite))
		}
	}
	if len(awaited) > 0 {
		return plan.FeatureReport{Status: configv1.FeatureProvisioning, Awaiting: awaited[:min(len(awaited), plan.MaxListed)]}
	}
	return p.share.Apply(staged.Revision, feature)
}

func proposeLocal(p pair, outcomes []outcome, refresh string) {
	var proposed []plan.Feature
	for _, o := range outcomes {
		if o.local != nil {
			proposed = append(proposed, *o.local)
		}
	}
	p.share.Propose(proposed, refresh)
	for i := range outcomes {
		o := &outcomes[i]
		var known bool
		if o.predictedOnHub, known = p.share.Predicted(o.id); !known {
			o.onHub.Status = configv1.FeatureProvisioning
		}
	}
}
