package drift

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"

	"capstan.dev/capstan/pkg/health"
)

type watchKey struct {
	access    Access
	resource  schema.GroupVersionResource
	namespace string
	selector  string
}

// kindWatch follows the labelled objects of one kind, for as long as any is a target.
type kindWatch struct {
	informer cache.SharedIndexInformer
	stop     context.CancelFunc
	targets  map[cache.ObjectName][]key
}

// sighting is all that a watch keeps of an object.
type sighting struct {
	metav1.ObjectMeta
	fingerprint string
	finished    bool
}

func (d *Detector) watchOf(watched watchKey) *kindWatch {
	if watch := d.watches[watched]; watch != nil {
		return watch
	}
	ctx, stop := context.WithCancel(context.Background())
	watch := &kindWatch{stop: stop, targets: map[cache.ObjectName][]key{}}
	watch.informer = dynamicinformer.NewFilteredDynamicInformer(watched.access.Dynamic, watched.resource, watched.namespace, 0, nil, func(options *metav1.ListOptions) {
		options.LabelSelector = watched.selector
	}).Informer()

	// These fail only on an informer that has started.
	_ = watch.informer.SetTransform(toSighting)
	_ = watch.informer.SetWatchErrorHandlerWithContext(func(ctx context.Context, r *cache.Reflector, err error) {
		// An owner who may not watch has its objects read at intervals instead, which is no trouble to log.
		if !apierrors.IsForbidden(err) {
			cache.DefaultWatchErrorHandler(ctx, r, err)
		}
	})
	_, _ = watch.informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { d.sighted(watch, object) },
		UpdateFunc: func(_, object any) { d.sighted(watch, object) },
		DeleteFunc: func(object any) { d.sighted(watch, object) },
	})
	d.running.Go(func() { watch.informer.RunWithContext(ctx) })
	d.watches[watched] = watch
	return watch
}

func toSighting(object any) (any, error) {
	live, ok := object.(*unstructured.Unstructured)
	if !ok {
		return object, nil
	}
	return &sighting{
		ObjectMeta:  metav1.ObjectMeta{Namespace: live.GetNamespace(), Name: live.GetName(), ResourceVersion: live.GetResourceVersion()},
		fingerprint: Fingerprint(live), finished: health.IsFinished(live),
	}, nil
}

func (d *Detector) sighted(watch *kindWatch, object any) {
	name, err := cache.DeletionHandlingObjectToName(object)
	if err != nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, k := range watch.targets[name] {
		// A Job can be deleted the moment it ends, so this event may be the only evidence.
		if seen, ok := object.(*sighting); ok && seen.finished {
			d.targets[k].seenFinished.Store(true)
		}
		d.queue.Add(k)
	}
}
