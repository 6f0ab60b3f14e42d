package helm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/discovery"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

// Selector selects the objects of all releases.
const Selector = apply.ManagedByLabel + "=Helm"

// Object is one of a release's objects.
type Object struct {
	apply.Handle
	Manifest *unstructured.Unstructured
}

// Contents are the objects of a manifest.
type Contents struct {
	Objects []Object

	// Unreachable objects are of an API group that is down.
	Unreachable []*unstructured.Unstructured
}

// Deployed returns the number and contents of a release's last revision, with
// Helm's marks on the objects. The number is 0 unless that revision is deployed.
func (c *Client) Deployed(ctx context.Context, name plan.ReleaseName) (int, Contents, error) {
	s := c.newSession(ctx, name, nil)
	revisions, err := s.history()
	last := revisions.last()
	if err != nil || last == nil || last.Info.Status != release.StatusDeployed {
		return 0, Contents{}, err
	}
	contents, err := s.contentsOf(ctx, last)
	return last.Version, contents, err
}

func (s *session) contentsOf(ctx context.Context, revision *release.Release) (Contents, error) {
	manifests, err := s.decode(revision.Manifest)
	if err != nil {
		return Contents{}, fmt.Errorf("revision %d: %w", revision.Version, err)
	}
	for _, manifest := range manifests {
		s.mark(manifest)
	}
	return s.locate(ctx, manifests)
}

// mark gives a manifest Helm's marks of the release.
func (s *session) mark(manifest *unstructured.Unstructured) {
	// These fail only where metadata is no map, and such an object has no name to be written under.
	_ = setString(manifest, "Helm", "labels", apply.ManagedByLabel)
	_ = setString(manifest, s.name.Name, "annotations", apply.ReleaseNameAnnotation)
	_ = setString(manifest, s.name.Namespace, "annotations", apply.ReleaseNamespaceAnnotation)
}

// requireTextMetadata refuses a label or annotation that is no string. In adding its marks, Helm would silently drop it and all the others.
func requireTextMetadata(manifests []*unstructured.Unstructured) error {
	for _, manifest := range manifests {
		for _, field := range []string{"labels", "annotations"} {
			found, _, _ := unstructured.NestedFieldNoCopy(manifest.Object, "metadata", field)
			entries, isMap := found.(map[string]any)
			if !isMap && found != nil {
				return fmt.Errorf("%s: metadata.%s is not a map", inventory.IDOf(manifest), field)
			}
			for _, key := range slices.Sorted(maps.Keys(entries)) {
				if _, isText := entries[key].(string); !isText && entries[key] != nil {
					return fmt.Errorf("%s: metadata.%s[%q] is not a string; quote it", inventory.IDOf(manifest), field, key)
				}
			}
		}
	}
	return nil
}

// setString sets a label or annotation, also where a template left that map null.
func setString(object *unstructured.Unstructured, value, field, key string) error {
	if current, _, _ := unstructured.NestedFieldNoCopy(object.Object, "metadata", field); current == nil {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	return unstructured.SetNestedField(object.Object, value, "metadata", field, key)
}

// locate finds each manifest's resource. A stored manifest may be older than
// the cluster, so a version that is no longer served is replaced by one that is,
// and a kind that no longer exists is left out.
func (s *session) locate(ctx context.Context, manifests []*unstructured.Unstructured) (Contents, error) {
	var contents Contents
	for _, manifest := range manifests {
		s.secretValues = append(s.secretValues, apply.SecretValues(manifest)...)
		resource, err := s.view.Locate(ctx, manifest.GroupVersionKind())
		switch {
		case errors.Is(err, discovery.ErrKindGone):
		case isBroken(err):
			contents.Unreachable = append(contents.Unreachable, manifest)
		case err != nil:
			return Contents{}, err
		default:
			manifest.SetGroupVersionKind(resource.GroupVersionKind())
			contents.Objects = append(contents.Objects, Object{apply.Place(manifest, resource, s.name.Namespace), manifest})
		}
	}
	return contents, nil
}

func isBroken(err error) bool {
	unavailable, ok := errors.AsType[*discovery.UnavailableError](err)
	return ok && unavailable.Broken
}

// Err names the first object that is unreachable, if there is one.
func (c Contents) Err() error {
	if len(c.Unreachable) == 0 {
		return nil
	}
	first := c.Unreachable[0]
	return fmt.Errorf("%s: %w", inventory.IDOf(first), &discovery.UnavailableError{Kind: first.GroupVersionKind(), Broken: true})
}

func (c Contents) handles() []apply.Handle {
	var handles []apply.Handle
	for _, object := range c.Objects {
		handles = append(handles, object.Handle)
	}
	return handles
}

// has returns a test of whether an object is among the contents.
func (c Contents) has() func(inventory.ID) bool {
	ids := sets.New[inventory.ID]()
	for _, object := range c.Objects {
		ids.Insert(object.ID)
	}
	return func(id inventory.ID) bool {
		// The scope of an unreachable kind is unknown, so its namespace cannot be compared.
		return ids.Has(id) || slices.ContainsFunc(c.Unreachable, func(object *unstructured.Unstructured) bool {
			return object.GroupVersionKind().GroupKind() == id.GroupKind() && object.GetName() == id.Name
		})
	}
}

// requireServed refuses new manifests of a kind that the cluster does not have.
func (s *session) requireServed(manifests []*unstructured.Unstructured, evenIfBroken bool) error {
	for _, manifest := range manifests {
		if _, err := s.view.Resolve(manifest.GroupVersionKind()); err != nil && (evenIfBroken || !isBroken(err)) {
			return fmt.Errorf("%s: %w", inventory.IDOf(manifest), err)
		}
	}
	return nil
}
