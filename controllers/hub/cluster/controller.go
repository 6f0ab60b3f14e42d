// Package cluster gives each cluster a mailbox, and keeps its status true to its agent's heartbeats.
package cluster

import (
	"context"
	"fmt"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/plan"
)

// +kubebuilder:rbac:groups=lib.projectsveltos.io,resources=sveltosclusters,verbs=get;list;watch
// +kubebuilder:rbac:groups=lib.projectsveltos.io,resources=sveltosclusters/status,verbs=update
// +kubebuilder:rbac:groups="",resources=namespaces;serviceaccounts,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=rolebindings,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=clusterroles,verbs=bind,resourceNames=capstan-mailbox-agent;capstan-mailbox-join;capstan-content-reader
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=get;list;watch;create;update;patch;delete
// +kubebuilder:rbac:groups=capstan.dev,resources=reports,verbs=get;list;watch;create;delete

// Reconciler reconciles clusters.
type Reconciler struct {
	Client    client.Client
	APIReader client.Reader

	// SilenceTimeout is how long after its last heartbeat a cluster stops being ready.
	SilenceTimeout time.Duration

	heartbeats heartbeats
	lag        reconciling.Lag

	// startedAt is when this process began to listen, before which no silence counts.
	startedAt func() time.Time
}

type queue = workqueue.TypedRateLimitingInterface[fleet.ClusterID]

// SetupWithManager adds the cluster and mailbox controllers.
func (r *Reconciler) SetupWithManager(mgr manager.Manager) error {
	r.lag, r.startedAt = reconciling.NewLag(), sync.OnceValue(time.Now)
	ofMailbox := func(ctx context.Context, part client.Object) []fleet.ClusterID {
		return reconciling.ClustersOfMailbox(ctx, r.Client, part.GetLabels()[capstanv1.MailboxLabel])
	}
	// An agent can edit its Report's and Lease's labels, but not their namespace.
	inMailbox := func(ctx context.Context, part client.Object) []fleet.ClusterID {
		return reconciling.ClustersOfMailbox(ctx, r.Client, part.GetNamespace())
	}
	deletions := builder.WithPredicates(predicate.Funcs{
		CreateFunc: func(event.CreateEvent) bool { return false },
		UpdateFunc: func(event.UpdateEvent) bool { return false },
	})
	wake := func(ctx context.Context, lease client.Object, q queue) {
		for _, id := range inMailbox(ctx, lease) {
			q.Add(id)
		}
	}
	leases := handler.TypedFuncs[client.Object, fleet.ClusterID]{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) {
			if !e.IsInInitialList {
				r.noteHeartbeat(&coordinationv1.Lease{}, e.Object.(*coordinationv1.Lease))
			}
			wake(ctx, e.Object, q)
		},
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
			if r.noteHeartbeat(e.ObjectOld.(*coordinationv1.Lease), e.ObjectNew.(*coordinationv1.Lease)) {
				wake(ctx, e.ObjectNew, q)
			}
		},
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { wake(ctx, e.Object, q) },
	}

	err := reconciling.NewController[fleet.ClusterID](mgr, "cluster", 4).
		Watches(&libv1.SveltosCluster{}, reconciling.Enqueue(func(_ context.Context, cluster client.Object) []fleet.ClusterID {
			return []fleet.ClusterID{fleet.IDOf(cluster)}
		})).
		Watches(&coordinationv1.Lease{}, leases).
		Watches(&capstanv1.Report{}, reconciling.Enqueue(inMailbox)).
		Watches(&corev1.Namespace{}, reconciling.Enqueue(ofMailbox), deletions).
		Watches(&corev1.ServiceAccount{}, reconciling.Enqueue(ofMailbox), deletions).
		Watches(&rbacv1.RoleBinding{}, reconciling.Enqueue(ofMailbox), deletions).
		Complete(reconciling.Quiet(r))
	if err != nil {
		return err
	}
	return reconciling.NewController[string](mgr, "mailbox", 1).
		Watches(&corev1.Namespace{}, reconciling.Enqueue(func(_ context.Context, namespace client.Object) []string {
			return []string{namespace.GetName()}
		})).
		Watches(&libv1.SveltosCluster{}, reconciling.Enqueue(func(_ context.Context, cluster client.Object) []string {
			return []string{mailbox.Name(cluster)}
		})).
		Complete(reconciling.Quiet(reconcile.TypedFunc[string](r.reconcileMailbox)))
}

