package profile

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/rollout"
)

// fanOut returns the changes that give each member a summary at its place, and take the others'.
// Without a revision it only withdraws, and a stalled profile changes nothing.
func fanOut(profile configv1.AnyProfile, seen *observation) []change {
	if seen.problem != nil {
		return nil
	}
	var changes []change
	var scratch configv1.ClusterSummary
	// The spec is copied, or the changes would keep the whole observation in memory.
	owner, running := ownerOf(profile), new(seen.spec)
	for i, place := range seen.decision.Places {
		m := seen.members[i]
		if m.nameTaken || m.summary != nil && m.summary.DeletionTimestamp != nil {
			continue // Its going brings us back here.
		}
		spec := running
		follows := place.Revision == seen.decision.Running && !rollout.IsPaused(profile)
		if m.summary != nil && (!follows || place.Version == versionOf(m.summary) && isFinal(spec.SyncMode, m.summary)) {
			spec = &m.summary.Spec.ClusterProfileSpec
		}
		if c := owner.assign(m, spec, place); !c.isIdle(&scratch) {
			changes = append(changes, c)
		}
	}
	return slices.Concat(changes, seen.withdrawal.changes, deletions(seen.strays))
}

func deletions(summaries []*configv1.ClusterSummary) (changes []change) {
	for _, summary := range summaries {
		if summary.DeletionTimestamp == nil {
			changes = append(changes, deletion(summary))
		}
	}
	return changes
}

// owner is what all of a profile's summaries say of it. They get none of its own
// labels or annotations, lest a GitOps tool take them for its own.
type owner struct {
	id         fleet.ProfileID
	labels     map[string]string
	references []metav1.OwnerReference
}

func ownerOf(profile configv1.AnyProfile) *owner {
	id := fleet.ProfileIDOf(profile)
	return &owner{id: id, labels: id.SummaryLabels(), references: []metav1.OwnerReference{{
		APIVersion: configv1.GroupVersion.String(), Kind: id.Kind(), Name: id.Name, UID: profile.GetUID(), Controller: new(true),
	}}}
}

// assign returns the change that puts a member's summary at its place. The result shares memory with the spec.
func (o *owner) assign(m member, spec *configv1.ProfileSpec, place rollout.Place) change {
	cluster, clusterUID := m.cluster.ID, m.cluster.Object.GetUID()
	return change{cluster: cluster, from: m.summary, turn: place.Record.Turn == configv1.TurnUpdating, edit: func(summary *configv1.ClusterSummary) {
		if summary.Name == "" {
			key := fleet.SummaryKey(o.id, cluster)
			summary.Namespace, summary.Name = key.Namespace, key.Name
		}
		for label, value := range o.labels {
			setLabel(summary, label, value)
		}
		setLabel(summary, configv1.ClusterNameLabel, fleet.LabelValue(cluster.Name))
		setLabel(summary, configv1.ClusterTypeLabel, string(cluster.Type))
		if !slices.Contains(summary.Finalizers, configv1.ClusterSummaryFinalizer) {
			summary.Finalizers = append(slices.Clip(summary.Finalizers), configv1.ClusterSummaryFinalizer)
		}
		summary.OwnerReferences = o.references
		summary.Spec = configv1.ClusterSummarySpec{
			ClusterNamespace: cluster.Namespace, ClusterName: cluster.Name, ClusterType: cluster.Type, ClusterUID: clusterUID,
			Profile:  configv1.ProfileReference{Kind: o.id.Kind(), Name: o.id.Name},
			Revision: place.Revision, ClusterContent: place.Content, Rollout: place.Record, ClusterProfileSpec: *spec,
		}
	}}
}

// setLabel leaves the map that the summary has as it is, since that may be the cache's.
func setLabel(summary *configv1.ClusterSummary, label, value string) {
	if summary.Labels[label] != value {
		summary.Labels = labels.Merge(summary.Labels, labels.Set{label: value})
	}
}
