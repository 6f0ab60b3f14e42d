// Package apply writes and deletes single objects in a cluster, and holds the
// rules for doing so safely.
package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/pkg/discovery"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/manifest"
	"capstan.dev/capstan/pkg/plan"
)

// FieldManager is the name under which Capstan writes.
const FieldManager = "capstan"

var namespaces = schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}

// Client acts on one cluster.
type Client struct {
	dynamic  dynamic.Interface
	metadata metadata.Interface
	raw      rest.Interface
	view     *discovery.View
}

// NewClient returns a Client. raw is a client of the same server that is bound to no API group.
func NewClient(dynamic dynamic.Interface, metadata metadata.Interface, raw rest.Interface, view *discovery.View) *Client {
	return &Client{dynamic: dynamic, metadata: metadata, raw: raw, view: view}
}

// Handle is the address of one object.
type Handle struct {
	ID       inventory.ID
	Resource discovery.Resource
}

// Resolve returns an object's address, and corrects its namespace to suit its kind.
func (c *Client) Resolve(object *unstructured.Unstructured, defaultNamespace string) (Handle, error) {
	resource, err := c.view.Resolve(object.GroupVersionKind())
	if err != nil {
		return Handle{}, err
	}
	return Place(object, resource, defaultNamespace), nil
}

// Place is Resolve for a kind that is already resolved.
func Place(object *unstructured.Unstructured, resource discovery.Resource, defaultNamespace string) Handle {
	switch {
	case !resource.Namespaced:
		object.SetNamespace("")
	case object.GetNamespace() == "":
		object.SetNamespace(defaultNamespace)
	}
	return Handle{ID: inventory.IDOf(object), Resource: resource}
}

// Endpoint returns the client for the objects beside h.
func (c *Client) Endpoint(h Handle) dynamic.ResourceInterface {
	return c.dynamic.Resource(h.Resource.GroupVersionResource).Namespace(h.ID.Namespace)
}

// Get returns the live object, or nil if the server says that it does not exist.
func (c *Client) Get(ctx context.Context, h Handle) (*unstructured.Unstructured, error) {
	live, err := c.Endpoint(h).Get(ctx, h.ID.Name, metav1.GetOptions{})
	if isAbsent(err) {
		return nil, nil
	}
	return live, c.explain(h, err)
}

// Options adjust one Apply.
type Options struct {
	// Manager replaces FieldManager.
	Manager string

	// Excluded lists the JSON pointers of fields that keep their live value.
	Excluded []string

	// Lenient accepts fields that the kind does not have, as Helm does.
	Lenient bool

	// Subresources are written after the object, and not in a dry run.
	Subresources Subresources

	DryRun bool
}

func (o Options) manager() string { return cmp.Or(o.Manager, FieldManager) }

// Apply makes the object as desired, with server-side apply, and returns the
// server's answer. A resource version in the manifest is a precondition.
func (c *Client) Apply(ctx context.Context, h Handle, desired *unstructured.Unstructured, options Options) (*unstructured.Unstructured, error) {
	subresources, err := c.served(h, options.Subresources)
	if err != nil {
		return nil, err
	}
	var answer *unstructured.Unstructured
	raced := func(err error) bool { return apierrors.IsConflict(err) && desired.GetResourceVersion() == "" }
	err = retry.OnError(retry.DefaultRetry, raced, func() (err error) {
		object := desired
		if len(options.Excluded) > 0 {
			live, err := c.Get(ctx, h)
			if err != nil {
				return err
			}
			if live != nil {
				object = desired.DeepCopy()
				KeepLive(object, live, options.Excluded)
				object.SetResourceVersion(cmp.Or(desired.GetResourceVersion(), live.GetResourceVersion()))
			}
		}
		answer, err = c.write(ctx, h, object, options)
		return err
	})
	if err != nil {
		return nil, c.explain(h, err)
	}
	if answer.GetDeletionTimestamp() != nil {
		return nil, ErrTerminating
	}
	if options.DryRun {
		return answer, nil
	}
	for _, name := range subresources {
		if answer, err = c.writeSubresource(ctx, h, desired, name, options); err != nil {
			return nil, err
		}
	}
	return answer, nil
}

