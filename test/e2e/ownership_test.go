package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

var _ = Describe("Ownership", func() {
	It("adopts an object that was there before, and releases it instead of deleting it", func() {
		alpha.apply(settings("theirs", "before") + "\n  extra: untouched")
		theirs := alpha.configMap("theirs")
		uid := theirs.uid()

		p := provisioned("web", deliver(configv1.FeatureResources, "web", settings("theirs", "after"), settings("ours", "one")))
		Expect(theirs.field("data")).To(Equal(map[string]any{"value": "after", "extra": "untouched"}))

		p.delete()
		Expect(alpha.configMaps()).To(ConsistOf("theirs"))
		Expect(theirs.uid()).To(Equal(uid))
	})

	It("spares an object that somebody has made anew under the same name", func() {
		p := provisioned("web", deliver(configv1.FeatureResources, "web", settings("web", "ours")))
		alpha.configMap("web").delete()
		alpha.apply(settings("web", "theirs"))

		p.delete()
		Expect(alpha.configMap("web").value()).To(Equal("theirs"))
	})

	inEveryFeature("passes in place when a label moves a cluster from one profile to another", func(feature configv1.FeatureID) {
		blue := clusterProfile("blue", selecting("blue"), deliver(feature, "cni", settings("cni", "blue"), settings("only-blue", "one")))
		green := clusterProfile("green", selecting("green"), deliver(feature, "cni", settings("cni", "green")))
		alpha.label("blue")
		blue.awaitReadyOn(1)
		uid := alpha.configMap("cni").uid()

		alpha.label("green")
		green.awaitReadyOn(1)
		Eventually(blue.summaries).Should(BeEmpty())
		Expect(alpha.configMaps()).To(ConsistOf("cni"))
		Expect(alpha.configMap("cni").value()).To(Equal("green"))
		Expect(alpha.configMap("cni").uid()).To(Equal(uid))
		if feature == configv1.FeatureHelm {
			Expect(alpha.revisions()).To(ConsistOf("cni.v1 superseded", "cni.v2 deployed"))
		}
	})

	It("removes nothing while the profile that takes over cannot be rendered", func() {
		blue := clusterProfile("blue", selecting("blue"), deliver(configv1.FeatureResources, "cni", settings("cni", "blue")))
		green := clusterProfile("green", selecting("green"), policyRefs(fromConfigMap("late")))
		alpha.label("blue")
		blue.awaitReadyOn(1)
		uid := alpha.configMap("cni").uid()

		alpha.label("green")
		Eventually(green.feature(alpha, configv1.FeatureResources)).Should(failWith("late"))
		Consistently(alpha.configMap("cni").exists).Should(BeTrue())

		putConfigMap("late", files{"all.yaml": settings("cni", "green")})
		green.awaitReadyOn(1)
		Expect(alpha.configMap("cni").uid()).To(Equal(uid))
	})

	Context("when a withdrawal is held and the profile that takes over cannot be rendered", func() {
		var held, green profile
		BeforeEach(func() {
			held = provisioned("held", "removal: {protected: true}", deliver(configv1.FeatureResources, "held", settings("held", "one")))
			held.unguardAfterwards()
			green = clusterProfile("green", selecting("green"), policyRefs(fromConfigMap("late")))
			green.awaitReason(configv1.NoMatchingClustersReason)
		})
		expectHandover := func(from profile, name string) {
			GinkgoHelper()
			Eventually(green.feature(alpha, configv1.FeatureResources)).Should(failWith("late"))
			Eventually(from.feature(alpha, configv1.FeatureResources)).Should(HaveField("Awaiting", ContainElement(mention(green.name))))
			Consistently(alpha.configMap(name).exists).Should(BeTrue())
			uid := alpha.configMap(name).uid()

			putConfigMap("late", files{"all.yaml": settings(name, "green")})
			green.awaitReadyOn(1)
			Expect(alpha.configMap(name).uid()).To(Equal(uid))
		}

		It("removes nothing of a profile that came and went meanwhile", func() {
			blue := clusterProfile("blue", selecting("blue"), deliver(configv1.FeatureResources, "cni", settings("cni", "blue")))
			alpha.label("blue")
			blue.awaitReadyOn(1)

			alpha.label("green")
			expectHandover(blue, "cni")
		})

		It("removes nothing once it is confirmed", func() {
			alpha.label("green")
			held.confirm()
			expectHandover(held, "held")
		})
	})

	inEveryFeature("stays with the first of equal tiers, goes to a lower tier, and comes back in place", func(feature configv1.FeatureID) {
		first := provisioned("first", deliver(feature, "cni", settings("cni", "first")))
		cni := alpha.configMap("cni")
		uid := cni.uid()

		rival := deliver(feature, "cni", settings("cni", "second"))
		second := clusterProfile("second", rival)
		Eventually(second.feature(alpha, feature)).Should(failWith("cni", first.name))
		Expect(cni.value()).To(Equal("first"))
		if feature == configv1.FeatureHelm {
			Expect(second.summary(alpha).Status.HelmReleaseSummaries).To(ConsistOf(HaveField("Status", configv1.HelmReleaseConflict)))
		}

		second.update(rival, "tier: 50")
		Expect(cni.value()).To(Equal("second"))
		Eventually(first.feature(alpha, feature)).Should(failWith("cni", second.name))

		second.delete()
		Eventually(first.feature(alpha, feature)).Should(beProvisioned())
		Expect(cni.value()).To(Equal("first"))
		Expect(cni.uid()).To(Equal(uid))
	})

	It("passes from a protected profile only to another, and never to be uninstalled", func() {
		const protected = "removal: {protected: true}"
		echo := publish(echoChart("1.0.0"))
		raw := func(value string) string { return deliver(configv1.FeatureResources, value, settings("raw", value)) }
		owner := provisioned("owner", protected, raw("owner"), helmCharts(release("cni", echo)))
		owner.unguardAfterwards()

		rival := clusterProfile("rival", "tier: 50", raw("rival"), helmCharts(release("cni", echo)))
		for _, feature := range []configv1.FeatureID{configv1.FeatureResources, configv1.FeatureHelm} {
			Eventually(rival.feature(alpha, feature)).Should(failWith(owner.name, "protected"))
		}
		Expect(alpha.configMap("raw").value()).To(Equal("owner"))
		rival.delete()

		remover := clusterProfile("remover", "tier: 50", protected, raw("remover"), helmCharts(release("cni", echo, "helmChartAction: Uninstall")))
		remover.unguardAfterwards()
		Eventually(alpha.configMap("raw").value).Should(Equal("remover"))
		Eventually(remover.feature(alpha, configv1.FeatureHelm)).Should(failWith("release $ID/cni", owner.name, "protected"))
		Expect(alpha.revisions()).To(ConsistOf("cni.v1 deployed"))

		owner.object().patch("spec: {removal: null}")
		Eventually(alpha.revisions).Should(BeEmpty())
	})

	It("lets two profiles declare one namespace, which outlives the first to go", func() {
		in := func(name string) string {
			return deliver(configv1.FeatureResources, name, namespace("$ID-shared"), amended(settings(name, "one"), "namespace: $ID-shared"))
		}
		first := provisioned("first", in("first"))
		provisioned("second", in("second"))

		first.delete()
		Expect(alpha.namespace("$ID-shared").exists()).To(BeTrue())
		Expect(alpha.object("v1", "ConfigMap", "$ID-shared", "second").exists()).To(BeTrue())
		Expect(alpha.object("v1", "ConfigMap", "$ID-shared", "first").exists()).To(BeFalse())
	})
})
