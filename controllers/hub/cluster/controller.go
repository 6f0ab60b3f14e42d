// Package cluster gives each cluster a mailbox, and keeps its status true to its heartbeats.
package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/controllers/hub/directory"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/controllers/hub/reports"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/mailbox"
)

// +kubebuilder:rbac:groups=lib.projectsveltos.io,resources=sveltosclusters,verbs=patch
// +kubebuilder:rbac:groups=lib.projectsveltos.io,resources=sveltosclusters/status,verbs=update
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters,verbs=patch
// +kubebuilder:rbac:groups=capstan.dev,resources=clusteragents,verbs=create;update;delete

// Reconciler reconciles clusters.
type Reconciler struct {
	Client    client.Client
	Clusters  *directory.Directory
	Summaries *reconciling.Summaries
	Board     *Board
	Reports   *reports.Decoder

	// SilenceTimeout is how long after its last heartbeat a cluster stops being ready, by default.
	SilenceTimeout time.Duration

	// AtWorkSince returns since when the hub has listened without a break. No silence counts before that.
	AtWorkSince func() time.Time

	heartbeats heartbeats
}

// SetupWithManager adds the cluster and mailbox controllers.
func (r *Reconciler) SetupWithManager(mgr manager.Manager) error {
	ofMailbox := reconciling.Enqueue(func(_ context.Context, part client.Object) []fleet.ClusterID {
		return r.Clusters.OfMailbox(part.GetLabels()[capstanv1.MailboxLabel])
	})
	never := func(event.UpdateEvent) bool { return false }
	deletions := builder.WithPredicates(predicate.Funcs{CreateFunc: func(event.CreateEvent) bool { return false }, UpdateFunc: never})

	err := reconciling.NewController[fleet.ClusterID](mgr, "cluster", 4).
		WatchesRawSource(directory.Source(r.Clusters, directory.Itself)).
		WatchesRawSource(&r.Board.changed).
		Watches(&capstanv1.ClusterAgent{}, reconciling.Enqueue(func(_ context.Context, agent client.Object) []fleet.ClusterID {
			return []fleet.ClusterID{directory.IDOfAgent(agent.(*capstanv1.ClusterAgent))}
		})).
		Watches(&configv1.ClusterSummary{}, reconciling.Enqueue(directory.ClusterAPIOfSummary), builder.WithPredicates(predicate.Funcs{UpdateFunc: never})).
		Watches(&coordinationv1.Lease{}, reconciling.Enqueue(r.Clusters.InMailbox), builder.WithPredicates(r.leaseEvents())).
		Watches(&capstanv1.Report{}, reconciling.Enqueue(r.Clusters.InMailbox), builder.WithPredicates(
			predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
				return e.ObjectNew.GetName() == mailbox.ReportName || e.ObjectNew.GetUID() != e.ObjectOld.GetUID()
			}})).
		Watches(&corev1.Namespace{}, ofMailbox, deletions).
		Watches(&corev1.ServiceAccount{}, ofMailbox, deletions).
		Watches(&rbacv1.RoleBinding{}, ofMailbox, deletions).
		Complete(reconciling.Quiet(r))
	if err != nil {
		return err
	}
	return r.setupMailboxController(mgr)
}

// Reconcile implements reconcile.TypedReconciler.
func (r *Reconciler) Reconcile(ctx context.Context, id fleet.ClusterID) (reconcile.Result, error) {
	cluster := r.Clusters.Get(id)
	if cluster == nil || cluster.Agent == nil {
		// One that is there all the same is an earlier cluster's, and its going is an event.
		if found, err := r.deleteAgent(ctx, id, cluster); found || err != nil || cluster == nil {
			return reconcile.Result{}, err
		}
	}
	if !r.isServed(cluster) {
		return reconcile.Result{}, nil
	}

	if err := mailbox.Ensure(ctx, r.Client, mailbox.Name(cluster.Object)); err != nil {
		return reconcile.Result{}, err
	}
	agent, err := r.contactWith(ctx, cluster)
	if err != nil {
		// A part that was just made is not in the cache yet, and its arrival is an event.
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	now := time.Now()
	status := statusOf(cluster, agent, now)
	if err := r.writeAgent(ctx, cluster, status); err != nil {
		return reconcile.Result{}, client.IgnoreAlreadyExists(err)
	}
	if err := r.writeCluster(ctx, cluster, status, agent.tokenRenewedAt); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}

	var result reconcile.Result
	for _, change := range []time.Time{agent.deadline, cluster.Window.NextChange()} {
		if wait := change.Sub(now); !change.IsZero() && wait > 0 && (result.RequeueAfter == 0 || wait < result.RequeueAfter) {
			result.RequeueAfter = wait
		}
	}
	if !cluster.Window.Opens.IsZero() && !cluster.Window.NextChange().After(now) {
		result.RequeueAfter = time.Millisecond // It has changed since the cluster was read.
	}
	return result, nil
}

