package e2e

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/sandbox"
)

var _ = Describe("The Resources feature", func() {
	It("applies YAML, JSON and Lists from ConfigMaps and Secrets, server-side", func() {
		putConfigMap("plain", files{
			"many.yaml": documents("# Only a comment.", settings("first", "1"), "", settings("second", "2")),
			"one.json":  asJSON(merged(settings("json", "3"))),
			"list.yaml": "{apiVersion: v1, kind: List, items: [" + asJSON(merged(settings("listed", "4"))) + "]}",
		})
		putSecret("hidden", files{"all.yaml": settings("from-secret", "5")})

		provisioned("web", policyRefs(fromConfigMap("plain"), fromSecret("hidden")))
		Expect(alpha.configMaps()).To(ConsistOf("first", "second", "json", "listed", "from-secret"))
		Expect(alpha.configMap("first").read().GetManagedFields()).To(ContainElement(HaveField("Operation", metav1.ManagedFieldsOperationApply)))
	})

	DescribeTable("delivers an edit to a source, with no edit to the profile",
		func(put func(string, files), from func(string, ...string) string) {
			put("source", files{"all.yaml": settings("web", "one")})
			provisioned("web", policyRefs(from("source")))

			put("source", files{"all.yaml": settings("web", "two")})
			Eventually(alpha.configMap("web").value).Should(Equal("two"))
		},
		Entry("in a ConfigMap", putConfigMap, fromConfigMap),
		Entry("in a Secret", putSecret, fromSecret),
	)

	It("applies namespaces and CRDs before what needs them, however they are listed", func() {
		audit := alpha.Audit().FromNow()
		provisioned("web", deliver(configv1.FeatureResources, "web",
			amended(widget("first"), "namespace: $ID-own"), widgetCRD, namespace("$ID-own")))

		Expect(alpha.object("$ID.example.com/v1", "Widget", "$ID-own", "first").exists()).To(BeTrue())
		Expect(succeeding(audit.Requests()).Where(func(request sandbox.Request) bool {
			return request.IsWrite() && request.Namespace == id+"-own" && request.Resource == "widgets"
		})).To(HaveEach(HaveField("Succeeded()", true)))
	})

	It("lets an object wait for its kind without holding up the rest", func() {
		choose(alpha)
		p := clusterProfile("web", deliver(configv1.FeatureResources, "web", widget("early"), settings("web", "one")))
		Eventually(alpha.configMaps).Should(ConsistOf("web"))
		Expect(p.ready()).NotTo(HaveField("Status", metav1.ConditionTrue))

		alpha.apply(widgetCRD)
		p.awaitReady()
		Expect(alpha.widget("early").exists()).To(BeTrue())
	})

	It("creates a missing namespace, and puts an object that names none in default", func() {
		provisioned("web", deliver(configv1.FeatureResources, "web",
			amended(settings("web", "one"), "namespace: $ID-missing"),
			"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: $ID}",
		))

		Expect(alpha.object("v1", "ConfigMap", "$ID-missing", "web").exists()).To(BeTrue())
		Expect(alpha.object("v1", "ConfigMap", "default", "$ID").exists()).To(BeTrue())
	})

	It("keeps an object that moves from one source to another", func() {
		p := provisioned("web", deliver(configv1.FeatureResources, "here", settings("web", "one")))
		uid := alpha.configMap("web").uid()

		p.update(deliver(configv1.FeatureResources, "there", settings("web", "two")))
		Expect(alpha.configMap("web").uid()).To(Equal(uid))
	})

	It("takes an optional source that does not exist as empty, and follows it when it comes and goes", func() {
		provisioned("web", policyRefs(fromConfigMap("maybe", "optional: true")))

		putConfigMap("maybe", files{"all.yaml": settings("web", "one")})
		Eventually(alpha.configMaps).Should(ConsistOf("web"))

		hub.configMap("maybe").delete()
		Eventually(alpha.configMaps).Should(BeEmpty())
	})

	It("keeps every digit of a large number", func() {
		provisioned("web", deliver(configv1.FeatureResources, "web", widgetCRD, widget("large")+"\nspec: {count: 9007199254740993}"))

		Expect(alpha.widget("large").field("spec.count")).To(Equal(int64(9007199254740993)))
	})

	It("delivers 5 MB of manifests, more than one API object can hold", func() {
		var sources []string
		want := map[string]string{}
		for i := range 7 {
			name := fmt.Sprint("large-", i)
			want[name] = noise(700 << 10)
			putSecret(name, files{"all.yaml": settings(name, want[name])})
			sources = append(sources, fromSecret(name))
		}

		provisioned("web", policyRefs(sources...))
		for name, value := range want {
			Expect(sha256.Sum256([]byte(alpha.configMap(name).value()))).To(Equal(sha256.Sum256([]byte(value))), name)
		}
	})
})

var _ = Describe("Pruning", func() {
	inEveryFeature("deletes what a new revision drops, and nothing else", func(feature configv1.FeatureID) {
		p := provisioned("web", deliver(feature, "web", settings("kept", "one"), settings("dropped", "one")))
		uid := alpha.configMap("kept").uid()
		By("dressing somebody else's object in the marks of one of ours")
		ours := alpha.configMap("dropped").read()
		alpha.apply(amended(settings("lookalike", "one"), asJSON(map[string]any{"labels": ours.GetLabels(), "annotations": ours.GetAnnotations()})))

		p.update(deliver(feature, "web", settings("kept", "two")))
		Expect(alpha.configMaps()).To(ConsistOf("kept", "lookalike"))
		Expect(alpha.configMap("kept").value()).To(Equal("two"))
		Expect(alpha.configMap("kept").uid()).To(Equal(uid))
	})
})

// noise is text that hardly compresses.
func noise(size int) string {
	var random strings.Builder
	for random.Len() < size {
		random.WriteString(rand.Text())
	}
	return random.String()
}
