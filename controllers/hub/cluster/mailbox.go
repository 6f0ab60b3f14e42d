package cluster

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/mailbox"
)

// +kubebuilder:rbac:groups="",resources=secrets,verbs=delete

// reconcileMailbox deletes a mailbox whose cluster is gone, which revokes the
// agent's credential and removes no add-on. Clusters need no finalizer for it.
func (r *Reconciler) reconcileMailbox(ctx context.Context, name string) (reconcile.Result, error) {
	namespace := &corev1.Namespace{}
	if err := r.Client.Get(ctx, client.ObjectKey{Name: name}, namespace); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if namespace.Labels[capstanv1.MailboxLabel] != name || len(reconciling.ClustersOfMailbox(ctx, r.Client, name)) > 0 {
		return reconcile.Result{}, nil
	}

	// The cache can learn of a new mailbox before it learns of its cluster.
	clusters, err := fleet.ListClusters(ctx, r.APIReader)
	if err != nil || slices.ContainsFunc(clusters, func(c *fleet.Cluster) bool { return mailbox.Name(c.Object) == name }) {
		return reconcile.Result{}, err
	}
	r.heartbeats.forget(name)
	if err := mailbox.Delete(ctx, r.Client, name); err != nil {
		return reconcile.Result{}, err
	}
	if namespace.DeletionTimestamp == nil {
		log.FromContext(ctx).Info("Mailbox deleted")
	}
	return reconcile.Result{}, nil
}
