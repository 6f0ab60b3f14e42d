package install

import (
	"context"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/manifests"
	"capstan.dev/capstan/pkg/mailbox"
)

// Part is one of the objects that make up a hub.
type Part struct {
	// Wanted is the object as this release has it, with a placeholder for an image.
	Wanted *unstructured.Unstructured
	// Live is nil if the cluster has nothing of that name. It need not be Capstan's.
	Live *metav1.PartialObjectMetadata
}

func (p Part) String() string { return nameOf(p.Wanted) }

func nameOf(object *unstructured.Unstructured) string {
	if object.GetNamespace() == "" {
		return object.GetKind() + " " + object.GetName()
	}
	return object.GetKind() + " " + object.GetNamespace() + "/" + object.GetName()
}

// ReadParts looks for all that Hub applies but the settings, in the order in which it does.
func ReadParts(ctx context.Context, c client.Reader) ([]Part, error) {
	objects, err := assemble(manifests.Hub, "")
	if err != nil {
		return nil, err
	}
	parts := make([]Part, len(objects))
	for i, object := range objects {
		live := &metav1.PartialObjectMetadata{}
		live.SetGroupVersionKind(object.GroupVersionKind())
		if err := c.Get(ctx, client.ObjectKeyFromObject(object), live); apierrors.IsNotFound(err) {
			live = nil
		} else if err != nil {
			return nil, fmt.Errorf("reading %s: %w", nameOf(object), err)
		}
		parts[i] = Part{Wanted: object, Live: live}
	}
	return parts, nil
}

// ReadHubDeployment returns nil if there is none.
func ReadHubDeployment(ctx context.Context, c client.Reader) (*appsv1.Deployment, error) {
	deployment := &appsv1.Deployment{}
	if err := c.Get(ctx, client.ObjectKey{Namespace: mailbox.SystemNamespace, Name: hubDeployment}, deployment); apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the hub's Deployment: %w", err)
	}
	return deployment, nil
}

// IsPlaceholder reports whether an image only stands where none has been given.
func IsPlaceholder(image string) bool { return image == placeholderImage }

// ImageOf returns the image of the hub's Deployment, which may be nil. It is empty for a placeholder.
func ImageOf(deployment *appsv1.Deployment) string {
	if deployment == nil {
		return ""
	}
	for _, container := range deployment.Spec.Template.Spec.Containers {
		if container.Name == "hub" && !IsPlaceholder(container.Image) {
			return container.Image
		}
	}
	return ""
}

// InstalledCRD is one of this release's CRDs as a cluster has it.
type InstalledCRD struct {
	Name string
	// Live is nil if it is missing. It need not be Capstan's.
	Live *apiextensionsv1.CustomResourceDefinition

	// Lacks and Adds are the fields that only this release has, and that only the cluster has, as VERSION.PATH.
	Lacks, Adds []string
}

// ReadCRDs compares a cluster's CRDs with this release's.
func ReadCRDs(ctx context.Context, c client.Reader) ([]InstalledCRD, error) {
	wanted, err := CRDs()
	if err != nil {
		return nil, err
	}
	var crds []InstalledCRD
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		crd, live := InstalledCRD{Name: name}, &apiextensionsv1.CustomResourceDefinition{}
		if err := c.Get(ctx, client.ObjectKey{Name: name}, live); err == nil {
			ours, theirs := fieldsOf(wanted[name]), fieldsOf(live)
			crd.Live, crd.Lacks, crd.Adds = live, sets.List(ours.Difference(theirs)), sets.List(theirs.Difference(ours))
		} else if !apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("reading CRD %s: %w", name, err)
		}
		crds = append(crds, crd)
	}
	return crds, nil
}

func fieldsOf(crd *apiextensionsv1.CustomResourceDefinition) sets.Set[string] {
	fields := sets.New[string]()
	var add func(path string, schema *apiextensionsv1.JSONSchemaProps)
	add = func(path string, schema *apiextensionsv1.JSONSchemaProps) {
		if schema == nil {
			return
		}
		fields.Insert(path)
		for name, property := range schema.Properties {
			add(path+"."+name, &property)
		}
		if schema.Items != nil {
			add(path, schema.Items.Schema)
		}
		if schema.AdditionalProperties != nil {
			add(path+".*", schema.AdditionalProperties.Schema)
		}
	}
	for _, version := range crd.Spec.Versions {
		if version.Served && version.Schema != nil {
			add(version.Name, version.Schema.OpenAPIV3Schema)
		}
	}
	return fields
}
