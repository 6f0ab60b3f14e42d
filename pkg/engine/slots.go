package engine

import (
	"context"
	"sync/atomic"
	"time"

	"capstan.dev/capstan/pkg/broadcast"
)

// How long a write of the engine's state waits for other work, so as to cover that too.
// While work is queued every slot is in use, and nothing is lost by waiting longer.
const (
	activePatience = 100 * time.Millisecond
	queuedPatience = 2 * time.Second
)

// slots bound the work that is active.
type slots struct {
	taken  chan struct{}
	queued atomic.Int32

	// eased is notified when the queue empties, and when the slots do.
	eased broadcast.Signal
}

func newSlots(count int) *slots { return &slots{taken: make(chan struct{}, max(1, count))} }

// take returns once the caller has a slot, first come first served, or ctx has ended.
func (s *slots) take(ctx context.Context) error {
	select {
	case s.taken <- struct{}{}:
		return nil
	default:
	}
	s.queued.Add(1)
	defer func() {
		if s.queued.Add(-1) == 0 {
			s.eased.Notify()
		}
	}()
	select {
	case s.taken <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *slots) release() {
	if <-s.taken; len(s.taken) == 0 {
		s.eased.Notify()
	}
}

// letWorkFinish returns once no work is active, or patience has run out.
func (s *slots) letWorkFinish(ctx context.Context) {
	for began := time.Now(); ctx.Err() == nil; {
		eased, patience := s.eased.Next(), activePatience
		if s.queued.Load() > 0 {
			patience = queuedPatience
		}
		left := patience - time.Since(began)
		if left <= 0 || len(s.taken) == 0 {
			return
		}
		select {
		case <-eased:
		case <-time.After(left):
		case <-ctx.Done():
		}
	}
}
