package kustomize

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"capstan.dev/capstan/pkg/worker"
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

func TestTimeoutFailsOneBuild(t *testing.T) {
	hasty := buildWorker
	hasty.Timeout = 3 * time.Second
	builder := &Builder{workers: worker.NewPool[Request, result](hasty, 1)}
	t.Cleanup(builder.Close)
	_, err := builder.Build(t.Context(), endless())
	NewWithT(t).Expect(err).To(And(BeAssignableToTypeOf(CutShortError{}), MatchError("the build took longer than the limit of 3s")))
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
