package discovery

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	clientdiscovery "k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"

	"capstan.dev/capstan/pkg/broadcast"
)

var (
	crds        = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	apiServices = schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"}

	// Discovery trails a change to a CRD or APIService by an unknown time, so it
	// is read at these intervals after one. The last repeats, to see an upgrade of the server.
	refreshIntervals = []time.Duration{50 * time.Millisecond, 500 * time.Millisecond, 2 * time.Second, 10 * time.Second, 5 * time.Minute}
)

const (
	// missInterval bounds how often a kind that is not served causes a refresh.
	missInterval = 250 * time.Millisecond

	// brokenInterval is how often a broken group is asked again, since it can recover without an event.
	brokenInterval = 15 * time.Second
)

// View follows the APIs of one cluster.
type View struct {
	discovery clientdiscovery.DiscoveryInterface
	dynamic   dynamic.Interface
	metadata  metadata.Interface

	current atomic.Pointer[APIs]
	changed broadcast.Signal
	doubted chan struct{}

	refreshing  sync.Mutex
	refreshedAt time.Time
}

// NewView returns a View, which learns of changes while Run runs.
func NewView(discovery clientdiscovery.DiscoveryInterface, dynamic dynamic.Interface, metadata metadata.Interface) *View {
	return &View{discovery: discovery, dynamic: dynamic, metadata: metadata, doubted: make(chan struct{}, 1)}
}

// Run refreshes the view whenever a CRD or an APIService changes, until ctx ends.
func (v *View) Run(ctx context.Context) {
	var informers sync.WaitGroup
	defer informers.Wait()
	for _, resource := range []schema.GroupVersionResource{crds, apiServices} {
		informers.Go(func() { v.doubtOnChange(ctx, resource) })
	}

	for step := 0; ; {
		interval := refreshIntervals[min(step, len(refreshIntervals)-1)]
		if apis := v.current.Load(); apis == nil || apis.broken.Len() > 0 {
			interval = min(interval, brokenInterval)
		}
		doubted := v.doubted
		if step == 0 {
			doubted = nil // A stream of changes must not put the refresh off for ever.
		}
		select {
		case <-ctx.Done():
			return
		case <-doubted:
			step = 0
		case <-time.After(interval):
			step++
			// Whoever needs the view meets the error when asking for it.
			_, _ = v.refresh(0)
		}
	}
}

func (v *View) doubtOnChange(ctx context.Context, resource schema.GroupVersionResource) {
	informer := metadatainformer.NewFilteredMetadataInformer(v.metadata, resource, "", 0, nil, nil).Informer()
	// These fail only on an informer that has started.
	_ = informer.SetTransform(func(object any) (any, error) {
		if partial, ok := object.(*metav1.PartialObjectMetadata); ok {
			partial.Annotations, partial.ManagedFields = nil, nil
		}
		return object, nil
	})
	_, _ = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(any) { v.Doubt() },
		UpdateFunc: func(any, any) { v.Doubt() },
		DeleteFunc: func(any) { v.Doubt() },
	})
	informer.RunWithContext(ctx)
}

// Doubt asks for a refresh soon, after an answer that the view did not predict.
func (v *View) Doubt() {
	select {
	case v.doubted <- struct{}{}:
	default:
	}
}

// Changed returns a channel that closes when the served APIs next change.
func (v *View) Changed() <-chan struct{} { return v.changed.Next() }

// Current returns the APIs as last seen.
func (v *View) Current() (*APIs, error) {
	if apis := v.current.Load(); apis != nil {
		return apis, nil
	}
	return v.refresh(missInterval)
}

// Fresh returns the APIs as they are now.
func (v *View) Fresh() (*APIs, error) { return v.refresh(0) }

