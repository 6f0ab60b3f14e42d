package render

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/kustomize"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/test/repository"
)

func TestMain(m *testing.M) {
	kustomize.ServeIfWorker()
	os.Exit(m.Run())
}

const (
	plainRef  = "policyRefs: [{kind: ConfigMap, name: plain}]\n"
	treeRef   = "kustomizationRefs: [{kind: ConfigMap, name: tree}]\n"
	chartRef  = "helmCharts: [{" + web + "}]\n"
	everyRef  = plainRef + treeRef + chartRef
	offerPool = "templateResourceRefs: [{identifier: pool, resource: {apiVersion: example.com/v1, kind: Pool, name: '{{ .ClusterName }}'}}]\n"
	// offerLogin offers a Secret whose password is hunter2.
	offerLogin = "templateResourceRefs: [{identifier: login, resource: {kind: Secret, name: login}}]\n"
	password   = `{{ getField "login" "data.password" | b64dec }}`
)

// workshop is a memoryHub that has template resources, and builds kustomizations.
type workshop struct {
	*memoryHub
	features []Feature
	objects  map[string]string
}

func newWorkshop(t *testing.T) *workshop {
	builder := kustomize.NewBuilder()
	t.Cleanup(builder.Close)
	w := &workshop{memoryHub: newMemoryHub(t), features: Features(builder), objects: map[string]string{
		"Pool edge":    "{spec: {range: small}, status: {used: 1}}",
		"Secret login": "data: {password: aHVudGVyMg==, unread: dW5yZWFkIHNlY3JldA==}",
	}}
	w.putObject(manifestNamed("web"))
	return w
}

func (w *workshop) Object(_ context.Context, key ObjectKey) (*unstructured.Unstructured, error) {
	text, found := w.objects[key.Kind+" "+key.Name]
	if !found {
		return nil, nil
	}
	object := &unstructured.Unstructured{}
	w.Expect(yaml.Unmarshal([]byte(text), &object.Object)).To(Succeed())
	object.SetGroupVersionKind(key.GroupVersionKind)
	object.SetNamespace(key.Namespace)
	object.SetName(key.Name)
	return object, nil
}

// putObject makes a manifest the content of plainRef and treeRef.
func (w *workshop) putObject(manifest string, annotations ...string) {
	w.putConfigMap("fleet/plain", data{"a": manifest}, annotations...)
	tree := repository.Files{"kustomization.yaml": "resources: [a.yaml]", "a.yaml": manifest}
	w.putConfigMap("fleet/tree", data{tarballKey: string(tree.Tarball())})
}

func (w *workshop) pass(spec string) *Pass {
	*w.profile.GetSpec() = configv1.ProfileSpec{}
	w.Expect(yaml.UnmarshalStrict([]byte(strings.ReplaceAll(spec, "\t", " ")), w.profile.GetSpec())).To(Succeed())
	revision, err := Freeze(w.ctx, w.profile, w, nil)
	w.Expect(err).NotTo(HaveOccurred())
	return NewPass(revision, &fleet.Cluster{ID: fleet.IDOf(w.cluster), Object: w.cluster}, w, w)
}

func (w *workshop) feature(id configv1.FeatureID) Feature {
	for _, feature := range w.features {
		if feature.ID() == id {
			return feature
		}
	}
	return nil
}

func (w *workshop) attempt(id configv1.FeatureID, spec string) (plan.Feature, error) {
	return w.pass(spec).Render(w.ctx, w.feature(id), nil)
}

func (w *workshop) rendered(id configv1.FeatureID, spec string, previous *plan.Feature) *plan.Feature {
	feature, err := w.pass(spec).Render(w.ctx, w.feature(id), previous)
	w.Expect(err).NotTo(HaveOccurred())
	return &feature
}

func (w *workshop) objectsOf(id configv1.FeatureID, spec string) plan.Objects {
	return contentOf[plan.Objects](w.memoryHub, w.rendered(id, spec, nil).Parts[0])
}

