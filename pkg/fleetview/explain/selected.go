package explain

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	operators "k8s.io/apimachinery/pkg/selection"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/rollout"
	"capstan.dev/capstan/pkg/selection"
)

func (w *walk) selected() answer {
	if _, emptied := w.Cluster.Object.GetAnnotations()[capstanv1.WithdrawAllAnnotation]; emptied {
		return answer{
			state: Blocked, detail: "the cluster is being emptied",
			cause: "The cluster has the annotation " + capstanv1.WithdrawAllAnnotation + ", so no profile selects it.",
			next:  []Advice{{"To have its add-ons back, take the annotation off:", fleetview.Kubectl("annotate", w.Cluster.ID, capstanv1.WithdrawAllAnnotation+"-")}},
		}
	}
	if w.profile == nil {
		if w.summary.Spec.Leaving || w.summary.DeletionTimestamp != nil {
			return w.withAftermath(answer{state: Blocked, detail: "not any more", cause: "The profile no longer selects the cluster.", next: []Advice{{Text: askOwner}}})
		}
		return passed("the hub has assigned it")
	}
	if route := w.route(w.profile); route != "" {
		return passed(route)
	}
	if dependant := w.selectingDependant(); dependant != "" && (w.summary == nil || w.summary.DeletionTimestamp == nil) {
		return passed("as a prerequisite of " + dependant)
	}
	return w.withAftermath(w.unselected())
}

// route says by which of its own fields a profile selects the cluster, or nothing.
func (w *walk) route(profile configv1.AnyProfile) string {
	spec := profile.GetSpec()
	if targets, err := selection.Of(profile); err == nil && targets.Include(w.Cluster) {
		if selector, err := spec.ClusterSelector.Parse(); err == nil && selector.Matches(labels.Set(w.Cluster.Labels)) {
			return "by " + selector.String()
		}
		return "by clusterRefs"
	}
	for _, name := range spec.SetRefs {
		if set := w.set(profile, name); set != nil && slices.ContainsFunc(set.GetStatus().SelectedClusterRefs, w.isCluster) {
			return "by " + setName(profile, name)
		}
	}
	return ""
}

func (w *walk) isCluster(ref corev1.ObjectReference) bool {
	return w.Cluster.ID == fleet.IDOfReference(ref)
}

func (w *walk) set(profile configv1.AnyProfile, name string) libv1.AnySet {
	for _, set := range w.Sets {
		if set.GetNamespace() == profile.GetNamespace() && set.GetName() == name {
			return set
		}
	}
	return nil
}

func setName(profile configv1.AnyProfile, name string) string {
	if profile.GetNamespace() == "" {
		return "ClusterSet " + name
	}
	return "Set " + name
}

// selectingDependant names a profile that brings this one to the cluster with it, or nothing.
func (w *walk) selectingDependant() string {
	for _, id := range selection.NewCatalog(w.Profiles, nil, selection.Rules{}).Dependants(w.id) {
		if dependant := w.newWalk(id, nil).profile; dependant.GetDeletionTimestamp() == nil && w.route(dependant) != "" {
			return id.String()
		}
	}
	return ""
}

// unselected goes through every way in which the profile could have selected the cluster.
func (w *walk) unselected() answer {
	a, spec := answer{state: Blocked, detail: "the profile does not select it"}, w.profile.GetSpec()
	var causes, relabelling []string
	selector, _ := spec.ClusterSelector.Parse() // The hub has accepted it.
	terms := requirementsOf(selector)
	failing := slices.DeleteFunc(slices.Clone(terms), func(term labels.Requirement) bool { return term.Matches(labels.Set(w.Cluster.Labels)) })
	for _, term := range failing {
		causes, relabelling = append(causes, w.whyFails(term)), append(relabelling, satisfying(term))
	}
	if len(failing) > 0 {
		a.detail = failing[0].String() + " does not match"
	}
	if len(spec.ClusterRefs) > 0 {
		causes = append(causes, "clusterRefs does not name the cluster.")
	}
	for _, name := range spec.SetRefs {
		causes = append(causes, w.whyUnpicked(name))
	}
	if len(causes) == 0 {
		causes = []string{"The profile has no clusterSelector, clusterRefs or setRefs, and an empty selector matches no cluster."}
	}
	a.cause = strings.Join(causes, "\n")

	if len(failing) == 0 || slices.Contains(relabelling, "") {
		a.next = []Advice{{"If the cluster should have it, change what the profile selects:", w.edit()}}
		return a
	}
	a.next = []Advice{{
		"If the cluster should have it, change the selector or label the cluster. Other profiles may go by the same labels.",
		fleetview.Kubectl("label", w.Cluster.ID, strings.Join(relabelling, " ")+" --overwrite"),
	}}
	return a
}

func requirementsOf(selector labels.Selector) labels.Requirements {
	if selector == nil {
		return nil
	}
	requirements, _ := selector.Requirements()
	return requirements
}

func (w *walk) whyFails(term labels.Requirement) string {
	wanted := "The selector needs " + term.String()
	if value, has := w.Cluster.Labels[term.Key()]; has {
		return fmt.Sprintf("%s, and the cluster has %s=%s.", wanted, term.Key(), value)
	}
	cause := fmt.Sprintf("%s, and the cluster has no label %s.", wanted, term.Key())
	// A key that is near enough to be a slip, and not just short.
	if near := fleetview.Nearest(term.Key(), slices.Collect(maps.Keys(w.Cluster.Labels))); len(near) > 0 && len(term.Key()) > len("tier") {
		cause += fmt.Sprintf(" It has %s=%s.", near[0], w.Cluster.Labels[near[0]])
	}
	return cause
}

// satisfying returns the argument of "kubectl label" that meets a term, or nothing if there is no telling.
func satisfying(term labels.Requirement) string {
	if term.Key() == capstanv1.KubernetesVersionLabel {
		return "" // The hub sets it.
	}
	switch term.Operator() {
	case operators.Equals, operators.DoubleEquals, operators.In:
		return term.Key() + "=" + slices.Min(term.ValuesUnsorted())
	case operators.Exists:
		return term.Key() + "=true"
	case operators.NotEquals, operators.NotIn, operators.DoesNotExist:
		return term.Key() + "-"
	default:
		return ""
	}
}

func (w *walk) whyUnpicked(name string) string {
	set, name := w.set(w.profile, name), setName(w.profile, name)
	if set == nil {
		return name + " does not exist, or you may not read it."
	}
	var picks []string
	for _, ref := range set.GetStatus().SelectedClusterRefs {
		picks = append(picks, ref.Namespace+"/"+ref.Name)
	}
	if len(picks) == 0 {
		return name + " has picked no cluster."
	}
	return fmt.Sprintf("%s has picked %s instead.", name, fleetview.Sample(picks, maxNamedClusters, len(picks)))
}

// withAftermath adds what becomes of add-ons that the cluster had.
func (w *walk) withAftermath(a answer) answer {
	switch {
	case w.summary == nil:
	case w.summary.DeletionTimestamp != nil:
		a.cause += strings.TrimSuffix("\nIts add-ons are being withdrawn: "+fleetview.ReadyOf(w.summary).Message, ": ")
	case w.summary.Spec.Leaving && w.profile != nil && len(w.profile.GetStatus().HeldRemovals) > 0:
		a.cause += "\nThe withdrawal of its add-ons is held."
		a.next = append(a.next, Advice{"To see what is held, and how to let it go:", "capstanctl confirm removal " + rollout.Arguments(w.profile)})
	case w.summary.Spec.Leaving:
		a.cause += "\nThe withdrawal of its add-ons is held."
	}
	return a
}
