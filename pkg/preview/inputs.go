package preview

import (
	"context"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/render"
)

var crdKind = apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")

// inputs is the render.Inputs of one world.
type inputs struct {
	*fetcher
	store   store
	sources *memo[render.SourceKey, *render.Source]
}

// Source implements render.Inputs.
func (in *inputs) Source(ctx context.Context, key render.SourceKey) (*render.Source, error) {
	return in.sources.get(key, func() (*render.Source, error) {
		object, err := in.store.get(ctx, Key{GroupKind: schema.GroupKind{Kind: key.Kind}, Namespace: key.Namespace, Name: key.Name}, "v1")
		if object == nil {
			return nil, err
		}
		return render.SourceOf(object)
	})
}

// Object implements render.Inputs.
func (in *inputs) Object(ctx context.Context, key render.ObjectKey) (*unstructured.Unstructured, error) {
	wanted := Key{GroupKind: key.GroupKind(), Namespace: key.Namespace, Name: key.Name}
	// Offline, an object that is written without a namespace is taken to have none.
	bare := Key{GroupKind: wanted.GroupKind, Name: key.Name}
	if in.store.isClusterScoped(wanted.GroupKind) || in.store.edits[wanted] == nil && in.store.edits[bare] != nil {
		if wanted = bare; key.Tenant {
			return nil, render.ClusterScopedError(key.Kind)
		}
	}
	object, err := in.store.get(ctx, wanted, key.Version)
	if meta.IsNoMatchError(err) {
		if _, err := in.store.hub.RESTMapper().RESTMapping(wanted.GroupKind); err == nil {
			return nil, render.ErrOtherVersion
		}
		return nil, render.ErrNotServed
	}
	return object.DeepCopy(), err
}

// Provider implements render.Inputs.
func (in *inputs) Provider(ctx context.Context, namespace string, provider fleet.Provider) (*unstructured.Unstructured, error) {
	key, version := Key{GroupKind: provider.GroupKind, Namespace: namespace, Name: provider.Name}, ""
	if _, edited := in.store.edits[key]; !edited && in.store.hub != nil {
		mapping, err := in.store.hub.RESTMapper().RESTMapping(provider.GroupKind)
		if meta.IsNoMatchError(err) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		// Only what a provider defines is offered. A Cluster could otherwise name a Secret.
		crd, err := in.store.live.get(ctx, Key{GroupKind: crdKind.GroupKind(), Name: mapping.Resource.GroupResource().String()}, crdKind.Version)
		if crd == nil {
			return nil, err
		}
		version = render.ContractVersion(crd.GetLabels())
	}
	if provider.Group == "" {
		return nil, nil
	}
	object, err := in.store.get(ctx, key, version)
	return object.DeepCopy(), err
}
