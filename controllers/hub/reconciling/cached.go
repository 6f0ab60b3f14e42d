package reconciling

import (
	"context"
	"fmt"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Cached looks one kind up in the cache. It returns the cache's own objects, which must not be changed,
// since a client would copy each of them. It knows all of them once the manager starts its controllers.
type Cached[T client.Object] struct{ indexer toolscache.Indexer }

// Cache has a kind cached, with some indexes. Once the manager has started, it returns when the cache has filled.
func Cache[T client.Object](ctx context.Context, informers cache.Informers, kind T, indexers toolscache.Indexers) (Cached[T], error) {
	informer, err := informers.GetInformer(ctx, kind)
	if err != nil {
		return Cached[T]{}, fmt.Errorf("following %T: %w", kind, err)
	}
	indexed, ok := informer.(toolscache.SharedIndexInformer)
	if !ok {
		return Cached[T]{}, fmt.Errorf("the informer of %T is a %T, which shows no index", kind, informer)
	}
	return Cached[T]{indexed.GetIndexer()}, indexed.AddIndexers(indexers)
}

// Get returns an object, or nil if there is none.
func (c Cached[T]) Get(key client.ObjectKey) T {
	object, _, _ := c.indexer.GetByKey(toolscache.ObjectName(key).String()) // A store in memory cannot fail.
	found, _ := object.(T)
	return found
}

// In returns the objects of a namespace, or all if it is empty.
func (c Cached[T]) In(namespace string) []T {
	if namespace == "" {
		return typed[T](c.indexer.List())
	}
	return c.By(toolscache.NamespaceIndex, namespace)
}

// By returns the objects for which an index has a value.
func (c Cached[T]) By(index, value string) []T {
	objects, err := c.indexer.ByIndex(index, value)
	utilruntime.Must(err) // It fails only for an index that was never added.
	return typed[T](objects)
}

func typed[T any](objects []any) []T {
	result := make([]T, len(objects))
	for i, object := range objects {
		result[i] = object.(T)
	}
	return result
}
