// Package inputs is the live world that rendering reads, and wakes each reader when something that it read changes.
package inputs

import (
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/util/sets"
	toolscache "k8s.io/client-go/tools/cache"

	"capstan.dev/capstan/pkg/render"
)

// tracker knows who has read what.
type tracker struct {
	mu      sync.Mutex
	all     sets.Set[*Reader]
	readers map[render.SourceKey]sets.Set[*Reader]
}

func newTracker() *tracker {
	return &tracker{all: sets.New[*Reader](), readers: map[render.SourceKey]sets.Set[*Reader]{}}
}

// Reader is a render.Inputs that goes stale when anything read through it changes.
type Reader struct {
	live  *Live
	wake  func()
	stale atomic.Bool

	// keys is guarded by the tracker.
	keys []render.SourceKey
	// views is guarded by the tree fetcher.
	views map[string]view
}

// Stale reports whether what was read may no longer be true.
func (r *Reader) Stale() bool { return r.stale.Load() }

// Close ends the Reader's interest. It may be nil.
func (r *Reader) Close() {
	if r == nil {
		return
	}
	t := r.live.tracker
	t.mu.Lock()
	defer t.mu.Unlock()
	t.all.Delete(r)
	for _, key := range r.keys {
		if t.readers[key].Delete(r).Len() == 0 {
			delete(t.readers, key)
		}
	}
}

func (t *tracker) add(r *Reader) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.all.Insert(r)
}

// Note has the Reader go stale when an object changes. Call it before reading, so that no change can fall between the two.
func (r *Reader) Note(key render.SourceKey) {
	t := r.live.tracker
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.readers[key] == nil {
		t.readers[key] = sets.New[*Reader]()
	}
	if !t.readers[key].Has(r) {
		t.readers[key].Insert(r)
		r.keys = append(r.keys, key)
	}
}

func (t *tracker) isRead(key render.SourceKey) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.readers[key] != nil
}

func (t *tracker) changed(key render.SourceKey) {
	t.mu.Lock()
	defer t.mu.Unlock()
	invalidate(t.readers[key])
}

// changedObject takes what an informer passes to its handlers.
func (t *tracker) changedObject(kind string, object any) {
	if name, err := toolscache.DeletionHandlingObjectToName(object); err == nil {
		t.changed(render.SourceKey{Kind: kind, Namespace: name.Namespace, Name: name.Name})
	}
}

func (t *tracker) changedAll() {
	t.mu.Lock()
	defer t.mu.Unlock()
	invalidate(t.all)
}

// expire makes one Reader stale, unless it is closed.
func (t *tracker) expire(r *Reader) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.all.Has(r) {
		invalidate(sets.New(r))
	}
}

func invalidate(readers sets.Set[*Reader]) {
	for r := range readers {
		if !r.stale.Swap(true) {
			r.wake()
		}
	}
}
