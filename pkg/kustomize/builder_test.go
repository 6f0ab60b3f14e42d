package kustomize

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func simple(name string) Request {
	return Request{Archive: files{"kustomization.yaml": "resources: [a.yaml]", "a.yaml": configMap(name)}.tarball()}
}

// endless has 2^40 bases, and needs little memory.
func endless() Request {
	tree := files{"40/kustomization.yaml": "resources: []"}
	for i := range 40 {
		tree[fmt.Sprintf("%d/kustomization.yaml", i)] = fmt.Sprintf("resources: [../%d, ../%[1]d]", i+1)
	}
	return Request{Archive: tree.tarball(), Path: "0"}
}

func expectWorking(t *testing.T, builder *Builder) {
	t.Helper()
	NewWithT(t).Expect(builder.Build(t.Context(), simple("a"))).To(BeEquivalentTo(configMap("a")))
}

// busyWorker returns a worker that has accepted an endless build.
func busyWorker(t *testing.T) *worker {
	t.Helper()
	g := NewWithT(t)
	w, err := startWorker()
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(w.kill)
	g.Expect(w.requests.Encode(endless())).To(Succeed())
	g.Expect(w.answers.Decode(new(bool))).To(Succeed())
	return w
}

func TestOneWorkerServesConcurrentBuilds(t *testing.T) {
	g := NewWithT(t)
	builder := newBuilder(t)
	expectWorking(t, builder)
	first := builder.worker

	outputs := make([][]byte, 8)
	var builds sync.WaitGroup
	for i := range outputs {
		builds.Go(func() { outputs[i], _ = builder.Build(t.Context(), simple(fmt.Sprint("c", i))) })
	}
	builds.Wait()
	for i, output := range outputs {
		g.Expect(string(output)).To(Equal(configMap(fmt.Sprint("c", i))))
	}
	g.Expect(builder.worker).To(BeIdenticalTo(first))
}

func TestTimeoutFailsOneBuild(t *testing.T) {
	builder := newBuilder(t)
	expectWorking(t, builder)
	builder.timeout = time.Second
	_, err := builder.Build(t.Context(), endless())
	NewWithT(t).Expect(err).To(MatchError("the build took longer than the limit of 1s"))
	builder.timeout = buildTimeout
	expectWorking(t, builder)
}

func TestCancellationKillsTheWorker(t *testing.T) {
	g := NewWithT(t)
	builder := newBuilder(t)
	expectWorking(t, builder)
	process := builder.worker.process
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	_, err := builder.Build(ctx, endless())
	g.Expect(err).To(MatchError(context.DeadlineExceeded))
	g.Expect(process.ProcessState).NotTo(BeNil())
	expectWorking(t, builder)
}

func TestBadInputFailsOneBuild(t *testing.T) {
	bomb := configMap("a") + "a0: &a0 [x, x]\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for name, tc := range map[string]struct {
		files files
		want  string
	}{
		"alias bomb": {files{"kustomization.yaml": "resources: [a.yaml]", "a.yaml": bomb}, "alias|memory"},
		"fatal exit": {files{
			"kustomization.yaml": "resources: [a.yaml]\nconfigMapGenerator: [{name: a, behavior: merge, literals: [a=b]}]",
			"a.yaml":             configMap("a") + "data: {'': x}\n",
		}, "crashed Kustomize; run"},
		"panic": {files{
			"kustomization.yaml": "resources: [a.yaml]\npatches: [{path: a.yaml}]\nopenapi: {path: s.json}",
			"a.yaml":             configMap("a"),
			"s.json":             "{",
		}, "crashed Kustomize: "},
		"memory": {files{
			"kustomization.yaml": "configMapGenerator: [{name: a, envs: [" + strings.Repeat("e,", 400) + "]}]",
			"e":                  strings.Repeat("k="+strings.Repeat("v", 50_000)+"\n", 200),
		}, "more memory than the limit of 1073741824"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			builder := newBuilder(t)
			_, err := builder.Build(t.Context(), Request{Archive: tc.files.tarball()})
			g.Expect(err).To(MatchError(MatchRegexp(tc.want)))
			g.Expect(err).NotTo(MatchError(ErrWorkerUnavailable))
			expectWorking(t, builder)
		})
	}
}

func TestSchemaOfOneBuildDoesNotReachTheNext(t *testing.T) {
	g := NewWithT(t)
	builder := newBuilder(t)
	tree := files{
		"a.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: first}]}}",
		"p.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: second}]}}",
		"s.json": `{"definitions": {}}`,
	}
	tree["kustomization.yaml"] = "resources: [a.yaml]\npatches: [{path: p.yaml}]\nopenapi: {path: s.json}"
	g.Expect(builder.Build(t.Context(), Request{Archive: tree.tarball()})).NotTo(ContainSubstring("first"))
	tree["kustomization.yaml"] = "resources: [a.yaml]\npatches: [{path: p.yaml}]"
	g.Expect(builder.Build(t.Context(), Request{Archive: tree.tarball()})).To(ContainSubstring("first"))
}

func TestWorkerThatDiedIdleFailsNoBuild(t *testing.T) {
	builder := newBuilder(t)
	expectWorking(t, builder)
	builder.worker.stop()
	expectWorking(t, builder)
}

func TestWorkerUnavailable(t *testing.T) {
	g := NewWithT(t)
	builder := newBuilder(t)
	builder.start = func() (*worker, error) { return nil, errors.New("too many processes") }
	g.Expect(builder.Build(t.Context(), simple("a"))).Error().To(MatchError(ErrWorkerUnavailable))

	builder.start = startWorker
	expectWorking(t, builder)
	process := builder.worker.process
	builder.Close()
	g.Expect(process.ProcessState).NotTo(BeNil())
	g.Expect(builder.Build(t.Context(), simple("a"))).Error().To(MatchError(ErrWorkerUnavailable))
}

func TestWorkerInheritsNoEnvironment(t *testing.T) {
	NewWithT(t).Expect(busyWorker(t).process.Environ()).To(BeEmpty())
}

func TestBusyWorkerExitsWithItsParent(t *testing.T) {
	g := NewWithT(t)
	w := busyWorker(t)
	// The death of the parent reaches the worker as the closing of this pipe.
	g.Expect(w.stdin.Close()).To(Succeed())
	exited := make(chan error, 1)
	go func() { exited <- w.process.Wait() }()
	g.Eventually(exited, time.Minute).Should(Receive(Succeed()))
}