func (w *workshop) releaseOf(spec string) plan.Release {
	return contentOf[plan.Release](w.memoryHub, w.rendered(configv1.FeatureHelm, spec, nil).Parts[0])
}

func fieldOf(objects plan.Objects, name string) string {
	encoded, _ := json.Marshal(objects.Items[0].Manifest.Object[name])
	return string(encoded)
}

var objectFeatures = []configv1.FeatureID{configv1.FeatureResources, configv1.FeatureKustomize}

func TestSettings(t *testing.T) {
	w := newWorkshop(t)
	w.profile.SetLabels(data{configv1.ServiceAccountNamespaceLabel: "team", configv1.ServiceAccountNameLabel: "deployer"})
	settings := w.rendered(configv1.FeatureHelm, chartRef+`continueOnConflict: true
continueOnError: true
maxConsecutiveFailures: 3
reloader: true
validateHealths: [{name: mine, featureID: Helm}, {name: other, featureID: Resources}]`, nil).Settings
	w.Expect(settings).To(Equal(plan.Settings{
		Tier: 100, Mode: configv1.SyncModeContinuous, ContinueOnConflict: true, ContinueOnError: true, MaxFailures: 3, Reloader: true,
		Identity: plan.Identity{Namespace: "team", Name: "deployer"},
		Checks:   plan.Checks{Health: []configv1.Check{{Name: "mine", FeatureID: configv1.FeatureHelm}}},
	}))
}

func TestOptionsOfAReferenceChangeItsPart(t *testing.T) {
	w := newWorkshop(t)
	with := func(options string) string { return strings.ReplaceAll(plainRef+treeRef, "}]", ", "+options+"}]") }
	for _, id := range objectFeatures {
		before := w.rendered(id, plainRef+treeRef, nil)
		w.Expect(w.rendered(id, with("tier: 100, deploymentType: Remote"), nil).Hash).To(Equal(before.Hash))
		after := w.rendered(id, with("tier: 7, force: true, skipNamespaceCreation: true"), before)
		w.Expect(contentOf[plan.Objects](w.memoryHub, after.Parts[0]).Options).To(Equal(plan.ObjectOptions{Tier: 7, Force: true, SkipNamespaceCreation: true}))
	}
}

func TestStatusIsKeptOnlyForItsSubresource(t *testing.T) {
	w := newWorkshop(t)
	annotated := func(subresources string) {
		w.putObject(manifestNamed("web")+"\nstatus: {ready: true}", configv1.SubresourcesAnnotation)
		w.sources[SourceKey{Kind: ConfigMapKind, Namespace: "fleet", Name: "plain"}].Subresources = subresources
	}
	annotated("scale")
	w.Expect(fieldOf(w.objectsOf(configv1.FeatureResources, plainRef), "status")).To(Equal("null"))

	annotated(" status, scale,")
	objects := w.objectsOf(configv1.FeatureResources, plainRef)
	w.Expect(objects.Options.Subresources).To(Equal([]string{"status", "scale"}))
	w.Expect(fieldOf(objects, "status")).To(Equal(`{"ready":true}`))

	annotated("../secrets")
	w.Expect(w.attempt(configv1.FeatureResources, plainRef)).Error().To(failFor(plan.ReasonRenderFailed, "is not the name of a subresource"))
}