func (c *Client) write(ctx context.Context, h Handle, object *unstructured.Unstructured, options Options) (*unstructured.Unstructured, error) {
	data, err := manifest.ToJSON(object.Object)
	if err != nil {
		return nil, err
	}
	patch := metav1.PatchOptions{FieldManager: options.manager(), Force: new(true)}
	if options.DryRun {
		patch.DryRun = []string{metav1.DryRunAll}
	}
	endpoint := c.Endpoint(h)
	answer, err := endpoint.Patch(ctx, h.ID.Name, types.ApplyPatchType, data, patch)

	// Server-side apply answers an unknown field with status 500, whatever the validation asked for.
	if !options.Lenient || !apierrors.IsInternalError(err) {
		return answer, err
	}
	patch.Force = nil
	answer, err = endpoint.Patch(ctx, h.ID.Name, types.StrategicMergePatchType, data, patch)
	if apierrors.IsUnsupportedMediaType(err) {
		answer, err = endpoint.Patch(ctx, h.ID.Name, types.MergePatchType, data, patch)
	}
	if isAbsent(err) {
		return endpoint.Create(ctx, object, metav1.CreateOptions{FieldManager: patch.FieldManager, DryRun: patch.DryRun})
	}
	return answer, err
}

// Unmark takes Capstan's label off an object that it no longer owns.
func (c *Client) Unmark(ctx context.Context, h Handle) error {
	return c.patchIfPresent(ctx, h, fmt.Appendf(nil, `{"metadata":{"labels":{%q:null}}}`, capstanv1.ManagedLabel))
}

// MarkForRelease replaces an object's marks of ownership with those of a Helm release.
func (c *Client) MarkForRelease(ctx context.Context, h Handle, release plan.ReleaseName) error {
	return c.patchIfPresent(ctx, h, fmt.Appendf(nil, `{"metadata":{"labels":{%q:null,%q:"Helm"},"annotations":{%q:%q,%q:%q}}}`,
		capstanv1.ManagedLabel, ManagedByLabel, ReleaseNameAnnotation, release.Name, ReleaseNamespaceAnnotation, release.Namespace))
}

func (c *Client) patchIfPresent(ctx context.Context, h Handle, patch []byte) error {
	_, err := c.Endpoint(h).Patch(ctx, h.ID.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: FieldManager})
	return client.IgnoreNotFound(err)
}

// CreateIfAbsent creates an object, and leaves one that exists as it is.
func (c *Client) CreateIfAbsent(ctx context.Context, object *unstructured.Unstructured, defaultNamespace string) error {
	h, err := c.Resolve(object, defaultNamespace)
	if err != nil {
		return err
	}
	_, err = c.Endpoint(h).Create(ctx, object, metav1.CreateOptions{FieldManager: FieldManager})
	return client.IgnoreAlreadyExists(err)
}

// EnsureNamespace creates a namespace that is missing. It is in no inventory, and so never removed.
func (c *Client) EnsureNamespace(ctx context.Context, name string, labels map[string]string) error {
	if name == metav1.NamespaceDefault || name == metav1.NamespaceSystem {
		return nil // The API server makes these, and refuses to delete them.
	}
	_, err := c.metadata.Resource(namespaces).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsForbidden(err) {
		return nil // A tenant can have rights in a namespace that it may not read. Its next write will tell.
	}
	if apierrors.IsNotFound(err) {
		namespace := &unstructured.Unstructured{}
		namespace.SetGroupVersionKind(namespaces.GroupVersion().WithKind("Namespace"))
		namespace.SetName(name)
		namespace.SetLabels(labels)
		namespace.SetAnnotations(map[string]string{createdAnnotation: "true"})
		err = c.CreateIfAbsent(ctx, namespace, "")
	}
	if err != nil {
		return fmt.Errorf("creating namespace %s: %w", name, err)
	}
	return nil
}

// isAbsent tells "no such object" from the 404 of an API that is not there to ask.
func isAbsent(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) &&
		status.ErrStatus.Details != nil && status.ErrStatus.Details.Name != ""
}

// explain names the API group in an answer that means the group is down.
func (c *Client) explain(h Handle, err error) error {
	if apierrors.IsServiceUnavailable(err) || (apierrors.IsNotFound(err) && !isAbsent(err)) {
		c.view.Doubt()
		return &discovery.UnavailableError{Kind: h.Resource.GroupVersionKind(), Broken: true}
	}
	return err
}
