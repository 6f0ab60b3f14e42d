// Package sharing has the hub hold once what is the same for many clusters. What is shared must never be changed.
package sharing

import (
	"reflect"
	"unique"

	"k8s.io/utils/lru"
)

// poolSize is well above the number of revisions that are being rolled out at any time.
const poolSize = 2048

// Pool remembers recent values. It is safe for concurrent use.
type Pool[V any] struct{ recent *lru.Cache }

// NewPool returns a Pool.
func NewPool[V any]() Pool[V] { return Pool[V]{lru.New(poolSize)} }

// Share returns the last value of that key in place of an equal one.
func (p Pool[V]) Share(key string, value V) V {
	if known, found := p.recent.Get(key); found && reflect.DeepEqual(known, value) {
		return known.(V)
	}
	p.recent.Add(key, value)
	return value
}

// With has own refer to the memory that other does, if the two are equal.
func With[T any](own, other *T) {
	if reflect.DeepEqual(own, other) {
		*own = *other
	}
}

// Text returns a string that equal ones share, at least until the next collection of garbage.
func Text[S ~string](text S) S { return S(unique.Make(string(text)).Value()) }
