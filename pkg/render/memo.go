package render

import (
	"errors"
	"sync"
	"time"

	"k8s.io/utils/lru"

	"capstan.dev/capstan/pkg/content"
)

// retryInterval keeps a build that hangs from being tried once for each cluster.
const retryInterval = 2 * time.Minute

// memo keeps recent results that are the same for every cluster.
type memo struct {
	mu      sync.Mutex
	results *lru.Cache
}

type memoized struct {
	sync.Mutex
	data []byte
	err  error
	at   time.Time
	done bool
}

func (m *memo) get(key []string, build func() ([]byte, error)) ([]byte, error) {
	digest := content.DigestOf(key)
	m.mu.Lock()
	cached, _ := m.results.Get(digest)
	result, found := cached.(*memoized)
	if !found {
		result = &memoized{}
		m.results.Add(digest, result)
	}
	m.mu.Unlock()

	result.Lock()
	defer result.Unlock()
	failure, lasting := errors.AsType[*Error](result.err)
	if !result.done && (!lasting || failure.Retry && time.Since(result.at) > retryInterval) {
		result.data, result.err = build()
		result.at, result.done = time.Now(), result.err == nil
	}
	return result.data, result.err
}