// isServed leaves a Cluster API cluster alone until a profile selects it.
func (r *Reconciler) isServed(cluster *fleet.Cluster) bool {
	if cluster.Deleting() || cluster.ID.Type == configv1.ClusterTypeSveltos || cluster.Agent != nil {
		return !cluster.Deleting()
	}
	return slices.ContainsFunc(r.Summaries.OfCluster(cluster.ID), func(summary *configv1.ClusterSummary) bool {
		return summary.Spec.ClusterUID == cluster.Object.GetUID()
	})
}

func (r *Reconciler) deleteAgent(ctx context.Context, id fleet.ClusterID, successor *fleet.Cluster) (found bool, err error) {
	if successor == nil {
		r.Board.forget(id)
	}
	agent := &capstanv1.ClusterAgent{}
	if err := r.Client.Get(ctx, id.AgentKey(), agent); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	if successor != nil && agent.Status.ClusterUID == successor.Object.GetUID() {
		return true, nil // It has reached the cache just now.
	}
	return true, client.IgnoreNotFound(r.Client.Delete(ctx, agent, client.Preconditions{UID: &agent.UID}))
}

func (r *Reconciler) writeAgent(ctx context.Context, cluster *fleet.Cluster, status capstanv1.ClusterAgentStatus) error {
	if cluster.Agent == nil {
		key, owner := cluster.ID.AgentKey(), cluster.ID.Reference()
		return r.Client.Create(ctx, &capstanv1.ClusterAgent{Status: status, ObjectMeta: metav1.ObjectMeta{
			Namespace: key.Namespace, Name: key.Name,
			OwnerReferences: []metav1.OwnerReference{{APIVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name, UID: status.ClusterUID}},
		}})
	}
	if equality.Semantic.DeepEqual(status, cluster.Agent.Status) {
		return nil
	}
	agent := cluster.Agent.DeepCopy()
	agent.Status = status
	if err := r.Client.Update(ctx, agent); err != nil {
		return err
	}
	switch ready := meta.FindStatusCondition(status.Conditions, capstanv1.ReadyCondition); {
	case ready.Message == cluster.NotReady, ready.Reason == capstanv1.NeverConnectedReason:
	case ready.Status == metav1.ConditionTrue:
		log.FromContext(ctx).Info("Cluster connected")
	default:
		log.FromContext(ctx).Info("Cluster not ready", "reason", ready.Reason, "cause", ready.Message)
	}
	return nil
}

// writeCluster sets the version label on either kind of cluster, and a SveltosCluster's status.
func (r *Reconciler) writeCluster(ctx context.Context, cluster *fleet.Cluster, from capstanv1.ClusterAgentStatus, tokenRenewedAt time.Time) error {
	object := cluster.Object.DeepCopyObject().(client.Object)
	if label := fleet.VersionLabel(from.KubernetesVersion); label != "" && label != object.GetLabels()[capstanv1.KubernetesVersionLabel] {
		patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"labels":{%q:%q}}}`, object.GetUID(), capstanv1.KubernetesVersionLabel, label)
		if err := r.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch)); err != nil {
			return err
		}
	}
	registered, ok := object.(*libv1.SveltosCluster)
	if !ok {
		return nil
	}
	status := mirror(cluster, registered, from, tokenRenewedAt)
	if equality.Semantic.DeepEqual(status, registered.Status) {
		return nil
	}
	registered.Status = status
	return r.Client.Status().Update(ctx, registered)
}
