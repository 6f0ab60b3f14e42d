package template

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	. "github.com/onsi/gomega"
)

func sample() Context {
	return Context{
		"Cluster": map[string]any{
			"metadata": map[string]any{"name": "edge", "labels": map[string]any{"env": "dev", "example.com/zone": "a"}},
			"status": map[string]any{"version": "v1.30.1", "ready": true, "conditions": []any{
				map[string]any{"type": "Ready", "time": "noon"},
			}},
		},
		"Bare": map[string]any{"metadata": map[string]any{"name": "bare"}},
		"V": map[string]any{
			"null": nil, "nilMap": map[string]any(nil), "empty": "", "password": "hunter2",
			"list": []any{"a", "b"}, "holes": []any{"a", nil}, "nested": map[string]any{"k": "v"},
			"two": json.Number("2"), "zero": json.Number("0"), "ratio": 0.5, "million": 2500000.0,
			"big": json.Number("9007199254740993"), "huge": json.Number("123456789012345678901234567890"),
		},
	}
}

func TestExpandAgreesWithTheLibrary(t *testing.T) {
	for _, text := range []string{
		"plain <no value>", `<no value> {{ "<no value>" }} {{ "{{ .x }}" }}`,
		"a {{- /* note */ -}} b",
		`{{ .Cluster.metadata.name | upper | quote }} {{ index .Cluster.metadata.labels "example.com/zone" }}`,
		`{{ with .Cluster.status }}{{ .version }} {{ $.V.ratio }}{{ end }}{{ with .V.empty }}x{{ else with .V.nested }}{{ .k }}{{ end }}`,
		`{{ range $i, $e := .V.list }}{{ $i }}{{ $e }}{{ end }}{{ range $k, $v := .Cluster.metadata.labels }}{{ $k }}={{ $v }}{{ end }}`,
		`{{ range 5 }}{{ if eq . 1 }}{{ continue }}{{ else if gt . 2 }}{{ break }}{{ end }}{{ . }}{{ end }}{{ range list }}x{{ else }}none{{ end }}`,
		`{{ $x := 1 }}{{ range until 3 }}{{ $x = add $x . }}{{ end }}{{ $x }}`,
		`{{ define "t" }}<{{ .k }}{{ $.k }}>{{ end }}{{ template "t" .V.nested }}{{ block "b" 1 }}{{ . }}{{ end }}`,
		`{{ define "only" }}x{{ end }}`,
		`{{ or .V.empty "b" (fail "x") }} {{ and 0 (fail "x") }} {{ not .V.list }} {{ 1 | and 2 }}`,
		`{{ (semver .Cluster.status.version).Minor }} {{ (toDate "2006" "2020").Format "06" }} {{ "06" | (toDate "2006" "2021").Format }}`,
		`{{ printf "%03d %s %[1]d" 7 "a" }} {{ len .V.list }} {{ html "<" }} {{ urlquery "a b" }} {{ 1.5 }} {{ 'a' }} {{ eq "a" "b" "a" }} {{ le "a" "b" }}`,
		`{{ (split "." "a.b")._1 }} {{ index (splitList "." "a.b") 1 }} {{ seq 3 }} {{ untilStep 0 6 2 }} {{ round 1.256 2 }} {{ "a\nb" | nindent 2 }}`,
		`{{ merge (dict "a" 1) (dict "a" 2 "b" nil) .V.nested | toJson }} {{ dict "odd" }} {{ list 1 1 2 | uniq | join "," }}`,
		`{{ eq (get .V "x") "" }} {{ eq (index .V "x") "" }} {{ ne (index .V "x") "a" }} {{ eq .V.null nil }} {{ kindIs "invalid" .V.null }}`,
	} {
		t.Run(text, func(t *testing.T) {
			g := NewWithT(t)
			var want strings.Builder
			g.Expect(template.Must(template.New("").Funcs(sprig.TxtFuncMap()).Parse(text)).Execute(&want, sample())).To(Succeed())
			g.Expect(Expand("t", text, sample())).To(HaveField("Text", want.String()))
		})
	}
}

