package cluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/controllers/hub/directory"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/mailbox"
)

// +kubebuilder:rbac:groups="",resources=namespaces;serviceaccounts,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups="",resources=secrets,verbs=delete
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=rolebindings,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=clusterroles,verbs=bind,resourceNames=capstan-mailbox-agent;capstan-mailbox-join;capstan-content-reader
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=get;list;watch;create;update;patch;delete
// +kubebuilder:rbac:groups=capstan.dev,resources=reports,verbs=get;list;watch;create;patch;delete

func (r *Reconciler) setupMailboxController(mgr manager.Manager) error {
	return reconciling.NewController[string](mgr, "mailbox", 1).
		Watches(&corev1.Namespace{}, reconciling.Enqueue(func(_ context.Context, namespace client.Object) []string {
			return []string{namespace.GetName()}
		})).
		WatchesRawSource(directory.Source(r.Clusters, func(_ context.Context, cluster *fleet.Cluster) []string {
			return []string{mailbox.Name(cluster.Object)}
		})).
		Complete(reconciling.Quiet(reconcile.TypedFunc[string](r.reconcileMailbox)))
}

// reconcileMailbox deletes a mailbox whose cluster is gone, which revokes the
// agent's credential and removes no add-on. Clusters need no finalizer for it.
func (r *Reconciler) reconcileMailbox(ctx context.Context, name string) (reconcile.Result, error) {
	namespace := &corev1.Namespace{}
	if err := r.Client.Get(ctx, client.ObjectKey{Name: name}, namespace); err != nil {
		r.Reports.Forget(name)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if namespace.Labels[capstanv1.MailboxLabel] != name || len(r.Clusters.OfMailbox(name)) > 0 {
		return reconcile.Result{}, nil
	}
	if orphaned, err := r.Clusters.IsOrphaned(ctx, name); !orphaned {
		return reconcile.Result{}, err
	}
	r.heartbeats.forget(name)
	r.Reports.Forget(name)
	if err := mailbox.Delete(ctx, r.Client, name); err != nil {
		return reconcile.Result{}, err
	}
	if namespace.DeletionTimestamp == nil {
		log.FromContext(ctx).Info("Mailbox deleted")
	}
	return reconcile.Result{}, nil
}
