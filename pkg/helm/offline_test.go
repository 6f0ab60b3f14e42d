package helm

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/patch"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/test/repository"
)

const widgetCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec: {group: example.com, names: {kind: Widget}, versions: [{name: v1, served: true}]}`

func configMap(name, value string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\ndata:\n  value: '" + value + "'\n"
}

func hookMap(name, value string) string {
	return configMap(name+", annotations: {helm.sh/hook: pre-install}", value)
}

func archiveOf(template string, more repository.Files) []byte {
	files := repository.Files{"templates/all.yaml": template}
	maps.Copy(files, more)
	return repository.Chart{Name: "web", Version: "1.0.0", Files: files}.Archive()
}

func webRelease(values string) plan.Release {
	return plan.Release{ReleaseName: plan.ReleaseName{Namespace: "apps", Name: "web"}, Values: json.RawMessage(values)}
}

func valuesIn(objects []*unstructured.Unstructured) map[string]string {
	values := map[string]string{}
	for _, object := range objects {
		values[object.GetName()], _, _ = unstructured.NestedString(object.Object, "data", "value")
	}
	return values
}

func TestRenderSaysWhatIsApproximate(t *testing.T) {
	type flags struct{ lookup, capabilities, random bool }
	for template, want := range map[string]struct {
		value string
		flags
	}{
		`{{ .Release.Namespace }} {{ .Values.n }} {{ .Release.IsInstall }}`:   {value: "apps 2.5e+06 true"},
		`{{ .Capabilities.KubeVersion.Minor }}`:                               {value: "31"},
		`{{ len (lookup "v1" "Secret" "a" "b") }}`:                            {"0", flags{lookup: true}},
		`{{ len (lookup "v1" "Node" "" "").items }}`:                          {"0", flags{lookup: true}},
		`{{ if false }}{{ lookup "v1" "A" "" "" }}{{ uuidv4 }}{{ end }}`:      {},
		`{{ .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" }}`: {"true", flags{capabilities: true}},
		`{{ .Capabilities.APIVersions.Has "policy/v1beta1" }}`:                {"false", flags{capabilities: true}},
		`{{ .Capabilities.APIVersions.Has "example.com/v1/Widget" }}`:         {"true", flags{capabilities: true}},
		`{{ randAlphaNum 20 }}`:                                               {randomValue, flags{random: true}},
		`{{ now | date "2006" | len }}`:                                       {"4", flags{random: true}},
		`{{/* for now */}}{{ "now" }} is known`:                               {value: "now is known"},
	} {
		t.Run(template, func(t *testing.T) {
			g := NewWithT(t)
			archive := archiveOf(configMap("a", template)+"---\n"+configMap("b", "fixed"), repository.Files{"crds/w.yaml": widgetCRD})
			rendering, err := renderOffline(t, webRelease(`{"n": 2500000}`), archive, "v1.31.2-eks-1")
			g.Expect(err).NotTo(HaveOccurred())
			rendering.MaskRandom()
			g.Expect(valuesIn(rendering.Objects)).To(Equal(map[string]string{"a": want.value, "b": "fixed"}))
			g.Expect(flags{rendering.UsesLookup, rendering.UsesCapabilities, rendering.Random}).To(Equal(want.flags))
			g.Expect(rendering.CRDs).To(HaveLen(1))
		})
	}
}

func TestRenderFailures(t *testing.T) {
	for want, files := range map[string]repository.Files{
		"refused ***":            {"templates/a.yaml": `{{ fail (print "refused " .Values.password) }}`},
		"requires kubeVersion":   {"Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\nkubeVersion: <1.20"},
		"missing in charts/":     {"Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\ndependencies: [{name: db, version: 1.0.0}]"},
		"library charts":         {"Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\ntype: library"},
		"missing property 'url'": {"values.schema.json": `{"required": ["url"]}`},
		"web/templates/a.yaml":   {"templates/a.yaml": "a: b: c"},
	} {
		t.Run(want, func(t *testing.T) {
			release := webRelease(`{"password": "open-sesame"}`)
			release.Confidential = []string{"open-sesame"}
			_, err := renderOffline(t, release, archiveOf(configMap("a", "one"), files), "")
			NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
		})
	}
}

