package kustomize

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
)

func TestMain(m *testing.M) {
	ServeIfWorker()
	os.Exit(m.Run())
}

// files maps names to content. "-> x" makes a symbolic link, and "=> x" a hard one.
type files map[string]string

func (f files) tarball() []byte {
	var archive bytes.Buffer
	zipper := gzip.NewWriter(&archive)
	writer := tar.NewWriter(zipper)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		header, content := &tar.Header{Name: name, Size: int64(len(f[name]))}, f[name]
		for prefix, kind := range map[string]byte{"-> ": tar.TypeSymlink, "=> ": tar.TypeLink} {
			if target, ok := strings.CutPrefix(content, prefix); ok {
				header, content = &tar.Header{Name: name, Typeflag: kind, Linkname: target}, ""
			}
		}
		_ = writer.WriteHeader(header)
		_, _ = writer.Write([]byte(content))
	}
	_ = writer.Close()
	_ = zipper.Close()
	return archive.Bytes()
}

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}

func newBuilder(t *testing.T) *Builder {
	t.Helper()
	builder := NewBuilder()
	t.Cleanup(builder.Close)
	return builder
}

func TestBuild(t *testing.T) {
	builder := newBuilder(t)
	component := func(setting string) string {
		return "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n" + setting
	}
	for name, tc := range map[string]struct {
		files      files
		path       string
		components []string
		want       string
	}{
		"as macOS packs it": {
			files: files{"./": "", "./kustomization.yml": "resources: [a.yaml]", "./a.yaml": configMap("a"), "./._a.yaml": "\x00\x05"},
			want:  "a",
		},
		"odd names and unused links": {
			files: files{"kustomization.yaml": "resources: [my@app é.yaml]", "my@app é.yaml": configMap("a"), "read me (1)": "", "out": "-> ../x"},
			want:  "a",
		},
		"overlay with components": {
			files: files{
				"base/kustomization.yaml": "resources: [a.yaml]", "base/a.yaml": configMap("a"),
				"prod/kustomization.yaml":     "resources: [../base]\ncomponents: [own]",
				"prod/own/kustomization.yaml": component("namePrefix: own-"),
				"extra/kustomization.yaml":    component("namePrefix: extra-"),
			},
			path: "./prod/", components: []string{"../extra"}, want: "extra-own-a",
		},
		"file of another directory": {
			files: files{"app/kustomization.yaml": "resources: [../a.yaml]", "a.yaml": configMap("a")},
			path:  "/app", want: "a",
		},
		"links within the tree": {
			files: files{"now": "-> v/1", "v/1/kustomization.yaml": "resources: [b.yaml]", "v/1/b.yaml": "-> ../c.yaml", "v/c.yaml": "=> a.yaml", "a.yaml": configMap("a")},
			path:  "now", want: "a",
		},
		"inline transformer": {
			files: files{"a.yaml": configMap("a"), "kustomization.yaml": `resources: [a.yaml]
transformers:
- |
  {apiVersion: builtin, kind: PrefixTransformer, metadata: {name: p}, prefix: p-, fieldSpecs: [{path: metadata/name}]}`},
			want: "p-a",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			output, err := builder.Build(t.Context(), Request{Archive: tc.files.tarball(), Path: tc.path, Components: tc.components})
			g.Expect(string(output), err).To(Equal(configMap(tc.want)))
		})
	}
}

