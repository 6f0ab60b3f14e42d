package apply

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"capstan.dev/capstan/pkg/manifest"
)

const (
	statusSubresource = "status"
	scaleSubresource  = "scale"
)

// Subresources says where an object is applied besides.
type Subresources struct {
	Names []string `json:"names,omitempty"`

	// Status is the manifest's, which Normalize takes out.
	Status any `json:"status,omitempty"`
}

// SubresourcesOf must be called before the manifest is normalized.
func SubresourcesOf(manifest *unstructured.Unstructured, names []string) Subresources {
	subresources := Subresources{Names: names}
	for _, name := range names {
		if name == statusSubresource {
			subresources.Status = manifest.Object["status"]
		}
	}
	return subresources
}

// served returns the names that an object is to be applied to. The list is that of
// a whole source, so it is no error that some of its kinds lack one that others have.
func (c *Client) served(h Handle, subresources Subresources) (names []string, err error) {
	if len(subresources.Names) == 0 {
		return nil, nil
	}
	apis, err := c.view.Current()
	if err != nil {
		return nil, err
	}
	for _, name := range subresources.Names {
		switch has := apis.HasSubresource(h.Resource, name); {
		case name == scaleSubresource, name == statusSubresource && subresources.Status == nil:
			// There is nothing to send: a scale's one field goes with the object itself.
		case has:
			names = append(names, name)
		case name == statusSubresource:
			c.view.Doubt()
			return nil, fmt.Errorf("it has a status, but kind %s has no subresource for that", h.Resource.Kind)
		case !apis.KnowsSubresource(name):
			return nil, fmt.Errorf("no kind in this cluster has a subresource %q", name)
		}
	}
	return names, nil
}

func (c *Client) writeSubresource(ctx context.Context, h Handle, object *unstructured.Unstructured, name string, options Options) (*unstructured.Unstructured, error) {
	if name == statusSubresource {
		// The status alone, or this would become a second owner of the labels and annotations.
		object = &unstructured.Unstructured{Object: map[string]any{"status": options.Subresources.Status}}
		object.SetGroupVersionKind(h.Resource.GroupVersionKind())
		object.SetNamespace(h.ID.Namespace)
		object.SetName(h.ID.Name)
	}
	data, err := manifest.ToJSON(object.Object)
	if err != nil {
		return nil, err
	}
	answer, err := c.Endpoint(h).Patch(ctx, h.ID.Name, types.ApplyPatchType, data, metav1.PatchOptions{FieldManager: options.manager(), Force: new(true)}, name)
	if err != nil {
		return nil, fmt.Errorf("subresource %s: %w", name, c.explain(h, err))
	}
	return answer, nil
}
