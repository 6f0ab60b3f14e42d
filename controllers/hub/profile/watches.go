package profile

import (
	"context"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/controllers/hub/directory"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/selection"
)

// SetupWithManager adds the controller.
func (r *Reconciler) SetupWithManager(mgr manager.Manager) error {
	// A hub that has waited to be the leader starts with its first reconcile.
	r.started, r.memories = sync.OnceValue(time.Now), map[fleet.ProfileID]*memory{}
	itself := reconciling.Enqueue(func(_ context.Context, profile client.Object) []fleet.ProfileID {
		return []fleet.ProfileID{fleet.ProfileIDOf(profile)}
	})
	standingChanged := builder.WithPredicates(reconciling.StandingChanged())
	return reconciling.NewController[fleet.ProfileID](mgr, "profile", 8).
		WatchesRawSource(&r.inputChanged).
		Watches(&configv1.ClusterProfile{}, itself).
		Watches(&configv1.Profile{}, itself).
		Watches(&configv1.ClusterProfile{}, reconciling.Enqueue(r.relatives), standingChanged).
		Watches(&configv1.Profile{}, reconciling.Enqueue(r.relatives), standingChanged).
		Watches(&libv1.ClusterSet{}, reconciling.Enqueue(r.followers)).
		Watches(&libv1.Set{}, reconciling.Enqueue(r.followers)).
		Watches(&configv1.ClusterSummary{}, reconciling.Enqueue(owner)).
		Watches(&configv1.ClusterSummary{}, reconciling.Enqueue(func(_ context.Context, summary client.Object) []fleet.ProfileID {
			return prerequisitesOf(summary.(*configv1.ClusterSummary))
		}), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WatchesRawSource(directory.Source(r.Clusters, r.profilesConcerned)).
		Complete(reconciling.Quiet(r))
}

func owner(_ context.Context, summary client.Object) []fleet.ProfileID {
	profile, _, _ := fleet.PairOf(summary.(*configv1.ClusterSummary))
	if profile.Name == "" {
		return nil
	}
	return []fleet.ProfileID{profile}
}

// catalog is empty if it cannot be read.
func (r *Reconciler) catalog(ctx context.Context, namespace string) *selection.Catalog {
	catalog, err := r.Selection.ReadCatalog(ctx, r.Client, namespace)
	if reconciling.LogLookUp(ctx, err); err != nil {
		return selection.NewCatalog(nil, nil, r.Selection)
	}
	return catalog
}

// relatives returns a profile's prerequisites, which follow its clusters, and its dependants, which report on it.
func (r *Reconciler) relatives(ctx context.Context, profile client.Object) []fleet.ProfileID {
	catalog := r.catalog(ctx, profile.GetNamespace())
	return append(catalog.Prerequisites(profile.(configv1.AnyProfile)), catalog.Dependants(fleet.ProfileIDOf(profile))...)
}

// followers returns the profiles that name a set, and their prerequisites.
func (r *Reconciler) followers(ctx context.Context, set client.Object) (ids []fleet.ProfileID) {
	catalog := r.catalog(ctx, set.GetNamespace())
	for _, profile := range catalog.Profiles() {
		if profile.GetNamespace() == set.GetNamespace() && slices.Contains(profile.GetSpec().SetRefs, set.GetName()) {
			ids = append(append(ids, fleet.ProfileIDOf(profile)), catalog.Prerequisites(profile)...)
		}
	}
	return ids
}

// profilesConcerned is called for a cluster as it was and as it is, and so follows labels both ways.
func (r *Reconciler) profilesConcerned(ctx context.Context, cluster *fleet.Cluster) (ids []fleet.ProfileID) {
	catalog := r.catalog(ctx, cluster.ID.Namespace)
	for _, profile := range catalog.Profiles() {
		// One that holds a withdrawal has clusters that it does not want.
		if catalog.Judge(profile, cluster, nil) != selection.Unwanted || profile.GetStatus().Clusters.Held > 0 {
			ids = append(ids, fleet.ProfileIDOf(profile))
		}
	}
	return ids
}
