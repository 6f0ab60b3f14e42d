package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

var _ = Describe("A hub that is moved, wiped or restored", sharingClusters, func() {
	withOwnClusters(ownClusters{spokes: 1, withSecondHub: true})

	// addOns puts the same sources on whichever hub is in use, and returns the spec of a profile for them.
	addOns := func(value string) []string {
		putConfigMap("addons", files{"all.yaml": settings("raw", value)})
		return []string{policyRefs(fromConfigMap("addons")), helmCharts(release("web", publish(echoChart("1.0.0")), values("value: one")))}
	}
	other := func() string { return deliver(configv1.FeatureHelm, "other", settings("other", "one")) }
	eraseSummaries := func(p profile) {
		for _, summary := range p.summaries() {
			hub.object(configv1.GroupVersion.String(), "ClusterSummary", summary.Namespace, summary.Name).erase()
		}
	}

	It("hands a cluster to another hub by clusterctl's steps, with nothing uninstalled and nothing to confirm", func() {
		By("installing Cluster API on both hubs, which are running already")
		Expect(hub.InstallClusterAPI(ctx)).To(Succeed())
		Expect(secondHub.InstallClusterAPI(ctx)).To(Succeed())
		alpha.agentConfig().set("image: registry.example.com/capstan:own")
		p := onboarded("web", addOns("one")...)
		unchanged, source := alpha.untouched(), hub

		By("pausing, copying and deleting")
		alpha.registration().patch("spec: {paused: true}")
		moved := cargoOf(alpha)
		hub = secondHub
		p.edit(addOns("one")...)
		moved.createOn(secondHub)
		moved.deleteFrom(source)
		alpha.initialize()
		Eventually(p.counts).Should(HaveField("Matched", int32(1)))

		By("deleting the profile on the old hub")
		hub = source
		p.delete()
		hub = secondHub
		unchanged()
		Expect(alpha.credential().decoded("url")).To(Equal(source.Config.Host), "the new hub should wait for the pause to end")

		alpha.registration().patch("spec: {paused: null}")
		p.awaitReadyOn(1)
		alpha.awaitUpToDate()
		unchanged()
		Expect(p.summaries()).To(HaveLen(1))
		Expect(alpha.credential().decoded("url")).To(Equal(secondHub.Config.Host))
		Expect(alpha.agentImage()).To(HaveSuffix(":own"))

		By("owning what it adopted")
		p.delete()
		Expect(alpha.configMaps()).To(BeEmpty())
	})

	It("removes nothing when it comes back empty, adopts what returns, and removes the rest on command", func() {
		alpha.join()
		p, forgotten := provisioned("web", addOns("one")...), provisioned("forgotten", other())
		unchanged := alpha.untouched()

		hub = secondHub
		alpha.enrol()
		alpha.awaitConnected()
		Eventually(alpha.agent).Should(HaveField("Unclaimed", ConsistOf("ClusterProfile/"+p.name, "ClusterProfile/"+forgotten.name)))
		unchanged()

		p.edit(addOns("one")...)
		p.awaitReadyOn(1)
		Eventually(alpha.status).Should(HaveField("Unclaimed", ConsistOf("ClusterProfile/"+forgotten.name)))
		Expect(hub.capstanctl("remove unclaimed")).To(And(mention("alpha", forgotten.name), Not(mention(p.name))))
		unchanged()

		hub.capstanctl("remove unclaimed --yes")
		Eventually(alpha.configMaps).Should(ConsistOf("raw", "web"))
		Eventually(alpha.agent).Should(HaveField("Unclaimed", BeEmpty()))
		Expect(alpha.revisions()).To(ConsistOf("web.v1 deployed"))
	})

	It("adopts the add-ons in place when it has lost its summaries", func() {
		alpha.join()
		p := provisioned("web", addOns("one")...)
		unchanged := alpha.untouched()

		hub.kill()
		eraseSummaries(p)
		hub.start()
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(beProvisioned())
		alpha.catchUp()
		unchanged()
	})

	It("reverts and removes nothing from a backup until that is confirmed, and then only reverts", func() {
		alpha.join()
		p := provisioned("web", addOns("one")...)
		plan := hub.object("v1", "Secret", alpha.agent().Mailbox, "plan")
		backup := plan.read()

		addOns("two")
		Eventually(alpha.configMap("raw").value).Should(Equal("two"))
		later := provisioned("later", other())
		unchanged := alpha.untouched()

		By("going back to the backup")
		hub.kill()
		addOns("one")
		eraseSummaries(later)
		later.object().erase()
		backup.SetResourceVersion("")
		Expect(hub.Update(ctx, backup)).To(Succeed())
		hub.start()
		Eventually(alpha.link).Should(beFalseFor(capstanv1.RestoreUnconfirmedReason, "capstanctl confirm restore"))
		Eventually(p.counts).Should(HaveField("Ready", BeZero()))

		By("holding still when the hub overtakes the agent's Plan, and when the agent restarts")
		for _, value := range []string{"three", "four", "five", "one"} {
			version := plan.read().GetResourceVersion()
			addOns(value)
			Eventually(func() string { return plan.read().GetResourceVersion() }).ShouldNot(Equal(version))
		}
		alpha.restart()
		unchanged()
		Expect(alpha.link().Reason).To(Equal(capstanv1.RestoreUnconfirmedReason))

		hub.capstanctl("confirm restore")
		p.awaitReadyOn(1)
		Expect(alpha.configMap("raw").value()).To(Equal("one"))
		Eventually(alpha.agent).Should(HaveField("Unclaimed", ConsistOf("ClusterProfile/"+later.name)))
		Expect(alpha.configMap("other").exists()).To(BeTrue())

		hub.capstanctl("remove unclaimed --cluster alpha -n $ID --yes")
		Eventually(alpha.configMaps).Should(ConsistOf("raw", "web"))
	})
})
