package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"capstan.dev/capstan/pkg/discovery"
)

// Controllers make these and leave them behind; they are nobody's data.
var byproducts = []schema.GroupKind{
	{Kind: "Event"}, {Group: "events.k8s.io", Kind: "Event"}, {Kind: "Endpoints"}, {Group: "coordination.k8s.io", Kind: "Lease"},
}

// IsEmpty reports whether deleting a namespace would take nothing else with it.
// While an API group is broken that cannot be known, and it returns an *UnavailableError.
func (c *Client) IsEmpty(ctx context.Context, namespace string) (bool, error) {
	apis, err := c.view.Fresh()
	if err != nil {
		return false, err
	}
	for _, resource := range apis.Resources() {
		if !resource.Namespaced || !resource.Stored || slices.Contains(byproducts, resource.GroupVersionKind().GroupKind()) {
			continue
		}
		list, err := c.metadata.Resource(resource.GroupVersionResource).Namespace(namespace).List(ctx, metav1.ListOptions{})
		if apierrors.IsNotFound(err) && c.isKindGone(ctx, resource) {
			continue
		}
		if err != nil {
			return false, fmt.Errorf("looking for %s in it: %w", resource.GroupResource(), c.explain(Handle{Resource: resource}, err))
		}
		for i := range list.Items {
			if occupies(&list.Items[i], resource, apis) {
				return false, nil
			}
		}
	}
	if broken := apis.Broken(); len(broken) > 0 {
		return false, &discovery.UnavailableError{Kind: broken[0].WithKind(""), Broken: true}
	}
	return true, nil
}

// isKindGone tells a kind that was deleted a moment ago from one whose API is down.
func (c *Client) isKindGone(ctx context.Context, resource discovery.Resource) bool {
	_, err := c.view.Fresh()
	if err == nil {
		_, err = c.view.Locate(ctx, resource.GroupVersionKind())
	}
	return errors.Is(err, discovery.ErrKindGone)
}

func occupies(object metav1.Object, resource discovery.Resource, apis *discovery.APIs) bool {
	inEveryNamespace := resource.Group == "" &&
		(resource.Kind == "ServiceAccount" && object.GetName() == "default" || resource.Kind == "ConfigMap" && object.GetName() == "kube-root-ca.crt")
	if inEveryNamespace || object.GetDeletionTimestamp() != nil {
		return false
	}
	// An owner in the same namespace is counted itself, or is gone and its dependants are following.
	return !slices.ContainsFunc(object.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
		owner, _ := apis.Preferred(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind())
		return owner.Namespaced
	})
}
