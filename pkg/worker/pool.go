// Package worker runs code that cannot be cancelled or trusted in other processes of the program's
// own executable. A request that hangs, exhausts memory or exits ends only its process.
package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// ErrUnavailable marks a failure that says nothing about the request, and may be retried.
var ErrUnavailable = errors.New("the worker process is unavailable")

// Kind is a kind of worker, as both of its ends know it.
type Kind struct {
	// Flag starts one. It is not a variable of the environment, so that a program
	// which forgot ServeIfAsked refuses it instead of running twice.
	Flag string

	// Timeout and MemoryBytes bound one request.
	Timeout     time.Duration
	MemoryBytes uint64

	// Linger is how long a worker with nothing to do is kept. Zero keeps it for good.
	Linger time.Duration
}

// Pool passes requests of type Q to workers, which it starts as they are needed. It is safe for concurrent use.
type Pool[Q, R any] struct {
	kind  Kind
	turns chan struct{}

	closed context.Context //nolint:containedctx // It is only a signal.
	close  context.CancelFunc
	inUse  sync.RWMutex

	mu   sync.Mutex
	idle []*process
}

// NewPool returns a Pool of at most size workers. The program must call ServeIfAsked for their kind.
func NewPool[Q, R any](kind Kind, size int) *Pool[Q, R] {
	closed, cancel := context.WithCancel(context.Background())
	return &Pool[Q, R]{kind: kind, turns: make(chan struct{}, size), closed: closed, close: cancel}
}

// Do returns a worker's result. Its error is ctx's, ErrUnavailable or a *LossError.
// The worker's questions go to answer, whose time does not count.
func (p *Pool[Q, R]) Do(ctx context.Context, request Q, answer func(question []byte) []byte) (result R, err error) {
	select {
	case p.turns <- struct{}{}:
		defer func() { <-p.turns }()
	case <-ctx.Done():
		return result, ctx.Err()
	}
	p.inUse.RLock()
	defer p.inUse.RUnlock()
	for {
		if err := p.interruption(ctx); err != nil {
			return result, err
		}
		w := p.takeIdle()
		reused := w != nil
		if !reused {
			if w, err = start(p.kind); err != nil {
				return result, fmt.Errorf("%w: %w", ErrUnavailable, err)
			}
		}
		// One that is reused may have died while it was idle.
		if result, err = p.attempt(ctx, w, request, answer); !reused || !errors.Is(err, ErrUnavailable) {
			return result, err
		}
	}
}

// Close ends all workers, and any request in progress.
func (p *Pool[Q, R]) Close() {
	p.close()
	p.inUse.Lock()
	defer p.inUse.Unlock()
	for w := p.takeIdle(); w != nil; w = p.takeIdle() {
		w.stop()
	}
}

func (p *Pool[Q, R]) attempt(ctx context.Context, w *process, request Q, answer func([]byte) []byte) (result R, _ error) {
	spareFromCaller, spareFromPool := context.AfterFunc(ctx, w.kill), context.AfterFunc(p.closed, w.kill)
	clock := startClock(p.kind.Timeout, w.kill)
	last, accepted, err := exchange[Q, R](w, request, func(question []byte) []byte {
		defer clock.pause()()
		return answer(question)
	})
	inTime, wanted, open := clock.stop(), spareFromCaller(), spareFromPool()
	if err == nil && inTime && wanted && open && !last.Spent {
		p.keep(w)
	} else {
		w.stop()
	}
	switch interruption := p.interruption(ctx); {
	case err == nil:
		return last.Result, nil
	case interruption != nil:
		return result, interruption
	case !accepted:
		return result, fmt.Errorf("%w: it did not take the request", ErrUnavailable)
	case !inTime:
		return result, &LossError{Cause: TimedOut, text: fmt.Sprintf("took longer than the limit of %s", p.kind.Timeout)}
	default:
		return result, lossFrom(w.lastWords.String(), p.kind)
	}
}

func (p *Pool[Q, R]) interruption(ctx context.Context) error {
	if p.closed.Err() != nil {
		return fmt.Errorf("%w: the program is stopping", ErrUnavailable)
	}
	return ctx.Err()
}

// takeIdle returns the worker that was used last, so that the others expire.
func (p *Pool[Q, R]) takeIdle() *process {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	w := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	if w.expiry != nil {
		w.expiry.Stop()
	}
	return w
}

func (p *Pool[Q, R]) keep(w *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.idle = append(p.idle, w); p.kind.Linger > 0 {
		w.expiry = time.AfterFunc(p.kind.Linger, func() { p.expire(w) })
	}
}

func (p *Pool[Q, R]) expire(w *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.Index(p.idle, w); i >= 0 {
		p.idle = slices.Delete(p.idle, i, i+1)
		w.stop()
	}
}

// clock is a timer that can be paused.
type clock struct {
	timer    *time.Timer
	deadline time.Time
}

func startClock(limit time.Duration, expired func()) *clock {
	return &clock{timer: time.AfterFunc(limit, expired), deadline: time.Now().Add(limit)}
}

func (c *clock) pause() (resume func()) {
	left, running := time.Until(c.deadline), c.timer.Stop()
	return func() {
		if running {
			c.deadline = time.Now().Add(left)
			c.timer.Reset(left)
		}
	}
}

// stop reports whether time was left.
func (c *clock) stop() bool { return c.timer.Stop() }
