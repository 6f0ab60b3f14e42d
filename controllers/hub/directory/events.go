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
		enqueue := func(cluster *fleet.Cluster) {
			for _, request := range requests(ctx, cluster) {
				queue.Add(request)
			}
		}
		d.mu.Lock()
		d.subscribers = append(d.subscribers, enqueue)
		d.mu.Unlock()

		clusters, err := d.List(ctx)
		for _, cluster := range clusters {
			enqueue(cluster)
		}
		return err
	})
}

// Itself maps a cluster to a request of its own.
func Itself(_ context.Context, cluster *fleet.Cluster) []fleet.ClusterID {
	return []fleet.ClusterID{cluster.ID}
}

func (d *Directory) announce(cluster *fleet.Cluster) {
	d.mu.Lock()
	subscribers := d.subscribers
	d.mu.Unlock()
	for _, subscriber := range subscribers {
		subscriber(cluster)
	}
}

// follow caches a kind of cluster. Once the manager has started, it returns when the cache has filled.
func (d *Directory) follow(ctx context.Context, kind client.Object) error {
	err := d.cache.IndexField(ctx, kind, mailboxIndex, func(object client.Object) []string { return []string{mailbox.Name(object)} })
	if err != nil {
		return fmt.Errorf("following %T: %w", kind, err)
	}
	events := context.WithoutCancel(ctx)
	return d.onChange(ctx, kind, func(object client.Object) {
		cluster, err := d.withAgent(events, object)
		if reconciling.LogLookUp(events, err); cluster != nil {
			d.announce(cluster)
		}
	})
}

func (d *Directory) followAgents(ctx context.Context) error {
	return d.onChange(ctx, &capstanv1.ClusterAgent{}, func(changed client.Object) {
		agent := changed.(*capstanv1.ClusterAgent)
		object, err := d.objectOf(ctx, IDOfAgent(agent))
		if reconciling.LogLookUp(ctx, err); object != nil {
			d.announce(fleet.NewCluster(object, agent, time.Now()))
		}
	})
}

// IDOfAgent returns the cluster that a ClusterAgent says it is for.
func IDOfAgent(agent *capstanv1.ClusterAgent) fleet.ClusterID {
	return fleet.ClusterID{Type: configv1.ClusterType(agent.Status.ClusterType), Namespace: agent.Namespace, Name: agent.Status.ClusterName}
}

func (d *Directory) onChange(ctx context.Context, kind client.Object, changed func(client.Object)) error {
	informer, err := d.cache.GetInformer(ctx, kind)
	if err != nil {
		return fmt.Errorf("following %T: %w", kind, err)
	}
	pass := func(object any) {
		if tombstone, ok := object.(toolscache.DeletedFinalStateUnknown); ok {
			object = tombstone.Obj
		}
		if object, ok := object.(client.Object); ok {
			changed(object)
		}
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: pass, DeleteFunc: pass,
		UpdateFunc: func(old, object any) {
			pass(old)
			pass(object)
		},
	})
	return err
}
