package profile

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/reconciling"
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
		if m.summary != nil {
			scratch = *m.summary
			if owner.put(&scratch, m.cluster, spec, place); isSame(m.summary, &scratch) {
				continue
			}
		}
		changes = append(changes, owner.assign(m, spec, place))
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

// assign returns the change that puts a member's summary at its place.
func (o *owner) assign(m member, spec *configv1.ProfileSpec, place rollout.Place) change {
	cluster := m.cluster
	return change{cluster: cluster.ID, from: m.summary, turn: place.Record.Turn == configv1.TurnUpdating, edit: func(summary *configv1.ClusterSummary) {
		o.put(summary, cluster, spec, place)
	}}
}

// put is the edit of such a change. The summary comes to share memory with the spec.
func (o *owner) put(summary *configv1.ClusterSummary, cluster *fleet.Cluster, spec *configv1.ProfileSpec, place rollout.Place) {
	id := cluster.ID
	if summary.Name == "" {
		key := fleet.SummaryKey(o.id, id)
		summary.Namespace, summary.Name = key.Namespace, key.Name
	}
	for label, value := range o.labels {
		setLabel(summary, label, value)
	}
	setLabel(summary, configv1.ClusterNameLabel, fleet.LabelValue(id.Name))
	setLabel(summary, configv1.ClusterTypeLabel, string(id.Type))
	if !slices.Contains(summary.Finalizers, configv1.ClusterSummaryFinalizer) {
		summary.Finalizers = append(slices.Clip(summary.Finalizers), configv1.ClusterSummaryFinalizer)
	}
	summary.OwnerReferences = o.references
	summary.Spec = configv1.ClusterSummarySpec{
		ClusterNamespace: id.Namespace, ClusterName: id.Name, ClusterType: id.Type, ClusterUID: cluster.Object.GetUID(),
		Profile:  configv1.ProfileReference{Kind: o.id.Kind(), Name: o.id.Name},
		Revision: place.Revision, ClusterContent: place.Content, Rollout: place.Record, ClusterProfileSpec: *spec,
	}
}

// isSame leaves status aside.
func isSame(a, b *configv1.ClusterSummary) bool {
	return a.Spec.Revision == b.Spec.Revision && reconciling.Same(&a.Spec, &b.Spec) && reconciling.Same(&a.ObjectMeta, &b.ObjectMeta)
}

// setLabel leaves the map that the summary has as it is, since that may be the cache's.
func setLabel(summary *configv1.ClusterSummary, label, value string) {
	if summary.Labels[label] != value {
		summary.Labels = labels.Merge(summary.Labels, labels.Set{label: value})
	}
}
