package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/sandbox"
)

var _ = Describe("A summary", func() {
	const (
		pause  = `metadata: {annotations: {cluster.x-k8s.io/paused: "true"}}`
		resume = `metadata: {annotations: {cluster.x-k8s.io/paused: null}}`
	)
	web := func(value string) string { return deliver(configv1.FeatureResources, "web", settings("web", value)) }
	awaitSuspended := func(p profile, spoke *cluster) {
		GinkgoHelper()
		Eventually(p.summary).WithArguments(spoke).Should(HaveField("Status.SuspensionReason", mention("cluster.x-k8s.io/paused")))
		spoke.catchUp()
	}

	It("that is paused gets no edit and no repair, and holds up no other", func() {
		choose(alpha, beta)
		p := clusterProfile("web", withDriftDetection, web("one"))
		p.awaitReadyOn(2)
		p.summaryObject(alpha).patch(pause)
		awaitSuspended(p, alpha)

		alpha.configMap("web").meddle()
		p.edit(withDriftDetection, web("two"))
		Eventually(beta.configMap("web").value).Should(Equal("two"))
		alpha.catchUp()
		Expect(alpha.configMap("web").value()).To(Equal("meddled"))

		p.summaryObject(alpha).patch(resume)
		p.awaitReadyOn(2)
		Expect(alpha.configMap("web").value()).To(Equal("two"))
	})

	It("inherits a pause from its profile, which stops removal too", func() {
		putConfigMap("record", files{"all.yaml": settings("on-hub", "one")})
		putConfigMap("remote", files{"all.yaml": settings("web", "one")})
		p := provisioned("web", policyRefs(fromConfigMap("record", "deploymentType: Local"), fromConfigMap("remote")))
		p.object().patch(pause)
		awaitSuspended(p, alpha)

		p.startDeleting()
		alpha.catchUp()
		Expect(alpha.configMap("web").exists()).To(BeTrue())
		Expect(hub.configMap("on-hub").exists()).To(BeTrue())

		p.object().patch(resume)
		p.awaitGone()
		Expect(alpha.configMaps()).To(BeEmpty())
		Expect(hub.configMap("on-hub").exists()).To(BeFalse())
	})

	It("is tried again after maxConsecutiveFailures for a new value of its retrigger annotation", func() {
		choose(alpha)
		putConfigMap("web", files{"all.yaml": amended(settings("web", "one"), "namespace: $ID-late")})
		p := clusterProfile("web", "maxConsecutiveFailures: 1", policyRefs(fromConfigMap("web", "skipNamespaceCreation: true")))
		state := p.feature(alpha, configv1.FeatureResources)
		Eventually(state).Should(failWith("$ID-late", "maxConsecutiveFailures is 1"))

		alpha.apply(namespace("$ID-late"))
		p.summaryObject(alpha).patch("metadata: {annotations: {projectsveltos.io/retrigger: now}}")
		Eventually(state).Should(And(beProvisioned(), HaveField("ConsecutiveFailures", BeZero())))
	})

	DescribeTable("applies everything again for each new value of its retrigger annotation", func(mode string) {
		p := provisioned("web", "syncMode: "+mode, deliverByAll(settingsOf("one")))
		for _, name := range featureNames() {
			alpha.configMap(name).meddle()
		}
		p.summaryObject(alpha).patch("metadata: {annotations: {projectsveltos.io/retrigger: first}}")
		for _, name := range featureNames() {
			Eventually(alpha.configMap(name).value).Should(Equal("one"), name)
		}
		Eventually(alpha.revisions).Should(ContainElement("helm.v2 deployed"))

		changes := alpha.changesFromNow()
		p.summaryObject(alpha).patch("metadata: {annotations: {projectsveltos.io/retrigger: null}}")
		alpha.catchUp()
		Expect(changes()).To(BeEmpty(), "taking the annotation off should do nothing")
	}, Entry("when continuous", "Continuous"), Entry("when deployed one time", "OneTime"))

	It("keeps its Local items back until its prerequisites are provisioned", func() {
		alpha.hold()
		choose(alpha)
		clusterProfile("base", helmCharts(release("base", publish(chart("base", "1.0.0", deployment("base", 1))), "options: {wait: true}")))
		putConfigMap("record", files{"all.yaml": settings("on-hub", "one")})
		p := clusterProfile("dns", needing("base"), policyRefs(fromConfigMap("record", "deploymentType: Local")))

		Eventually(p.feature(alpha, configv1.FeatureResources)).Should(beAwaiting("$ID-base"))
		alpha.catchUp()
		Expect(hub.configMap("on-hub").exists()).To(BeFalse())
		Expect(p.summary(alpha).Status.Dependencies).To(mention("$ID-base"))

		alpha.setOutcome(sandbox.Succeed)
		p.awaitReady()
		Expect(hub.configMap("on-hub").exists()).To(BeTrue())
	})

	It("that waits for its turn holds up no removal but of what it is about to take over", func() {
		const paced = "maxUpdate: 1"
		choose(alpha, beta)
		giver := clusterProfile("giver", deliver(configv1.FeatureResources, "giver", settings("moved", "one")))
		taker := clusterProfile("taker", paced, web("one"))
		giver.awaitReadyOn(2)
		taker.awaitReadyOn(2)
		moved := beta.configMap("moved").uid()

		By("leaving the taker's rollout stuck on the first cluster")
		alpha.hold()
		taker.edit(paced, deliver(configv1.FeatureResources, "web", settings("web", "two"), settings("moved", "two"), deployment("slow", 1)))
		Eventually(taker.feature(alpha, configv1.FeatureResources)).Should(failWith("moved"))
		beta.catchUp()
		Expect(beta.configMap("web").value()).To(Equal("one"))

		giver.startDeleting()
		Eventually(giver.feature(beta, configv1.FeatureResources)).Should(beHeldFromRemoval(taker.name))
		alpha.setOutcome(sandbox.Succeed)
		giver.awaitGone()
		taker.awaitReadyOn(2)
		Expect(beta.configMap("moved").uid()).To(Equal(moved))
		Expect(beta.configMap("moved").value()).To(Equal("two"))
	})
})

