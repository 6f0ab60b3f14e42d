package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
)

func objectReference(ref configv1.TemplateResourceRef) reference {
	return reference{Kind: ref.Resource.Kind, Namespace: ref.Resource.Namespace, Name: ref.Resource.Name}
}

func apiVersionOf(ref configv1.TemplateResourceRef) string {
	return cmp.Or(ref.Resource.APIVersion, "v1")
}

// isSecret reports whether a template resource is a Secret.
func isSecret(ref configv1.TemplateResourceRef) bool {
	return isFreezable(ref) && ref.Resource.Kind == SecretKind
}

// isFreezable holds for ConfigMaps and Secrets. Other objects are state, not content, and are always read as they are.
func isFreezable(ref configv1.TemplateResourceRef) bool {
	// The version is no help, since discovery takes some others for v1.
	groupVersion, err := schema.ParseGroupVersion(apiVersionOf(ref))
	return err == nil && groupVersion.Group == "" && isContentKind(ref.Resource.Kind)
}

// templateResource returns a copy of as much of a hub object as templates are to see,
// or nil if it is optional and does not exist. What they read of it is for the caller to note.
func (r *reading) templateResource(ctx context.Context, ref configv1.TemplateResourceRef) (*unstructured.Unstructured, error) {
	key, err := r.resolve(ctx, objectReference(ref))
	if err != nil {
		return nil, err
	}
	object, err := r.object(ctx, ref, key)
	switch notServed := errors.Is(err, ErrNotServed); {
	case notServed && !ref.Optional, errors.Is(err, ErrOtherVersion):
		return nil, &Error{Reason: plan.ReasonSourceMissing, Cause: fmt.Errorf("%s: the hub does not serve kind %s in %s", key, key.Kind, apiVersionOf(ref))}
	case notServed:
		return nil, nil
	case err == nil && object == nil && !ref.Optional:
		return nil, missing(key)
	}
	return object.DeepCopy(), err
}

// object returns an object as it was frozen, or else as it is.
func (r *reading) object(ctx context.Context, ref configv1.TemplateResourceRef, key SourceKey) (*unstructured.Unstructured, error) {
	// Two references can see different fields of one object.
	name := fmt.Sprintf("%s, as %q", key, ref.Identifier)
	for _, frozen := range r.revision.frozen() {
		if object, found := frozen.Objects[name]; found {
			return object, nil
		}
	}
	groupVersion, err := schema.ParseGroupVersion(apiVersionOf(ref))
	if err != nil || key.Kind == "" {
		return nil, invalid("%q and %q are not an apiVersion and a kind", ref.Resource.APIVersion, key.Kind)
	}
	tenant := r.revision.isTenant()
	object, err := r.inputs.Object(ctx, ObjectKey{GroupVersionKind: groupVersion.WithKind(key.Kind), Namespace: key.Namespace, Name: key.Name, Tenant: tenant})
	if err != nil {
		return nil, err
	}
	// Discovery also knows a kind by its name in lower case, under which a Secret would not be taken for one.
	if object != nil && object.GetKind() != key.Kind {
		return nil, invalid("kind %s is spelt %s", key.Kind, object.GetKind())
	}
	if object != nil && tenant && object.GetNamespace() != key.Namespace {
		return nil, ClusterScopedError(key.Kind)
	}
	// A cluster's own kubeconfig lies in the tenant's namespace, and would lift it above its identity.
	if object != nil && tenant && isSecret(ref) && r.revision.Identity != (plan.Identity{}) {
		if secretType, _, _ := unstructured.NestedString(object.Object, "type"); secretType != string(configv1.ContentSecretType) {
			return nil, invalid("%s must have type %s to be read by a Profile that has an identity", key, configv1.ContentSecretType)
		}
	}
	object = narrow(object, ref)
	if f := r.revision.freezing; f != nil && isFreezable(ref) {
		f.into.Objects[name] = object
	}
	return object, nil
}

// ClusterScopedError is the answer to a Profile that names an object outside any namespace.
func ClusterScopedError(kind string) error {
	return invalid("kind %s is cluster-scoped, and a Profile reads only its own namespace", kind)
}

// narrow returns a copy without the fields whose changes are to change nothing.
func narrow(object *unstructured.Unstructured, ref configv1.TemplateResourceRef) *unstructured.Unstructured {
	if object == nil {
		return nil
	}
	object = object.DeepCopy()
	object.SetResourceVersion("")
	object.SetManagedFields(nil)
	if len(ref.WatchFields) == 0 {
		if ref.IgnoreStatusChanges {
			delete(object.Object, "status")
		}
		return object
	}
	kept := &unstructured.Unstructured{}
	kept.SetGroupVersionKind(object.GroupVersionKind())
	for _, field := range ref.WatchFields {
		path := strings.Split(strings.TrimPrefix(field, "."), ".")
		if value, found, _ := unstructured.NestedFieldNoCopy(object.Object, path...); found {
			// The path runs through maps, as it did in the object.
			_ = unstructured.SetNestedField(kept.Object, value, path...)
		}
	}
	return kept
}

// ContractVersion picks, from the labels of a provider's CRD, the version that Cluster API
// would: the highest that keeps its contract. It is empty if they list none.
func ContractVersion(crdLabels map[string]string) string {
	for _, contract := range []string{"cluster.x-k8s.io/v1beta2", "cluster.x-k8s.io/v1beta1"} {
		if versions := crdLabels[contract]; versions != "" {
			return slices.MaxFunc(strings.Split(versions, "_"), version.CompareKubeAwareVersionStrings)
		}
	}
	return ""
}
