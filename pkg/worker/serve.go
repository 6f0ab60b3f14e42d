package worker

import (
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Handler carries out a request, and may ask questions, none empty, of whoever made it.
// It returns spent if it has left the process unfit for another.
type Handler[Q, R any] func(request Q, ask func(question []byte) []byte) (result R, spent bool)

// ServeIfAsked never returns in a process that a Pool of this kind started, and does nothing in any other.
func ServeIfAsked[Q, R any](kind Kind, handle Handler[Q, R]) {
	if isAsked(kind) {
		serve(kind, handle)
	}
}

func isAsked(kind Kind) bool { return len(os.Args) == 2 && os.Args[1] == kind.Flag }

func (k Kind) stackBytes() int { return int(k.MemoryBytes / 8) }

func serve[Q, R any](kind Kind, handle Handler[Q, R]) {
	// A signal to the whole process group must not look like a crash caused by the request.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	// Should the kernel run out of memory first, it is to pick this process. Only Linux has these files.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	container, _ := os.ReadFile("/sys/fs/cgroup/memory.max")
	limit := memoryLimit(kind.MemoryBytes, string(container))
	debug.SetMemoryLimit(int64(limit / 4 * 3))
	debug.SetMaxStack(kind.stackBytes())

	// Libraries print their input, so all that they print is dropped.
	replies, lastWords := gob.NewEncoder(os.Stdout), os.Stderr
	os.Stdout, os.Stderr = nil, nil
	log.SetOutput(io.Discard)

	orders := ordersFromParent[Q]()
	send := func(r reply[R]) {
		if replies.Encode(r) != nil {
			os.Exit(1)
		}
	}
	ask := func(question []byte) []byte {
		send(reply[R]{Question: question})
		return (<-orders).Answer
	}
	for next := range orders {
		send(reply[R]{})
		working, done := context.WithCancel(context.Background())
		go exitIfOver(working, limit, lastWords)
		result, spent := handle(next.Request, ask)
		done()
		send(reply[R]{Result: result, Spent: spent})
	}
}

// memoryLimit leaves half of a container's limit to the parent, since the kernel may end a container's processes together.
func memoryLimit(own uint64, container string) uint64 {
	if shared, err := strconv.ParseUint(strings.TrimSpace(container), 10, 64); err == nil {
		return min(own, shared/2)
	}
	return own
}

// ordersFromParent keeps reading during a request. The pipe closes however the parent dies,
// and the worker then exits at once.
func ordersFromParent[Q any]() <-chan order[Q] {
	orders := make(chan order[Q])
	go func() {
		decoder := gob.NewDecoder(os.Stdin)
		for {
			var next order[Q]
			if decoder.Decode(&next) != nil {
				os.Exit(0)
			}
			orders <- next
		}
	}()
	return orders
}

// exitIfOver acts before the kernel does. It sees a large allocation before that is filled.
func exitIfOver(working context.Context, limit uint64, lastWords io.Writer) {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	ticks := time.Tick(10 * time.Millisecond)
	for {
		select {
		case <-working.Done():
			return
		case <-ticks:
			metrics.Read(samples)
			if used := samples[0].Value.Uint64() - samples[1].Value.Uint64(); used > limit {
				_, _ = fmt.Fprintf(lastWords, "%s%d bytes, and was stopped at %d\n", overMemory, limit, used)
				os.Exit(1)
			}
		}
	}
}
