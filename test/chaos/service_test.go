package chaos

import (
	"context"
	"sync"
	"time"

	"capstan.dev/capstan/test/sandbox"
)

// restartDelay stands for the kubelet's.
const restartDelay = 250 * time.Millisecond

// service is a process that is started again whenever it ends, as a pod's container is.
type service struct {
	process *sandbox.Process

	mu sync.Mutex
	// downUntil keeps it from being started.
	downUntil time.Time
}

// supervise keeps the process running until ctx ends.
func (s *service) supervise(ctx context.Context) error {
	for pause(ctx, restartDelay) {
		var err error
		s.mu.Lock()
		if time.Now().After(s.downUntil) {
			err = s.process.Start()
		}
		s.mu.Unlock()
		if err != nil {
			return err
		}
	}
	return nil
}

// crash kills the process for a time, and reports whether it was running.
func (s *service) crash(downtime time.Duration) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.process.Check() != nil {
		return false
	}
	s.process.Kill()
	s.downUntil = time.Now().Add(downtime)
	return true
}

// pause returns false if ctx ends first.
func pause(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}
