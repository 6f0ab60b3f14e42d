package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/sandbox"
)

var _ = Describe("The brake", func() {
	It("holds a withdrawal from most clusters until the edit is undone, or that very withdrawal is confirmed", func() {
		choose(spokes...)
		spec := []string{"removal: {brake: {clusters: 1}}", deliver(configv1.FeatureResources, "app", settings("app", "one"))}
		p := clusterProfile("app", spec...)
		p.awaitReadyOn(3)
		uid := alpha.configMap("app").uid()

		By("selecting nothing, and undoing that")
		p.edit(append(spec, "clusterSelector: {}")...)
		first := p.heldRemoval()
		Expect(first.Clusters).To(ConsistOf("fleet/alpha", "fleet/beta", "tenant/gamma"))
		Expect(p.stalled().Message).To(mention(first.Command, "fleet/alpha"))
		p.update(spec...)
		Expect(p.status().HeldRemovals).To(BeEmpty())

		By("relabelling two of three, with a confirmation of the other change in place")
		p.object().patch("metadata: {annotations: {capstan.dev/confirm-removal: " + first.ID + "}}")
		alpha.unlabel()
		beta.unlabel()
		Expect(p.heldRemoval().Clusters).To(ConsistOf("fleet/alpha", "fleet/beta"))
		Expect(hub.Capstanctl(ctx, "confirm", "removal", p.name, "--id", first.ID)).Error().To(MatchError(mention("has changed or ended")))
		Expect(hub.Delete(ctx, new(p.summary(alpha)))).To(Succeed())
		alpha.catchUp()
		Expect(alpha.configMap("app").uid()).To(Equal(uid))
		Expect(hub.capstanctl("describe profile " + p.name)).To(mention("Held", "fleet/alpha, fleet/beta", "confirm removal"))

		p.confirm()
		p.awaitReadyOn(1)
		Expect(appValues()).To(Equal([]string{"", "", "one"}))
	})
})

var _ = Describe("A protected profile", func() {
	const protected = "removal: {protected: true}"

	It("outlives its own deletion, by the garbage collector too, until that is confirmed", func() {
		p := provisioned("cni", protected, deliver(configv1.FeatureHelm, "cni", settings("app", "one")))
		p.unguardAfterwards()

		hub.kubectl("delete clusterprofile --cascade=foreground --wait=false " + p.name)
		Expect(p.heldRemoval().Reason).To(Equal(configv1.HeldAsProtected))
		alpha.catchUp()
		Expect(alpha.revisions()).To(ConsistOf("cni.v1 deployed"))

		p.confirm()
		p.awaitGone()
		Expect(alpha.revisions()).To(BeEmpty())
	})

	It("takes updates and moves freely, and holds the loss of an object or a release", func() {
		echo := publish(echoChart("1.0.0"))
		putTemplate("app", files{"all.yaml": documents(settings("app", "{{ .ClusterName }}"), settings("extra", "one"))})
		p := provisioned("cni", protected, policyRefs(fromConfigMap("app")), helmCharts(release("cni", echo)))
		p.unguardAfterwards()

		putTemplate("moved", files{"a.yaml": settings("app", "two"), "b.yaml": settings("extra", "one")})
		p.update(protected, policyRefs(fromConfigMap("moved")), helmCharts(release("cni", echo)))
		Expect(alpha.configMap("app").value()).To(Equal("two"))

		putTemplate("moved", files{"a.yaml": settings("app", "three")})
		Expect(p.heldRemoval().Items).To(ConsistOf(text("ConfigMap $ID/extra")))
		alpha.catchUp()
		Expect(alpha.configMaps()).To(ConsistOf("app", "extra", "cni"))
		p.confirm()
		Eventually(alpha.configMaps).Should(ConsistOf("app", "cni"))
		p.awaitReady()

		p.edit(protected, policyRefs(fromConfigMap("moved")), helmCharts(release("cni", echo, "helmChartAction: Uninstall")))
		Expect(p.heldRemoval().Items).To(ContainElement(text("release $ID/cni")))
		Consistently(alpha.revisions).Should(ConsistOf("cni.v1 deployed"))
	})
})

var _ = Describe("A prerequisite", func() {
	It("comes to its dependant's clusters by itself, and leaves them last", func() {
		base := clusterProfile("base", selecting("nobody"), deliver(configv1.FeatureResources, "base", settings("base", "one")))
		middle := clusterProfile("middle", selecting("nobody"), "dependsOn: ["+base.name+"]", deliver(configv1.FeatureResources, "middle", settings("middle", "one")))
		top := provisioned("top", "dependsOn: ["+middle.name+"]", deliver(configv1.FeatureResources, "top", settings("top", "one")))
		Expect(alpha.configMaps()).To(ConsistOf("base", "middle", "top"))
		alpha.configMap("top").patch("metadata: {finalizers: [example.com/slow]}")

		top.startDeleting()
		Eventually(middle.ready).Should(HaveField("Message", mention(top.name, "still depends on it")))
		Consistently(alpha.configMaps).Should(ConsistOf("base", "middle", "top"))

		alpha.configMap("top").patch("metadata: {finalizers: null}")
		Eventually(base.summaries).Should(BeEmpty())
		Expect(alpha.configMaps()).To(BeEmpty())
	})

	It("is named in status while it is missing or part of a cycle, and a cycle can be deleted", func() {
		choose(alpha)
		first := clusterProfile("first", "dependsOn: [$ID-second]", deliver(configv1.FeatureResources, "first", settings("first", "one")))
		Eventually(first.ready).Should(And(HaveField("Reason", configv1.InvalidDependencyReason), HaveField("Message", mention("$ID-second, which does not exist"))))

		second := clusterProfile("second", selecting("nobody"), "dependsOn: [$ID-first]")
		Eventually(first.ready).Should(HaveField("Message", mention("cycle: $ID-first -> $ID-second -> $ID-first")))
		Eventually(second.clusters).Should(ConsistOf("alpha"))

		first.startDeleting()
		second.delete()
		first.awaitGone()
	})
})

var _ = Describe("A strict hub", Serial, func() {
	It("stalls a Profile without an identity, lets none go back to that, and deploys no prerequisite by itself", func() {
		choose(alpha, gamma)
		tenant := tenantProfile("web")
		tenant.awaitReadyOn(1)
		tenant.rollout("status -n " + tenantNamespace)

		hub.kill()
		strict := succeeding(box.StartProgram(ctx, hub.Cluster, sandbox.HubProgram,
			"--leader-elect=false", "--silence-timeout=9s", "--require-profile-identity", "--auto-deploy-dependencies=false"))
		DeferCleanup(strict.Program.Kill)

		Eventually(tenant.stalled).Should(HaveField("Message", mention(configv1.ServiceAccountNameLabel)))
		tenant.object().patch("metadata: {labels: {" + configv1.ServiceAccountNameLabel + ": deployer}}")
		Eventually(tenant.status).Should(HaveField("History", HaveLen(2)))
		tenant.rollout("undo -n " + tenantNamespace)
		Eventually(tenant.ready).Should(HaveField("Message", mention("undo", "names none")))
		Expect(tenant.summary(gamma).Spec.Revision).To(Equal(tenant.status().Revision))

		base := clusterProfile("base", selecting("nobody"))
		top := clusterProfile("top", "dependsOn: ["+base.name+"]")
		Eventually(top.clusters).Should(ConsistOf("alpha", "gamma"))
		Consistently(base.summaries).Should(BeEmpty())
	})
})