func TestExpand(t *testing.T) {
	for text, want := range map[string]string{
		`{{ index .V "x" | default "d" }} {{ index .V "x" "y" | default "d" }} {{ .V.null | default "d" }}`:       "d d d",
		`{{ index .V.nilMap "x" | default "d" }} {{ index .V.null "x" | default "d" }}`:                           "d d",
		`{{ index .Bare.metadata.labels "x" | default "d" }} {{ hasKey .Bare.metadata.annotations "x" }}`:         "d false",
		`{{ if index .V "x" }}y{{ else }}n{{ end }}{{ with index .V.nilMap "x" }}y{{ end }}`:                      "n",
		`{{ range index .V "x" }}y{{ end }}{{ range .V.holes }}{{ . | default "-" }}{{ end }}`:                    "a-",
		`{{ hasKey .V "null" }} {{ hasKey .V.nilMap "x" }} {{ hasKey .V.null "x" }}`:                              "true false false",
		`{{ dig "nested" "k" "d" .V }} {{ dig "null" "k" "d" .V }} {{ dig "a" "d" .V.nilMap }}`:                   "v d d",
		`{{ dig "V" "nested" "k" "d" . }} {{ coalesce (index .V "x") "c" }} {{ or (index .V "x") "o" }}`:          "v c o",
		`{{ list (index .V "x") "b" | compact | first }} {{ empty (index .V "x") }}`:                              "b true",
		`{{ .V.million }} {{ .V.big }} {{ .V.huge }} {{ add .V.big 2 }} {{ mulf 1000 1000 }}`:                     "2500000 9007199254740993 123456789012345678901234567890 9007199254740995 1000000",
		`{{ .V.million | quote }} {{ .V.big | toYaml }} {{ .V.huge | toJson }}`:                                   `"2500000" 9007199254740993 123456789012345678901234567890`,
		`{{ eq .V.two 2 }} {{ lt .V.ratio 1 }} {{ gt .V.huge .V.big }} {{ not .V.zero }} {{ repeat .V.two "a" }}`: "true true true true aa",
		`{{ toYaml .V.nested }}|{{ toToml .V.nested }}|{{ toJson .V.holes }}`:                                     "k: v|k = \"v\"\n|[\"a\",null]",
		`{{ (fromYaml "a: 9007199254740993").a }} {{ (fromJson "{\"a\":2500000}").a }} {{ (fromToml "a=1").a }}`:  "9007199254740993 2500000 1",
		`{{ fromYamlArray "[1, b]" }} {{ fromJsonArray "[1]" }} {{ fromYaml "" }}`:                                "[1 b] [1] map[]",
		`{{ (fromJson "{").Error }}; {{ (fromYaml "a").Error }}; {{ fromJsonArray "{}" }}`:                        "invalid JSON; found a string, not a map; [found a map, not a list]",
		`{{ keys (dict "c" 1 "a" 2 "b" 3) }} {{ values (dict "c" 1 "a" 2 "b" 3) }}`:                               "[a b c] [2 3 1]",
		`{{ $a := dict }}{{ $b := dict "x" $a }}{{ merge $a $b $b | toJson }}`:                                    `{"x":{}}`,
		`{{ (genCA "ca" 1).Cert | substr 0 10 }} {{ randAlphaNum 8 | len }}`:                                      "-----BEGIN 8",
		`{{ $n := 0 }}{{ range until 20000 }}{{ $n = add1 $n }}{{ end }}{{ $n }}`:                                 "20000",
	} {
		t.Run(text, func(t *testing.T) {
			NewWithT(t).Expect(Expand("t", text, sample())).To(HaveField("Text", want))
		})
	}
}

func TestMissingKeys(t *testing.T) {
	for _, tc := range []struct {
		text      string
		line      int
		path, key string
	}{
		{"a\n{{ .V.generated.meta.fqdn }}", 2, ".V.generated.meta.fqdn", "generated"},
		{`{{ .Nope }}`, 1, ".Nope", "Nope"},
		{`{{ .V.x | default "d" }}`, 1, ".V.x", "x"},
		{`{{ if .V.x }}{{ end }}`, 1, ".V.x", "x"},
		{"{{ with .V }}\n{{ $n := .nested }}\n{{ $n.x }}{{ end }}", 3, ".V.nested.x", "x"},
		{`{{ range .Cluster.status.conditions }}{{ .x }}{{ end }}`, 1, ".Cluster.status.conditions[0].x", "x"},
		{"{{ define \"t\" }}\n{{ .x }}{{ end }}\n{{ template \"t\" .V.nested }}", 2, ".V.nested.x", "x"},
		{`{{ .V.null }}`, 1, ".V.null", "null"},
		{`{{ .V.null | quote }}`, 1, ".V.null", "null"},
		{`{{ .V.null.x }}`, 1, ".V.null.x", "null"},
		{`{{ .V.nilMap.x }}`, 1, ".V.nilMap.x", "x"},
		{`{{ range .V.holes }}{{ . }}{{ end }}`, 1, ".V.holes[1]", "1"},
		{`{{ .Bare.metadata.labels.zone }}`, 1, ".Bare.metadata.labels.zone", "zone"},
		{`{{ index .Bare.metadata.labels "zone" }}`, 1, ".Bare.metadata.labels.zone", "zone"},
		{`{{ index .Cluster.metadata.labels "a.io/b" }}`, 1, `.Cluster.metadata.labels["a.io/b"]`, "a.io/b"},
		{`{{ index .V "x" "y" | quote }}`, 1, ".V.x.y", "x"},
		{`{{ (index .V "x").y }}`, 1, ".V.x.y", "x"},
		{`{{ index .V.list 5 }}`, 1, ".V.list[5]", "5"},
		{`{{ printf "%s-a" (index .V "x") }}`, 1, ".V.x", "x"},
		{`{{ cat "a" (index .V "x") }}`, 1, ".V.x", "x"},
		{`{{ index .V "x" | toYaml }}`, 1, ".V.x", "x"},
		{`{{ index .V "x" | upper }}`, 1, ".V.x", "x"},
		{`{{ index .V "x" | int }}`, 1, ".V.x", "x"},
		{`{{ index .V (index .V "x") | default "d" }}`, 1, ".V.x", "x"},
		{`{{ get .V "x" }}`, 1, ".V.x", "x"},
		{`{{ dict "b" (index .V "y") "a" (list (index .V "x")) | toJson }}`, 1, ".V.x", "x"},
		{`{{ dict (index .V "x") 1 }}`, 1, ".V.x", "x"},
		{`{{ coalesce (index .V "x") "" }}`, 1, ".V.x", "x"},
		{"{{ $x := index .V \"x\" }}\n{{ $y := index .V \"y\" }}{{ $x }}", 1, ".V.x", "x"},
		{`{{ first list | quote }}`, 1, "a function's result", ""},
	} {
		t.Run(tc.text, func(t *testing.T) {
			_, err := Expand("values", tc.text, sample())
			NewWithT(t).Expect(err).To(Equal(&MissingKeyError{Template: "values", Line: tc.line, Path: tc.path, Key: tc.key}))
		})
	}
}

