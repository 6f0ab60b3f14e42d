// Package directory lists the hub's clusters, of both kinds, and tells the controllers when one changes.
package directory

import (
	"context"
	"errors"
	"slices"
	"sync"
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
	agents    reconciling.Cached[*capstanv1.ClusterAgent]

	mu sync.Mutex
	// kinds has Cluster API's only while the cache holds all of them.
	kinds       map[configv1.ClusterType]reconciling.Cached[client.Object]
	readings    map[fleet.ClusterID]reading
	subscribers []func(before, after *fleet.Cluster)
}

// reading is a cluster as it was last read. It spares making another from the same objects.
type reading struct {
	cluster *fleet.Cluster
	// agent may be an earlier cluster's, or nil.
	agent *capstanv1.ClusterAgent
}

func (r reading) holdsFor(object client.Object, agent *capstanv1.ClusterAgent, now time.Time) bool {
	return r.cluster != nil && r.cluster.Object == object && r.agent == agent &&
		(r.cluster.Window.Opens.IsZero() || now.Before(r.cluster.Window.NextChange()))
}

// New returns a Directory, and adds to the manager what keeps it current.
func New(ctx context.Context, mgr manager.Manager) (*Directory, error) {
	d := &Directory{
		cache: mgr.GetCache(), apiReader: mgr.GetAPIReader(),
		kinds: map[configv1.ClusterType]reconciling.Cached[client.Object]{}, readings: map[fleet.ClusterID]reading{},
	}
	if err := d.followAgents(ctx); err != nil {
		return nil, err
	}
	return d, errors.Join(d.follow(ctx, &libv1.SveltosCluster{}), d.followClusterAPI(ctx, mgr))
}

// Get returns a cluster, or nil if there is none.
func (d *Directory) Get(id fleet.ClusterID) *fleet.Cluster {
	d.mu.Lock()
	defer d.mu.Unlock()
	kind, followed := d.kinds[id.Type]
	if !followed {
		return nil
	}
	if object := kind.Get(client.ObjectKey{Namespace: id.Namespace, Name: id.Name}); object != nil {
		return d.read(object, time.Now())
	}
	return nil
}

// List returns, in order, the clusters of a namespace, or all if it is empty.
func (d *Directory) List(namespace string) (clusters []*fleet.Cluster) {
	now := time.Now()
	d.mu.Lock()
	for _, kind := range d.kinds {
		objects := kind.In(namespace)
		clusters = slices.Grow(clusters, len(objects))
		for _, object := range objects {
			clusters = append(clusters, d.read(object, now))
		}
	}
	d.mu.Unlock()
	slices.SortFunc(clusters, func(a, b *fleet.Cluster) int { return a.ID.Compare(b.ID) })
	return clusters
}

// read must be given an object that was looked up under the lock, or a deleted cluster could be remembered for good.
func (d *Directory) read(object client.Object, now time.Time) *fleet.Cluster {
	id := fleet.IDOf(object)
	last, agent := d.readings[id], d.agents.Get(id.AgentKey())
	if !last.holdsFor(object, agent, now) {
		last = reading{fleet.NewCluster(object, agent, now), agent}
		d.readings[id] = last
	}
	return last.cluster
}

func (d *Directory) follows(kind configv1.ClusterType) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	_, followed := d.kinds[kind]
	return followed
}

// OfMailbox returns the cluster that a mailbox belongs to, if the cache has it.
func (d *Directory) OfMailbox(name string) (ids []fleet.ClusterID) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, kind := range d.kinds {
		for _, object := range kind.By(mailboxIndex, name) {
			ids = append(ids, fleet.IDOf(object))
		}
	}
	return ids
}

// InMailbox maps an object in a mailbox to the mailbox's cluster.
func (d *Directory) InMailbox(_ context.Context, part client.Object) []fleet.ClusterID {
	return d.OfMailbox(part.GetNamespace())
}

// IsOrphaned asks the API server whether a mailbox has no cluster, since the cache can learn of the mailbox first.
func (d *Directory) IsOrphaned(ctx context.Context, name string) (bool, error) {
	crd, err := readClusterCRD(ctx, d.apiReader)
	if err != nil {
		return false, err
	}
	lists := []client.ObjectList{&libv1.SveltosClusterList{}}
	if isSupported(crd) {
		lists = append(lists, &clusterv1.ClusterList{})
	}
	for _, list := range lists {
		if err := d.apiReader.List(ctx, list); err != nil {
			return false, err
		}
		objects, err := meta.ExtractList(list)
		if err != nil || slices.ContainsFunc(objects, func(object runtime.Object) bool { return mailbox.Name(object.(client.Object)) == name }) {
			return false, err
		}
	}
	return true, nil
}
