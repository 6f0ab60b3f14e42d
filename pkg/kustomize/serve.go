package kustomize

import (
	"context"
	"encoding/gob"
	"os"
	"os/signal"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"
)

const (
	maxMemoryBytes = 1 << 30
	// exitOutOfMemory differs from the codes of log.Fatal and of a panic.
	exitOutOfMemory = 3
)

// ServeIfWorker never returns in a process that a Builder started, and does nothing in any other.
// It must be the first call in main, or in TestMain.
func ServeIfWorker() {
	if isWorker() {
		serve()
	}
}

func isWorker() bool {
	return len(os.Args) == 2 && os.Args[1] == workerFlag
}

func serve() {
	// A signal to the whole process group must not look like a crash caused by the input.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	debug.SetMemoryLimit(maxMemoryBytes * 3 / 4)
	answers := gob.NewEncoder(os.Stdout)
	os.Stdout = os.Stderr

	for request := range requestsFromParent() {
		if answers.Encode(true) != nil {
			break
		}
		building, done := context.WithCancel(context.Background())
		go exitIfOutOfMemory(building)
		outcome := build(request)
		done()
		if answers.Encode(outcome) != nil {
			break
		}
	}
	os.Exit(0)
}

// requestsFromParent keeps reading during a build. The pipe closes however the parent dies,
// and the worker then exits at once.
func requestsFromParent() <-chan Request {
	requests := make(chan Request)
	go func() {
		decoder := gob.NewDecoder(os.Stdin)
		for {
			var request Request
			if decoder.Decode(&request) != nil {
				os.Exit(0)
			}
			requests <- request
		}
	}()
	return requests
}

// exitIfOutOfMemory acts before the kernel does, which could pick the parent.
func exitIfOutOfMemory(building context.Context) {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	ticks := time.Tick(20 * time.Millisecond)
	for {
		select {
		case <-building.Done():
			return
		case <-ticks:
			if metrics.Read(samples); samples[0].Value.Uint64()-samples[1].Value.Uint64() > maxMemoryBytes {
				os.Exit(exitOutOfMemory)
			}
		}
	}
}