func TestLocalItemsAreRenderedApart(t *testing.T) {
	w := newWorkshop(t)
	w.putConfigMap("fleet/local", data{"a": manifestNamed("local")})
	const (
		local = "{kind: ConfigMap, name: local, deploymentType: Local}"
		check = "\nvalidateHealths: [{name: ready, featureID: Resources}]"
	)
	resources := w.feature(configv1.FeatureResources)
	from := func(source string, shared bool) OmegaMatcher {
		return HaveField("Parts", ConsistOf(And(HaveField("Source", source), HaveField("Content.Shared", shared))))
	}
	pass := w.pass("policyRefs: [" + local + ", {kind: ConfigMap, name: plain}]" + check)
	w.Expect(resources.LocalItems(w.profile.GetSpec())).To(Equal(1))
	w.Expect(pass.Render(w.ctx, resources, nil)).To(from("ConfigMap fleet/plain", true))
	w.Expect(pass.RenderLocal(w.ctx, resources, nil)).To(And(from("ConfigMap fleet/local", false), HaveField("Settings.Checks", BeZero())))

	w.Expect(w.rendered(configv1.FeatureResources, "policyRefs: ["+local+"]", nil).Parts).To(BeEmpty())
	w.Expect(w.rendered(configv1.FeatureResources, "policyRefs: ["+local+"]"+check, nil).Settings.Checks.Health).To(HaveLen(1))
	w.Expect(w.pass(plainRef).RenderLocal(w.ctx, resources, nil)).To(HaveField("Parts", BeEmpty()))
}

func TestOutputMovesToPrivateStorageWithItsItem(t *testing.T) {
	w := newWorkshop(t)
	shared := w.rendered(configv1.FeatureResources, plainRef, nil)
	local, err := w.pass(strings.Replace(plainRef, "}", ", deploymentType: Local}", 1)).RenderLocal(w.ctx, w.feature(configv1.FeatureResources), shared)
	w.Expect(local.Parts[0].Content.Shared, err).To(BeFalse())
}

func TestVolatilePartsAreNamedWhenRenderedAnew(t *testing.T) {
	w := newWorkshop(t)
	w.putObject(manifestNamed("web-{{ randAlpha 9 | lower }}"), configv1.TemplateAnnotation)
	first, second := w.pass(plainRef), w.pass(plainRef)
	feature, err := first.Render(w.ctx, w.feature(configv1.FeatureResources), nil)
	w.Expect(first.Volatile(), err).To(ConsistOf("ConfigMap fleet/plain"))
	w.Expect(second.Render(w.ctx, w.feature(configv1.FeatureResources), &feature)).To(Equal(feature))
	w.Expect(second.Volatile()).To(BeEmpty())
}

func TestKustomizeValues(t *testing.T) {
	w := newWorkshop(t)
	w.putObject(manifestNamed("web") + "\ndata: {order: '{{ .A }} {{ .B }} {{ .C }}', '{{ .A }}': '{{ .Text }}', secret: '{{ .Secret | b64enc }}'}")
	w.putConfigMap("fleet/untemplated", data{"C": "plain", "Text": "it's\n{{ .A }}: \"x\""})
	w.putConfigMap("fleet/templated", data{"B": "{{ .ClusterNamespace }}", "C": "templated"}, configv1.TemplateAnnotation)
	w.putSecret("fleet/private", configv1.ContentSecretType, data{"Secret": "hunter2", "Unused": "never sent"})
	const spec = `kustomizationRefs: [{kind: ConfigMap, name: tree, values: {A: "{{ .ClusterName }}", B: inline, C: inline}, valuesFrom: [
		{kind: ConfigMap, name: untemplated}, {kind: ConfigMap, name: templated}, {kind: Secret, name: private}, {kind: Secret, name: absent, optional: true}]}]`

	before := w.rendered(configv1.FeatureKustomize, spec, nil)
	objects := contentOf[plan.Objects](w.memoryHub, before.Parts[0])
	w.Expect(fieldOf(objects, "data")).To(MatchJSON(`{"order": "edge fleet plain", "edge": "it's\n{{ .A }}: \"x\"", "secret": "aHVudGVyMg=="}`))
	w.Expect(objects.Secrets).To(ConsistOf("aHVudGVyMg=="))
	w.Expect(before.Parts[0].Content.Shared).To(BeFalse())

	w.cluster.Name = "other"
	w.Expect(w.rendered(configv1.FeatureKustomize, spec, before).Hash).NotTo(Equal(before.Hash))
	w.Expect(fieldOf(w.objectsOf(configv1.FeatureKustomize, treeRef), "data")).To(ContainSubstring("{{ .B }}"), "without variables, braces are text")
	w.Expect(w.attempt(configv1.FeatureKustomize, "kustomizationRefs: [{kind: ConfigMap, name: tree, values: {A: a, Text: a}}]")).
		Error().To(failFor(plan.ReasonValueMissing, `template ConfigMap web at .data.order, line 1: .B: missing key "B"`))
}

