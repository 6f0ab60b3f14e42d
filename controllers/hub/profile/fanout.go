package profile

import (
	"cmp"
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/rollout"
	"capstan.dev/capstan/pkg/untracked"
)

// change creates a summary if from is nil, deletes one if to is nil, and otherwise updates it.
type change struct {
	from, to *configv1.ClusterSummary

	// turn is set if it gives a cluster a slot.
	turn bool
}

func (c change) cluster() fleet.ClusterID {
	spec := &cmp.Or(c.to, c.from).Spec
	return fleet.ClusterID{Type: spec.ClusterType, Namespace: spec.ClusterNamespace, Name: spec.ClusterName}
}

// fanOut returns the changes that give each member a summary at its place, and take the others'.
// Without a revision it only withdraws, and a stalled profile changes nothing.
func fanOut(profile configv1.AnyProfile, seen *observation) []change {
	if seen.problem != nil {
		return nil
	}
	var changes []change
	for i, place := range seen.decision.Places {
		m := seen.members[i]
		if m.nameTaken || m.summary != nil && m.summary.DeletionTimestamp != nil {
			continue // Its going brings us back here.
		}
		spec := &seen.spec
		follows := place.Revision == seen.decision.Running && !rollout.IsPaused(profile)
		if m.summary != nil && (!follows || place.Version == versionOf(m.summary) && isFinal(spec.SyncMode, m.summary)) {
			spec = &m.summary.Spec.ClusterProfileSpec
		}
		if to := desired(profile, spec, place, m); m.summary == nil || !sameSummary(m.summary, to) {
			changes = append(changes, change{from: m.summary, to: to, turn: place.Record.Turn == configv1.TurnUpdating})
		}
	}
	return slices.Concat(changes, seen.withdrawal.changes, deletions(seen.strays))
}

func deletions(summaries []*configv1.ClusterSummary) (changes []change) {
	for _, summary := range summaries {
		if summary.DeletionTimestamp == nil {
			changes = append(changes, change{from: summary})
		}
	}
	return changes
}

// desired shares memory with its arguments. It passes on none of the profile's
// labels or annotations, lest a GitOps tool take the summary for its own.
func desired(profile configv1.AnyProfile, spec *configv1.ProfileSpec, place rollout.Place, m member) *configv1.ClusterSummary {
	cluster, existing := m.cluster, m.summary
	id := fleet.ProfileIDOf(profile)
	key := fleet.SummaryKey(id, cluster.ID)
	summary := &configv1.ClusterSummary{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	if existing != nil {
		existing.ObjectMeta.DeepCopyInto(&summary.ObjectMeta)
		// Whether the cache keeps an object's kind depends on how it was listed, and a patch must not drop it.
		summary.TypeMeta, summary.Status = existing.TypeMeta, existing.Status
	}

	for label, value := range id.SummaryLabels() {
		metav1.SetMetaDataLabel(&summary.ObjectMeta, label, value)
	}
	metav1.SetMetaDataLabel(&summary.ObjectMeta, configv1.ClusterNameLabel, fleet.LabelValue(cluster.ID.Name))
	metav1.SetMetaDataLabel(&summary.ObjectMeta, configv1.ClusterTypeLabel, string(cluster.ID.Type))
	controllerutil.AddFinalizer(summary, configv1.ClusterSummaryFinalizer)
	summary.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: configv1.GroupVersion.String(), Kind: id.Kind(), Name: id.Name, UID: profile.GetUID(), Controller: new(true),
	}}

	summary.Spec = configv1.ClusterSummarySpec{
		ClusterNamespace: cluster.ID.Namespace, ClusterName: cluster.ID.Name, ClusterType: cluster.ID.Type, ClusterUID: cluster.Object.GetUID(),
		Profile:  configv1.ProfileReference{Kind: id.Kind(), Name: id.Name},
		Revision: place.Revision, ClusterContent: place.Content, Rollout: place.Record, ClusterProfileSpec: *spec,
	}
	return summary
}

func sameSummary(a, b *configv1.ClusterSummary) bool {
	return a.Spec.Revision == b.Spec.Revision && reconciling.Same(&a.Spec, &b.Spec) && reconciling.Same(&a.ObjectMeta, &b.ObjectMeta)
}

// write returns what the cache should come to show, if anything.
func (r *Reconciler) write(ctx context.Context, c change) (*write, error) {
	if c.to == nil {
		if err := r.Client.Delete(ctx, c.from.DeepCopy(), client.Preconditions{UID: &c.from.UID}); err != nil {
			return nil, client.IgnoreNotFound(err)
		}
		return &write{key: client.ObjectKeyFromObject(c.from), at: time.Now()}, nil
	}
	if c.from != nil {
		written := c.to.DeepCopy()
		written.ManagedFields = untracked.Fields()
		if err := r.Client.Patch(ctx, written, client.MergeFrom(c.from)); err != nil {
			return nil, client.IgnoreNotFound(err)
		}
		return wrote(written), nil
	}
	written := new(*c.to)
	err := r.Wire.Create(ctx, written)
	if err == nil {
		return wrote(written), nil
	}
	// If the cache has it all the same, then someone has made it name another profile.
	squatter := &configv1.ClusterSummary{}
	if apierrors.IsAlreadyExists(err) && r.Client.Get(ctx, client.ObjectKeyFromObject(c.to), squatter) == nil && squatter.Spec.Profile != c.to.Spec.Profile {
		_, deleteErr := r.write(ctx, change{from: squatter})
		return nil, cmp.Or(deleteErr, err)
	}
	return nil, client.IgnoreAlreadyExists(err)
}
