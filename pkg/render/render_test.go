package render

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
)

// everyUse returns a spec for each place that takes content from a source.
func everyUse(reference string) []string {
	return []string{
		"policyRefs: [" + reference + "]",
		"kustomizationRefs: [" + reference + "]",
		"helmCharts: [{" + web + ", valuesFrom: [" + reference + "]}]",
		"helmCharts: [{" + web + "}]\npatchesFrom: [" + reference + "]",
	}
}

func TestProfileReadsOnlyItsOwnNamespace(t *testing.T) {
	for _, namespace := range []string{"other", `'{{ "other" }}'`} {
		foreign := "namespace: " + namespace + ", name: private"
		for _, spec := range append(everyUse("{kind: Secret, optional: true, "+foreign+"}"),
			"helmCharts: [{"+web+", registryCredentialsConfig: {credentials: {"+foreign+"}}}]",
			"helmCharts: [{"+web+", registryCredentialsConfig: {ca: {"+foreign+"}}}]",
		) {
			h := newMemoryHub(t)
			h.profile = &configv1.Profile{ObjectMeta: metav1.ObjectMeta{Namespace: "fleet"}}
			h.Expect(h.try(spec)).Error().To(failFor(plan.ReasonRenderFailed, "reads only its own namespace"), spec)
			h.Expect(h.read).To(BeEmpty(), spec)
		}
	}
}

func TestSecretNeedsItsOwnersConsent(t *testing.T) {
	for _, spec := range everyUse("{kind: Secret, namespace: fleet, name: private, optional: true}") {
		h := newMemoryHub(t)
		h.putSecret("fleet/private", corev1.SecretTypeOpaque, data{"password": "hunter2"})
		h.Expect(h.try(spec)).Error().To(failFor(plan.ReasonRenderFailed, "must have type "+string(configv1.ContentSecretType)), spec)
		h.Expect(h.freeze(spec).Sources).To(HaveEach(HaveField("Data", BeEmpty())), "a revision is stored, and should not copy it")
	}
}

func TestOnlyPlainConfigMapsAreShared(t *testing.T) {
	h := newMemoryHub(t)
	h.putConfigMap("fleet/plain", data{"a": manifestNamed("plain")})
	h.putConfigMap("fleet/template", data{"a": manifestNamed("{{ .ClusterName }}")}, configv1.TemplateAnnotation)
	h.putSecret("fleet/private", configv1.ContentSecretType, data{"a": manifestNamed("private")})

	parts := h.render("policyRefs: [{kind: ConfigMap, name: plain}, {kind: ConfigMap, name: template}, {kind: Secret, name: private}]", nil).Parts
	shared, private := HaveField("Content.Shared", true), HaveField("Content.Shared", false)
	h.Expect(parts).To(HaveExactElements(shared, private, private))
	h.Expect(contentOf[plan.Objects](h, parts[2]).Confidential).To(BeTrue())
	h.Expect(h.render("helmCharts: [{"+web+"}]", nil).Parts).To(HaveExactElements(private))
}

func TestRandomOutputHoldsStillPartByPart(t *testing.T) {
	const spec = "policyRefs: [{kind: ConfigMap, name: random}, {kind: ConfigMap, name: sibling}]"
	for name, test := range map[string]struct {
		change func(*memoryHub)
		reused bool
	}{
		"another part changes":      {func(h *memoryHub) { h.putConfigMap("fleet/sibling", data{"a": manifestNamed("edited")}) }, true},
		"an unread label changes":   {func(h *memoryHub) { h.cluster.Labels["unread"] = "new" }, true},
		"the status changes":        {func(h *memoryHub) { h.cluster.Status.Ready, h.cluster.ResourceVersion = true, "2" }, true},
		"a label it reads changes":  {func(h *memoryHub) { h.cluster.Labels["zone"] = "south" }, false},
		"the stored output is lost": {func(h *memoryHub) { clear(h.stored) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			h := newMemoryHub(t)
			h.cluster.Labels = data{"zone": "north"}
			h.putConfigMap("fleet/random", data{"a": manifestNamed("{{ .Cluster.metadata.labels.zone }}-{{ randAlpha 20 | lower }}")}, configv1.TemplateAnnotation)
			h.putConfigMap("fleet/sibling", data{"a": manifestNamed("sibling")})
			before := h.render(spec, nil)

			test.change(h)
			after := h.render(spec, before)
			reused := after.Parts[0].Content == before.Parts[0].Content
			h.Expect(reused).To(Equal(test.reused))
			h.Expect(h.stored).To(HaveKey(after.Parts[0].Content.Digest))
		})
	}
}

func TestRandomValuesOutliveAChartUpgrade(t *testing.T) {
	h := newMemoryHub(t)
	at := func(version string) string {
		return "helmCharts: [{" + web + ", chartVersion: " + version + `, values: "password: {{ randAlpha 20 }}"}]`
	}
	before := h.render(at("1.0.0"), nil)
	after := h.render(at("2.0.0"), before)
	h.Expect(after.Parts[0].Content).To(Equal(before.Parts[0].Content))
	h.Expect(after.Hash).NotTo(Equal(before.Hash))
}

func TestRevisionFreezesWhatIsTheSameForEveryCluster(t *testing.T) {
	h := newMemoryHub(t)
	putBoth := func(name string) {
		h.putConfigMap("shared/fixed", data{"a": manifestNamed(name)})
		h.putConfigMap("shared/edge", data{"a": manifestNamed(name)})
	}
	const refs = "policyRefs: [{kind: ConfigMap, namespace: shared, name: fixed}, {kind: ConfigMap, namespace: shared, name: '{{ .ClusterName }}'}]"
	putBoth("old")
	stored, err := json.Marshal(h.freeze(refs))
	h.Expect(err).NotTo(HaveOccurred())
	h.Expect(json.Marshal(h.freeze(refs+"\nclusterSelector: env=prod"))).To(MatchJSON(stored), "a wider selector is no new revision")

	putBoth("new")
	revision := &Revision{}
	h.Expect(json.Unmarshal(stored, revision)).To(Succeed())
	feature, err := h.renderRevision(revision, nil)
	h.Expect(err).NotTo(HaveOccurred())
	for i, want := range []string{"old", "new"} {
		h.Expect(contentOf[plan.Objects](h, feature.Parts[i]).Items[0].Manifest.GetName()).To(Equal(want))
	}
}

func TestFailureGivesNothingButReadsEverything(t *testing.T) {
	h := newMemoryHub(t)
	h.putConfigMap("fleet/good", data{"a": manifestNamed("good")})

	// Error also expects the feature to be empty.
	h.Expect(h.try("policyRefs: [{kind: ConfigMap, name: good}, {kind: ConfigMap, name: late}, {kind: Secret, name: later}]")).
		Error().To(failFor(plan.ReasonSourceMissing, "ConfigMap fleet/late does not exist"))
	h.Expect(h.read).To(ContainElement(HaveField("Name", "later")), "what was not read is not watched")
}
