package e2e

import (
	"encoding/json"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/test/sandbox"
)

var _ = Describe("What holds a cluster's engine back", sharingClusters, func() {
	withOwnClusters(ownClusters{spokes: 1})

	const raw = configv1.FeatureResources
	simple := func(value string) string { return deliver(raw, "web", settings("web", value)) }
	signalled := func(field, name string) string {
		return fmt.Sprintf(`
			spec:
			  %s:
			  - name: %[2]s
			    resourceSelectors:
			    - {version: v1, kind: ConfigMap, namespace: $ID, name: %[2]s}
			    - {group: apps, kind: DaemonSet, namespace: $ID}
			    condition: 'function evaluate() return {result = #resources == 1, message = "no signal"} end'`, field, name)
	}
	// restartAgent returns once the new agent has followed a Plan.
	restartAgent := func() {
		GinkgoHelper()
		alpha.restart()
		alpha.catchUp()
	}

	It("is readinessChecks, until they have passed once", func() {
		alpha.enrol()
		alpha.registration().patch(signalled("readinessChecks", "nodes"))
		p := clusterProfile("web", simple("one"))
		alpha.startAgent()
		Eventually(func() string {
			Expect(alpha.isConnected()).To(BeFalse())
			return alpha.status().FailureMessage
		}).Should(Equal(`readinessChecks "nodes": no signal`))
		Eventually(p.feature(alpha, raw)).Should(beAwaiting("readinessChecks"))
		Expect(alpha.configMaps()).To(BeEmpty())

		alpha.apply(signal("nodes", "go"))
		p.awaitReadyOn(1)
		alpha.configMap("nodes").delete()
		restartAgent()
		Expect(alpha.isConnected()).To(BeTrue())
	})

	It("is not livenessChecks, which take the cluster down and leave it open to a fix", func() {
		alpha.apply(signal("dns", "go"))
		alpha.join()
		alpha.registration().patch(signalled("livenessChecks", "dns"))
		p := provisioned("web", simple("one"))

		alpha.configMap("dns").delete()
		Consistently(alpha.isConnected).Should(BeTrue(), "a blip should not count")
		Eventually(alpha.link).WithTimeout(time.Minute).Should(beFalseFor(libv1.LivenessCheckFailedReason, `livenessChecks "dns": no signal`))
		Eventually(alpha.status).Should(And(HaveField("Ready", false), HaveField("ConnectionStatus", libv1.ConnectionDown)))

		p.edit(deliver(raw, "web", signal("dns", "go")))
		Eventually(alpha.status).Should(And(HaveField("Ready", true), HaveField("ConnectionStatus", libv1.ConnectionHealthy)))
	})

	It("is maxConsecutiveFailures, also after a restart, until an input changes", func() {
		alpha.join()
		p := clusterProfile("web", "maxConsecutiveFailures: 2", deliver(raw, "web", deployment("refused", -1)))
		givenUp := And(failWith("refused", "maxConsecutiveFailures is 2"), HaveField("ConsecutiveFailures", BeEquivalentTo(2)))
		Eventually(p.feature(alpha, raw)).Should(givenUp)

		writes := alpha.writesFromNow()
		alpha.catchUp()
		restartAgent()
		// A third attempt would have come within this time.
		Consistently(func() sandbox.Requests { return writes().Where(inOwnNamespace) }).WithTimeout(4 * time.Second).Should(BeEmpty())
		Expect(p.feature(alpha, raw)()).To(givenUp)

		p.update("maxConsecutiveFailures: 2", simple("one"))
		Expect(p.feature(alpha, raw)().ConsecutiveFailures).To(BeZero())
	})

	It("is validateHealths across a restart, which then changes no health", func() {
		alpha.join()
		// An agent that is slow to start would fall silent, and that does change the summary.
		alpha.registration().patch("spec: {consecutiveFailureThreshold: 20}")
		p := clusterProfile("web", deliver(raw, "web", deployment("web", 1)), checksIn("validateHealths", signalCheck("up", raw)))
		Eventually(p.feature(alpha, raw)).Should(beAwaiting("validateHealths"))
		writes := alpha.writesFromNow()
		restartAgent()
		Expect(p.feature(alpha, raw)()).To(beAwaiting("validateHealths"))
		Expect(writes().Where(inOwnNamespace)).To(BeEmpty())

		alpha.apply(signal("up", "go"))
		Eventually(p.healthOn(alpha)).Should(beInGoodHealth())
		alpha.hold()
		Eventually(p.healthOn(alpha)).Should(beFalseFor(configv1.UnhealthyReason, "Deployment"))
		alpha.catchUp()
		version := p.summary(alpha).ResourceVersion
		restartAgent()
		Expect(p.summary(alpha).ResourceVersion).To(Equal(version))
	})

	It("is a pause, also for a removal that was waiting and for the later charts of a sequence", func() {
		alpha.join()
		leaving := provisioned("leaving", deliver(raw, "leaving", namespace("$ID-own"), settings("slow", "one")))
		alpha.configMap("slow").patch("metadata: {finalizers: [example.com/cleanup]}")
		leaving.startDeleting()
		Eventually(leaving.feature(alpha, raw)).Should(beHeldFromRemoval("example.com/cleanup"))
		alpha.hold()
		sequence := clusterProfile("sequence", helmCharts(
			release("first", publish(chart("first", "1.0.0", deployment("first", 1))), "options: {wait: true}"),
			release("second", publish(echoChart("1.0.0")))))
		Eventually(sequence.feature(alpha, configv1.FeatureHelm)).Should(beAwaiting("first"))

		// The agent's copy of the Plan tells when it has heard.
		heard := alpha.object("v1", "Secret", systemNamespace, "capstan-plan")
		version := func() string { return heard.read().GetResourceVersion() }
		var before string
		Eventually(func() bool {
			last := before
			before = version()
			return last == before
		}).WithPolling(500 * time.Millisecond).Should(BeTrue())
		alpha.registration().patch("spec: {paused: true}")
		Eventually(version).ShouldNot(Equal(before))

		alpha.configMap("slow").patch("metadata: {finalizers: null}")
		alpha.setOutcome(sandbox.Succeed)
		Eventually(alpha.revisions).Should(ConsistOf("first.v1 deployed"))
		Consistently(alpha.revisions).Should(HaveLen(1))
		Expect(alpha.namespace("$ID-own").exists()).To(BeTrue())

		alpha.registration().patch("spec: {paused: false}")
		sequence.awaitReadyOn(1)
		Eventually(alpha.namespace("$ID-own").exists).Should(BeFalse())
	})

	It("is a profile's own pause or dry run, which stops its repair and keeps its objects", func() {
		alpha.join()
		spec := []string{withDriftDetection, simple("one")}
		p := provisioned("web", spec...)
		web := alpha.configMap("web")
		expectNoRepair := func() {
			GinkgoHelper()
			alpha.catchUp()
			web.meddle()
			rival := clusterProfile("rival", deliver(raw, "rival", settings("web", "rival")))
			Eventually(rival.feature(alpha, raw)).Should(failWith(p.name))
			rival.delete()
			Consistently(web.value).Should(Equal("meddled"))
		}

		p.object().patch("metadata: {annotations: {" + configv1.ClusterPausedAnnotation + ": 'true'}}")
		Eventually(p.summary).WithArguments(alpha).Should(HaveField("Status.ReconciliationSuspended", true))
		expectNoRepair()
		p.object().patch("metadata: {annotations: {" + configv1.ClusterPausedAnnotation + ": null}}")
		Eventually(web.value).Should(Equal("one"))

		p.edit(spec[1], "syncMode: DryRun")
		Eventually(p.feature(alpha, raw)).Should(HaveField("Status", configv1.FeatureDryRun))
		expectNoRepair()
		p.update(spec...)
		Eventually(web.value).Should(Equal("one"))
		Expect(alpha.logged("Deployed", p)).To(HaveLen(1))
	})

	It("is a hub that comes back with new UIDs and an old revision, until that is confirmed", func() {
		alpha.join()
		old := simple("one")
		p := provisioned("web", old)
		p.update(simple("two"))
		unchanged := alpha.untouched()

		By("registering the cluster anew, with the profile as it was")
		alpha.registration().delete()
		Eventually(p.summaries).Should(BeEmpty())
		Eventually(alpha.clusterAgent().isGone).Should(BeTrue())
		p.edit(old)
		alpha.enrol()
		Eventually(alpha.link).Should(beFalseFor(capstanv1.RestoreUnconfirmedReason))
		alpha.restart()
		unchanged()

		hub.capstanctl("confirm restore")
		p.awaitReadyOn(1)
		Expect(alpha.configMap("web").value()).To(Equal("one"))
	})

	It("is a damaged inventory, which is named and removes nothing", func() {
		alpha.join()
		provisioned("web", simple("one"))
		unchanged := alpha.untouched()
		alpha.kill()

		stored := alpha.storedInventory()
		sound := succeeding(stored.Load(ctx))
		Expect(stored.Save(ctx, new(json.RawMessage(`{"records": {"ClusterProfile/web/Helm": null}}`)))).To(Succeed())
		alpha.start()
		Eventually(alpha.link).Should(beFalseFor(capstanv1.AgentFailingReason, "capstan-inventory", "ClusterProfile/web (Helm) is empty"))
		unchanged()

		Expect(stored.Save(ctx, sound)).To(Succeed())
		alpha.awaitConnected()
	})

	It("is the lack of the hub's own Plan when the hub runs it, since it reads none from the cluster", func() {
		audit := alpha.Audit().FromNow()
		alpha.joinAgentless()
		provisioned("web", simple("one"))
		Expect(succeeding(audit.Requests())).To(And(
			ContainElement(HaveField("Name", "capstan-inventory")), Not(ContainElement(HaveField("Name", "capstan-plan")))))
	})
})
