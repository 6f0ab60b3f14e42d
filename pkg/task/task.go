// Package task runs work in the background, and paces its retries.
package task

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Start runs work, and returns a function that cancels it and waits for its end.
func Start(ctx context.Context, work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}

// Delays returns delays that double up to a limit. Each is stretched at random
// by up to half, so that those who failed together do not retry together.
func Delays(first, limit time.Duration) *wait.Backoff {
	return &wait.Backoff{Duration: first, Cap: limit, Factor: 2, Jitter: 0.5, Steps: 32}
}

// Pause waits for a time, and returns false if ctx ends first.
func Pause(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}
