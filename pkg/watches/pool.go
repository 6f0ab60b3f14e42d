// Package watches follows sets of objects, with one watch for all who ask the same.
//
// It differs from informers in what a gate needs: a newcomer sees nothing older
// than its own arrival, and a refusal is an answer, not a line in the log.
package watches

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"

	"capstan.dev/capstan/pkg/task"
)

// ErrPending means that the objects have not been listed yet.
var ErrPending = errors.New("not listed yet")

// Query selects objects of one kind, as one identity sees them.
type Query struct {
	Client   dynamic.Interface
	Resource schema.GroupVersionResource

	// Namespace, Labels and Name each narrow the selection, if set.
	Namespace, Labels, Name string
}

// Pool shares watches, which keep a T for each object.
type Pool[T any] struct {
	keep func(*unstructured.Unstructured) T

	// weigh estimates the memory of a T, and maxBytes bounds that of each watch.
	weigh    func(T) int
	maxBytes int

	// mu also guards the watches' state.
	mu      sync.Mutex
	watches map[Query]*watch[T]
}

// NewPool returns a Pool that holds what keep makes of each object.
func NewPool[T any](keep func(*unstructured.Unstructured) T) *Pool[T] {
	return NewBoundedPool(keep, func(T) int { return 0 }, 0)
}

// NewBoundedPool returns a Pool that answers with an error, and holds nothing, while a query's objects weigh more than maxBytes.
func NewBoundedPool[T any](keep func(*unstructured.Unstructured) T, weigh func(T) int, maxBytes int) *Pool[T] {
	return &Pool[T]{keep: keep, weigh: weigh, maxBytes: maxBytes, watches: map[Query]*watch[T]{}}
}

// tooLargeError is the answer to a query that selects too much.
type tooLargeError struct{ objects, bytes, limit int }

func (e *tooLargeError) Error() string {
	return fmt.Sprintf("its first %d objects take %d bytes of memory, over the limit of %d; select fewer", e.objects, e.bytes, e.limit)
}

func isTooLarge(err error) bool {
	_, found := errors.AsType[*tooLargeError](err)
	return found
}

// View is one user's share of a watch.
type View[T any] struct {
	watch *watch[T]
	bell  Bell

	// arrival numbers the view among those of its watch.
	arrival int
}

// Open follows a query, and rings the bell at each change, until the View is closed.
func (p *Pool[T]) Open(query Query, bell Bell) *View[T] {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := p.watches[query]
	if w == nil {
		w = &watch[T]{pool: p, query: query, views: map[*View[T]]bool{}, joined: NewBell()}
		w.stop = task.Start(context.Background(), w.run)
		p.watches[query] = w
	}
	w.arrivals++
	view := &View[T]{watch: w, bell: bell, arrival: w.arrivals}
	w.views[view] = true
	w.joined.ring()
	return view
}

// Close ends the watch if no other View needs it.
func (v *View[T]) Close() {
	w := v.watch
	w.pool.mu.Lock()
	delete(w.views, v)
	last := len(w.views) == 0
	if last {
		delete(w.pool.watches, w.query)
	}
	w.pool.mu.Unlock()
	if last {
		w.stop()
	}
}

// Objects returns what the query selects, or ErrPending. While the server is
// merely unreachable, what was last seen stands.
func (v *View[T]) Objects() (map[cache.ObjectName]T, error) {
	w := v.watch
	w.pool.mu.Lock()
	defer w.pool.mu.Unlock()
	switch {
	case w.tried < v.arrival:
		return nil, ErrPending
	case w.listed < v.arrival, apierrors.IsForbidden(w.err), apierrors.IsNotFound(w.err):
		return nil, w.err
	}
	return maps.Clone(w.objects), nil
}

// Bell wakes one goroutine. Rings that it has not heard yet count as one.
type Bell chan struct{}

// NewBell returns a Bell.
func NewBell() Bell { return make(Bell, 1) }

// ring never blocks.
func (b Bell) ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// Rest pauses after work that took a while, so that following objects which
// never hold still takes a small share of one processor. It returns false if ctx ends.
func Rest(ctx context.Context, took time.Duration) bool {
	return task.Pause(ctx, min(max(20*time.Millisecond, 10*took), 5*time.Second))
}