var _ = Describe("A ClusterConfiguration", func() {
	listing := func(id configv1.FeatureID, resources ...any) OmegaMatcher {
		return And(HaveField("FeatureID", id), HaveField("Resources", ConsistOf(resources...)))
	}
	configMap := func(name string, where configv1.DeploymentType) OmegaMatcher {
		return And(
			HaveField("ResourceName", configv1.ResourceName{Version: "v1", Kind: "ConfigMap", Namespace: id, Name: name}),
			HaveField("DeploymentType", where), HaveField("LastAppliedTime", Not(BeNil())))
	}

	It("lists what each feature has deployed, on the hub too, and follows edits", func() {
		putConfigMap("record", files{"all.yaml": settings("on-hub", "one")})
		putConfigMap("remote", files{"all.yaml": settings("web", "one")})
		p := provisioned("web",
			policyRefs(fromConfigMap("record", "deploymentType: Local"), fromConfigMap("remote")),
			helmCharts(release("chart", publish(echoChart("1.2.3")))))

		Eventually(p.inventoryOn).WithArguments(alpha).Should(HaveExactElements(
			listing(configv1.FeatureResources, configMap("on-hub", configv1.DeploymentTypeLocal), configMap("web", configv1.DeploymentTypeRemote)),
			HaveField("Charts", HaveExactElements(And(
				HaveField("ReleaseName", "chart"), HaveField("Namespace", id), HaveField("ChartVersion", "1.2.3"), HaveField("RepoURL", charts.URL()))))))

		p.update(deliver(configv1.FeatureKustomize, "built", settings("built", "one")))
		Eventually(p.inventoryOn).WithArguments(alpha).Should(HaveExactElements(listing(configv1.FeatureKustomize, configMap("built", configv1.DeploymentTypeRemote))))
		p.delete()
		Eventually(p.inventoryOn).WithArguments(alpha).Should(BeEmpty())
	})

	It("lists a Profile of an agentless cluster, and comes back when deleted", func() {
		putSource("ConfigMap", id, "namespace: "+tenantNamespace, map[string]any{"data": expanded(files{"all.yaml": settings("web", "one")})})
		choose(gamma)
		p := tenantProfile("web", "policyRefs: [{kind: ConfigMap, name: $ID}]")
		listed := HaveExactElements(listing(configv1.FeatureResources, configMap("web", configv1.DeploymentTypeRemote)))
		Eventually(p.inventoryOn).WithArguments(gamma).Should(listed)

		gamma.configurationObject().delete()
		Eventually(p.inventoryOn).WithArguments(gamma).Should(listed)
	})
})
