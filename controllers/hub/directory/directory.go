// Package directory lists the hub's clusters, of both kinds, and tells the controllers when one changes.
package directory

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/mailbox"
)

// +kubebuilder:rbac:groups=lib.projectsveltos.io,resources=sveltosclusters,verbs=get;list;watch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters,verbs=get;list;watch
// +kubebuilder:rbac:groups=capstan.dev,resources=clusteragents,verbs=get;list;watch

const mailboxIndex = "mailbox"

// Directory reads clusters from the cache.
type Directory struct {
	cache     cache.Cache
	apiReader client.Reader

	// hasClusterAPI is set while the cache holds Cluster API's clusters.
	hasClusterAPI atomic.Bool

	mu          sync.Mutex
	subscribers []func(before, after *fleet.Cluster)
}

// New returns a Directory, and adds to the manager what keeps it current.
func New(ctx context.Context, mgr manager.Manager) (*Directory, error) {
	d := &Directory{cache: mgr.GetCache(), apiReader: mgr.GetAPIReader()}
	return d, errors.Join(d.follow(ctx, &libv1.SveltosCluster{}), d.followAgents(ctx), d.followClusterAPI(ctx, mgr))
}

// Get returns a cluster, or nil if there is none.
func (d *Directory) Get(ctx context.Context, id fleet.ClusterID) (*fleet.Cluster, error) {
	object, err := d.objectOf(ctx, id)
	if object == nil {
		return nil, err
	}
	return d.withAgent(ctx, object)
}

func (d *Directory) objectOf(ctx context.Context, id fleet.ClusterID) (client.Object, error) {
	var object client.Object
	switch {
	case id.Type == configv1.ClusterTypeSveltos:
		object = &libv1.SveltosCluster{}
	case id.Type == configv1.ClusterTypeCapi && d.hasClusterAPI.Load():
		object = &clusterv1.Cluster{}
	default:
		return nil, nil
	}
	if err := d.cache.Get(ctx, client.ObjectKey{Namespace: id.Namespace, Name: id.Name}, object, client.UnsafeDisableDeepCopy); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return object, nil
}

func (d *Directory) withAgent(ctx context.Context, object client.Object) (*fleet.Cluster, error) {
	agent := &capstanv1.ClusterAgent{}
	if err := d.cache.Get(ctx, fleet.IDOf(object).AgentKey(), agent, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	return fleet.NewCluster(object, agent, time.Now()), nil
}

// List returns the clusters that the options select.
func (d *Directory) List(ctx context.Context, options ...client.ListOption) ([]*fleet.Cluster, error) {
	objects, err := list(ctx, d.cache, d.hasClusterAPI.Load(), append(options, client.UnsafeDisableDeepCopy)...)
	if err != nil {
		return nil, err
	}
	clusters := make([]*fleet.Cluster, len(objects))
	for i, object := range objects {
		if clusters[i], err = d.withAgent(ctx, object); err != nil {
			return nil, err
		}
	}
	return clusters, nil
}

func list(ctx context.Context, reader client.Reader, withClusterAPI bool, options ...client.ListOption) (objects []client.Object, err error) {
	lists := []client.ObjectList{&libv1.SveltosClusterList{}}
	if withClusterAPI {
		lists = append(lists, &clusterv1.ClusterList{})
	}
	for _, list := range lists {
		if err := reader.List(ctx, list, options...); err != nil {
			return nil, err
		}
		err := meta.EachListItem(list, func(object runtime.Object) error {
			objects = append(objects, object.(client.Object))
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// OfMailbox returns the cluster that a mailbox belongs to, if the cache has it.
func (d *Directory) OfMailbox(ctx context.Context, name string) (ids []fleet.ClusterID) {
	objects, err := list(ctx, d.cache, d.hasClusterAPI.Load(), client.MatchingFields{mailboxIndex: name}, client.UnsafeDisableDeepCopy)
	reconciling.LogLookUp(ctx, err)
	for _, object := range objects {
		ids = append(ids, fleet.IDOf(object))
	}
	return ids
}

// InMailbox maps an object in a mailbox to the mailbox's cluster.
func (d *Directory) InMailbox(ctx context.Context, part client.Object) []fleet.ClusterID {
	return d.OfMailbox(ctx, part.GetNamespace())
}

// IsOrphaned asks the API server whether a mailbox has no cluster, since the cache can learn of the mailbox first.
func (d *Directory) IsOrphaned(ctx context.Context, name string) (bool, error) {
	crd, err := readClusterCRD(ctx, d.apiReader)
	if err != nil {
		return false, err
	}
	objects, err := list(ctx, d.apiReader, isSupported(crd))
	for _, object := range objects {
		if mailbox.Name(object) == name {
			return false, nil
		}
	}
	return err == nil, err
}
