package promotion

import (
	"cmp"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

// standing is how a profile is doing with what its promotion wants of it.
type standing struct {
	// current is set when its status describes that.
	current bool
	// obstacle is empty once it is provisioned and healthy on all of its clusters.
	obstacle string
	failed   bool
}

func standingOf(existing, wanted *configv1.ClusterProfile) standing {
	if existing != nil && existing.DeletionTimestamp != nil {
		return standing{obstacle: "its profile is being deleted"}
	}
	if existing == nil || !conforms(existing, wanted) || !isObserved(existing) {
		return standing{obstacle: "handing the change to its profile"}
	}
	ready, healthy := fleet.Condition(existing.Status.Conditions, configv1.ReadyCondition), fleet.Condition(existing.Status.Conditions, configv1.HealthyCondition)
	s := standing{current: true}
	switch {
	case ready.Reason == configv1.NoMatchingClustersReason:
		s.obstacle = "no cluster matches, so nothing has tried the change"
	case ready.Status != metav1.ConditionTrue:
		s.obstacle, s.failed = cmp.Or(ready.Message, "provisioning"), ready.Reason == configv1.FailedReason || isStalled(existing)
	case healthy.Status != metav1.ConditionTrue:
		s.obstacle, s.failed = cmp.Or(healthy.Message, "not healthy yet"), healthy.Reason == configv1.UnhealthyReason
	}
	return s
}

// isStalled covers a rollback, a spec that is refused and a removal that is held.
func isStalled(profile *configv1.ClusterProfile) bool {
	return meta.IsStatusConditionTrue(profile.Status.Conditions, configv1.StalledCondition)
}

func conforms(existing, wanted *configv1.ClusterProfile) bool {
	conformed := existing.DeepCopy()
	Conform(conformed, wanted)
	return equality.Semantic.DeepEqual(existing, conformed)
}

// isObserved allows for a promotion of content alone, which changes annotations and so raises no generation.
func isObserved(profile *configv1.ClusterProfile) bool {
	return profile.Status.ObservedGeneration == profile.Generation && profile.Status.ObservedPromotion == profile.Annotations[capstanv1.PromotedAnnotation]
}
