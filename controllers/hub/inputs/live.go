package inputs

import (
	"context"
	"fmt"

	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/cluster"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/render"
	"capstan.dev/capstan/pkg/source"
)

// +kubebuilder:rbac:groups="",resources=configmaps;secrets,verbs=get;list;watch

// Live reads objects from the API server, and charts and trees from where they are served.
// The hub caches only the metadata of ConfigMaps and Secrets, to learn of changes.
type Live struct {
	// ProfileHosts limits where namespaced Profiles may have the hub fetch from. Set it before the first read.
	ProfileHosts source.Hosts

	core    corev1client.CoreV1Interface
	tracker *tracker
	charts  *chartFetcher
	trees   *treeFetcher
	objects *objects
}

// NewLive returns a Live whose fetches and watches end with ctx. What it fetches goes into depot.
func NewLive(ctx context.Context, hub cluster.Cluster, core corev1client.CoreV1Interface, depot *content.Depot, key content.Key) (*Live, error) {
	dynamicClient, err := dynamic.NewForConfigAndClient(hub.GetConfig(), hub.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	metadataClient, err := metadata.NewForConfigAndClient(hub.GetConfig(), hub.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	tracker, charts, turns := newTracker(), source.NewCharts(), &turns{hosts: map[string]*queue{}}
	return &Live{
		core: core, tracker: tracker,
		charts: &chartFetcher{lifetime: ctx, repositories: charts, depot: depot, key: key, tracker: tracker, turns: turns, fetches: map[string]*chartFetch{}},
		trees: &treeFetcher{
			lifetime: ctx, trees: source.NewTrees(charts), depot: depot, tracker: tracker,
			turns: turns, room: semaphore.NewWeighted(snapshotRoom), pollers: map[string]*poller{},
		},
		objects: &objects{
			lifetime: ctx, mapper: hub.GetRESTMapper(), dynamic: dynamicClient, metadata: metadataClient,
			tracker: tracker,
			// Watch follows these two.
			watched: map[schema.GroupVersionResource]bool{
				corev1.SchemeGroupVersion.WithResource("configmaps"): true, corev1.SchemeGroupVersion.WithResource("secrets"): true,
			},
		},
	}, nil
}

func (l *Live) confine(access *source.Access) {
	if access.Tenant {
		access.Hosts = l.ProfileHosts
	}
}

// NewReader returns a Reader that calls wake, which must not block, when it goes stale.
func (l *Live) NewReader(wake func()) *Reader {
	r := &Reader{live: l, wake: wake}
	l.tracker.add(r)
	return r
}

// Watch follows ConfigMaps and Secrets. When content that one of the depots
// vouched for is deleted, every reader goes stale, and so stores its content again.
func (l *Live) Watch(ctx context.Context, informers cache.Informers, depots ...*content.Depot) error {
	for _, kind := range []string{render.ConfigMapKind, render.SecretKind} {
		informer, err := informers.GetInformer(ctx, Metadata(kind))
		if err != nil {
			return err
		}
		changed := func(object any) { l.tracker.changedObject(kind, object) }
		_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
			AddFunc: changed,
			UpdateFunc: func(old, object any) {
				before, after := old.(metav1.Object), object.(metav1.Object)
				if before.GetResourceVersion() != after.GetResourceVersion() {
					changed(object)
				}
				if before.GetUID() != after.GetUID() {
					l.lost(old, depots)
				}
			},
			DeleteFunc: func(object any) {
				changed(object)
				l.lost(object, depots)
			},
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *Live) lost(object any, depots []*content.Depot) {
	if tombstone, ok := object.(toolscache.DeletedFinalStateUnknown); ok {
		object = tombstone.Obj
	}
	secret, ok := object.(metav1.Object)
	if !ok || secret.GetLabels()[capstanv1.ContentLabel] == "" {
		return
	}
	for _, depot := range depots {
		if depot.Lost(secret) {
			l.tracker.changedAll()
		}
	}
}

// Metadata returns the object by which the cache knows ConfigMaps or Secrets.
func Metadata(kind string) *metav1.PartialObjectMetadata {
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(kind))
	return object
}

// Source implements render.Inputs.
func (r *Reader) Source(ctx context.Context, key render.SourceKey) (*render.Source, error) {
	r.Note(key)
	s, err := r.live.read(ctx, key)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", key, err)
	}
	return s, nil
}

func (l *Live) read(ctx context.Context, key render.SourceKey) (*render.Source, error) {
	if key.Kind == render.SecretKind {
		secret, err := l.core.Secrets(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		return render.FromSecret(secret), nil
	}
	configMap, err := l.core.ConfigMaps(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return render.FromConfigMap(configMap), nil
}
