// Package configuration writes each cluster's ClusterConfiguration from the inventory that its agent reports.
package configuration

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/directory"
	"capstan.dev/capstan/controllers/hub/local"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/controllers/hub/wire"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/untracked"
)

// +kubebuilder:rbac:groups=config.projectsveltos.io,resources=clusterconfigurations,verbs=get;list;watch;create;update;delete

const (
	// minInterval is the least time between two writes for one cluster, however often its agent reports.
	minInterval = 250 * time.Millisecond

	// summaryDelay lets the summaries that change together be looked at together. They add only the charts' repositories.
	summaryDelay = time.Second
)

// Reconciler reconciles the ClusterConfiguration of one cluster at a time.
type Reconciler struct {
	Client    client.Client
	Wire      *wire.Writer
	Clusters  *directory.Directory
	Summaries *reconciling.Summaries
	Local     *local.Deployer

	localChanged    reconciling.Trigger[fleet.ClusterID]
	lag             reconciling.Lag
	recentlyWritten *cache.Expiring
}

// SetupWithManager adds the controller.
func (r *Reconciler) SetupWithManager(mgr manager.Manager) error {
	r.lag, r.recentlyWritten = reconciling.NewLag(), cache.NewExpiring()
	r.Local.OnHoldings(r.localChanged.Wake)
	isHoldings := predicate.NewPredicateFuncs(func(report client.Object) bool { return report.GetName() == mailbox.HoldingsName })
	repositoriesChanged := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return e.ObjectOld.GetGeneration() != e.ObjectNew.GetGeneration() && !maps.Equal(repositoriesOf(e.ObjectOld.(*configv1.ClusterSummary)), repositoriesOf(e.ObjectNew.(*configv1.ClusterSummary)))
	}}

	return reconciling.NewController[fleet.ClusterID](mgr, "configuration", 2).
		WatchesRawSource(&r.localChanged).
		WatchesRawSource(directory.Source(r.Clusters, directory.Itself)).
		Watches(&capstanv1.Report{}, reconciling.Enqueue(r.Clusters.InMailbox), builder.WithPredicates(isHoldings)).
		Watches(&configv1.ClusterSummary{}, reconciling.Handle(func(_ context.Context, summary client.Object, queue workqueue.TypedRateLimitingInterface[fleet.ClusterID]) {
			_, cluster, _ := fleet.PairOf(summary.(*configv1.ClusterSummary))
			reconciling.AddLater(queue, summaryDelay, cluster)
		}), builder.WithPredicates(repositoriesChanged)).
		Watches(&configv1.ClusterConfiguration{}, reconciling.Enqueue(func(_ context.Context, configuration client.Object) []fleet.ClusterID {
			return ownersOf(configuration)
		})).
		Complete(reconciling.Quiet(r))
}

// ownersOf returns the cluster that the hub wrote a ClusterConfiguration for. One that Sveltos left has none.
func ownersOf(configuration client.Object) (ids []fleet.ClusterID) {
	for _, owner := range configuration.GetOwnerReferences() {
		if clusterType := fleet.TypeOfGroup(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).Group); clusterType != "" {
			ids = append(ids, fleet.ClusterID{Type: clusterType, Namespace: configuration.GetNamespace(), Name: owner.Name})
		}
	}
	return ids
}

// Reconcile implements reconcile.TypedReconciler.
func (r *Reconciler) Reconcile(ctx context.Context, id fleet.ClusterID) (reconcile.Result, error) {
	key, stored := id.AgentKey(), &configv1.ClusterConfiguration{}
	if err := r.Client.Get(ctx, key, stored, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	if _, recent := r.recentlyWritten.Get(id); recent || r.lag.Behind(key, stored.ResourceVersion) {
		return reconcile.Result{RequeueAfter: minInterval}, nil
	}
	cluster := r.Clusters.Get(id)
	var status configv1.ClusterConfigurationStatus
	if cluster != nil && !cluster.Deleting() {
		observed, known, err := r.observe(ctx, cluster)
		if !known {
			return reconcile.Result{}, err
		}
		status = observed
	}

	var err error
	switch next := desired(cluster, stored, status); {
	case next == nil && (!slices.Contains(ownersOf(stored), id) || stored.DeletionTimestamp != nil):
		return reconcile.Result{}, nil
	case next == nil:
		err = client.IgnoreNotFound(r.Client.Delete(ctx, stored.DeepCopy()))
	case stored.ResourceVersion == "":
		err = r.Wire.Create(ctx, next)
	case equality.Semantic.DeepEqual(stored, next):
		return reconcile.Result{}, nil
	default:
		next.ManagedFields = untracked.Fields()
		err = r.Wire.Update(ctx, next)
	}
	if err != nil {
		return reconcile.Result{}, fmt.Errorf("writing ClusterConfiguration %s: %w", key, err)
	}
	r.lag.Replaced(key, stored.ResourceVersion)
	r.recentlyWritten.Set(id, true, minInterval)
	return reconcile.Result{}, nil
}

// observe returns what is deployed for a cluster, if that is known. The last word stands while it is not.
func (r *Reconciler) observe(ctx context.Context, cluster *fleet.Cluster) (status configv1.ClusterConfigurationStatus, known bool, err error) {
	report := &capstanv1.Report{}
	if err := r.Client.Get(ctx, client.ObjectKey{Namespace: mailbox.Name(cluster.Object), Name: mailbox.HoldingsName}, report, client.UnsafeDisableDeepCopy); err != nil {
		return status, false, client.IgnoreNotFound(err)
	}
	remote, err := plan.DecodeHoldings(report.Spec)
	if err != nil {
		return status, false, err
	}
	onHub, known, err := r.Local.Holdings(ctx, cluster.ID)
	if !known {
		return status, false, err
	}
	return statusOf(remote, onHub, repositoriesOf(r.Summaries.OfCluster(cluster.ID)...)), true, nil
}

// desired is nil if nothing is deployed.
func desired(cluster *fleet.Cluster, stored *configv1.ClusterConfiguration, status configv1.ClusterConfigurationStatus) *configv1.ClusterConfiguration {
	if len(status.ClusterProfileResources)+len(status.ProfileResources) == 0 {
		return nil
	}
	key, owner := cluster.ID.AgentKey(), cluster.ID.Reference()
	configuration := &configv1.ClusterConfiguration{TypeMeta: stored.TypeMeta, ObjectMeta: *stored.ObjectMeta.DeepCopy(), Status: status}
	configuration.Namespace, configuration.Name = key.Namespace, key.Name
	metav1.SetMetaDataLabel(&configuration.ObjectMeta, configv1.ClusterNameLabel, fleet.LabelValue(cluster.ID.Name))
	metav1.SetMetaDataLabel(&configuration.ObjectMeta, configv1.ClusterTypeLabel, string(cluster.ID.Type))
	configuration.OwnerReferences = []metav1.OwnerReference{{APIVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name, UID: cluster.Object.GetUID()}}
	return configuration
}
