//go:build linux && !race

package limits

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/helm"
	"capstan.dev/capstan/pkg/kustomize"
	"capstan.dev/capstan/pkg/manifest"
	"capstan.dev/capstan/pkg/patch"
	"capstan.dev/capstan/pkg/script"
	"capstan.dev/capstan/pkg/source"
	"capstan.dev/capstan/pkg/template"
	"capstan.dev/capstan/test/repository"
)

const (
	bothSizes   = `\d+ (bytes|values|versions|deep), over the limit of \d+`
	outOfMemory = `needed more memory than .*limit (of|is) 536870912 bytes`

	configMapHead = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
)

func TestArchiveBombs(t *testing.T) {
	fromURL := func(ctx context.Context, url string) error {
		return download(ctx, source.Origin{URL: url, Access: source.Access{PlainHTTP: strings.HasPrefix(url, "oci:")}})
	}
	defuse(t, map[string]bomb{
		"a tarball at a URL": {func(t *testing.T) string {
			web := serving(t, repository.StartWeb(repository.Options{}))
			web.Overwrite("/a.tar.gz", []byte(tarBomb("a.yaml", 4096)))
			return web.URL() + "/a.tar.gz"
		}, fromURL, bothSizes},
		"a gzipped response": {func(t *testing.T) string { return encoded(t, "", "#\n") + "/a.yaml" }, fromURL, bothSizes},
		"a layer of an artifact": {func(t *testing.T) string {
			registry := serving(t, repository.StartOCI(repository.Options{}))
			registry.Push("tree", "v1", repository.Files{"a.tar.gz": tarBomb("a.yaml", 4096)})
			return registry.URL() + "/tree:v1"
		}, fromURL, bothSizes},
		"a Git pack": {func(t *testing.T) string {
			git := serving(t, repository.StartGit(repository.Options{}))
			git.Commit("main", repository.Files{"a.yaml": strings.Repeat("\x00", 129<<20)})
			return git.URL()
		}, func(ctx context.Context, url string) error {
			return download(ctx, source.Origin{URL: url, Git: &source.GitReference{Branch: "main"}})
		}, bothSizes},
		"a gzipped index":      {func(t *testing.T) string { return encoded(t, "entries:\n", "#\n") }, fetchChart, bothSizes},
		"a gzipped JSON index": {func(t *testing.T) string { return encoded(t, `{"entries": {"web": [`, `{"version":"1"},`) }, fetchChart, bothSizes},
		"a chart in a repository": {func(t *testing.T) string {
			web := withIndex(t, "entries: {web: [{version: 1.0.0, urls: [web.tgz]}]}")
			web.Overwrite("/web.tgz", []byte(tarBomb("web/a", 4096)))
			return web.URL()
		}, fetchChart, bothSizes},
		"a chart":         {func(*testing.T) string { return tarBomb("web/a", 4096) }, feedChart, bothSizes},
		"a kustomization": {func(*testing.T) string { return tarBomb("a.yaml", 4096) }, feedKustomize, `of 4294967296 bytes, .* limit of \d+`},
		"subcharts that are each within the limit": {func(*testing.T) string {
			files, subchart := repository.Files{}, tarBomb("db/a", 4)
			for i := range 1000 {
				files[fmt.Sprintf("charts/db%d.tgz", i)] = subchart
			}
			return string(chartOf(files))
		}, feedChart, bothSizes},
		"subcharts within subcharts": {func(*testing.T) string {
			archive := chartOf(nil)
			for range 40 {
				archive = chartOf(repository.Files{"charts/web.tgz": string(archive)})
			}
			return string(archive)
		}, feedChart, bothSizes},
		"one subchart under many names": {chartWith(repository.Files{
			"Chart.yaml":            chartHead + "dependencies:\n" + numbered(300, "- {name: db, version: 1.0.0, alias: db%d}\n"),
			"charts/db/Chart.yaml":  "{apiVersion: v2, name: db, version: 1.0.0}",
			"charts/db/values.yaml": "a: " + strings.Repeat("a", 100_000),
		}), feedChart, bothSizes},
	})
}

