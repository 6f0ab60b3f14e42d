package reconciling

import (
	"maps"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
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

// TermsChanged passes the events of a profile that bear even on a cluster where it is at rest.
// An edit to what is deployed does not, since that comes to each cluster with its summary.
func TermsChanged() predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return !reflect.DeepEqual(termsOf(e.ObjectOld.(configv1.AnyProfile)), termsOf(e.ObjectNew.(configv1.AnyProfile)))
	}}
}

// terms are what a profile says about its clusters apart from its revisions.
type terms struct {
	uid                          types.UID
	labels, annotations          map[string]string
	spec                         configv1.ProfileSpec
	deleting, stalled, holdsBack bool
}

func termsOf(profile configv1.AnyProfile) terms {
	spec, annotations := profile.GetSpec(), maps.Clone(profile.GetAnnotations())
	delete(annotations, corev1.LastAppliedConfigAnnotation) // It changes with every edit.
	return terms{
		uid: profile.GetUID(), labels: profile.GetLabels(), annotations: annotations,
		spec:     configv1.ProfileSpec{SyncMode: spec.SyncMode, DependsOn: spec.DependsOn}.WithReachOf(spec),
		deleting: profile.GetDeletionTimestamp() != nil, stalled: IsStalled(profile), holdsBack: rollout.HoldsBack(profile),
	}
}
