package render

import (
	"testing"

	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
)

const patchesFrom = "patchesFrom: [{kind: ConfigMap, name: untemplated}, {kind: ConfigMap, name: templated}, {kind: Secret, name: absent, optional: true}]\n"

// appending is a pair of patchesFrom that adds to the object's list.
func appending(item string) string {
	return "target: {kind: ConfigMap}\npatch: |\n  - {op: add, path: /list/-, value: '" + item + "'}"
}

func TestEditsReachEveryFeatureInOrder(t *testing.T) {
	w := newWorkshop(t)
	w.putConfigMap("fleet/untemplated", data{"b": appending("second key"), "a": appending("{{ first key }}")})
	w.putConfigMap("fleet/templated", data{"a": appending("{{ .ClusterNamespace }}"), "b": "{{ if false }}x{{ end }}"}, configv1.TemplateAnnotation)
	const spec = everyRef + patchesFrom + `patches: [{target: {namespace: default}, patch: "list: [{{ .ClusterName }}]"}]
extraLabels: {team: a}
extraAnnotations: {note: "{{ text }}"}`

	for _, id := range objectFeatures {
		objects := w.objectsOf(id, spec)
		w.Expect(fieldOf(objects, "list")).To(Equal(`["edge","fleet","{{ first key }}","second key"]`))
		w.Expect(fieldOf(objects, "metadata")).To(MatchJSON(`{"name": "web", "labels": {"team": "a"}, "annotations": {"note": "{{ text }}"}}`))
	}
	edits := w.releaseOf(spec).Edits
	w.Expect(edits.Labels).To(Equal(data{"team": "a"}))
	w.Expect(edits.Patches).To(HaveExactElements(
		And(HaveField("Origin", "patches[0]"), HaveField("Patch.Patch", "list: [edge]")),
		HaveField("Origin", `ConfigMap fleet/templated, key "a"`), HaveField("Patch.Patch", ""),
		HaveField("Origin", `ConfigMap fleet/untemplated, key "a"`), HaveField("Origin", `ConfigMap fleet/untemplated, key "b"`)))
}

func TestEveryChangeToTheEditsIsRendered(t *testing.T) {
	w := newWorkshop(t)
	w.putObject(manifestNamed("web") + "\nlist: []")
	w.putConfigMap("fleet/templated", nil)
	for _, id := range plan.FeatureIDs {
		w.putConfigMap("fleet/untemplated", data{"a": appending("one")})
		previous := w.rendered(id, everyRef, nil)
		changes := func(edits string) {
			next := w.rendered(id, everyRef+edits, previous)
			w.Expect(next.Hash).NotTo(Equal(previous.Hash), "%s, %s", id, edits)
			previous = next
		}
		for _, edits := range []string{
			"extraLabels: {a: b}", "extraLabels: {a: c}", "extraAnnotations: {a: c}", "",
			"patches: [{target: {}, patch: 'a: b'}]", "patches: [{target: {}, patch: 'a: c'}]", "patches: [{target: {kind: Job}, patch: 'a: c'}]", patchesFrom,
		} {
			changes(edits)
		}
		w.putConfigMap("fleet/untemplated", data{"a": appending("two")})
		changes(patchesFrom)
	}
}

func TestPatchedObjectsAreSharedOnlyIfThePatchesAre(t *testing.T) {
	w := newWorkshop(t)
	w.putSecret("fleet/private", configv1.ContentSecretType, data{"a": "{target: {}, patch: 'pin: 123'}"})
	for edits, shared := range map[string]bool{
		"patches: [{target: {}, patch: 'a: b'}]":                                                true,
		"patches: [{target: {}, patch: 'a: {{ .ClusterName }}'}]":                               false,
		"patchesFrom: [{kind: Secret, name: private}]":                                          false,
		"extraLabels: {a: b}\npatches: [{target: {kind: Job}, patch: 'a: {{ .ClusterName }}'}]": true,
	} {
		for _, id := range objectFeatures {
			w.Expect(w.rendered(id, everyRef+edits, nil).Parts[0].Content.Shared).To(Equal(shared), edits)
		}
	}
}

