package preview

import (
	"sync"

	"k8s.io/utils/lru"
)

// memo works out each value once, however many ask for it together.
type memo[K comparable, V any] struct {
	mu      sync.Mutex
	results *lru.Cache
}

// newMemo returns a memo of the most recent values, or of all if size is 0.
func newMemo[K comparable, V any](size int) *memo[K, V] {
	return &memo[K, V]{results: lru.New(size)}
}

func (m *memo[K, V]) get(key K, work func() (V, error)) (V, error) {
	m.mu.Lock()
	result, found := m.results.Get(key)
	if !found {
		result = sync.OnceValues(work)
		m.results.Add(key, result)
	}
	m.mu.Unlock()
	return result.(func() (V, error))()
}
