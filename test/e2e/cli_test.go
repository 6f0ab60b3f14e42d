package e2e

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/sandbox"
)

var _ = Describe("capstanctl", func() {
	It("describes a profile and a cluster, with the cause of a failure", func() {
		choose(alpha)
		p := clusterProfile("web", deliver(configv1.FeatureHelm, "web", settings("web", "one")), policyRefs(fromConfigMap("absent")))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(beProvisioned())
		Eventually(p.counts).Should(HaveField("Failed", int32(1)))

		Expect(hub.capstanctl("describe profile " + p.name)).To(mention("alpha", "Failed", "$ID/absent"))
		Expect(hub.capstanctl("describe cluster alpha -n fleet")).To(mention(p.name, "Provisioned", "Failed", "$ID/absent"))
	})

	It("fails, naming it, on something that does not exist", func() {
		Expect(hub.Capstanctl(ctx, "describe", "profile", id)).Error().To(MatchError(MatchRegexp(`exit status 1: .*` + id)))
	})

	It("tells its version", func() {
		Expect(hub.capstanctl("version")).NotTo(BeEmpty())
	})

	It("can run init again on a working hub, and disturbs nothing", Serial, func() {
		p := provisioned("web", deliverByAll(settingsOf("one")))
		writes := alpha.writesFromNow()

		hub.capstanctl("init --hub-url " + hub.Config.Host)
		alpha.catchUp()
		p.awaitReadyOn(1)
		Expect(writes().Where(inOwnNamespace)).To(BeEmpty())
	})
})

var _ = Describe("Hub and agent", Serial, func() {
	It("work as plain processes, with no other flags, against bare API servers, and again within 20 s of being killed", func() {
		bareBox, bareFleet := startFleet(ctx, sandbox.FleetOptions{ClusterOptions: sandbox.ClusterOptions{Bare: true}, Hub: "hub"})
		spoke := &cluster{
			Cluster:      succeeding(bareBox.StartClusters(ctx, sandbox.ClusterOptions{Bare: true}, "spoke"))[0],
			registeredIn: fleetNamespace,
		}
		sharedHub, sharedSpokes := hub, spokes
		hub, spokes = &cluster{Cluster: bareFleet.Hub.Cluster, program: bareFleet.Hub.Program}, []*cluster{spoke}
		DeferCleanup(func() { hub, spokes, profiles = sharedHub, sharedSpokes, nil })
		hub.apply(namespace(id))
		spoke.apply(namespace(id))

		By("selecting a cluster whose agent has not joined")
		manifest := succeeding(hub.Register(ctx, sandbox.Registration{Namespace: fleetNamespace, Name: "spoke", Labels: map[string]string{id: "chosen"}}))
		p := clusterProfile("web", deliverByAll(settingsOf("one")))
		Eventually(p.ready).Should(HaveField("Reason", configv1.ClustersNotReadyReason))
		Expect(spoke.isConnected()).To(BeFalse())

		By("starting the agent before it has a credential")
		Expect(spoke.KubectlApply(ctx, manifest)).To(Succeed())
		spoke.object("v1", "Secret", systemNamespace, "capstan-hub").delete()
		spoke.program = succeeding(bareBox.StartProgram(ctx, spoke.Cluster, sandbox.AgentProgram)).Program
		Consistently(spoke.program.Check).Should(Succeed())
		Expect(spoke.KubectlApply(ctx, manifest)).To(Succeed())
		p.awaitReadyOn(1)
		Expect(spoke.configMaps()).To(ConsistOf(featureNames()))

		By("killing both")
		for _, member := range []*cluster{hub, spoke} {
			member.kill()
			member.start()
		}
		p.edit(deliverByAll(settingsOf("two")))
		Eventually(p.ready).WithTimeout(20 * time.Second).Should(HaveField("Reason", configv1.ProvisionedReason))

		By("withdrawing with no garbage collector")
		p.delete()
		Expect(p.summaries()).To(BeEmpty())
		Expect(spoke.configMaps()).To(BeEmpty())

		Expect(spoke.program.Stop()).To(Succeed())
		Expect(hub.program.Stop()).To(Succeed())
	})
})
