package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

var _ = Describe("What outlives a profile", func() {
	inEveryFeature("includes an object that was given the Keep policy in the spoke", func(feature configv1.FeatureID) {
		p := provisioned("web", deliver(feature, "web", settings("precious", "one"), settings("plain", "one")))
		alpha.configMap("precious").patch("metadata: {annotations: {capstan.dev/deletion-policy: Keep}}")

		p.delete()
		Expect(alpha.configMaps()).To(ConsistOf("precious"))
	})

	It("excludes an adopted object that opts in to deletion, and one that Sveltos deployed", func() {
		alpha.apply(settings("adopted", "before"), settings("opted-in", "before"), amended(settings("from-sveltos", "before"),
			"{labels: {projectsveltos.io/reason: Resources}, annotations: {projectsveltos.io/owner-name: web}}"))
		p := provisioned("web", deliver(configv1.FeatureResources, "web", settings("adopted", "after"), settings("from-sveltos", "after"),
			amended(settings("opted-in", "after"), "annotations: {capstan.dev/deletion-policy: Delete}")))

		p.delete()
		Expect(alpha.configMaps()).To(ConsistOf("adopted"))
	})

	It("excludes a shared namespace, once the last profile that declares it goes", func() {
		labelled := func(name string) string {
			return deliver(configv1.FeatureResources, name, amended(namespace("$ID-shared"), "labels: {"+name+": here}"))
		}
		first, second := provisioned("first", labelled("first")), provisioned("second", labelled("second"))
		shared := alpha.namespace("$ID-shared")
		Expect(shared.read().GetLabels()).To(And(HaveKey("first"), HaveKey("second")))

		first.delete()
		Expect(shared.exists()).To(BeTrue())
		second.delete()
		Eventually(shared.exists).Should(BeFalse())
	})

	It("excludes a namespace that another profile only had objects in, once that one goes too", func() {
		owner := provisioned("owner", deliver(configv1.FeatureResources, "owner", namespace("$ID-shared")))
		guest := provisioned("guest", deliver(configv1.FeatureKustomize, "guest", amended(settings("guest", "one"), "namespace: $ID-shared")))

		owner.delete()
		Expect(alpha.object("v1", "ConfigMap", "$ID-shared", "guest").exists()).To(BeTrue())
		guest.delete()
		Eventually(alpha.namespace("$ID-shared").exists).Should(BeFalse())
	})

	It("includes what is left when one cluster's stuck removal is abandoned on its summary", func() {
		p := provisioned("web", deliver(configv1.FeatureResources, "web", widgetCRD, deployment("operator", 1), widget("guarded")))
		alpha.widget("guarded").patch("metadata: {finalizers: [example.com/cleanup]}")
		alpha.unlabel()
		Eventually(p.feature(alpha, configv1.FeatureResources)).Should(HaveField("Awaiting", ContainElement(mention("guarded", "example.com/cleanup"))))

		summary := p.summary(alpha)
		hub.object(configv1.GroupVersion.String(), "ClusterSummary", summary.Namespace, summary.Name).
			patch("metadata: {annotations: {capstan.dev/abandon-removal: 'true'}}")
		Eventually(p.summaries).Should(BeEmpty())
		Expect(alpha.deployments()).To(ConsistOf("operator"))
	})
})
