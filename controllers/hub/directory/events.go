package directory

import (
	"context"
	"fmt"
	"time"

	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/source"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/mailbox"
)

// Source wakes a controller for every cluster when it starts, and for each that
// changes: as it was, and as it is. Unlike a watch, it covers a kind that is installed later.
func Source[R comparable](d *Directory, requests func(context.Context, *fleet.Cluster) []R) source.TypedSource[R] {
	return source.TypedFunc[R](func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[R]) error {
		d.OnChange(func(before, after *fleet.Cluster) {
			for _, cluster := range []*fleet.Cluster{before, after} {
				if cluster == nil {
					continue
				}
				for _, request := range requests(ctx, cluster) {
					queue.Add(request)
				}
			}
		})
		for _, cluster := range d.List("") {
			reconciling.AddLater(queue, 0, requests(ctx, cluster)...)
		}
		return nil
	})
}

// OnChange has a function, which must not block, called for each cluster that changes. One of the two may be nil.
func (d *Directory) OnChange(changed func(before, after *fleet.Cluster)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.subscribers = append(d.subscribers, changed)
}

// Itself maps a cluster to a request of its own.
func Itself(_ context.Context, cluster *fleet.Cluster) []fleet.ClusterID {
	return []fleet.ClusterID{cluster.ID}
}

// ClusterAPIOfSummary maps a ClusterSummary to its cluster, if that is one of Cluster API's.
func ClusterAPIOfSummary(_ context.Context, summary client.Object) []fleet.ClusterID {
	if _, id, _ := fleet.PairOf(summary.(*configv1.ClusterSummary)); id.Type == configv1.ClusterTypeCapi {
		return []fleet.ClusterID{id}
	}
	return nil
}

func (d *Directory) announce(before, after *fleet.Cluster) {
	d.mu.Lock()
	subscribers := d.subscribers
	d.mu.Unlock()
	for _, subscriber := range subscribers {
		subscriber(before, after)
	}
}

// follow caches a kind of cluster. Once the manager has started, it returns when the cache has filled.
func (d *Directory) follow(ctx context.Context, kind client.Object) error {
	cached, err := reconciling.Cache(ctx, d.cache, kind, toolscache.Indexers{
		mailboxIndex: func(object any) ([]string, error) { return []string{mailbox.Name(object.(client.Object))}, nil },
	})
	if err != nil {
		return err
	}
	err = d.announceChanges(ctx, kind, func(object client.Object) *fleet.Cluster {
		id := fleet.IDOf(object)
		d.mu.Lock()
		delete(d.readings, id)
		d.mu.Unlock()
		return fleet.NewCluster(object, d.agents.Get(id.AgentKey()), time.Now())
	})
	if err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.kinds[fleet.IDOf(kind).Type] = cached
	return nil
}

// drop undoes follow, but for the informer.
func (d *Directory) drop(kind configv1.ClusterType) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.kinds, kind)
	clear(d.readings)
}

func (d *Directory) followAgents(ctx context.Context) (err error) {
	if d.agents, err = reconciling.Cache(ctx, d.cache, &capstanv1.ClusterAgent{}, nil); err != nil {
		return err
	}
	return d.announceChanges(ctx, &capstanv1.ClusterAgent{}, func(changed client.Object) *fleet.Cluster {
		agent := changed.(*capstanv1.ClusterAgent)
		if cluster := d.Get(IDOfAgent(agent)); cluster != nil {
			return fleet.NewCluster(cluster.Object, agent, time.Now())
		}
		return nil
	})
}

// IDOfAgent returns the cluster that a ClusterAgent says it is for.
func IDOfAgent(agent *capstanv1.ClusterAgent) fleet.ClusterID {
	return fleet.ClusterID{Type: configv1.ClusterType(agent.Status.ClusterType), Namespace: agent.Namespace, Name: agent.Status.ClusterName}
}

func (d *Directory) announceChanges(ctx context.Context, kind client.Object, clusterOf func(client.Object) *fleet.Cluster) error {
	informer, err := d.cache.GetInformer(ctx, kind)
	if err != nil {
		return fmt.Errorf("following %T: %w", kind, err)
	}
	read := func(object any) *fleet.Cluster {
		if tombstone, ok := object.(toolscache.DeletedFinalStateUnknown); ok {
			object = tombstone.Obj
		}
		if object, ok := object.(client.Object); ok {
			return clusterOf(object)
		}
		return nil
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { d.announce(nil, read(object)) },
		UpdateFunc: func(old, object any) { d.announce(read(old), read(object)) },
		DeleteFunc: func(object any) { d.announce(read(object), nil) },
	})
	return err
}
