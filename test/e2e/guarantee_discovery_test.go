package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/sandbox"
)

var _ = Describe("A broken API group is not our problem", Serial, func() {
	// gadgets adds a working aggregated API. Nothing else uses beta meanwhile, so it stores the objects.
	gadgets := func(in *cluster) *sandbox.AggregatedAPI {
		GinkgoHelper()
		api := succeeding(in.StartAggregatedAPI(ctx, in.Name+"."+id+".example.com", beta.Cluster))
		DeferCleanup(func() error { return api.Close(ctx) })
		return api
	}
	gadget := func(name string) string {
		return "apiVersion: alpha.$ID.example.com/v1\nkind: Gadget\nmetadata: {name: " + name + "}"
	}
	storedGadget := func(name string) object {
		return beta.object("alpha.$ID.example.com/v1", "Gadget", "", name)
	}
	takeAggregatedAPIDown := func(in *cluster) {
		GinkgoHelper()
		Expect(gadgets(in).TakeDown(ctx)).To(Succeed())
	}
	listGroupThatIsNotFound := func(in *cluster) {
		GinkgoHelper()
		Expect(gadgets(in).AnswerNotFound(ctx)).To(Succeed())
	}

	DescribeTable("starts, installs, upgrades, prunes, repairs and withdraws in all three features when spoke and hub have",
		func(breakGroup func(*cluster)) {
			for _, member := range []*cluster{alpha, hub} {
				breakGroup(member)
				member.kill()
				member.start()
			}

			p := provisioned("web", withDriftDetection, deliverByAll(func(name string) string {
				return documents(settings(name, "one"), settings(name+"-dropped", "one"))
			}))
			Expect(alpha.configMaps()).To(HaveLen(6))

			p.update(withDriftDetection, deliverByAll(settingsOf("two")))
			Expect(alpha.configMaps()).To(ConsistOf(featureNames()))

			for _, name := range featureNames() {
				alpha.configMap(name).meddle()
				Eventually(alpha.configMap(name).value).Should(Equal("two"))
			}

			p.delete()
			Expect(alpha.configMaps()).To(BeEmpty())
			Expect(alpha.revisions()).To(BeEmpty())
		},
		Entry("an aggregated API that is down", takeAggregatedAPIDown),
		Entry("a listed group that answers 404", listGroupThatIsNotFound),
	)

	It("withdraws all else of a profile while one of its objects cannot be reached", func() {
		api := gadgets(alpha)
		p := provisioned("web",
			deliver(configv1.FeatureResources, "web", gadget("one"), settings("resources", "one")),
			deliver(configv1.FeatureHelm, "web", settings("helm", "one")))
		Expect(api.TakeDown(ctx)).To(Succeed())

		p.startDeleting()
		Eventually(p.feature(alpha, configv1.FeatureResources)).Should(failWith("alpha.$ID.example.com"))
		Eventually(alpha.configMaps).Should(BeEmpty())

		Expect(api.BringUp(ctx)).To(Succeed())
		p.awaitGone()
		Expect(storedGadget("one").exists()).To(BeFalse())
	})

	It("fails an object of the broken group alone, naming the group, and recovers with it", func() {
		api := gadgets(alpha)
		Expect(api.TakeDown(ctx)).To(Succeed())
		choose(alpha)
		p := clusterProfile("web", deliver(configv1.FeatureResources, "web", gadget("one"), settings("web", "one")))
		Eventually(p.feature(alpha, configv1.FeatureResources)).Should(failWith("alpha.$ID.example.com"))
		Eventually(alpha.configMaps).Should(ConsistOf("web"))

		Expect(api.BringUp(ctx)).To(Succeed())
		p.awaitReady()
		Expect(storedGadget("one").exists()).To(BeTrue())
		p.delete()
	})

	It("does not take the objects of a broken group for gone, and prunes them when it is back", func() {
		api := gadgets(alpha)
		p := provisioned("web", deliver(configv1.FeatureResources, "web", gadget("one"), settings("web", "one")))
		Expect(api.TakeDown(ctx)).To(Succeed())

		p.edit(deliver(configv1.FeatureResources, "web", settings("web", "two")))
		Eventually(alpha.configMap("web").value).Should(Equal("two"))
		Eventually(p.feature(alpha, configv1.FeatureResources)).Should(failWith("alpha.$ID.example.com"))

		Expect(api.BringUp(ctx)).To(Succeed())
		p.awaitReady()
		Expect(storedGadget("one").exists()).To(BeFalse())
	})

	It("does not let a chart's capabilities lose a group that is only down", func() {
		api := gadgets(alpha)
		conditional := func(value string) string {
			return deliver(configv1.FeatureHelm, "web", settings("web", value),
				`{{ if .Capabilities.APIVersions.Has "alpha.$ID.example.com/v1" }}`+settings("for-gadgets", "one")+"\n{{ end }}")
		}
		p := provisioned("web", conditional("one"))
		Eventually(alpha.configMaps).Should(ConsistOf("web", "for-gadgets"))
		uid := alpha.configMap("for-gadgets").uid()

		Expect(api.TakeDown(ctx)).To(Succeed())
		alpha.kill()
		alpha.start()
		p.update(conditional("two"))
		Expect(alpha.configMap("for-gadgets").uid()).To(Equal(uid))
	})

	It("provisions a v1alpha1 profile with a string selector and a Namespace as kubectl prints it", func() {
		takeAggregatedAPIDown(alpha)
		p := track(configv1.ClusterProfileKind, "", "old")
		Expect(hub.KubectlApply(ctx, text(`
			apiVersion: v1
			kind: ConfigMap
			metadata:
			  name: $ID
			  namespace: default
			data:
			  namespace.yaml: |
			    apiVersion: v1
			    kind: Namespace
			    metadata:
			      creationTimestamp: null
			      name: $ID-made
			      namespace: default
			    spec: {}
			    status: {}
			---
			apiVersion: config.projectsveltos.io/v1alpha1
			kind: ClusterProfile
			metadata:
			  name: $ID-old
			spec:
			  clusterSelector: env=dev
			  policyRefs:
			  - name: $ID
			    namespace: default
			    kind: ConfigMap`))).To(Succeed())

		p.awaitReadyOn(1)
		Expect(p.feature(alpha, configv1.FeatureResources)()).To(beProvisioned())
		Expect(alpha.namespace("$ID-made").exists()).To(BeTrue())
	})
})