// noteHeartbeat reports whether a change to a Lease ends a silence. A heartbeat on time causes no work.
func (r *Reconciler) noteHeartbeat(before, after *coordinationv1.Lease) bool {
	if after.Spec.RenewTime == nil || after.Spec.RenewTime.Equal(before.Spec.RenewTime) {
		return false
	}
	now := time.Now()
	return now.Sub(r.heartbeats.beat(after.Namespace, now)) >= r.SilenceTimeout
}

// Reconcile implements reconcile.TypedReconciler.
func (r *Reconciler) Reconcile(ctx context.Context, id fleet.ClusterID) (reconcile.Result, error) {
	cluster := &libv1.SveltosCluster{}
	key := client.ObjectKey{Namespace: id.Namespace, Name: id.Name}
	if err := r.Client.Get(ctx, key, cluster); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if cluster.DeletionTimestamp != nil || r.lag.Behind(key, cluster.ResourceVersion) {
		return reconcile.Result{}, nil
	}

	var agent contact
	if cluster.Spec.PullMode {
		err := mailbox.Ensure(ctx, r.Client, mailbox.Name(cluster))
		if err != nil {
			return reconcile.Result{}, err
		}
		if agent, err = r.contactWith(ctx, cluster); err != nil {
			// A part that was just made is not in the cache yet, and its arrival is an event.
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
	}
	now := time.Now()
	var result reconcile.Result
	if agent.deadline.After(now) {
		result.RequeueAfter = agent.deadline.Sub(now)
	}

	status := statusOf(cluster, agent, now)
	if equality.Semantic.DeepEqual(status, cluster.Status) {
		return result, nil
	}
	version, wasReady := cluster.ResourceVersion, cluster.Status.Ready
	cluster.Status = status
	if err := r.Client.Status().Update(ctx, cluster); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	r.lag.Replaced(key, version)
	if status.Ready && !wasReady {
		log.FromContext(ctx).Info("Cluster connected")
	} else if wasReady && !status.Ready {
		log.FromContext(ctx).Info("Cluster not ready", "cause", status.FailureMessage)
	}
	return result, nil
}

func (r *Reconciler) contactWith(ctx context.Context, cluster *libv1.SveltosCluster) (contact, error) {
	agent := contact{mailbox: mailbox.Name(cluster)}
	lease, report := &coordinationv1.Lease{}, &capstanv1.Report{}
	if err := r.Client.Get(ctx, client.ObjectKey{Namespace: agent.mailbox, Name: mailbox.LeaseName}, lease); err != nil {
		return agent, err
	}
	if err := r.Client.Get(ctx, client.ObjectKey{Namespace: agent.mailbox, Name: mailbox.ReportName}, report); err != nil {
		return agent, err
	}
	// This is how the agent learns how often to beat.
	if seconds := int32(r.SilenceTimeout.Seconds()); ptr.Deref(lease.Spec.LeaseDurationSeconds, 0) != seconds {
		patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"leaseDurationSeconds":%d}}`, seconds))
		if err := r.Client.Patch(ctx, lease, patch); err != nil {
			return agent, err
		}
	}
	agent.report, agent.reportErr = plan.DecodeReport(report.Spec)

	startedAt := r.startedAt()
	switch agent.last = r.heartbeats.last(agent.mailbox); {
	case !agent.last.IsZero():
		agent.deadline = agent.last.Add(r.SilenceTimeout)
	case lease.Spec.RenewTime == nil:
	case cluster.Status.ConnectionStatus == libv1.ConnectionHealthy:
		// It was connected when the hub stopped, and cannot be blamed for the time since.
		agent.last, agent.deadline = lease.Spec.RenewTime.Time, startedAt.Add(r.SilenceTimeout)
	default:
		agent.last = lease.Spec.RenewTime.Time
		if agent.last.Before(startedAt) {
			agent.deadline = agent.last.Add(r.SilenceTimeout)
		}
	}
	return agent, nil
}
