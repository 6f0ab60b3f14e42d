package template

import (
	"regexp"
	"strings"
	"testing"
	"text/template"

	. "github.com/onsi/gomega"
)

func addTemplates(f *testing.F) {
	for _, seed := range []string{
		`{{ .a.name }} {{ index .list 1 }} {{ len .a }}`,
		`{{ range $i, $v := .list }}{{ if eq $v "x" }}{{ continue }}{{ end }}{{ $i }}{{ $.b.name }}{{ else }}none{{ end }}`,
		`{{ define "t" }}{{ .name }}{{ end }}{{ with .b }}{{ template "t" . }}{{ end }}`,
		`{{ $v := .a }}{{ if and .on (not .b.size) }}{{ $v = .b }}{{ end }}{{ ($v).name }}{{ or .a.size "none" | print }}`,
		`{{ range .a }}{{ . }}{{ break }}{{ end }}{{ get .b "name" | upper }}{{ toJson (pick .a "size") }}{{ hasKey .b "more" }}`,
		`{{ $_ := set .a "name" .b }}{{ .a.name.size }}{{ dig "a" "size" 0 . }}{{ (first (list .b)).name }}`,
	} {
		f.Add(seed)
	}
}

func fuzzedContext() Context {
	return Context{
		"a": map[string]any{"name": "web", "size": int64(2)}, "b": map[string]any{"name": "db", "size": int64(0)},
		"list": []any{"x", "y"}, "on": true,
	}
}

// ownNumbers matches what could show that numbers have other types here, which is meant.
var ownNumbers = regexp.MustCompile(`printf|\d[.eEpPi]|\.\d|0[xX]`)

// Instrumenting a template does not change what it prints.
func FuzzExpandAgreesWithGo(f *testing.F) {
	addTemplates(f)
	f.Fuzz(func(t *testing.T, text string) {
		output, err := Expand("t", text, fuzzedContext())
		if err != nil || ownNumbers.MatchString(text) {
			return
		}
		var want strings.Builder
		if plain, err := template.New("<root>").Parse(text); err == nil && plain.Execute(&want, map[string]any(fuzzedContext())) == nil {
			NewWithT(t).Expect(output.Text).To(Equal(want.String()))
		}
	})
}

// An output is reused while its Inputs are the same, so they must cover all that it depends on.
func FuzzInputsCoverWhatIsRead(f *testing.F) {
	addTemplates(f)
	f.Fuzz(func(t *testing.T, text string) {
		before, err := Expand("t", text, fuzzedContext())
		if err != nil || before.Volatile {
			return
		}
		for i, edit := range []func(data Context, a, b map[string]any){
			func(_ Context, a, _ map[string]any) { a["name"] = "other" },
			func(_ Context, a, _ map[string]any) { a["size"] = int64(0) },
			func(_ Context, a, _ map[string]any) { delete(a, "name") },
			func(_ Context, _, b map[string]any) { b["name"] = "" },
			func(_ Context, _, b map[string]any) { b["size"] = int64(3) },
			func(_ Context, _, b map[string]any) { b["more"] = nil },
			func(_ Context, _, b map[string]any) { clear(b) },
			func(data Context, _, _ map[string]any) { data["list"] = []any{"y", "x", "z"} },
			func(data Context, _, _ map[string]any) { data["on"] = false },
		} {
			data := fuzzedContext()
			edit(data, data["a"].(map[string]any), data["b"].(map[string]any))
			if after, err := Expand("t", text, data); err == nil && after.Inputs == before.Inputs {
				NewWithT(t).Expect(after.Text).To(Equal(before.Text), "edit %d", i)
			}
		}
	})
}