func TestKustomizeValuesFillASecret(t *testing.T) {
	w := newWorkshop(t)
	w.putObject("{apiVersion: v1, kind: Secret, metadata: {name: web}, data: {a: '{{ b64enc .A }}'}}")
	w.Expect(fieldOf(w.objectsOf(configv1.FeatureKustomize, "kustomizationRefs: [{kind: ConfigMap, name: tree, values: {A: hi}}]"), "data")).To(Equal(`{"a":"aGk="}`))
}

func TestLuaContent(t *testing.T) {
	w := newWorkshop(t)
	script := func(name string) string {
		return "function evaluate()\nreturn {resources = [[" + manifestNamed("]] .. "+name) + "} end"
	}
	w.putObject(script("resources.pool.spec.range"), configv1.LuaAnnotation)
	before := w.rendered(configv1.FeatureResources, plainRef+offerPool, nil)
	w.Expect(before.Parts[0].Content.Shared).To(BeFalse())
	w.objects["Pool edge"] = "spec: {range: large}"
	objects := contentOf[plan.Objects](w.memoryHub, w.rendered(configv1.FeatureResources, plainRef+offerPool, before).Parts[0])
	w.Expect(objects).To(And(HaveField("Confidential", false), HaveField("Items", ConsistOf(HaveField("Manifest.GetName()", "large")))))
	w.Expect(w.attempt(configv1.FeatureResources, plainRef)).Error().To(failFor(plan.ReasonRenderFailed, `script ConfigMap fleet/plain, key "a", line 5: attempt to index`))

	w.putObject(script("base64Decode(resources.login.data.password)"), configv1.LuaAnnotation)
	w.Expect(w.objectsOf(configv1.FeatureResources, plainRef+offerLogin).Confidential).To(BeTrue())
	w.putObject(script("error(base64Decode(resources.login.data.password):upper())"), configv1.LuaAnnotation)
	w.Expect(w.attempt(configv1.FeatureResources, plainRef+offerLogin)).Error().To(MatchError(And(ContainSubstring("line 5"), Not(ContainSubstring("HUNTER2")))))

	w.putObject(manifestNamed("{{ .ClusterName }}"), configv1.LuaAnnotation, configv1.TemplateAnnotation)
	w.Expect(w.objectsOf(configv1.FeatureResources, plainRef).Items[0].Manifest.GetName()).To(Equal("edge"), "the template wins")
}

