package profile

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/selection"
)

// matching returns a profile's clusters, sorted. If its selector cannot be read, they are those that it had.
func matching(profile configv1.AnyProfile, clusters []*fleet.Cluster, summaries []configv1.ClusterSummary) []*fleet.Cluster {
	existing := byKey(summaries)
	include := func(cluster *fleet.Cluster) bool {
		return existing[fleet.SummaryKey(fleet.ProfileIDOf(profile), cluster.ID)] != nil
	}
	if targets, err := selection.Of(profile); err == nil {
		include = targets.Include
	}
	clusters = slices.DeleteFunc(clusters, func(cluster *fleet.Cluster) bool { return cluster.Deleting() || !include(cluster) })
	slices.SortFunc(clusters, func(a, b *fleet.Cluster) int { return a.ID.Compare(b.ID) })
	return clusters
}

func byKey(summaries []configv1.ClusterSummary) map[client.ObjectKey]*configv1.ClusterSummary {
	keyed := make(map[client.ObjectKey]*configv1.ClusterSummary, len(summaries))
	for i := range summaries {
		keyed[client.ObjectKeyFromObject(&summaries[i])] = &summaries[i]
	}
	return keyed
}

// change creates a summary if from is nil, deletes one if to is nil, and otherwise updates it.
type change struct {
	from, to *configv1.ClusterSummary
}

// fanOut returns the changes that give each matching cluster a summary at the
// revision, and no other cluster one. Without a revision it only withdraws.
func fanOut(profile configv1.AnyProfile, revision string, matching []*fleet.Cluster, summaries []configv1.ClusterSummary) (changes []change) {
	unwanted := byKey(summaries)
	for _, cluster := range matching {
		key := fleet.SummaryKey(fleet.ProfileIDOf(profile), cluster.ID)
		existing := unwanted[key]
		if existing != nil && existing.Spec.ClusterUID != cluster.Object.GetUID() {
			continue // It is an earlier cluster's. Its going brings us back here.
		}
		delete(unwanted, key)
		if revision == "" || existing != nil && existing.DeletionTimestamp != nil {
			continue
		}
		if to := desired(profile, revision, cluster, existing); existing == nil || !sameSummary(existing, to) {
			changes = append(changes, change{from: existing, to: to})
		}
	}
	for _, summary := range unwanted {
		if summary.DeletionTimestamp == nil {
			changes = append(changes, change{from: summary})
		}
	}
	return changes
}

// isPinned reports whether a OneTime summary keeps the revision that it has. One
// that has failed before it was ever deployed does not, or a mistake in it could never be mended.
func isPinned(profile configv1.AnyProfile, summary *configv1.ClusterSummary) bool {
	return profile.GetSpec().SyncMode == configv1.SyncModeOneTime && summary.Spec.ClusterProfileSpec.SyncMode == configv1.SyncModeOneTime &&
		!slices.ContainsFunc(summary.Status.FeatureSummaries, func(f configv1.FeatureSummary) bool {
			return f.Status == configv1.FeatureFailed && f.LastAppliedTime == nil
		})
}

// desired shares memory with its arguments. It passes on none of the profile's
// labels or annotations, lest a GitOps tool take the summary for its own.
func desired(profile configv1.AnyProfile, revision string, cluster *fleet.Cluster, existing *configv1.ClusterSummary) *configv1.ClusterSummary {
	id := fleet.ProfileIDOf(profile)
	key := fleet.SummaryKey(id, cluster.ID)
	summary := &configv1.ClusterSummary{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	if existing != nil {
		existing.ObjectMeta.DeepCopyInto(&summary.ObjectMeta)
		// Whether the cache keeps an object's kind depends on how it was listed, and a patch must not drop it.
		summary.TypeMeta, summary.Status = existing.TypeMeta, existing.Status
	}

	for label, value := range profileLabel(id) {
		metav1.SetMetaDataLabel(&summary.ObjectMeta, label, value)
	}
	metav1.SetMetaDataLabel(&summary.ObjectMeta, configv1.ClusterNameLabel, fleet.Fit(cluster.ID.Name, validation.LabelValueMaxLength))
	metav1.SetMetaDataLabel(&summary.ObjectMeta, configv1.ClusterTypeLabel, string(cluster.ID.Type))
	controllerutil.AddFinalizer(summary, configv1.ClusterSummaryFinalizer)
	summary.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: configv1.GroupVersion.String(), Kind: id.Kind(), Name: id.Name, UID: profile.GetUID(), Controller: new(true),
	}}

	summary.Spec = configv1.ClusterSummarySpec{
		ClusterNamespace: cluster.ID.Namespace, ClusterName: cluster.ID.Name, ClusterType: cluster.ID.Type, ClusterUID: cluster.Object.GetUID(),
		Profile: configv1.ProfileReference{Kind: id.Kind(), Name: id.Name}, Revision: revision, ClusterProfileSpec: *profile.GetSpec(),
	}
	if existing != nil && isPinned(profile, existing) {
		summary.Spec.Revision, summary.Spec.ClusterProfileSpec = existing.Spec.Revision, existing.Spec.ClusterProfileSpec
	}
	return summary
}

func profileLabel(id fleet.ProfileID) map[string]string {
	label := configv1.ClusterProfileNameLabel
	if id.Namespace != "" {
		label = configv1.ProfileNameLabel
	}
	return map[string]string{label: fleet.Fit(id.Name, validation.LabelValueMaxLength)}
}

func sameSummary(a, b *configv1.ClusterSummary) bool {
	return equality.Semantic.DeepEqual(a.Spec, b.Spec) && equality.Semantic.DeepEqual(a.ObjectMeta, b.ObjectMeta)
}

// carryOut makes every change that it can, and reports whether it put any off until the cache has caught up.
func (r *Reconciler) carryOut(ctx context.Context, changes []change) (lagging bool, err error) {
	for _, c := range changes {
		key, version := client.ObjectKeyFromObject(cmp.Or(c.from, c.to)), ""
		if c.from != nil {
			version = c.from.ResourceVersion
		}
		if r.summaryLag.Behind(key, version) {
			lagging = true
		} else if changeErr := r.write(ctx, c); changeErr == nil {
			r.summaryLag.Replaced(key, version)
		} else if err == nil {
			err = fmt.Errorf("writing ClusterSummary %s: %w", key, changeErr)
		}
	}
	return lagging, err
}

func (r *Reconciler) write(ctx context.Context, c change) error {
	switch {
	case c.to == nil:
		return client.IgnoreNotFound(r.Client.Delete(ctx, c.from.DeepCopy(), client.Preconditions{UID: &c.from.UID}))
	case c.from != nil:
		return client.IgnoreNotFound(r.Client.Patch(ctx, c.to.DeepCopy(), client.MergeFrom(c.from)))
	}
	err := r.Client.Create(ctx, c.to.DeepCopy())
	if !apierrors.IsAlreadyExists(err) {
		return err
	}
	// If the cache has it all the same, then someone has made it name another profile.
	squatter := &configv1.ClusterSummary{}
	if r.Client.Get(ctx, client.ObjectKeyFromObject(c.to), squatter) == nil && squatter.Spec.Profile != c.to.Spec.Profile {
		return cmp.Or(r.write(ctx, change{from: squatter}), err)
	}
	return nil
}
