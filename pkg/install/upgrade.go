package install

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// HubAlone is Hub without the settings, so that the agents stay as they are.
func HubAlone(ctx context.Context, c client.Client, image string) error {
	objects, err := hubObjects(ctx, c, image)
	if err != nil {
		return err
	}
	return applyHub(ctx, c, objects)
}

// PreviewHubAlone names the objects that HubAlone would create, and those that the API server says it would change.
func PreviewHubAlone(ctx context.Context, c client.Client, image string) (created, updated []string, err error) {
	objects, err := hubObjects(ctx, c, image)
	if err != nil {
		return nil, nil, err
	}
	for _, object := range objects {
		live := &unstructured.Unstructured{}
		live.SetGroupVersionKind(object.GroupVersionKind())
		if err := c.Get(ctx, client.ObjectKeyFromObject(object), live); apierrors.IsNotFound(err) {
			created = append(created, nameOf(object))
			continue
		} else if err != nil {
			return nil, nil, fmt.Errorf("reading %s: %w", nameOf(object), err)
		}
		if err := apply(ctx, client.NewDryRunClient(c), FieldOwner, []*unstructured.Unstructured{object}); err != nil {
			return nil, nil, fmt.Errorf("in a dry run: %w", err)
		}
		if !equality.Semantic.DeepEqual(essenceOf(live), essenceOf(object)) {
			updated = append(updated, nameOf(object))
		}
	}
	return created, updated, nil
}

// essenceOf strips an object of what moves without a change to it.
func essenceOf(object *unstructured.Unstructured) map[string]any {
	object.SetManagedFields(nil)
	object.SetResourceVersion("")
	object.SetGeneration(0)
	delete(object.Object, "status")
	return object.Object
}
