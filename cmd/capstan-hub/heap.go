package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"capstan.dev/capstan/pkg/task"
)

// By default Go lets a heap double between collections. That has a small hub collect
// all the time, and a large one, whose heap is nearly all cache, take twice what it needs.
const (
	minHeadroom      = 96 << 20
	maxHeadroom      = 320 << 20
	minGrowthPercent = 40
	maxGrowthPercent = 400
)

// paceCollection follows the size of the heap until ctx ends, unless the operator has set GOGC.
func paceCollection(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for percent := 0; task.Pause(ctx, time.Second); {
		metrics.Read(live)
		if next := growthPercent(live[0].Value.Uint64()); next != percent {
			percent = next
			debug.SetGCPercent(percent)
		}
	}
}

func growthPercent(live uint64) int {
	headroom := min(max(live, minHeadroom), maxHeadroom)
	return int(min(max(100*headroom/max(live, 1), minGrowthPercent), maxGrowthPercent))
}
