package reconciling

import (
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/rollout"
)

// IsStalled reports whether a profile's present spec has been refused, and so will not be rendered.
func IsStalled(profile configv1.AnyProfile) bool {
	ready := meta.FindStatusCondition(profile.GetStatus().Conditions, configv1.ReadyCondition)
	return ready != nil && ready.ObservedGeneration == profile.GetGeneration() &&
		(ready.Reason == configv1.InvalidSpecReason || ready.Reason == configv1.UnsupportedReason)
}

// StandingChanged passes the events of a profile that can change what it says about a cluster.
func StandingChanged() predicate.Predicate {
	return predicate.Or[client.Object](
		predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}, predicate.LabelChangedPredicate{},
		predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
			before, after := e.ObjectOld.(configv1.AnyProfile), e.ObjectNew.(configv1.AnyProfile)
			return IsStalled(before) != IsStalled(after) || rollout.HoldsBack(before) != rollout.HoldsBack(after) ||
				rollout.GuardsWithdrawals(before) != rollout.GuardsWithdrawals(after)
		}})
}