// refresh reads discovery, unless a read began within maxAge before the call.
func (v *View) refresh(maxAge time.Duration) (*APIs, error) {
	asked := time.Now()
	v.refreshing.Lock()
	defer v.refreshing.Unlock()
	if v.refreshedAt.After(asked.Add(-maxAge)) {
		return v.current.Load(), nil
	}

	started := time.Now()
	serverVersion, err := v.discovery.ServerVersion()
	if err != nil {
		return nil, fmt.Errorf("reading the cluster's version: %w", err)
	}
	_, lists, err := v.discovery.ServerGroupsAndResources()
	broken := sets.New[schema.GroupVersion]()
	if partial, ok := errors.AsType[*clientdiscovery.ErrGroupDiscoveryFailed](err); ok {
		broken = sets.KeySet(partial.Groups)
	} else if err != nil {
		return nil, fmt.Errorf("discovering the cluster's APIs: %w", err)
	}

	apis := newAPIs(*serverVersion, lists, broken)
	v.refreshedAt = started
	if previous := v.current.Swap(apis); previous == nil || !previous.equal(apis) {
		v.changed.Notify()
	}
	return apis, nil
}

// Resolve returns the resource that serves a kind, or an *UnavailableError.
func (v *View) Resolve(gvk schema.GroupVersionKind) (Resource, error) {
	if apis := v.current.Load(); apis != nil {
		if resource, found := apis.kinds[gvk]; found {
			return resource, nil
		}
	}
	apis, err := v.refresh(missInterval)
	if err != nil {
		return Resource{}, err
	}
	return apis.resolve(gvk)
}

// Locate is Resolve for an object that was deployed earlier: any version that
// is still served will do, and a kind that no longer exists gives ErrKindGone.
func (v *View) Locate(ctx context.Context, gvk schema.GroupVersionKind) (Resource, error) {
	resource, err := v.Resolve(gvk)
	unavailable, ok := errors.AsType[*UnavailableError](err)
	if !ok {
		return resource, err
	}
	apis := v.current.Load()
	if resource, found := apis.Preferred(gvk.GroupKind()); found {
		return resource, nil
	}
	unavailable.Broken = slices.ContainsFunc(apis.Broken(), func(gv schema.GroupVersion) bool { return gv.Group == gvk.Group })
	if !unavailable.Broken {
		if unavailable.Broken, err = v.isDefined(ctx, gvk.GroupKind()); err != nil {
			return Resource{}, fmt.Errorf("checking whether kind %s still exists: %w", gvk.GroupKind(), err)
		}
	}
	if unavailable.Broken {
		return Resource{}, unavailable
	}
	return Resource{}, ErrKindGone
}

// isDefined asks the definitions themselves, since discovery can lack a kind that exists.
func (v *View) isDefined(ctx context.Context, gk schema.GroupKind) (bool, error) {
	services, err := v.dynamic.Resource(apiServices).List(ctx, metav1.ListOptions{})
	if err != nil {
		return false, err
	}
	for _, service := range services.Items {
		group, _, _ := unstructured.NestedString(service.Object, "spec", "group")
		if backend, _, _ := unstructured.NestedMap(service.Object, "spec", "service"); group == gk.Group && backend != nil {
			return true, nil
		}
	}

	definitions, err := v.metadata.Resource(crds).List(ctx, metav1.ListOptions{})
	if err != nil {
		return false, err
	}
	for _, definition := range definitions.Items {
		if _, group, _ := strings.Cut(definition.Name, "."); group != gk.Group {
			continue
		}
		crd, err := v.dynamic.Resource(crds).Get(ctx, definition.Name, metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		if DefinedKind(crd) == gk {
			return true, nil
		}
	}
	return false, nil
}

// DefinedKind returns the kind that a CRD defines.
func DefinedKind(crd *unstructured.Unstructured) schema.GroupKind {
	group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
	kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
	return schema.GroupKind{Group: group, Kind: kind}
}

// AwaitKinds returns once all the kinds are served.
func (v *View) AwaitKinds(ctx context.Context, kinds []schema.GroupKind) error {
	for {
		changed := v.Changed()
		apis, err := v.Current()
		if err != nil {
			return err
		}
		missing := slices.IndexFunc(kinds, func(gk schema.GroupKind) bool { return apis.preferred[gk].Kind == "" })
		if missing < 0 {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return fmt.Errorf("%w waiting for kind %s to be served", context.Cause(ctx), kinds[missing])
		}
	}
}
