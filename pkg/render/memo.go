package render

import (
	"errors"
	"sync"
	"time"

	"k8s.io/utils/lru"

	"capstan.dev/capstan/pkg/content"
)

const (
	// retryInterval keeps a build that hangs from being tried once for each cluster.
	retryInterval = 2 * time.Minute

	// A rollout takes all of one cluster's parts and then the next cluster's, so a memo must hold all that are changing.
	memoResults = 4096
	memoBytes   = 128 << 20
)

// memo keeps recent results that are the same for every cluster.
type memo struct {
	mu      sync.Mutex
	results *lru.Cache
	bytes   int
}

func newMemo() *memo {
	m := &memo{}
	m.results = lru.NewWithEvictionFunc(memoResults, func(_ lru.Key, result any) { m.bytes -= result.(*memoized).counted })
	return m
}

type memoized struct {
	sync.Mutex
	data []byte
	err  error
	at   time.Time
	done bool

	// counted is its share of the memo's bytes, and is guarded by the memo.
	counted int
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
		m.count(digest, result)
	}
	return result.data, result.err
}

// count makes room for a result that has just been built.
func (m *memo) count(digest string, result *memoized) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if cached, _ := m.results.Get(digest); cached != result {
		return
	}
	m.bytes, result.counted = m.bytes-result.counted+len(result.data), len(result.data)
	for m.bytes > memoBytes && m.results.Len() > 1 {
		m.results.RemoveOldest()
	}
}
