package inputs

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/render"
)

// Provider implements render.Inputs.
func (r *Reader) Provider(ctx context.Context, namespace string, provider fleet.Provider) (*unstructured.Unstructured, error) {
	o := r.live.objects
	r.Note(groupKey(provider.Group))
	var object *unstructured.Unstructured
	resource, err := o.resourceOf(ctx, provider.GroupKind)
	if err == nil {
		object, err = r.get(ctx, resource, provider.GroupKind, namespace, provider.Name)
	} else if meta.IsNoMatchError(err) {
		err = o.notServed(ctx, err)
	}
	if errors.Is(err, render.ErrNotServed) {
		return nil, &render.Error{Reason: plan.ReasonSourceMissing, Cause: fmt.Errorf("the hub does not serve kind %s", provider.GroupKind)}
	}
	return object, err
}

// resourceOf picks the version as Cluster API does: the highest that keeps the contract.
func (o *objects) resourceOf(ctx context.Context, kind schema.GroupKind) (schema.GroupVersionResource, error) {
	mapping, err := o.mapper.RESTMapping(kind)
	if err != nil {
		return schema.GroupVersionResource{}, err
	}
	resource := mapping.Resource
	crd, err := o.metadata.Resource(crdResource).Get(ctx, resource.GroupResource().String(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		// Only what a provider defines is offered. A Cluster could otherwise name a Secret.
		return resource, &meta.NoKindMatchError{GroupKind: kind}
	}
	if err != nil {
		return resource, err
	}
	resource.Version = cmp.Or(render.ContractVersion(crd.Labels), resource.Version)
	return resource, nil
}