func TestSchemasLoadNothingOutsideTheChart(t *testing.T) {
	g := NewWithT(t)
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	render := func(release plan.Release, schema string) error {
		_, err := renderOffline(t, release, archiveOf("", repository.Files{
			"charts/db/Chart.yaml": "apiVersion: v2\nname: db\nversion: 1.0.0", "charts/db/values.schema.json": schema,
		}), "")
		return err
	}

	release, skipping := webRelease("{}"), webRelease("{}")
	skipping.Options.SkipSchemaValidation = true
	for _, schema := range []string{
		`{"$ref": "` + server.URL + `/a.json"}`,
		`{"$schema": "` + server.URL + `/meta.json"}`,
		`{"$id": "` + server.URL + `/", "properties": {"a": {"$ref": "a.json#/b"}}}`,
		`{"$ref": "file://` + t.TempDir() + `/a.json"}`,
	} {
		g.Expect(render(release, schema)).To(MatchError(And(ContainSubstring("web/charts/db/values.schema.json"), ContainSubstring("skipSchemaValidation"))))
		g.Expect(render(skipping, schema)).To(Succeed())
	}
	g.Expect(render(release, `{"$schema": "http://json-schema.org/draft-07/schema#", "$ref": "#/definitions/a", "definitions": {"a": {}}}`)).To(Succeed())
	g.Expect(requests.Load()).To(BeZero())
}

func patching(name, text string) patch.Edits {
	return patch.Edits{Patches: []patch.Patch{{Origin: "patches[0]", Patch: configv1.Patch{Patch: text, Target: &configv1.PatchSelector{Name: name}}}}}
}

func TestEdits(t *testing.T) {
	const setValue = `[{"op": "replace", "path": "/data/value", "value": "new"}]`
	type values = map[string]string
	for name, test := range map[string]struct {
		edits          patch.Edits
		strategy       string
		objects, hooks values
	}{
		"combined":              {patching(".*", setValue), "", values{"a": "new", "b": "new"}, values{"h": "new"}},
		"separate":              {patching(".*", setValue), "separate", values{"a": "new", "b": "new"}, values{"h": "new"}},
		"nohooks":               {patching(".*", setValue), noHooks, values{"a": "new", "b": "new"}, values{"h": "old"}},
		"one object":            {patching("b", setValue), "", values{"a": "old", "b": "new"}, values{"h": "old"}},
		"a deletion":            {patching("a|h", "{$patch: delete, metadata: {name: any}}"), "", values{"b": "old"}, values{}},
		"a hook that ceases to": {patching("h", `[{"op": "remove", "path": "/metadata/annotations"}]`), "", values{"a": "old", "b": "old", "h": "old"}, values{}},
		"a new hook": {
			patching("a", `[{"op": "add", "path": "/metadata/annotations", "value": {"helm.sh/hook": "post-install"}}]`), "",
			values{"b": "old"}, values{"a": "old", "h": "old"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			release := webRelease("{}")
			release.Edits, release.Options.PostRenderStrategy = test.edits, test.strategy
			rendering, err := renderOffline(t, release, archiveOf(configMap("a", "old")+"---\n# Nothing.\n---\n"+hookMap("h", "old")+"---\n"+configMap("b", "old"), nil), "")
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(valuesIn(rendering.Objects)).To(Equal(test.objects))
			g.Expect(valuesIn(rendering.Hooks)).To(Equal(test.hooks))
		})
	}
}

func TestEditsChangeNothingElse(t *testing.T) {
	g := NewWithT(t)
	const spec = "spec:\n  big: 9007199254740993\n  word: \"yes\"\n  zero: \"007\"\n  zscript: |\n    a\n    ---\n    b\n"
	object := func(metadata string) string {
		return "apiVersion: example.com/v1\nkind: Widget\n" + spec + "metadata: {" + metadata + "}\n"
	}
	archive := archiveOf(object("name: a")+"---\n"+object("name: h, annotations: {helm.sh/hook: test}"), nil)
	plain, err := renderOffline(t, webRelease("{}"), archive, "")
	g.Expect(err).NotTo(HaveOccurred())

	release := webRelease("{}")
	release.Edits.Labels = map[string]string{"team": "net"}
	edited, err := renderOffline(t, release, archive, "")
	g.Expect(err).NotTo(HaveOccurred())
	want := slices.Concat(plain.Objects, plain.Hooks)
	for _, object := range want {
		object.SetLabels(release.Edits.Labels)
	}
	g.Expect(slices.Concat(edited.Objects, edited.Hooks)).To(And(HaveLen(2), Equal(want)))
}