func TestAliasBombs(t *testing.T) {
	doubling := "a0: &a0 [x, x]\n"
	for i := 1; i < 40; i++ {
		doubling += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	// YAML libraries count the values that aliases make, but not their bytes.
	wide := "a: &a " + strings.Repeat("a", 100_000) + "\nb: [" + strings.Repeat("*a, ", 50_000) + "]\n"

	const refusal = `aliases expand to .*limit of 16777216`
	bombs := map[string]bomb{}
	for shape, text := range map[string]string{"doubling": doubling, "wide": wide} {
		for place, b := range map[string]bomb{
			"a manifest": {given(configMapHead + text), func(_ context.Context, text string) error {
				_, err := manifest.Parse([]byte(text))
				return err
			}, refusal},
			"values": {given(text), func(_ context.Context, text string) error {
				_, err := manifest.ParseValues([]byte(text))
				return err
			}, refusal},
			"a patch": {given(configMapHead + text), func(_ context.Context, text string) error {
				return patch.Edits{Patches: []patch.Patch{{Patch: configv1.Patch{Patch: text}}}}.Validate()
			}, refusal},
			"a template's fromYaml": {given("{{ (fromYaml `" + text + "`).Error }}"), func(_ context.Context, text string) error {
				output, err := template.Expand("a", text, nil)
				return cmp.Or(err, errors.New(output.Text))
			}, refusal},
			"an index":         {func(t *testing.T) string { return withIndex(t, "entries: {}\n"+text).URL() }, fetchChart, refusal},
			"Chart.yaml":       {chartWith(repository.Files{"Chart.yaml": chartHead + text}), feedChart, "Chart.yaml: " + refusal},
			"a chart's values": {chartWith(repository.Files{"values.yaml": text}), feedChart, "values.yaml: " + refusal},
			"a chart's CRDs":   {chartWith(repository.Files{"crds/a.yaml": configMapHead + text}), feedChart, "crds/a.yaml: " + refusal},
			"a chart's output": {templated(configMapHead + text), feedChart, "templates/a.yaml: " + refusal},
			"a kustomization":  {treeWith(repository.Files{"kustomization.yaml": text}), feedKustomize, "alias|memory"},
			"a kustomized manifest": {
				treeWith(repository.Files{"kustomization.yaml": "resources: [a.yaml]", "a.yaml": configMapHead + text}), feedKustomize, "alias|memory",
			},
		} {
			bombs[shape+" in "+place] = b
		}
	}
	defuse(t, bombs)
}

func TestEndlessCharts(t *testing.T) {
	var schema strings.Builder
	for i := range 40 {
		fmt.Fprintf(&schema, `"d%d": {"anyOf": [{"$ref": "#/$defs/d%d"}, {"$ref": "#/$defs/d%[2]d"}]}, `, i, i+1)
	}
	fmt.Fprintf(&schema, `"d40": {"required": [%s"last"]}`, numbered(1000, `"key%d", `))
	defuse(t, map[string]bomb{
		"until":                      {templated(`{{ range until 2000000000 }}{{ end }}`), feedChart, outOfMemory},
		"repeat":                     {templated(`{{ repeat 700000000 "a" }}`), feedChart, outOfMemory},
		"a string that doubles":      {templated(`{{ $s := "a" }}{{ range 99 }}{{ $s = print $s $s }}{{ end }}`), feedChart, outOfMemory},
		"tpl that calls itself":      {templated(`{{ $d := dict "t" "{{ tpl .t . }}" }}{{ tpl $d.t $d }}`), feedChart, "limit (of|is) \\d+ bytes"},
		"include that calls itself":  {templated(`{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}`), feedChart, "nested reference name: a"},
		"a map that contains itself": {templated(`{{ $d := dict }}{{ set $d "d" $d }}`), feedChart, `stack was over the limit of \d+ bytes`},
		"a panic":                    {templated(`{{ repeat -1 "a" }}`), feedChart, "negative Repeat count"},
		"long output":                {templated(`{{ repeat 40000000 "a" }}`), feedChart, bothSizes},
		"dense output":               {templated(`a: [{{ repeat 9000000 "1," }}]`), feedChart, bothSizes},
		"a schema that branches": {
			chartWith(repository.Files{"values.schema.json": `{"$ref": "#/$defs/d0", "$defs": {` + schema.String() + "}}"}),
			feedChart, outOfMemory + "|longer than the limit",
		},
	})
}

func TestEndlessTemplatesAndScripts(t *testing.T) {
	const work, steps, depth = `limit of 134217728 bytes`, `limit of \d+ steps`, `limit of 500\b`
	feedCEL := func(ctx context.Context, rule string) error {
		compiled, err := script.CompileCEL(rule)
		if err == nil {
			_, err = compiled.Holds(ctx, nil)
		}
		return err
	}
	defuse(t, map[string]bomb{
		"a template's loop":             {given(`{{ range 9000000000000000000 }}{{ end }}`), feedTemplate, steps},
		"a template's recursion":        {given(`{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}`), feedTemplate, depth},
		"a template's repeat":           {given(`{{ repeat 9000000000 "a" }}`), feedTemplate, "about 9000000000 bytes, over the " + work},
		"a template's doubling":         {given(`{{ $s := "a" }}{{ range 99 }}{{ $s = print $s $s }}{{ end }}`), feedTemplate, work},
		"a template's map in itself":    {given(`{{ $d := dict }}{{ $_ := set $d "d" $d }}{{ merge $d $d }}`), feedTemplate, depth},
		"a template's blocks":           {given(strings.Repeat("{{if 1}}", 24_000) + strings.Repeat("{{end}}", 24_000)), feedTemplate, depth},
		"a template's parentheses":      {given("{{" + strings.Repeat("(", 500_000) + "1" + strings.Repeat(")", 500_000) + "}}"), feedTemplate, "depth|syntax"},
		"a template's endless action":   {given("{{ print" + strings.Repeat(" .a", 2_700_000) + "}}"), feedTemplate, `bytes inside its actions, over the limit`},
		"a template's panic":            {given(`{{ repeat -1 "a" }}`), feedTemplate, "repeat"},
		"a script's loop":               {given(`while true do pcall(function() while true do end end) end`), runLua, steps},
		"a script's recursion":          {given(`local function f() return 1 + f() end f()`), runLua, "overflow"},
		"a script's recursion via Go":   {given(`local function f() return ("a"):gsub("a", f) end f()`), runLua, "overflow"},
		"a script's doubling":           {given(`local s = "a" while true do s = s .. s end`), runLua, work},
		"a script's tables":             {given(`local t while true do t = {t} end`), runLua, work},
		"a script's closures":           {given(`local f while true do local g = f f = function() return g end end`), runLua, "limit"},
		"a script's table in itself":    {given(`local t = {} t[1] = t require("json").encode(t)`), runLua, "contains itself"},
		"a script's nested expressions": {given("return " + strings.Repeat("not ", 200_000) + "1"), runLua, depth},
		"a script's constants":          {given("return {" + numbered(140_000, "%d,") + "}"), runLua, `terms, over the limit`},
		"a rule's loops":                {given(strings.Repeat("[0,1,2,3,4,5,6,7,8,9].all(x, ", 9) + "true" + strings.Repeat(")", 9)), feedCEL, "cost limit"},
	})
}

const chartHead = "apiVersion: v2\nname: web\nversion: 1.0.0\n"

func given(input string) func(*testing.T) string { return func(*testing.T) string { return input } }

func chartWith(files repository.Files) func(*testing.T) string {
	return func(*testing.T) string { return string(chartOf(files)) }
}

func templated(text string) func(*testing.T) string {
	return chartWith(repository.Files{"templates/a.yaml": text})
}

func treeWith(files repository.Files) func(*testing.T) string {
	return func(*testing.T) string { return string(files.Tarball()) }
}

func feedChart(ctx context.Context, archive string) error {
	renderer := helm.NewRenderer(1)
	defer renderer.Close()
	return renderChart(ctx, renderer, []byte(archive))
}

func feedKustomize(ctx context.Context, archive string) error {
	builder := kustomize.NewBuilder()
	defer builder.Close()
	_, err := builder.Build(ctx, kustomize.Request{Archive: []byte(archive)})
	return err
}

func feedTemplate(_ context.Context, text string) error {
	_, err := template.Expand("a", text, nil)
	return err
}

// gzipBomb unpacks to head, and then to filling for that many mebibytes. Gzip streams can be joined, so it is quick to make.
func gzipBomb(head, filling string, mebibytes int) string {
	pack := func(text string) string {
		var packed strings.Builder
		compressor := gzip.NewWriter(&packed)
		_, _ = io.WriteString(compressor, text) // It writes to memory.
		_ = compressor.Close()
		return packed.String()
	}
	return pack(head) + strings.Repeat(pack(strings.Repeat(filling, 1<<20/len(filling))), mebibytes)
}

// tarBomb holds one file of zeros. One more mebibyte of them ends the archive.
func tarBomb(name string, mebibytes int) string {
	var header bytes.Buffer
	_ = tar.NewWriter(&header).WriteHeader(&tar.Header{Name: name, Size: int64(mebibytes) << 20}) // It writes to memory.
	return gzipBomb(header.String(), "\x00", mebibytes+1)
}

// encoded returns the URL of a server whose every response is 4 GiB once its Content-Encoding is undone.
func encoded(t *testing.T, head, filling string) string {
	body := gzipBomb(head, filling, 4096)
	return serving(t, httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, _ *http.Request) {
		response.Header().Set("Content-Encoding", "gzip")
		_, _ = io.WriteString(response, body) // The client is meant to hang up.
	}))).URL
}