func TestPatchDropsAnObject(t *testing.T) {
	w := newWorkshop(t)
	w.putObject(manifestNamed("web") + "\n---\n" + manifestNamed("kept"))
	for _, id := range objectFeatures {
		w.Expect(w.objectsOf(id, everyRef+"patches: [{target: {name: web}, patch: '$patch: delete'}]").Items).To(ConsistOf(HaveField("Manifest.GetName()", "kept")))
	}
}

func TestBadEditsFailEveryFeature(t *testing.T) {
	w := newWorkshop(t)
	w.putConfigMap("fleet/bare", data{"a": "- {op: remove, path: /a}"})
	for edits, test := range map[string]struct{ reason, cause string }{
		"patches: [{patch: '[{op: remove, path: /a}]'}]":    {plan.ReasonRenderFailed, "patches[0]: a JSON patch needs a target"},
		"patches: [{patch: '{{ .ClusterValues.absent }}'}]": {plan.ReasonValueMissing, "template patches[0], line 1"},
		"patchesFrom: [{kind: ConfigMap, name: bare}]":      {plan.ReasonRenderFailed, `patchesFrom: ConfigMap fleet/bare, key "a": it must hold`},
		"patchesFrom: [{kind: ConfigMap, name: late}]":      {plan.ReasonSourceMissing, "patchesFrom: ConfigMap fleet/late does not exist"},
		"extraLabels: {team: a b}":                          {plan.ReasonRenderFailed, `extraLabels["team"]`},
	} {
		for _, id := range plan.FeatureIDs {
			w.Expect(w.attempt(id, everyRef+edits)).Error().To(failFor(test.reason, test.cause), edits)
		}
	}
}

func TestWhatCameFromASecretIsListedAndNothingElseOfIt(t *testing.T) {
	w := newWorkshop(t)
	w.putSecret("fleet/private", configv1.ContentSecretType, data{"a": "{target: {}, patch: 'data: {a: hunter2}'}"})
	for _, edits := range []string{
		"patchesFrom: [{kind: Secret, name: private}]",
		offerLogin + "patches: [{target: {}, patch: 'data: {a: " + password + " }'}]",
	} {
		for _, id := range objectFeatures {
			w.Expect(w.objectsOf(id, everyRef+edits).Secrets).To(ConsistOf("hunter2"), edits)
		}
		w.Expect(w.releaseOf(everyRef + edits).Confidential).To(ConsistOf("hunter2"))
	}

	w.Expect(w.releaseOf(offerLogin + "helmCharts: [{" + web + ", options: {labels: {a: '" + password + "'}}}]").Confidential).To(ConsistOf("hunter2"))
	w.Expect(w.releaseOf(offerLogin + "helmCharts: [{" + web + ", values: '{url: db://" + password + "@host, image: nginx}'}]").Confidential).
		To(ConsistOf("hunter2", "db://hunter2@host"))
	w.putObject(manifestNamed("web")+"\ndata: {a: "+password+" }", configv1.TemplateAnnotation)
	w.Expect(w.objectsOf(configv1.FeatureResources, plainRef+offerLogin).Secrets).To(ConsistOf("hunter2"))
	for _, stored := range w.stored {
		w.Expect(string(stored)).NotTo(Or(ContainSubstring("dW5yZWFk"), ContainSubstring("unread")))
	}
}

func TestErrorsMaskWhatTemplatesTookFromASecret(t *testing.T) {
	w := newWorkshop(t)
	w.Expect(w.attempt(configv1.FeatureHelm, offerLogin+"helmCharts: [{releaseNamespace: web, releaseName: '"+password+"!'}]")).
		Error().To(failFor(plan.ReasonRenderFailed, `releaseName "***!"`))
}