func TestErrorsGiveTheLineAndNoText(t *testing.T) {
	for text, want := range map[string]string{
		`{{ hunter2 }}`:                         "unknown function at column 4",
		`{{ hook 0 }}`:                          "unknown function",
		`{{ include "hunter2" . }}`:             "include exists only in a Helm chart",
		`{{ .V }"hunter2"}}`:                    "invalid template syntax: an action ends with } and not with }}",
		`{{ $hunter2 }}`:                        "invalid template syntax: undefined variable",
		`{{ 1hunter2 }}`:                        "invalid template syntax: bad number syntax",
		`{{ "a""hunter2" }}`:                    "invalid template syntax",
		`{{ "hunter2 }}`:                        "invalid template syntax: unterminated quoted string",
		"{{ .V\n\nhunter2":                      "invalid template syntax: unclosed action",
		`{{ if 1 }}hunter2`:                     "invalid template syntax: an {{end}} is missing",
		`{{ .V.a-hunter2 }}`:                    "invalid template syntax: bad character",
		`{{ "hunter2" 1 }}`:                     "cannot evaluate the action: can't give argument to non-function",
		`{{ not "hunter2" 1 }}`:                 "cannot evaluate the action: wrong number of args for not",
		`{{ template "hunter2" }}`:              "the template called here is not defined",
		`{{ env "hunter2" }}`:                   "env: templates cannot read the environment",
		`{{ expandenv "hunter2" }}`:             "expandenv: templates cannot read the environment",
		`{{ getHostByName "localhost" }}`:       "getHostByName: templates cannot resolve host names",
		`{{ repeat "hunter2" "a" }}`:            "repeat: argument 1 is a string, not an integer",
		`{{ upper "hunter2" 1 }}`:               "upper: got 2 arguments, needs 1",
		`{{ range .V.password }}{{ end }}`:      "range cannot go over a string",
		`{{ .V.password.x }}`:                   "a string has no key .x",
		`{{ .V.password 1 }}`:                   ".password is a key, and takes no arguments",
		`{{ eq .V .V }}`:                        "eq: cannot compare a map with a map",
		`{{ mustToDate "2006" .V.password }}`:   "mustToDate cannot use these arguments",
		`{{ regexFind "(hunter2" "" }}`:         "regexFind: cannot use these arguments",
		`{{ mustRegexFind "(hunter2" "" }}`:     "mustRegexFind: invalid regular expression: missing closing )",
		`{{ div 1 0 }}`:                         "div: division by zero",
		`{{ fail (print "bad " .V.password) }}`: "the template called fail",
	} {
		t.Run(text, func(t *testing.T) {
			g := NewWithT(t)
			_, err := Expand("t", "hunter2\n"+text, sample())
			g.Expect(err).To(MatchError(HavePrefix("template t, line 2: " + want)))
			g.Expect(err.Error()).NotTo(ContainSubstring("hunter2"))
		})
	}
}

func TestFailKeepsItsMessageApart(t *testing.T) {
	_, err := Expand("t", `{{ fail "set a region" }}`, nil)
	failure, _ := errors.AsType[*FailError](err)
	NewWithT(t).Expect(failure).To(Equal(&FailError{Template: "t", Line: 1, Message: "set a region"}))
}

