package engine

import (
	"context"
	"slices"
	"sync"

	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

// worker is one strand of work. It holds a slot except while it waits.
type worker struct {
	*Engine

	// owner is whose status shows the worker's waits. It is guarded by Engine.mu,
	// since a Helm action can be handed over while it runs.
	owner inventory.Owner

	// identity is whose rights the work has, to its end.
	identity plan.Identity

	// tiers holds the tier of the reference that each of the work's objects came from.
	tiers map[inventory.ID]int32
}

// workerFor returns a worker with a run's identity. The engine must not be locked.
func (e *Engine) workerFor(r *run) *worker {
	e.mu.Lock()
	defer e.mu.Unlock()
	return &worker{Engine: e, owner: r.owner, identity: e.identityOf(r)}
}

// cluster returns the clients through which the worker does all its reading and writing.
func (w *worker) cluster() *access { return w.as(w.identity) }

// work runs act once a slot is free.
func (w *worker) work(ctx context.Context, act func() error) error {
	if err := w.slots.take(ctx); err != nil {
		return err
	}
	defer w.slots.release()
	return act()
}

// Idle gives up the slot for the length of a wait.
func (w *worker) Idle(wait func(progress func(awaited []string)) error) error {
	w.slots.release()
	defer func() {
		w.setAwaited(nil)
		// Even cancelled work has loose ends to tie, and the slot is given back by work.
		_ = w.slots.take(context.Background())
	}()
	return wait(w.setAwaited)
}

func (w *worker) setAwaited(awaited []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if slices.Equal(w.waits[w], awaited) {
		return
	}
	if w.waits[w] = awaited; len(awaited) == 0 {
		delete(w.waits, w)
	}
	w.stirred.Notify()
}

// awaitOthers waits until obstacles, which reads the engine's state, finds none.
func (w *worker) awaitOthers(ctx context.Context, obstacles func() []string) error {
	look := func() (found []string) {
		w.locked(func() { found = obstacles() })
		return slices.Compact(slices.Sorted(slices.Values(found)))
	}
	if len(look()) == 0 {
		return context.Cause(ctx)
	}
	return w.Idle(func(progress func([]string)) error {
		for {
			changed := w.changed.Next()
			found := look()
			if len(found) == 0 {
				return nil
			}
			progress(found)
			select {
			case <-changed:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
	})
}

// record stores the inventory. It holds no slot, so that many runs share one write.
func (w *worker) record() error {
	return w.Idle(func(func([]string)) error { return w.commit(w.lifetime) })
}

// objectLocks keeps a write to an object by its new owner from crossing one by the old.
type objectLocks struct {
	mu   sync.Mutex
	held map[inventory.ID]chan struct{}
}

func (l *objectLocks) lock(id inventory.ID) (unlock func()) {
	l.mu.Lock()
	for l.held[id] != nil {
		released := l.held[id]
		l.mu.Unlock()
		<-released
		l.mu.Lock()
	}
	if l.held == nil {
		l.held = map[inventory.ID]chan struct{}{}
	}
	released := make(chan struct{})
	l.held[id] = released
	l.mu.Unlock()

	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.held, id)
		close(released)
	}
}
