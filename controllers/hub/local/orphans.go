package local

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/fleet"
)

// Orphans lets go of the objects of a summary that has ended without a
// withdrawal, as when its cluster is deleted or moved. They stay on the hub.
type Orphans struct {
	Cache    client.Reader
	Deployer *Deployer
}

// SetupWithManager adds the controller.
func (r *Orphans) SetupWithManager(mgr manager.Manager) error {
	onlyDeletions := predicate.NewPredicateFuncs(func(client.Object) bool { return false })
	onlyDeletions.DeleteFunc = func(event.DeleteEvent) bool { return true }
	return reconciling.NewController[pair](mgr, "local", 1).
		WatchesRawSource(source.TypedFunc[pair](r.enqueueStored)).
		Watches(&configv1.ClusterSummary{}, reconciling.Enqueue(func(_ context.Context, summary client.Object) []pair {
			profile, cluster, _ := fleet.PairOf(summary.(*configv1.ClusterSummary))
			return []pair{{Profile: profile, Cluster: cluster}}
		}), builder.WithPredicates(onlyDeletions)).
		Complete(reconciling.Quiet(r))
}

// enqueueStored covers the summaries that went while no hub ran.
func (r *Orphans) enqueueStored(ctx context.Context, queue workqueue.TypedRateLimitingInterface[pair]) error {
	d := r.Deployer
	go func() {
		for loaded := false; !loaded && ctx.Err() == nil; {
			informed := d.informed.Next()
			d.mu.Lock()
			loaded = d.loaded
			for _, o := range d.ledger.Orders {
				queue.Add(o.Pair)
			}
			d.mu.Unlock()
			if !loaded {
				select {
				case <-informed:
				case <-ctx.Done():
				}
			}
		}
	}()
	return nil
}

// Reconcile implements reconcile.TypedReconciler.
func (r *Orphans) Reconcile(ctx context.Context, p pair) (reconcile.Result, error) {
	d := r.Deployer
	// Locked, so that a summary which comes back cannot give an order between the look and the withdrawal.
	d.mu.Lock()
	defer d.mu.Unlock()
	o, held := d.ledger.Orders[p.key()]
	if !held || o.Withdrawal != nil {
		return reconcile.Result{}, nil
	}
	err := r.Cache.Get(ctx, fleet.SummaryKey(p.Profile, p.Cluster), &configv1.ClusterSummary{}, client.UnsafeDisableDeepCopy)
	if !apierrors.IsNotFound(err) {
		return reconcile.Result{}, err
	}
	d.withdraw(o, true)
	return reconcile.Result{}, nil
}
