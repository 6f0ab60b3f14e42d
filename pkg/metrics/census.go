package metrics

import (
	"iter"
	"unique"

	"k8s.io/apimachinery/pkg/types"
)

// census counts objects by their facts, which most of them share. Reading it costs as much as there are distinct facts.
type census[F comparable] struct {
	facts  map[types.NamespacedName]unique.Handle[F]
	counts map[unique.Handle[F]]int
}

func newCensus[F comparable]() census[F] {
	return census[F]{facts: map[types.NamespacedName]unique.Handle[F]{}, counts: map[unique.Handle[F]]int{}}
}

func (c census[F]) set(object types.NamespacedName, facts F) {
	c.remove(object)
	handle := unique.Make(facts)
	c.facts[object] = handle
	c.counts[handle]++
}

func (c census[F]) remove(object types.NamespacedName) {
	handle, counted := c.facts[object]
	if !counted {
		return
	}
	delete(c.facts, object)
	if c.counts[handle]--; c.counts[handle] == 0 {
		delete(c.counts, handle)
	}
}

func (c census[F]) all() iter.Seq2[F, int] {
	return func(yield func(F, int) bool) {
		for handle, count := range c.counts {
			if !yield(handle.Value(), count) {
				return
			}
		}
	}
}
