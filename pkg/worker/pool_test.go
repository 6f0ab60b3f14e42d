package worker

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

var testKind = Kind{Flag: "--test-worker", Timeout: time.Minute, MemoryBytes: 128 << 20}

func TestMain(m *testing.M) {
	ServeIfAsked(testKind, misbehave)
	os.Exit(m.Run())
}

// misbehave does what it is told, and otherwise says which process it is.
func misbehave(request string, ask func([]byte) []byte) (result string, spent bool) {
	fmt.Println(request)
	fmt.Fprintln(os.Stderr, request)
	switch request {
	case "hang":
		ask([]byte("may I?"))
		time.Sleep(time.Hour)
	case "panic":
		panic("a secret")
	case "exit":
		log.Fatal("a secret")
	case "recurse":
		return fmt.Sprint(recurse(1)), false
	case "hoard":
		for hoard := []string{}; ; {
			hoard = append(hoard, strings.Repeat("x", 1<<20+len(hoard)))
		}
	case "ask":
		return string(ask([]byte("a"))) + string(ask([]byte("b"))), false
	case "environment":
		return strings.Join(os.Environ(), " "), false
	}
	return fmt.Sprint(os.Getpid()), request == "spend"
}

func recurse(depth int) int {
	if depth == 0 {
		return 0
	}
	return recurse(depth+1) + 1
}

func echo(question []byte) []byte { return question }

func newPool(t *testing.T, kind Kind, size int) *Pool[string, string] {
	t.Helper()
	pool := NewPool[string, string](kind, size)
	t.Cleanup(pool.Close)
	return pool
}

func pidOf(t *testing.T, pool *Pool[string, string]) string {
	t.Helper()
	pid, err := pool.Do(t.Context(), "", nil)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return pid
}

func TestALossFailsOneRequest(t *testing.T) {
	for request, want := range map[string]struct {
		cause Cause
		text  string
	}{
		"panic":   {Crashed, `^crashed$`},
		"exit":    {Crashed, `^crashed$`},
		"recurse": {Exhausted, `^recursed until its stack was over the limit of 16777216 bytes$`},
		"hoard":   {Exhausted, `^needed more memory than the limit of 134217728 bytes, and was stopped at \d{9}$`},
	} {
		t.Run(request, func(t *testing.T) {
			g := NewWithT(t)
			pool := newPool(t, testKind, 1)
			first := pidOf(t, pool)
			_, err := pool.Do(t.Context(), request, nil)
			g.Expect(err).To(And(HaveField("Cause", want.cause), MatchError(MatchRegexp(want.text))))
			g.Expect(pidOf(t, pool)).NotTo(Equal(first))
		})
	}
}

func TestOnlyTheWorkersOwnTimeCounts(t *testing.T) {
	g := NewWithT(t)
	pool := newPool(t, testKind, 1)
	pidOf(t, pool)
	pool.kind.Timeout = time.Second
	slowly := func(question []byte) []byte {
		time.Sleep(600 * time.Millisecond)
		return question
	}
	g.Expect(pool.Do(t.Context(), "ask", slowly)).To(Equal("ab"))
	_, err := pool.Do(t.Context(), "hang", echo)
	g.Expect(err).To(And(HaveField("Cause", TimedOut), MatchError("took longer than the limit of 1s")))
}

func TestWorkersAreSharedUntilSpent(t *testing.T) {
	g := NewWithT(t)
	pool := newPool(t, testKind, 1)
	pids := make([]string, 8)
	var requests sync.WaitGroup
	for i := range pids {
		requests.Go(func() { pids[i], _ = pool.Do(t.Context(), "", nil) })
	}
	requests.Wait()
	g.Expect(pids).To(HaveEach(pidOf(t, pool)))
	g.Expect(pool.Do(t.Context(), "spend", nil)).To(Equal(pids[0]))
	g.Expect(pidOf(t, pool)).NotTo(Equal(pids[0]))
}

// hang returns once a worker hangs.
func hang(ctx context.Context, pool *Pool[string, string]) <-chan error {
	hanging, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		_, err := pool.Do(ctx, "hang", func([]byte) []byte { close(hanging); return nil })
		ended <- err
	}()
	<-hanging
	return ended
}

func TestAHangHoldsUpNoOtherAndCanBeCancelled(t *testing.T) {
	pool := newPool(t, testKind, 2)
	ctx, cancel := context.WithCancel(t.Context())
	ended := hang(ctx, pool)
	pidOf(t, pool)
	cancel()
	NewWithT(t).Expect(<-ended).To(MatchError(context.Canceled))
}

func TestCloseEndsAllWorkers(t *testing.T) {
	g := NewWithT(t)
	pool := newPool(t, testKind, 2)
	ended := hang(t.Context(), pool)
	pidOf(t, pool)
	idle := pool.idle[0]
	pool.Close()
	g.Expect(<-ended).To(MatchError(ErrUnavailable))
	g.Expect(idle.command.ProcessState).NotTo(BeNil())
	g.Expect(pool.Do(t.Context(), "", nil)).Error().To(MatchError(ErrUnavailable))
}

func TestAnIdleWorkerExpires(t *testing.T) {
	kind := testKind
	kind.Linger = time.Millisecond
	pool := newPool(t, kind, 1)
	first := pidOf(t, pool)
	NewWithT(t).Eventually(func() string { return pidOf(t, pool) }, time.Minute).ShouldNot(Equal(first))
}

func TestAWorkerThatDiedIdleFailsNoRequest(t *testing.T) {
	pool := newPool(t, testKind, 1)
	first := pidOf(t, pool)
	pool.idle[0].stop()
	NewWithT(t).Expect(pidOf(t, pool)).NotTo(Equal(first))
}

func TestAProgramThatDoesNotServeIsUnavailable(t *testing.T) {
	kind := testKind
	kind.Flag = "--unknown-worker"
	NewWithT(t).Expect(newPool(t, kind, 1).Do(t.Context(), "", nil)).Error().To(MatchError(ErrUnavailable))
}

func TestAWorkerInheritsNoEnvironment(t *testing.T) {
	NewWithT(t).Expect(newPool(t, testKind, 1).Do(t.Context(), "environment", nil)).To(BeEmpty())
}

func TestABusyWorkerExitsWithItsParent(t *testing.T) {
	g := NewWithT(t)
	w, err := start(testKind)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(w.kill)
	g.Expect(w.orders.Encode(order[string]{Request: "hang"})).To(Succeed())
	g.Expect(w.replies.Decode(&reply[string]{})).To(Succeed())
	// The death of the parent reaches the worker as the closing of this pipe.
	g.Expect(w.stdin.Close()).To(Succeed())
	exited := make(chan error, 1)
	go func() { exited <- w.command.Wait() }()
	g.Eventually(exited, time.Minute).Should(Receive(Succeed()))
}

func TestAWorkerLeavesHalfOfItsContainer(t *testing.T) {
	for container, want := range map[string]uint64{"": 500, "max\n": 500, "4000\n": 500, "600\n": 300} {
		NewWithT(t).Expect(memoryLimit(500, container)).To(Equal(want), "%q", container)
	}
}
