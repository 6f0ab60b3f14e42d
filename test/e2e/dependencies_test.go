package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

var _ = Describe("A profile with dependsOn", func() {
	const raw, chart = configv1.FeatureResources, configv1.FeatureHelm
	simple := func(name, value string) string { return deliver(raw, name, settings(name, value)) }

	It("starts when its prerequisites are provisioned, however far down", func() {
		choose(alpha)
		base := clusterProfile("base", simple("base", "one"), checksIn("validateHealths", signalCheck("up", raw)))
		clusterProfile("link", needing("base"))
		app := clusterProfile("app", needing("link"), deliverByAll(settingsOf("one")))
		for _, feature := range allFeatures() {
			Eventually(app.feature(alpha, feature)).Should(beAwaiting(base.name + ": it is not provisioned yet"))
		}
		Expect(app.summary(alpha).Status.Dependencies).To(mention(base.name))
		Eventually(alpha.configMaps).Should(ConsistOf("base"))

		alpha.apply(signal("up", "go"))
		app.awaitReadyOn(1)
		Expect(alpha.configMaps()).To(ContainElements(featureNames()))
	})

	It("keeps and repairs what runs while a prerequisite is failing, and holds up no other removal", func() {
		base := provisioned("base", simple("base", "one"))
		app := provisioned("app", needing("base"), withDriftDetection, simple("app", "one"))
		base.edit(deliver(raw, "base", deployment("refused", -1)))
		Eventually(base.feature(alpha, raw)).Should(failWith("refused"))
		app.edit(needing("base"), withDriftDetection, simple("app", "two"))
		Eventually(app.feature(alpha, raw)).Should(beAwaiting(base.name + ": its Resources feature has failed"))

		alpha.configMap("app").meddle()
		Eventually(alpha.configMap("app").value).Should(Equal("one"))
		alpha.catchUp()

		base.edit(simple("base", "two"))
		Eventually(alpha.configMap("app").value).Should(Equal("two"))
	})

	It("takes an object over, in place, from the prerequisite that it waits for", func() {
		base := provisioned("base", deliver(raw, "base", settings("base", "one"), settings("moving", "one")))
		moving := alpha.configMap("moving").uid()
		app := clusterProfile("app", needing("base"), deliver(chart, "app", settings("moving", "two")))
		Eventually(app.feature(alpha, chart)).Should(failWith(base.name))

		base.edit(simple("base", "two"))
		base.awaitReady()
		app.awaitReadyOn(1)
		Expect(alpha.configMap("moving").uid()).To(Equal(moving))
		Expect(alpha.configMap("moving").value()).To(Equal("two"))
	})

	It("is removed before its prerequisite, whichever is deleted first", func() {
		operator := provisioned("operator", deliver(chart, "operator", widgetCRD, deployment("operator", 1)))
		DeferCleanup(alpha.widgetCRD().delete)
		app := provisioned("app", needing("operator"), deliver(raw, "app", widget("one")))
		alpha.widget("one").patch("metadata: {finalizers: [example.com/cleanup]}")

		operator.startDeleting()
		app.startDeleting()
		Eventually(app.feature(alpha, raw)).Should(beHeldFromRemoval("example.com/cleanup"))
		Consistently(alpha.deployment("operator").exists).Should(BeTrue())

		alpha.widget("one").patch("metadata: {finalizers: null}")
		app.awaitGone()
		operator.awaitGone()
		Expect(alpha.deployments()).To(BeEmpty())
	})

	It("is removed although it has come to be in a cycle", func() {
		first := provisioned("first", simple("first", "one"))
		second := provisioned("second", needing("first"), simple("second", "one"))
		first.edit(needing("second"), simple("first", "two"))
		Eventually(func() string { return asJSON([]any{first.status(), first.summaries()}) }).Should(mention("cycle"))
		Expect(alpha.configMap("first").value()).To(Equal("one"))

		first.startDeleting()
		second.delete()
		first.awaitGone()
		Expect(alpha.configMaps()).To(BeEmpty())
	})
})
