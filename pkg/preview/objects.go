// Package preview foresees what profiles would do to clusters. It selects and renders with the
// hub's own code, over a live hub, files, or files laid over a hub, and it only ever reads.
package preview

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Hub is the part of a client that a preview needs.
type Hub interface {
	client.Reader
	RESTMapper() meta.RESTMapper
}

// live reads each object of a hub once, so that both sides of a plan see the same. Without a hub it finds nothing.
type live struct {
	hub Hub
	// namespace is where to list what may not be listed everywhere.
	namespace string

	objects *memo[versionedKey, *unstructured.Unstructured]
	lists   *memo[schema.GroupVersionKind, *listing]
}

type versionedKey struct {
	Key
	version string
}

// listing is the objects of a kind that the user may see.
type listing struct {
	objects map[Key]*unstructured.Unstructured
	// refusal is set if there may be more.
	refusal error
}

func newLive(hub Hub, namespace string) *live {
	return &live{
		hub: hub, namespace: namespace,
		objects: newMemo[versionedKey, *unstructured.Unstructured](0), lists: newMemo[schema.GroupVersionKind, *listing](0),
	}
}

// get returns an object, which must not be changed, or nil if there is none. An empty version is the one that the hub prefers.
func (l *live) get(ctx context.Context, key Key, version string) (*unstructured.Unstructured, error) {
	if l.hub == nil {
		return nil, nil
	}
	return l.objects.get(versionedKey{key, version}, func() (*unstructured.Unstructured, error) {
		if version == "" {
			mapping, err := l.hub.RESTMapper().RESTMapping(key.GroupKind)
			if err != nil {
				return nil, err
			}
			version = mapping.GroupVersionKind.Version
		}
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(key.WithVersion(version))
		switch err := l.hub.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: key.Name}, object); {
		case apierrors.IsNotFound(err):
			return nil, nil
		case err != nil:
			return nil, fmt.Errorf("reading %s: %w", key, err)
		}
		return object, nil
	})
}

func (l *live) list(ctx context.Context, kind schema.GroupVersionKind) (*listing, error) {
	return l.lists.get(kind, func() (*listing, error) {
		result := &listing{objects: map[Key]*unstructured.Unstructured{}}
		if l.hub == nil {
			return result, nil
		}
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		err := l.hub.List(ctx, &list)
		if apierrors.IsForbidden(err) {
			result.refusal, err = err, l.hub.List(ctx, &list, client.InNamespace(l.namespace))
		}
		// Cluster API is optional.
		if err != nil && !apierrors.IsForbidden(err) && (kind != clusterAPIKind || !meta.IsNoMatchError(err)) {
			return nil, fmt.Errorf("listing %s: %w", kind.Kind, err)
		}
		for i := range list.Items {
			result.objects[KeyOf(&list.Items[i])] = &list.Items[i]
		}
		return result, nil
	})
}

// isClusterScoped is false for a kind that it cannot ask about.
func (l *live) isClusterScoped(kind schema.GroupKind) bool {
	if l.hub == nil {
		return false
	}
	mapping, err := l.hub.RESTMapper().RESTMapping(kind)
	return err == nil && mapping.Scope.Name() == meta.RESTScopeNameRoot
}

// namespaceOf returns the namespace in which the hub would keep an object. Offline, nothing says whether a kind has any.
func (l *live) namespaceOf(key Key) string {
	switch {
	case l.isClusterScoped(key.GroupKind):
		return ""
	case key.Namespace == "" && l.hub != nil:
		return l.namespace
	}
	return key.Namespace
}

// store is a hub's objects, with edits laid over them.
type store struct {
	*live
	// edits holds nil for an object that is deleted.
	edits map[Key]*unstructured.Unstructured
}

func (s store) get(ctx context.Context, key Key, version string) (*unstructured.Unstructured, error) {
	if edited, found := s.edits[key]; found {
		return edited, nil
	}
	return s.live.get(ctx, key, version)
}

// decodeAll returns the objects of a kind as its Go type, sorted.
func decodeAll[T any](ctx context.Context, s store, kind schema.GroupVersionKind) ([]*T, error) {
	listed, err := s.list(ctx, kind)
	if err != nil {
		return nil, err
	}
	objects := maps.Clone(listed.objects)
	for key, edited := range s.edits {
		if key.GroupKind == kind.GroupKind() {
			objects[key] = edited
		}
	}
	var decoded []*T
	for _, key := range slices.SortedFunc(maps.Keys(objects), compareKeys) {
		if objects[key] != nil {
			object, decodeErr := decode[T](objects[key])
			decoded, err = append(decoded, object), errors.Join(err, decodeErr)
		}
	}
	return decoded, err
}

func decode[T any](object *unstructured.Unstructured) (*T, error) {
	decoded := new(T)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, decoded); err != nil {
		return nil, fmt.Errorf("%s: %w", KeyOf(object), err)
	}
	return decoded, nil
}
