package inputs

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	toolscache "k8s.io/client-go/tools/cache"

	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/render"
)

// +kubebuilder:rbac:groups=source.toolkit.fluxcd.io,resources=gitrepositories;ocirepositories;buckets,verbs=get;list;watch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get;list;watch

const (
	// discoveryLag is how long after a CRD has changed the API server may still not list its kind.
	discoveryLag = 2 * time.Second

	// rightsRetry is how often a right that is missing is tried again. No watch sees it granted.
	rightsRetry = 5 * time.Second
)

var crdResource = apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")

// objects reads any object of the hub, and watches each kind from when it is first read.
type objects struct {
	lifetime context.Context //nolint:containedctx // A watch outlives the reconcile that began it.
	mapper   meta.RESTMapper
	dynamic  dynamic.Interface
	metadata metadata.Interface
	tracker  *tracker

	mu      sync.Mutex
	watched map[schema.GroupVersionResource]bool
}

// groupKey changes when a kind of the group comes or goes, and when a watch of one begins or ends.
func groupKey(group string) render.SourceKey { return render.SourceKey{Kind: "group", Name: group} }

// Object implements render.Inputs.
func (r *Reader) Object(ctx context.Context, key render.ObjectKey) (*unstructured.Unstructured, error) {
	o := r.live.objects
	r.Note(groupKey(key.Group))
	mapping, err := o.mapper.RESTMapping(key.GroupKind(), key.Version)
	if meta.IsNoMatchError(err) {
		_, err := o.mapper.RESTMapping(key.GroupKind())
		return nil, o.notServed(ctx, err)
	}
	if err != nil {
		return nil, err
	}
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		if key.Tenant {
			return nil, render.ClusterScopedError(key.Kind)
		}
		key.Namespace = ""
	}
	return r.get(ctx, mapping.Resource, key.GroupKind(), key.Namespace, key.Name)
}

// get returns an object, or nil, and has the Reader follow it.
func (r *Reader) get(ctx context.Context, resource schema.GroupVersionResource, kind schema.GroupKind, namespace, name string) (*unstructured.Unstructured, error) {
	o := r.live.objects
	r.Note(groupKey(kind.Group))
	r.Note(render.SourceKey{Kind: kind.String(), Namespace: namespace, Name: name})
	object, err := o.dynamic.Resource(resource).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err):
		// It is the path that is unknown, not the object. The mapper remembers kinds and versions that are gone.
		_, err := o.metadata.Resource(crdResource).Get(ctx, resource.GroupResource().String(), metav1.GetOptions{})
		return nil, o.notServed(ctx, err)
	case err != nil && !apierrors.IsNotFound(err):
		return nil, r.explain(err, "get", resource)
	}
	if verb, err := o.watch(ctx, resource, kind); err != nil {
		return nil, r.explain(err, verb, resource)
	}
	return object, nil
}

// notServed returns render.ErrNotServed, once the arrival of the kind is sure to be noticed.
// It takes the outcome of looking for the kind in any version.
func (o *objects) notServed(ctx context.Context, lookup error) error {
	if _, err := o.watch(ctx, crdResource, schema.GroupKind{Group: crdResource.Group, Kind: "CustomResourceDefinition"}); err != nil {
		return err
	}
	switch {
	case lookup == nil:
		return render.ErrOtherVersion
	case meta.IsNoMatchError(lookup), apierrors.IsNotFound(lookup):
		return render.ErrNotServed
	}
	return lookup
}

// explain makes a lasting error of what the hub may not or cannot do, and has it tried again.
func (r *Reader) explain(err error, verb string, resource schema.GroupVersionResource) error {
	switch {
	case apierrors.IsForbidden(err):
		err = fmt.Errorf("the hub may not %s %s: grant get, list and watch in a ClusterRole with the label capstan.dev/aggregate-to-hub=true", verb, resource.GroupResource())
	case apierrors.IsMethodNotSupported(err):
		err = fmt.Errorf("the API server cannot %s %s", verb, resource.GroupResource())
	default:
		return err
	}
	time.AfterFunc(rightsRetry, func() { r.live.tracker.expire(r) })
	return &render.Error{Reason: plan.ReasonRenderFailed, Cause: err}
}

// watch makes sure that a kind is watched. With an error it says what it was doing.
func (o *objects) watch(ctx context.Context, resource schema.GroupVersionResource, kind schema.GroupKind) (verb string, err error) {
	o.mu.Lock()
	watched := o.watched[resource]
	o.mu.Unlock()
	if watched {
		return "", nil
	}
	// An informer without the rights would fail in silence.
	client := o.metadata.Resource(resource)
	list, err := client.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return "list", err
	}
	trial, err := client.Watch(ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion})
	if err != nil {
		return "watch", err
	}
	trial.Stop()

	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.watched[resource] {
		o.watched[resource] = true
		go o.follow(resource, kind)
	}
	return "", nil
}

// follow reports changes until the kind, or the right to it, is gone.
func (o *objects) follow(resource schema.GroupVersionResource, kind schema.GroupKind) {
	ctx, stop := context.WithCancel(o.lifetime)
	defer stop()
	informer := metadatainformer.NewFilteredMetadataInformer(o.metadata, resource, "", 0, nil, nil).Informer()
	changed := func(object any) {
		o.tracker.changedObject(kind.String(), object)
		if name, err := toolscache.DeletionHandlingObjectToName(object); err == nil && resource == crdResource {
			_, group, _ := strings.Cut(name.Name, ".")
			o.tracker.changed(groupKey(group))
			time.AfterFunc(discoveryLag, func() { o.tracker.changed(groupKey(group)) })
		}
	}
	// None of these can fail before the informer has started.
	_ = informer.SetTransform(keepName)
	_ = informer.SetWatchErrorHandlerWithContext(func(ctx context.Context, reflector *toolscache.Reflector, err error) {
		if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
			stop()
			return
		}
		toolscache.DefaultWatchErrorHandler(ctx, reflector, err)
	})
	_, _ = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: changed, DeleteFunc: changed, UpdateFunc: func(_, object any) { changed(object) },
	})
	go func() {
		// An object that was deleted between its reading and the informer's list has no event.
		if toolscache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
			o.tracker.changed(groupKey(kind.Group))
		}
	}()
	informer.RunWithContext(ctx)

	o.mu.Lock()
	delete(o.watched, resource)
	o.mu.Unlock()
	o.tracker.changed(groupKey(kind.Group))
}

func keepName(object any) (any, error) {
	if partial, ok := object.(*metav1.PartialObjectMetadata); ok {
		partial.ObjectMeta = metav1.ObjectMeta{Namespace: partial.Namespace, Name: partial.Name, ResourceVersion: partial.ResourceVersion}
	}
	return object, nil
}
