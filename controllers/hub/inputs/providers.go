package inputs

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	toolscache "k8s.io/client-go/tools/cache"

	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/render"
)

// A provider's CRD lists, under these labels, the versions that keep each of Cluster API's contracts.
var contractLabels = []string{"cluster.x-k8s.io/v1beta2", "cluster.x-k8s.io/v1beta1"}

// providers reads the objects of Cluster API providers, and watches each kind from when it is first read.
type providers struct {
	lifetime context.Context //nolint:containedctx // A watch outlives the reconcile that began it.
	mapper   meta.RESTMapper
	dynamic  dynamic.Interface
	metadata metadata.Interface
	tracker  *tracker

	mu      sync.Mutex
	watched map[schema.GroupVersionResource]bool
}

// Provider implements render.Inputs.
func (r *Reader) Provider(ctx context.Context, namespace string, provider fleet.Provider) (*unstructured.Unstructured, error) {
	p := r.live.providers
	r.Note(render.SourceKey{Kind: provider.String(), Namespace: namespace, Name: provider.Name})
	resource, err := p.resourceOf(ctx, provider.GroupKind)
	if meta.IsNoMatchError(err) {
		return nil, &render.Error{Reason: plan.ReasonSourceMissing, Retry: true, Cause: fmt.Errorf("the hub does not serve kind %s", provider.GroupKind)}
	}
	if err != nil {
		return nil, err
	}
	object, err := p.dynamic.Resource(resource).Namespace(namespace).Get(ctx, provider.Name, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, explainRight(err, "get", resource)
	}
	return object, p.watch(ctx, resource, provider.GroupKind)
}

// resourceOf picks the version as Cluster API does: the highest that keeps the contract.
func (p *providers) resourceOf(ctx context.Context, kind schema.GroupKind) (schema.GroupVersionResource, error) {
	mapping, err := p.mapper.RESTMapping(kind)
	if err != nil {
		return schema.GroupVersionResource{}, err
	}
	resource := mapping.Resource
	crds := apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")
	crd, err := p.metadata.Resource(crds).Get(ctx, resource.GroupResource().String(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		// Only what a provider defines is offered. A Cluster could otherwise name a Secret.
		return resource, &meta.NoKindMatchError{GroupKind: kind}
	}
	if err != nil {
		return resource, err
	}
	for _, label := range contractLabels {
		if versions := crd.Labels[label]; versions != "" {
			resource.Version = slices.MaxFunc(strings.Split(versions, "_"), version.CompareKubeAwareVersionStrings)
			break
		}
	}
	return resource, nil
}

func (p *providers) watch(ctx context.Context, resource schema.GroupVersionResource, kind schema.GroupKind) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.watched[resource] {
		return nil
	}
	// An informer without the rights would fail in silence.
	client := p.metadata.Resource(resource)
	list, err := client.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return explainRight(err, "list", resource)
	}
	trial, err := client.Watch(ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion})
	if err != nil {
		return explainRight(err, "watch", resource)
	}
	trial.Stop()

	informer := metadatainformer.NewFilteredMetadataInformer(p.metadata, resource, "", 0, nil, nil).Informer()
	changed := func(object any) { p.tracker.changedObject(kind.String(), object) }
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: changed, DeleteFunc: changed, UpdateFunc: func(_, object any) { changed(object) },
	})
	if err == nil {
		p.watched[resource] = true
		go informer.RunWithContext(p.lifetime)
	}
	return err
}

func explainRight(err error, verb string, resource schema.GroupVersionResource) error {
	if !apierrors.IsForbidden(err) {
		return err
	}
	return &render.Error{Reason: plan.ReasonRenderFailed, Retry: true, Cause: fmt.Errorf(
		"the hub may not %s %s: grant get, list and watch in a ClusterRole with the label capstan.dev/aggregate-to-hub=true", verb, resource.GroupResource())}
}