func TestTemplateResources(t *testing.T) {
	w := newWorkshop(t)
	w.putObject(manifestNamed(`{{ .MgmtResources.pool.spec.range }}-{{ randAlpha 9 | lower }}`), configv1.TemplateAnnotation)
	before := w.rendered(configv1.FeatureResources, plainRef+offerPool, nil)
	w.objects["Pool edge"] = "{spec: {range: small}, status: {used: 2}}"
	w.Expect(w.rendered(configv1.FeatureResources, plainRef+offerPool, before)).To(Equal(before), "the status is not read")
	w.objects["Pool edge"] = "spec: {range: large}"
	w.Expect(fieldOf(contentOf[plan.Objects](w.memoryHub, w.rendered(configv1.FeatureResources, plainRef+offerPool, before).Parts[0]), "metadata")).To(ContainSubstring("large-"))

	w.putObject(manifestNamed(`{{ if getResource "pool" }}defined{{ else }}undefined{{ end }}`), configv1.TemplateAnnotation)
	delete(w.objects, "Pool edge")
	for _, id := range []configv1.FeatureID{configv1.FeatureResources, configv1.FeatureHelm} {
		w.Expect(w.attempt(id, plainRef+chartRef+offerPool)).Error().To(failFor(plan.ReasonSourceMissing, "templateResourceRefs, pool: Pool fleet/edge does not exist"))
	}
	w.Expect(w.pass(strings.Replace(chartRef, "releaseName: web", "releaseName: '{{ .ClusterName }}'", 1) + offerPool).Releases(w.ctx)).To(HaveLen(1))
	w.Expect(w.attempt(configv1.FeatureKustomize, plainRef+offerPool)).To(HaveField("Parts", BeEmpty()), "an unused feature needs nothing")
	w.Expect(fieldOf(w.objectsOf(configv1.FeatureResources, plainRef+strings.Replace(offerPool, "resource:", "optional: true, resource:", 1)), "metadata")).To(ContainSubstring("undefined"))

	w.Expect(w.attempt(configv1.FeatureResources, plainRef+strings.Replace(offerPool, ".ClusterName", `getField "pool" "a"`, 1))).
		Error().To(failFor(plan.ReasonRenderFailed, "not available here"))
}

func TestWatchFieldsHideTheRest(t *testing.T) {
	w := newWorkshop(t)
	for option, want := range map[string]string{
		"ignoreStatusChanges: true":                             `["apiVersion","kind","metadata","spec"]`,
		"ignoreStatusChanges: true, watchFields: [status.used]": `["apiVersion","kind","status"]`,
	} {
		spec := "helmCharts: [{" + web + `, values: "seen: {{ keys .MgmtResources.pool | toJson }}"}]` + "\n" + strings.Replace(offerPool, "resource:", option+", resource:", 1)
		w.Expect(w.releaseOf(spec).Values).To(MatchJSON(`{"seen": ` + want + "}"))
	}
}

func TestAProfilesTemplatesSeeNoOtherNamespace(t *testing.T) {
	w := newWorkshop(t)
	w.profile = &configv1.Profile{ObjectMeta: metav1.ObjectMeta{Namespace: "fleet"}}
	w.Expect(w.attempt(configv1.FeatureHelm, chartRef+strings.Replace(offerLogin, "name:", "namespace: other, name:", 1))).
		Error().To(failFor(plan.ReasonRenderFailed, "reads only its own namespace"))
}

func TestASecretIsOneUnderAnyVersion(t *testing.T) {
	for _, version := range []string{"v1", "/v1", "/", "__internal"} {
		w := newWorkshop(t)
		w.putObject(manifestNamed("web")+"\ndata: {a: '"+password+"'}", configv1.TemplateAnnotation)
		spec := plainRef + strings.Replace(offerLogin, "kind:", "apiVersion: '"+version+"', kind:", 1)
		w.Expect(w.objectsOf(configv1.FeatureResources, spec).Secrets).To(ContainElement("hunter2"), version)

		w.profile = &configv1.Profile{ObjectMeta: metav1.ObjectMeta{Namespace: "fleet", Labels: data{
			configv1.ServiceAccountNamespaceLabel: "fleet", configv1.ServiceAccountNameLabel: "deployer",
		}}}
		w.Expect(w.attempt(configv1.FeatureResources, spec)).Error().To(failFor(plan.ReasonRenderFailed, "a Profile that has an identity"), version)
	}
}

func TestEachClusterGetsItsOwnRandomValuesFromAScript(t *testing.T) {
	w := newWorkshop(t)
	w.putObject("function evaluate() return {resources = [["+manifestNamed("]] .. require('sprig').uuidv4()} end"), configv1.LuaAnnotation)
	first := w.rendered(configv1.FeatureResources, plainRef, nil)
	w.Expect(w.rendered(configv1.FeatureResources, plainRef, first)).To(Equal(first))
	w.cluster.Name = "other"
	w.Expect(w.rendered(configv1.FeatureResources, plainRef, nil).Hash).NotTo(Equal(first.Hash))
}
