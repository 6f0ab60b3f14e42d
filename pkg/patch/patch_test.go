package patch

import (
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/manifest"
)

const (
	web = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, labels: {app: web}, annotations: {team: a}}, spec: {template: {spec: {
  containers: [{name: main, image: one, args: [a], env: [{name: PORT, value: "80"}], livenessProbe: {httpGet: {port: http}}}, {name: side, image: two}]}}}}`
	widget = `{apiVersion: example.com/v1, kind: Widget, metadata: {name: web, namespace: shop},
  spec: {parts: [{name: a}], id: 9007199254740993, huge: 123456789012345678901234567890, text: "no", ratio: 0.5, empty: {}}}`
	role = `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: web-reader}}`

	containers = "spec.template.spec.containers"
)

func objects(g *WithT) (parsed []*unstructured.Unstructured) {
	documents, err := manifest.Parse([]byte(strings.Join([]string{web, widget, role}, "\n---\n")))
	g.Expect(err).NotTo(HaveOccurred())
	for _, document := range documents {
		parsed = append(parsed, document.Object)
	}
	return parsed
}

func editsOf(target *configv1.PatchSelector, patches ...string) (edits Edits) {
	for _, text := range patches {
		edits.Patches = append(edits.Patches, Patch{Patch: configv1.Patch{Patch: text, Target: target}, Origin: "patches[0]"})
	}
	return edits
}

func jsonAt(object *unstructured.Unstructured, path string) string {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, strings.Split(path, ".")...)
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func TestPatches(t *testing.T) {
	const rest = `"huge":123456789012345678901234567890,"id":9007199254740993`
	for name, test := range map[string]struct{ kind, patch, path, want string }{
		"replace sets what is absent, as in Kustomize": {"Deployment", `[{"op": "replace", "path": "/spec/replicas", "value": 4}]`, "spec.replicas", "4"},
		"operations in YAML, in order": {
			"Deployment", "# note\n- {op: add, path: /metadata/labels/a~1b, value: 'y'}\n- {op: move, from: /metadata/labels/app, path: /metadata/labels/name}",
			"metadata.labels", `{"a/b":"y","name":"web"}`,
		},
		"a remove of what is absent is skipped": {
			"Widget", "[{op: remove, path: /spec/none}, {op: remove, path: /no/parent}, {op: remove, path: /spec/parts/7}, {op: remove, path: /spec/parts/0}]", "spec.parts", "[]",
		},
		"a JSON patch keeps every digit": {
			"Widget", "[{op: add, path: /spec/parts/-, value: 9007199254740995}]", "spec",
			`{"empty":{},` + rest + `,"parts":[{"name":"a"},9007199254740995],"ratio":0.5,"text":"no"}`,
		},
		"containers merge by name, and scalars change type": {
			"Deployment", `spec: {template: {spec: {containers: [{name: main, args: [b], env: [{name: A, value: "1"}], livenessProbe: {httpGet: {port: 8080}}}]}}}`, containers,
			`[{"args":["b"],"env":[{"name":"A","value":"1"},{"name":"PORT","value":"80"}],"image":"one","livenessProbe":{"httpGet":{"port":8080}},"name":"main"},{"image":"two","name":"side"}]`,
		},
		"an item is deleted": {"Deployment", "spec: {template: {spec: {containers: [{name: main, $patch: delete}]}}}", containers, `[{"image":"two","name":"side"}]`},
		"a custom resource's lists are replaced, and null deletes": {
			"Widget", "spec: {parts: [{name: b}], ratio: null}", "spec", `{"empty":{},` + rest + `,"parts":[{"name":"b"}],"text":"no"}`,
		},
		"the target decides, and not the patch's name": {
			"Widget", "{apiVersion: v1, kind: Any, metadata: {name: any, namespace: any, labels: {a: b}}}", "metadata", `{"labels":{"a":"b"},"name":"web","namespace":"shop"}`,
		},
		"several documents": {"Deployment", "spec: {replicas: 1}\n---\nspec: {replicas: 2}", "spec.replicas", "2"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			given := objects(g)
			edited, err := editsOf(&configv1.PatchSelector{Kind: test.kind}, test.patch).Apply(given, "default")
			g.Expect(err).NotTo(HaveOccurred())
			for i, object := range edited {
				if given[i].GetKind() == test.kind {
					g.Expect(jsonAt(object, test.path)).To(Equal(test.want))
					g.Expect(object.GroupVersionKind()).To(Equal(given[i].GroupVersionKind()))
				} else {
					g.Expect(object).To(BeIdenticalTo(given[i]))
				}
			}
			g.Expect(given).To(Equal(objects(g)))
		})
	}
}

func TestTargets(t *testing.T) {
	const label = "labels: {patched: 'yes'}"
	for name, test := range map[string]struct {
		target       *configv1.PatchSelector
		patch, kinds string
	}{
		"an empty one":             {target: &configv1.PatchSelector{}, kinds: "Deployment Widget ClusterRole"},
		"a whole name":             {target: &configv1.PatchSelector{Name: "web"}, kinds: "Deployment Widget"},
		"an expression":            {target: &configv1.PatchSelector{Group: "apps|rbac.*", Version: "v1"}, kinds: "Deployment ClusterRole"},
		"where an object lands":    {target: &configv1.PatchSelector{Namespace: "release"}, kinds: "Deployment"},
		"labels":                   {target: &configv1.PatchSelector{LabelSelector: "!app"}, kinds: "Widget ClusterRole"},
		"annotations":              {target: &configv1.PatchSelector{AnnotationSelector: "team in (a)"}, kinds: "Deployment"},
		"nothing":                  {target: &configv1.PatchSelector{Kind: "Job"}},
		"what the patch names":     {patch: "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, " + label + "}}", kinds: "Deployment"},
		"a namesake in core":       {patch: "{apiVersion: v1, kind: Widget, metadata: {name: web, " + label + "}}"},
		"a namesake elsewhere":     {patch: "{kind: Widget, metadata: {name: web, namespace: other, " + label + "}}"},
		"a patch that says naught": {patch: "# not for this cluster\n"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			if test.patch == "" {
				test.patch = "metadata: {" + label + "}"
			}
			edited, err := editsOf(test.target, test.patch).Apply(objects(g), "release")
			g.Expect(err).NotTo(HaveOccurred())
			var kinds []string
			for _, object := range edited {
				if object.GetLabels()["patched"] != "" {
					kinds = append(kinds, object.GetKind())
				}
			}
			g.Expect(strings.Join(kinds, " ")).To(Equal(test.kinds))
		})
	}
}

func TestPatchDeletesAnObject(t *testing.T) {
	g := NewWithT(t)
	edits := editsOf(&configv1.PatchSelector{Name: "web"}, "$patch: delete", "spec: {a: b}")
	edits.Labels = map[string]string{"a": "b"}
	g.Expect(edits.Apply(objects(g), "")).To(HaveExactElements(BeNil(), BeNil(), Not(BeNil())))
}

func TestExtraMetadataComesLast(t *testing.T) {
	g := NewWithT(t)
	edits := editsOf(&configv1.PatchSelector{Kind: "Widget"}, "metadata: {labels: {app: patched}}")
	edits.Labels, edits.Annotations = map[string]string{"app": "extra"}, map[string]string{"note": "{{ as written }}"}
	given := objects(g)
	edited, err := edits.Apply(given, "")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(edited).To(HaveEach(HaveField("GetLabels()", Equal(edits.Labels))))
	g.Expect(edited[0].GetAnnotations()).To(Equal(map[string]string{"team": "a", "note": "{{ as written }}"}))
	g.Expect(given).To(Equal(objects(g)))
}

func TestErrorsNameThePlaceAndNoValue(t *testing.T) {
	for patch, want := range map[string]string{
		"hunter2":                               "patches[0]: it is neither a JSON patch",
		"a: 'hunter2":                           "patches[0]: line 1",
		"{op: add, path: /a, value: hunter2}":   "a JSON patch is a list",
		"[{op: set, path: /a, value: hunter2}]": "operation 1: op must be",
		"[{op: add, path: a, value: hunter2}]":  "operation 1: path must be a JSON pointer",
		"[{op: add, path: /a}]":                 "operation 1: value is missing",
		"[{op: copy, path: /a}]":                "operation 1: from must be",

		"[{op: add, path: /no/parent, value: hunter2}]":           "patches[0], on Deployment web: operation 1, add /no/parent: the object has no such path",
		"[{op: test, path: /kind, value: hunter2}]":               "test /kind: the object has another value",
		"[{op: remove, path: /metadata/name}]":                    "patches[0] leaves a bad object: Deployment: metadata.name is missing",
		"metadata: {labels: {port: 80}}":                          `metadata.labels["port"] is a number, not a string`,
		"spec: {template: {spec: {containers: {name: hunter2}}}}": "on Deployment web: the patch does not fit",
		"{$patch: hunter2}":                                       "on Deployment web: the patch does not fit",
		"[{op: add, path: /spec/l, value: [" + strings.Repeat("x", 1<<16) + "]}" + strings.Repeat(", {op: copy, from: /spec, path: /spec/l/-}", 60) + "]": "grows over the limit",
	} {
		t.Run(patch[:min(len(patch), 60)], func(t *testing.T) {
			g := NewWithT(t)
			_, err := editsOf(&configv1.PatchSelector{Kind: "Deployment"}, patch).Apply(objects(g), "")
			g.Expect(err).To(MatchError(And(ContainSubstring(want), Not(ContainSubstring("hunter2")))))
		})
	}
}

func TestParsePair(t *testing.T) {
	g := NewWithT(t)
	g.Expect(ParsePair([]byte("target: {kind: Pod}\npatch: '[]'"))).To(Equal(configv1.Patch{Patch: "[]", Target: &configv1.PatchSelector{Kind: "Pod"}}))
	g.Expect(ParsePair([]byte("# nothing"))).To(BeZero())
	for text, want := range map[string]string{
		"- {op: remove, path: /a}":            `as a string under "patch"`,
		"patch: [{op: remove, path: /a}]":     `as a string under "patch"`,
		"patch: a\n---\npatch: b":             "one document",
		"{patch: '[]', target: {kinds: Pod}}": `unknown field "target.kinds"`,
		"{patch: '[]', target: Pod}":          "target must be a map",
	} {
		g.Expect(ParsePair([]byte(text))).Error().To(MatchError(ContainSubstring(want)), text)
	}
}
