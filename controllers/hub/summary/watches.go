package summary

import (
	"context"
	"slices"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/directory"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/controllers/hub/sharing"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
)

// SetupWithManager adds the controller.
func (r *Reconciler) SetupWithManager(mgr manager.Manager) error {
	r.lag, r.reportLag, r.renderings = reconciling.NewLag(), reconciling.NewLag(), map[client.ObjectKey]*rendering{}
	r.sharedFeatures, r.sharedOffers = sharing.NewPool[*plan.Feature](), sharing.NewPool[map[configv1.FeatureID]*plan.Feature]()
	ofProfile := reconciling.Enqueue(func(_ context.Context, profile client.Object) []client.ObjectKey {
		return keysOf(r.Summaries.OfProfile(fleet.ProfileIDOf(profile)))
	})
	unsettled := reconciling.Enqueue(func(_ context.Context, profile client.Object) []client.ObjectKey {
		return r.unsettledOf(fleet.ProfileIDOf(profile))
	})
	r.Revisions.OnPublish(func(profile fleet.ProfileID) { r.Office.Progressed.WakeAll(r.unsettledOf(profile)) })
	terms, standing := builder.WithPredicates(reconciling.TermsChanged()), builder.WithPredicates(reconciling.StandingChanged())

	return reconciling.NewController[client.ObjectKey](mgr, "summary", 8).
		WatchesRawSource(&r.Office.Progressed).
		Watches(&configv1.ClusterSummary{}, reconciling.Handle(summaryChanged)).
		WatchesRawSource(directory.Source(r.Clusters, func(_ context.Context, cluster *fleet.Cluster) []client.ObjectKey {
			return keysOf(r.Summaries.OfCluster(cluster.ID))
		})).
		Watches(&configv1.ClusterReport{}, reconciling.Enqueue(summaryOfReport)).
		Watches(&configv1.ClusterProfile{}, ofProfile, terms).
		Watches(&configv1.Profile{}, ofProfile, terms).
		Watches(&configv1.ClusterProfile{}, unsettled, standing).
		Watches(&configv1.Profile{}, unsettled, standing).
		Complete(reconciling.Quiet(r))
}

// summaryChanged queues a summary. A new leader, which is told of all of them, begins with those that are unfinished.
func summaryChanged(_ context.Context, summary client.Object, queue workqueue.TypedRateLimitingInterface[client.ObjectKey]) {
	if key := client.ObjectKeyFromObject(summary); summary.(*configv1.ClusterSummary).Status.ObservedGeneration != summary.GetGeneration() {
		reconciling.AddSoon(queue, key)
	} else {
		queue.Add(key)
	}
}

func keysOf(summaries []*configv1.ClusterSummary) []client.ObjectKey {
	keys := make([]client.ObjectKey, len(summaries))
	for i, summary := range summaries {
		keys[i] = client.ObjectKeyFromObject(summary)
	}
	return keys
}

// setSettled must clear the mark before the profile is read, or news of it could pass unseen.
func (r *Reconciler) setSettled(key client.ObjectKey, settled bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if last := r.renderings[key]; last != nil {
		last.settled = settled
	}
}

// unsettledOf lists the summaries on which any news of their profile can bear, and not only a change of its terms.
func (r *Reconciler) unsettledOf(profile fleet.ProfileID) []client.ObjectKey {
	keys := keysOf(r.Summaries.OfProfile(profile))
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(keys, func(key client.ObjectKey) bool { return r.renderings[key] != nil && r.renderings[key].settled })
}
