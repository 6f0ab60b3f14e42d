package main

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"capstan.dev/capstan/pkg/task"
)

// An agent is at rest if it allocates less than restingBytes in a restInterval, and has worked once it has allocated workingBytes.
const (
	restInterval = 10 * time.Second
	restingBytes = 2 << 20
	workingBytes = 32 << 20
)

// returnMemory gives back what work has left in the heap, each time that the agent comes to rest. Go alone would keep most of it.
func returnMemory(ctx context.Context) {
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	for last, atReturn := uint64(0), uint64(0); task.Pause(ctx, restInterval); {
		metrics.Read(allocated)
		now := allocated[0].Value.Uint64()
		if now-last < restingBytes && now-atReturn > workingBytes {
			debug.FreeOSMemory()
			atReturn = now
		}
		last = now
	}
}
