package patch

import (
	"encoding/json"
	"regexp"
	"testing"
	"unicode/utf8"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/manifest"
)

// A patch leaves sound objects, the same each time, and never touches those that it is given.
func FuzzApply(f *testing.F) {
	for _, seed := range []string{
		"[{op: copy, from: /spec, path: /spec/copy}, {op: remove, path: /metadata/labels/a~1b}, {op: test, path: /kind, value: Widget}]",
		"[{op: move, from: /spec/parts/0, path: /spec/parts/-}, {op: add, path: /metadata/name, value: null}]",
		"spec: {template: {spec: {containers: [{name: main, $patch: delete}, {name: new, env: [{name: A}]}]}}}",
		"$patch: replace\nmetadata: {labels: {a: b}}\n---\n$patch: delete",
		"{kind: List, items: [{metadata: {uid: a, annotations: null}, status: {}}]}",
	} {
		f.Add(seed, uint8(0))
		f.Add(seed, uint8(1))
	}
	f.Fuzz(func(t *testing.T, text string, which uint8) {
		g := NewWithT(t)
		all := objects(g)
		given := all[int(which)%len(all)]
		untouched := given.DeepCopy()
		edits := Edits{Patches: []Patch{{Patch: configv1.Patch{Patch: text, Target: &configv1.PatchSelector{}}}}}
		edited, err := edits.Apply([]*unstructured.Unstructured{given}, "default")
		g.Expect(given).To(Equal(untouched))
		if err != nil || edited[0] == nil {
			return
		}
		g.Expect(manifest.Check(edited[0].DeepCopy())).To(Succeed())
		g.Expect(json.Marshal(edited[0])).Error().NotTo(HaveOccurred())
		g.Expect(edits.Apply([]*unstructured.Unstructured{given}, "default")).To(Equal(edited))
	})
}

func FuzzParsePair(f *testing.F) {
	f.Add([]byte("patch: |\n  - {op: remove, path: /a}\ntarget: {kind: Deployment, labelSelector: 'a in (b)'}"))
	f.Add([]byte(`{"patch": "", "Target": null}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		if pair, err := ParsePair(text); err == nil && pair.Patch != "" {
			g := NewWithT(t)
			encoded, err := json.Marshal(pair)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(ParsePair(encoded)).To(Equal(pair))
		}
	})
}

// A patch without a target is for the object of just that name, and a target's selectors only narrow it.
func FuzzSelector(f *testing.F) {
	f.Add("web", "web-reader", "app=web")
	f.Add("a.c", "abc", "!app,tier notin (a)")
	f.Add("a)|(b", "a)|(b", "app>1")
	f.Fuzz(func(t *testing.T, wanted, name, labels string) {
		if wanted == "" || !utf8.ValidString(wanted) || !utf8.ValidString(name) {
			return
		}
		named := func(name string) *unstructured.Unstructured {
			return &unstructured.Unstructured{Object: map[string]any{"kind": "Widget", "metadata": map[string]any{"name": name, "labels": map[string]any{"app": "web"}}}}
		}
		g := NewWithT(t)
		selector, err := selectorOfNamed(named(wanted))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(selector.Matches(named(name))).To(Equal(name == wanted))
		if narrowed, err := CompileSelector(&configv1.PatchSelector{Name: regexp.QuoteMeta(wanted), LabelSelector: labels}); err == nil && name != wanted {
			g.Expect(narrowed.Matches(named(name))).To(BeFalse())
		}
	})
}
