package summary

import (
	"slices"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/selection"
)

// onTheHub begins what is said about Local items.
const onTheHub = "on the hub: "

// stage applies a render's Local items, and offers for the Plan each feature whose Local items are provisioned.
func (r *Reconciler) stage(p pair, rendered *rendering) []outcome {
	awaited := r.obstaclesOnHub(p, rendered)
	staged, outcomes := rendered.whole, make([]outcome, len(rendered.features))
	for i, feature := range rendered.features {
		outcomes[i].featureRender = feature
	}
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
			o.onHub = applyLocal(p, staged.Revision, *o.local, awaited)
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
	p.share.Protect(p.profile.GetSpec().Removal.Protected)
	staged.Features = r.sharedOffers.Share(staged.Revision, staged.Features)
	p.box.Stage(rendered.profile, &staged)
	return outcomes
}

func (o outcome) waitsForHub() bool {
	return o.onHub.Status != "" && o.onHub.Status != configv1.FeatureProvisioned
}

// obstaclesOnHub lists what a change to Local items has to wait for. The Plan makes the same demands of the Remote ones.
func (r *Reconciler) obstaclesOnHub(p pair, rendered *rendering) (awaited []string) {
	if rendered.whole.DryRun || !slices.ContainsFunc(rendered.features, func(o featureRender) bool { return o.local != nil && !p.hasOrdered(*o.local) }) {
		return nil
	}
	switch {
	case p.suspension() != "":
		return []string{"the end of the pause"}
	case reconciling.IsStalled(p.profile), r.catalogFor(p).Judge(p.profile, p.cluster, p.summary) != selection.Wanted:
		return []string{"the profile to be valid and to match the cluster"}
	}
	for _, prerequisite := range p.box.Unmet(rendered.whole.DependsOn) {
		awaited = append(awaited, notProvisioned(prerequisite))
	}
	return awaited
}

// hasOrdered reports whether the hub has been told to be as a render of Local items says.
func (p pair) hasOrdered(feature plan.Feature) bool {
	latest := p.share.Latest(feature.ID)
	return latest == nil && len(feature.Parts) == 0 || latest != nil && latest.Hash == feature.Hash
}

// applyLocal returns the state of a feature's Local items, which is zero if it has never had any.
func applyLocal(p pair, revision string, feature plan.Feature, awaited []string) plan.FeatureReport {
	switch ordered := p.hasOrdered(feature); {
	case !ordered && len(awaited) > 0:
		return plan.FeatureReport{Status: configv1.FeatureProvisioning, Awaiting: awaited}
	case ordered && (p.share.Latest(feature.ID) == nil || p.suspension() != ""):
		return p.share.State(feature.ID)
	default:
		return p.share.Apply(revision, feature)
	}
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