func TestBuildErrors(t *testing.T) {
	builder := newBuilder(t)
	of := func(kustomization string, more ...string) Request {
		tree := files{"kustomization.yaml": kustomization}
		for pair := range slices.Chunk(more, 2) {
			tree[pair[0]] = pair[1]
		}
		return Request{Archive: tree.tarball()}
	}
	at := func(path string, components ...string) Request {
		return Request{Archive: files{"app/kustomization.yaml": "resources: []"}.tarball(), Path: path, Components: components}
	}
	outside := t.TempDir() + "/a.yaml"
	NewWithT(t).Expect(os.WriteFile(outside, []byte(configMap("hunter2")), 0o600)).To(Succeed())
	whole := of("resources: []").Archive
	const secret = "apiVersion: v1\nkind: Secret\n"

	for name, tc := range map[string]struct {
		request Request
		want    string
	}{
		"not gzip":           {Request{Archive: []byte("text")}, "not a gzipped tarball"},
		"cut short":          {Request{Archive: whole[:len(whole)-4]}, "the archive is damaged"},
		"too large packed":   {Request{Archive: make([]byte, maxPackedBytes+1)}, "20971521 bytes, over the limit of 20971520"},
		"too large unpacked": {of("", "big", strings.Repeat("a", maxUnpackedBytes+1)), "more than the limit of 104857600"},
		"no kustomization":   {Request{Archive: files{"a": ""}.tarball()}, "the archive holds no kustomization.yaml"},
		"wrong path":         {at("ap"), `path "ap" holds no kustomization.yaml; these do: ["app"]`},
		"escaping path":      {at("../app"), `path: "../app" is outside the archive`},
		"escaping component": {at("app", "../../c"), `components: "../../c" is outside the archive`},
		"missing component":  {at("app", "c"), `components: "c" is not in the archive`},
		"escaping entry":     {of("", "../x", ""), `entry "../x" is outside the archive`},
		"escaping resource":  {of("resources: [../a.yaml]", "a.yaml", configMap("a")), `kustomization.yaml: resources: "../a.yaml" is outside`},
		"absolute file":      {of("resources: [" + outside + "]"), `a.yaml" is outside the archive`},
		"absolute link":      {of("resources: [a.yaml]", "a.yaml", "-> "+outside), `link "a.yaml" leads outside`},
		"relative link":      {of("resources: [d/a.yaml]", "d", "-> ../x"), `link "d" leads outside`},
		"link loop":          {of("resources: [a]", "a", "-> b", "b", "-> a"), "is part of a loop"},
		"escaping transformer": {
			of("transformers: [t.yaml]", "t.yaml", "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: "+outside+"}"),
			`a.yaml" is outside the archive`,
		},
		"missing file":    {of("resources: [b]", "b/kustomization.yaml", "resources: [a.yaml]"), `b/kustomization.yaml: resources: "a.yaml" is not in the archive`},
		"misspelt field":  {of("resource: []"), `kustomization.yaml: invalid Kustomization: json: unknown field "resource"`},
		"broken file":     {of("resources: [a.yaml]", "a.yaml", "a: b\n c: d"), "a.yaml"},
		"Helm chart":      {of("helmCharts: [{name: web}]"), "helmCharts cannot be built here"},
		"plugin":          {of("generators: [g.yaml]", "g.yaml", "{apiVersion: example.com/v1, kind: G, metadata: {name: g}}"), "external plugins disabled"},
		"bad literal":     {of("secretGenerator: [{name: s, literals: [hunter2]}]"), "invalid literal source"},
		"repeated key":    {of("secretGenerator: [{name: s, literals: [a=hunter2, a=hunter2]}]"), "illegally repeats the key"},
		"nameless Secret": {of("resources: [s.yaml]", "s.yaml", secret+"stringData:\n  k: hunter2\n"), "missing metadata.name"},
		"alias in Secret": {of("resources: [s.yaml]", "s.yaml", secret+"stringData:\n  k: *hunter2\n"), "s.yaml: line 4: invalid YAML: an alias has no anchor"},
		"bad patch":       {of("patches:\n- patch: |\n    kind: Secret\n    stringData: {k: hunter2}"), "with config: [hidden]: unable to parse"},
		"map as a key":    {of("namePrefix: {{ hunter2 }}"), "kustomization.yaml: line 1: a key is a map"},
		"bad patch file":  {of("patchesStrategicMerge: [p.yaml]", "p.yaml", "kind: Secret\nstringData: {k: hunter2}"), "missing metadata.name"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			_, err := builder.Build(t.Context(), tc.request)
			g.Expect(err).To(MatchError(ContainSubstring(tc.want)))
			g.Expect(err).NotTo(MatchError(ErrWorkerUnavailable))
			g.Expect(err.Error()).NotTo(MatchRegexp("hunter2|\n|" + mountPoint))
		})
	}
}

func TestRemoteReferencesAreRefused(t *testing.T) {
	builder := newBuilder(t)
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	url := strings.Replace(server.URL, "//", "//user:hunter2@", 1) + "/org/repo?hunter2"

	for _, field := range []string{
		"resources: [%q]", "bases: [%q]", "components: [%q]", "crds: [%q]", "configurations: [%q]",
		"generators: [%q]", "transformers: [%q]", "validators: [%q]", "openapi: {path: %q}",
		"patches: [{path: %q}]", "patchesJson6902: [{path: %q}]", "patchesStrategicMerge: [%q]", "replacements: [{path: %q}]",
		"configMapGenerator: [{name: a, files: [%q]}]", "secretGenerator: [{name: a, envs: [%q]}]",
		`transformers: ['{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: %q}']`,
	} {
		t.Run(field, func(t *testing.T) {
			g := NewWithT(t)
			tree := files{"kustomization.yaml": "resources: [base]", "base/kustomization.yaml": fmt.Sprintf(field, url)}
			_, err := builder.Build(t.Context(), Request{Archive: tree.tarball()})
			g.Expect(err).To(MatchError(ContainSubstring(`"` + server.URL + `/org/repo" is remote`)))
			g.Expect(requests.Load()).To(BeZero())
		})
	}
}

func TestIsRemote(t *testing.T) {
	for target, want := range map[string]bool{
		"git@example.com:org/repo": true, "ssh://example.com/org/repo": true, "git::https://example.com/a/b": true,
		"GitHub.com/org/repo//base": true, "file:///repo": true, "HTTP://example.com": true,
		"../base": false, "icon@2x.png": false, "example.com/base": false,
	} {
		NewWithT(t).Expect(isRemote(target)).To(Equal(want), target)
	}
}
