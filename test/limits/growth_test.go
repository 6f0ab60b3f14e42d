package limits

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/kustomize"
	"capstan.dev/capstan/pkg/manifest"
	"capstan.dev/capstan/pkg/patch"
	"capstan.dev/capstan/pkg/source"
	"capstan.dev/capstan/pkg/template"
	"capstan.dev/capstan/test/repository"
)

const deployment = `---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web-%[1]d
  labels: {app: web-%[1]d}
spec:
  selector:
    matchLabels: {app: web-%[1]d}
  template:
    metadata:
      labels: {app: web-%[1]d}
    spec:
      containers:
      - name: web
        image: example.com/web:1.0.0
        args: [--port=8080, --verbose]
`

// atBothSizes measures work at its usual size, and at ten times that.
func atBothSizes(b *testing.B, usual int, prepare func(b *testing.B, size int) (work func() error)) {
	for _, size := range []int{usual, 10 * usual} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			work := prepare(b, size)
			run := func() {
				if err := work(); err != nil {
					b.Fatal(err)
				}
			}
			run() // The first run starts workers, and builds tables.
			b.ReportAllocs()
			for b.Loop() {
				run()
			}
		})
	}
}

func filesOf(n int, directory string) repository.Files {
	files := repository.Files{}
	for i := range n {
		files[fmt.Sprintf("%s%d.yaml", directory, i)] = fmt.Sprintf(deployment, i)
	}
	return files
}

func BenchmarkManifests(b *testing.B) {
	atBothSizes(b, 200, func(_ *testing.B, objects int) func() error {
		text := []byte(numbered(objects, deployment))
		return func() error {
			_, err := manifest.Parse(text)
			return err
		}
	})
}

func BenchmarkValues(b *testing.B) {
	atBothSizes(b, 5000, func(_ *testing.B, keys int) func() error {
		text := []byte(numbered(keys, "key%d: value\n"))
		return func() error {
			_, err := manifest.ParseValues(text)
			return err
		}
	})
}

func BenchmarkPatches(b *testing.B) {
	edits := patch.Edits{Patches: []patch.Patch{{Patch: configv1.Patch{
		Target: &configv1.PatchSelector{Kind: "Deployment"}, Patch: `[{"op": "add", "path": "/spec/replicas", "value": 2}]`,
	}}}}
	atBothSizes(b, 200, func(b *testing.B, count int) func() error {
		documents, err := manifest.Parse([]byte(numbered(count, deployment)))
		if err != nil {
			b.Fatal(err)
		}
		var objects []*unstructured.Unstructured
		for _, document := range documents {
			objects = append(objects, document.Object)
		}
		return func() error {
			_, err := edits.Apply(objects, "apps")
			return err
		}
	})
}

func BenchmarkTemplate(b *testing.B) {
	atBothSizes(b, 500, func(_ *testing.B, actions int) func() error {
		text := numbered(actions, "key%d: {{ .Cluster.name | upper | quote }}\n")
		return func() error {
			_, err := template.Expand("a", text, template.Context{"Cluster": map[string]any{"name": "edge"}})
			return err
		}
	})
}

func BenchmarkLua(b *testing.B) {
	atBothSizes(b, 2000, func(b *testing.B, lines int) func() error {
		body := fmt.Sprintf(`local t = {} for i = 1, %d do t[i] = "key" .. i .. ": value" end return {resources = table.concat(t, "\n")}`, lines)
		return func() error { return runLua(b.Context(), body) }
	})
}

// The chart is rendered in this process, so that its memory is counted.
func BenchmarkChart(b *testing.B) {
	atBothSizes(b, 200, func(b *testing.B, templates int) func() error {
		files := filesOf(templates, "templates/")
		for name := range files {
			files[name] += `{{ include "more" . | indent 8 }}`
		}
		files["templates/_helpers.tpl"] = `{{ define "more" }}{{ toYaml .Values }}{{ end }}`
		files["values.yaml"] = "resources: {requests: {cpu: 10m}}"
		archive := chartOf(files)
		return func() error { return renderChart(b.Context(), nil, archive) }
	})
}

// The build's memory is its worker's, and is not counted. Kustomize compares each object with every other.
func BenchmarkKustomization(b *testing.B) {
	atBothSizes(b, 50, func(b *testing.B, objects int) func() error {
		tree := repository.Files{"kustomization.yaml": "{resources: [all.yaml], namespace: apps}", "all.yaml": numbered(objects, deployment)}
		builder, request := serving(b, kustomize.NewBuilder()), kustomize.Request{Archive: tree.Tarball()}
		return func() error {
			_, err := builder.Build(b.Context(), request)
			return err
		}
	})
}

func BenchmarkTarball(b *testing.B) {
	atBothSizes(b, 1000, func(b *testing.B, files int) func() error {
		web := serving(b, repository.StartWeb(repository.Options{}))
		web.Overwrite("/a.tar.gz", filesOf(files, "").Tarball())
		return func() error { return download(b.Context(), source.Origin{URL: web.URL() + "/a.tar.gz"}) }
	})
}

func BenchmarkIndex(b *testing.B) {
	atBothSizes(b, 2000, func(b *testing.B, charts int) func() error {
		web := withIndex(b, "entries:\n"+numbered(charts, "  c%d:\n  - {version: 1.0.0}\n")+"  web:\n  - {version: 1.0.0, urls: [web.tgz]}\n")
		web.Overwrite("/web.tgz", chartOf(nil))
		return func() error { return fetchChart(b.Context(), web.URL()) }
	})
}
