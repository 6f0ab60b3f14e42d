// Package set keeps the picks of each ClusterSet and Set in its status, where profiles find them.
package set

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/controllers/hub/directory"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/clusterset"
	"capstan.dev/capstan/pkg/fleet"
)

// +kubebuilder:rbac:groups=lib.projectsveltos.io,resources=clustersets;sets,verbs=get;list;watch
// +kubebuilder:rbac:groups=lib.projectsveltos.io,resources=clustersets/status;sets/status,verbs=update

// Reasons of a set's Ready condition.
const (
	selectedReason       = "Selected"
	tooFewClustersReason = "TooFewClusters"
)

// maxMatchingListed keeps status small in a large fleet.
const maxMatchingListed = 1000

// Reconciler reconciles both kinds of set.
type Reconciler struct {
	Client   client.Client
	Clusters *directory.Directory
	Profiles *reconciling.Profiles
}

// SetupWithManager adds the controller.
func (r *Reconciler) SetupWithManager(mgr manager.Manager) error {
	itself := reconciling.Enqueue(func(_ context.Context, set client.Object) []client.ObjectKey {
		return []client.ObjectKey{client.ObjectKeyFromObject(set)}
	})
	return reconciling.NewController[client.ObjectKey](mgr, "set", 2).
		Watches(&libv1.ClusterSet{}, itself).
		Watches(&libv1.Set{}, itself).
		WatchesRawSource(directory.Source(r.Clusters, r.setsReaching)).
		Complete(reconciling.Quiet(r))
}

func (r *Reconciler) setsReaching(_ context.Context, cluster *fleet.Cluster) (keys []client.ObjectKey) {
	for _, set := range r.Profiles.Sets(cluster.ID.Namespace) {
		keys = append(keys, client.ObjectKeyFromObject(set))
	}
	return keys
}

// Reconcile implements reconcile.TypedReconciler.
func (r *Reconciler) Reconcile(ctx context.Context, key client.ObjectKey) (reconcile.Result, error) {
	var set libv1.AnySet = &libv1.Set{}
	if key.Namespace == "" {
		set = &libv1.ClusterSet{}
	}
	if err := r.Client.Get(ctx, key, set); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}

	before, status := *set.GetStatus(), statusOf(set, r.Clusters.List(key.Namespace))
	if equality.Semantic.DeepEqual(before, status) {
		return reconcile.Result{}, nil
	}
	*set.GetStatus() = status
	if err := r.Client.Status().Update(ctx, set); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if !slices.Equal(before.SelectedClusterRefs, status.SelectedClusterRefs) {
		log.FromContext(ctx).Info("Picked other clusters", "count", len(status.SelectedClusterRefs))
	}
	return reconcile.Result{}, nil
}

// statusOf keeps the picks of a set that cannot be understood, so that a slip withdraws nothing.
func statusOf(set libv1.AnySet, clusters []*fleet.Cluster) libv1.SetStatus {
	status := *set.GetStatus().DeepCopy()
	status.ObservedGeneration = set.GetGeneration()
	picks, err := clusterset.Evaluate(set, clusters)
	if err != nil {
		reconciling.SetConditions(&status.Conditions, set.GetGeneration(), reconciling.NotReady(configv1.InvalidSpecReason, err.Error()), "")
		return status
	}
	status.MatchingClusterRefs = clusterset.References(picks.Matching[:min(len(picks.Matching), maxMatchingListed)])
	status.SelectedClusterRefs = clusterset.References(picks.Selected)

	working, wanted := len(slices.DeleteFunc(picks.Selected, func(c *fleet.Cluster) bool { return !c.Ready })), int(set.GetSpec().MaxReplicas)
	ready := metav1.Condition{
		Status: metav1.ConditionTrue, Reason: selectedReason,
		Message: fmt.Sprintf("%d of %d picks are working, out of %d matching", working, wanted, len(picks.Matching)),
	}
	if working < wanted {
		ready = reconciling.NotReady(tooFewClustersReason, ready.Message)
	}
	reconciling.SetConditions(&status.Conditions, set.GetGeneration(), ready, "")
	return status
}