func TestExpandLeavesDataAlone(t *testing.T) {
	g := NewWithT(t)
	data := sample()
	g.Expect(Expand("t", `{{ $_ := set .V.nested "k" "new" }}{{ $_ := unset .V "list" }}{{ $_ := set .V.nilMap "a" 1 }}
		{{- $_ := merge (first .Cluster.status.conditions) .V.nested }}{{ .V.nested.k }}`, data)).To(HaveField("Text", "new"))
	g.Expect(data).To(Equal(sample()))
}

func TestLimits(t *testing.T) {
	const steps, work, output, depth = "limit of 1000000 steps", "limit of 134217728 bytes", "limit of 16777216 bytes", "limit of 500"
	const megabyte = `{{ $m := repeat 1000000 "a" }}`
	for name, tc := range map[string]struct{ text, want string }{
		"endless range":        {`{{ range 9000000000000000000 }}{{ end }}`, steps},
		"nested ranges":        {`{{ $l := until 5000 }}{{ range $l }}{{ range $l }}{{ continue }}{{ end }}{{ end }}`, steps},
		"recursion":            {`{{ define "a" }}{{ range 1 }}{{ template "a" }}{{ end }}{{ end }}{{ template "a" }}`, depth},
		"branching recursion":  {`{{ define "a" }}{{ if . }}{{ template "a" sub . 1 }}{{ template "a" sub . 1 }}{{ end }}{{ end }}{{ template "a" 60 }}`, steps},
		"deep blocks":          {strings.Repeat("{{ if 1 }}", 600) + strings.Repeat("{{ end }}", 600), depth},
		"output":               {`{{ range 100000 }}` + strings.Repeat("a", 1000) + `{{ end }}`, output},
		"until":                {`{{ until -9000000000 }}`, work},
		"untilStep":            {`{{ untilStep 0 9000000000 2 }}`, work},
		"untilStep that wraps": {`{{ untilStep 0 9223372036854775807 4611686018427387904 }}`, work},
		"seq":                  {`{{ seq 1 1 9000000000 }}`, work},
		"repeat":               {`{{ repeat 9000000000 "a" }}`, work},
		"nindent":              {`{{ repeat 100000 "\n" | nindent 100000 }}`, work},
		"randAlphaNum":         {`{{ randAlphaNum 9000000000 }}`, work},
		"randBytes":            {`{{ randBytes 9000000000 }}`, work},
		"replace":              {megabyte + `{{ replace "" $m $m }}`, work},
		"regexReplaceAll":      {megabyte + `{{ regexReplaceAll "a" $m $m }}`, work},
		"join":                 {megabyte + `{{ until 100000 | join $m }}`, work},
		"wrapWith":             {megabyte + `{{ wrapWith 1 $m $m }}`, work},
		"printf reuse":         {megabyte + `{{ printf (repeat 10000 "%[1]s") $m }}`, work},
		"printf padding":       {`{{ printf "%999999d" (until 100000) }}`, work},
		"uniq":                 {`{{ until 500000 | uniq }}`, work},
		"fromToml":             {`{{ print "a=" (repeat 5000000 "[") | fromToml }}`, work},
		"doubling string":      {`{{ $s := "a" }}{{ range 99 }}{{ $s = print $s $s }}{{ end }}`, work},
		"doubling list":        {`{{ $l := list 1 }}{{ range 99 }}{{ $l = concat $l $l }}{{ end }}`, work},
		"doubling by sharing":  {`{{ $l := 1 }}{{ range 99 }}{{ $l = list $l $l }}{{ end }}{{ toJson $l }}`, work},
		"map inside itself":    {`{{ $d := dict }}{{ set $d "d" $d }}`, depth},
		"many actions":         {strings.Repeat("{{1}}", maxActions+1), "50001 actions, over the limit of 50000"},
		"long action":          {`{{ print "}}"` + strings.Repeat(" .a", maxCodeBytes/3) + "}}", "1048586 bytes inside its actions, over the limit of 1048576"},
		"long text":            {"{{1}}" + strings.Repeat("a", maxTextBytes), "over the limit of 8388608"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Expand("t", tc.text, nil)
			NewWithT(t).Expect(err).To(MatchError(ContainSubstring(tc.want)))
		})
	}
}

func TestEveryEstimateBelongsToAFunction(t *testing.T) {
	for name := range estimates() {
		NewWithT(t).Expect(functions()).To(HaveKey(name))
	}
}

func BenchmarkExpand(b *testing.B) {
	data := sample()
	for b.Loop() {
		if _, err := Expand("t", `name: {{ .Cluster.metadata.name | quote }}
zone: {{ index .Cluster.metadata.labels "zone" | default "a" }}`, data); err != nil {
			b.Fatal(err)
		}
	}
}
