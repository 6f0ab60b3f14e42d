package template

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"
)

// password is hunter2, and then " is secret" on a second line.
const password = "aHVudGVyMgogaXMgc2VjcmV0"

func withResources() Context {
	return Context{"Name": "edge", ResourcesKey: map[string]any{
		"pool": map[string]any{
			"kind": "Pool", "metadata": map[string]any{"name": "a", "uid": "1234"},
			"spec": map[string]any{"id": int64(9007199254740993), "on": false}, "status": map[string]any{"size": int64(3)},
		},
		"login": map[string]any{"kind": "Secret", "metadata": map[string]any{"name": "login"}, "data": map[string]any{"password": password}},
	}}
}

func TestResourceFunctions(t *testing.T) {
	const head = "kind: Pool\nmetadata:\n  name: a\n"
	for text, want := range map[string]string{
		`{{ .MgmtResources.pool.metadata.uid }} {{ (index .MgmtResources "pool").spec.id }}`:            "1234 9007199254740993",
		`{{ (getResource "pool").metadata }} {{ if getResource "other" }}defined{{ else }}not{{ end }}`: "map[name:a] not",
		`{{ getField "pool" "spec.on" }} [{{ getField "pool" "spec.a.b" }}{{ getField "other" "a" }}]`:  "false []",
		`{{ copy "pool" }}`: head + "spec:\n  id: 9007199254740993\n  \"on\": false\nstatus:\n  size: 3",
		`[{{ copy "other" }}{{ setField "other" "a" 1 }}{{ removeField "other" "a" }}]`:                          "[]",
		`{{ $_ := removeField "pool" "status" }}{{ setField "pool" "spec" (dict "size" 2500000) }}`:              head + "spec:\n  size: 2500000",
		`{{ $_ := setField "pool" "x.y" (int64 1) }}{{ getField "pool" "x.y" }}`:                                 "1",
		`{{ $p := chainSetField (getResource "pool") "spec" .Name }}{{ toYaml (chainRemoveField $p "status") }}`: head + "spec: edge",
	} {
		t.Run(text, func(t *testing.T) {
			g := NewWithT(t)
			data := withResources()
			g.Expect(Expand("t", text, data)).To(HaveField("Text", want))
			g.Expect(data).To(Equal(withResources()))
		})
	}
}

func TestResourceFunctionsFailRatherThanPrintNothing(t *testing.T) {
	for text, want := range map[string]string{
		`{{ (getResource "other").spec }}`:                                         `.MgmtResources.other.spec: missing key "other"`,
		`{{ chainSetField (getResource "other") "a" 1 | toYaml }}`:                 `missing key "other"`,
		`{{ setField "pool" "kind.a" 1 }}`:                                         "setField: key 1 of the path holds a string, not a map",
		`{{ $p := getResource "pool" }}{{ $_ := set $p "a" $p }}{{ copy "pool" }}`: "contains itself",
	} {
		NewWithT(t).Expect(Expand("t", text, withResources())).Error().To(MatchError(ContainSubstring(want)), text)
	}
	NewWithT(t).Expect(Expand("t", `{{ copy "pool" }}`, Context{})).Error().To(MatchError(ContainSubstring("not available here")))
}

func TestOnlyWhatIsReadOfAResourceIsAnInput(t *testing.T) {
	for text, readsStatus := range map[string]bool{
		`{{ (getResource "pool").spec.id }}`:                      false,
		`{{ getField "pool" "spec.id" }}{{ copy "login" }}`:       false,
		`{{ if getResource "pool" }}{{ end }}`:                    false,
		`{{ getField "pool" "status.size" }}`:                     true,
		`{{ "status.size" | getField "pool" }}`:                   true,
		`{{ $id := "pool" }}{{ (getResource $id).status.size }}`:  true,
		`{{ with .Name }}{{ copy "pool" }}{{ end }}`:              true,
		`{{ toYaml (chainSetField (getResource "pool") "a" 1) }}`: true,
	} {
		g := NewWithT(t)
		g.Expect(MentionsResources(text)).To(BeTrue(), text)
		data := withResources()
		before, err := Expand("t", text, data)
		g.Expect(err).NotTo(HaveOccurred())
		data[ResourcesKey].(map[string]any)["pool"].(map[string]any)["status"] = map[string]any{"size": 4}
		after, err := Expand("t", text, data)
		changed := after.Inputs != before.Inputs
		g.Expect(changed, err).To(Equal(readsStatus), text)
	}
}

func TestSecretsAreFollowedThroughFunctions(t *testing.T) {
	const decoded = `getField "login" "data.password" | b64dec`
	for text, want := range map[string]string{
		`{{ copy "login" }}`:                                password,
		`{{ ` + decoded + ` | indent 2 }}`:                  "is secret",
		`{{ ` + decoded + ` | trunc 5 | upper }}`:           "HUNTE",
		`{{ ` + decoded + ` | printf "u:%s" | b64enc }}`:    "dTpodW50ZXIyCiBpcyBzZWNyZXQ=",
		`{{ (getResource "login").metadata.name | upper }}`: "",
	} {
		g := NewWithT(t)
		output, err := Expand("t", text, withResources(), password)
		g.Expect(err).NotTo(HaveOccurred())
		if want == "" {
			g.Expect(output.Secrets).To(BeEmpty(), text)
		} else {
			g.Expect(output.Secrets).To(And(ContainElement(want), Not(ContainElement(ContainSubstring("login")))), text)
		}
	}
}

func TestErrorsMaskSecrets(t *testing.T) {
	g := NewWithT(t)
	const line = `(getField "login" "data.password" | b64dec | trunc 7)`
	g.Expect(Expand("t", "{{ index . "+line+" }}", withResources(), password)).Error().To(MatchError(HaveSuffix(`missing key "***"`)))
	_, err := Expand("t", `{{ fail (print "bad: " `+line+") }}", withResources(), password)
	failure, _ := errors.AsType[*FailError](err)
	g.Expect(failure.Message).To(Equal("bad: ***"))
}

func TestVolatile(t *testing.T) {
	for text, want := range map[string]bool{`{{ randAlpha 3 }}`: true, `{{ now.Year }}`: true, `{{ if false }}{{ uuidv4 }}{{ end }}{{ upper "a" }}`: false} {
		NewWithT(t).Expect(Expand("t", text, nil)).To(HaveField("Volatile", want), text)
	}
}

func TestCheckNeedsNoData(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Check("t", `{{ .Cluster.absent }}{{ copy "a" }}{{ fail "later" }}`)).To(Succeed())
	g.Expect(Check("t", "\n{{ if .a }}{{ getHostByName .a }}{{ end }}")).To(MatchError("template t, line 2: getHostByName: templates cannot resolve host names"))
	g.Expect(Check("t", "{{ tpl .a }}")).To(MatchError(ContainSubstring("only in a Helm chart")))
	g.Expect(Check("t", "{{ if .a }}")).To(MatchError(ContainSubstring("{{end}} is missing")))
}
