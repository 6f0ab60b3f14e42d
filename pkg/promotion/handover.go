package promotion

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/selection"
)

// moving lists the clusters that an edit to the selectors takes from a stage, and gives to one whose profile
// does not have them yet, or does not exist. The stage keeps them by name, or they would lose their add-ons in between.
func (a *advance) moving(from int) (refs []corev1.ObjectReference) {
	p := a.promotion
	had, keeps := a.hasNow(from), includes(StageProfile(p, from))
	leaving := slices.DeleteFunc(slices.Clone(a.clusters), func(c *fleet.Cluster) bool { return !had(c) || keeps(c) })
	if len(leaving) == 0 {
		return nil
	}
	var awaited []func(*fleet.Cluster) bool
	for to := range p.Spec.Stages {
		gets, has := includes(StageProfile(p, to)), a.hasNow(to)
		awaited = append(awaited, func(c *fleet.Cluster) bool { return gets(c) && !has(c) })
	}
	slices.SortFunc(leaving, func(a, b *fleet.Cluster) int { return a.ID.Compare(b.ID) })
	for _, c := range leaving {
		if slices.ContainsFunc(awaited, func(awaits func(*fleet.Cluster) bool) bool { return awaits(c) }) {
			refs = append(refs, c.ID.Reference())
		}
	}
	return refs
}

// unreached returns the selectors of the other stages that have no profile. A cluster that is relabelled
// into one leaves its stage before the promotion could name it, so each stage is told of them in advance.
func (a *advance) unreached(from int) (selectors []configv1.ClusterSelector) {
	for i, stage := range a.promotion.Spec.Stages {
		if existing := a.existing[profileName(a.promotion, i)]; i != from && (existing == nil || existing.DeletionTimestamp != nil) {
			selectors = append(selectors, stage.ClusterSelector)
		}
	}
	return selectors
}

// hasNow tells the clusters of a stage's profile as that is stored.
func (a *advance) hasNow(stage int) func(*fleet.Cluster) bool {
	return includes(a.existing[profileName(a.promotion, stage)])
}

// includes tells the clusters of a profile, which may be nil.
func includes(profile *configv1.ClusterProfile) func(*fleet.Cluster) bool {
	if profile != nil && profile.DeletionTimestamp == nil {
		if targets, err := selection.Of(profile); err == nil {
			return targets.Include
		}
	}
	return func(*fleet.Cluster) bool { return false }
}

// AwaitsSuccessor reports whether the profile of a stage that is no longer listed must stay: one of its clusters
// belongs to a stage that has no profile yet, as after a renaming, and would lose its add-ons in between.
func AwaitsSuccessor(p *configv1.ClusterPromotion, step Step, obsolete *configv1.ClusterProfile, clusters []*fleet.Cluster) bool {
	had := includes(obsolete)
	return !RunsChecks(obsolete) && slices.ContainsFunc(step.Missing, func(stage int) bool {
		gets := includes(StageProfile(p, stage))
		return slices.ContainsFunc(clusters, func(c *fleet.Cluster) bool { return had(c) && gets(c) })
	})
}

// Retiring returns a profile as it must be before it is deleted: a stage is withdrawn on the terms that its promotion states last.
func Retiring(p *configv1.ClusterPromotion, profile *configv1.ClusterProfile) *configv1.ClusterProfile {
	retiring := profile.DeepCopy()
	if !RunsChecks(profile) {
		retiring.Spec.StopMatchingBehavior, retiring.Spec.Removal = p.Spec.ProfileSpec.StopMatchingBehavior, *p.Spec.ProfileSpec.Removal.DeepCopy()
	}
	return retiring
}
