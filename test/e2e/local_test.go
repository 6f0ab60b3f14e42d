package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

var _ = Describe("An item with deploymentType Local", func() {
	const local = "deploymentType: Local"
	perCluster := settings("for-{{ .Cluster.metadata.name }}", "one")
	resources := func(p profile) func() configv1.FeatureSummary { return p.feature(alpha, configv1.FeatureResources) }

	It("is applied to the hub for each cluster, beside the Remote ones, and withdrawn with that cluster", func() {
		putTemplate("records", files{"all.yaml": documents(perCluster, settings("common", "one"))})
		putKustomization("tree", files{"kustomization.yaml": "resources: [all.yaml]", "all.yaml": settings("built", "one")})
		putConfigMap("remote", files{"all.yaml": settings("web", "one")})
		choose(alpha, beta)
		p := clusterProfile("dns", policyRefs(fromConfigMap("remote"), fromConfigMap("records", local)), kustomizationRefs(fromConfigMap("tree", local)))
		p.awaitReadyOn(2)
		Expect(hub.configMaps()).To(ContainElements("for-alpha", "for-beta", "common", "built"))
		Expect(alpha.configMaps()).To(ConsistOf("web"))
		common := hub.configMap("common").uid()

		alpha.unlabel()
		p.awaitReadyOn(1)
		Expect(hub.configMap("for-alpha").exists()).To(BeFalse())
		Expect(hub.configMap("common").uid()).To(Equal(common))

		p.delete()
		Expect(hub.configMaps()).To(ConsistOf("records", "tree", "remote"))
	})

	It("is updated, repaired and pruned", func() {
		putConfigMap("records", files{"all.yaml": documents(settings("kept", "one"), settings("dropped", "one"))})
		p := provisioned("dns", withDriftDetection, policyRefs(fromConfigMap("records", local)))

		putConfigMap("records", files{"all.yaml": settings("kept", "two")})
		Eventually(hub.configMaps).Should(ConsistOf("records", "kept"))
		p.awaitReady()
		hub.configMap("kept").meddle()
		Eventually(hub.configMap("kept").value).Should(Equal("two"))

		p.update(deliver(configv1.FeatureResources, "web", settings("web", "one")))
		Expect(hub.configMap("kept").exists()).To(BeFalse())
	})

	It("holds back the Remote ones while it fails, and names the right that is lacking", func() {
		putConfigMap("records", files{"all.yaml": deployment("server", 1)})
		putConfigMap("remote", files{"all.yaml": settings("web", "one")})
		choose(alpha)
		p := clusterProfile("dns", policyRefs(fromConfigMap("records", local), fromConfigMap("remote")))

		Eventually(resources(p)).Should(failWith("on the hub", "capstan-local", "Deployment $ID/server"))
		Expect(alpha.configMaps()).To(BeEmpty())
		putConfigMap("records", files{"all.yaml": settings("record", "one")})
		p.awaitReady()
		Expect(alpha.configMaps()).To(ConsistOf("web"))
	})

	It("passes in place to the profile that a cluster moves to, as do the Remote ones", func() {
		putTemplate("records", files{"all.yaml": perCluster})
		putConfigMap("remote", files{"all.yaml": settings("web", "one")})
		both := policyRefs(fromConfigMap("records", local), fromConfigMap("remote"))
		old := provisioned("old", both)
		next := clusterProfile("next", both, selecting("next"))
		onHub, onSpoke := hub.configMap("for-alpha").uid(), alpha.configMap("web").uid()

		alpha.label("next")
		next.awaitReadyOn(1)
		Eventually(old.clusters).Should(BeEmpty())
		Expect(hub.configMap("for-alpha").uid()).To(Equal(onHub))
		Expect(alpha.configMap("web").uid()).To(Equal(onSpoke))
	})

	It("stays while the profile that takes over cannot be rendered", func() {
		putConfigMap("records", files{"all.yaml": settings("record", "old")})
		old := provisioned("old", policyRefs(fromConfigMap("records", local)))
		next := clusterProfile("next", policyRefs(fromConfigMap("late", local)), selecting("next"))
		next.awaitReason(configv1.NoMatchingClustersReason)
		uid := hub.configMap("record").uid()

		alpha.label("next")
		Eventually(resources(next)).Should(failWith("late"))
		Eventually(resources(old)).Should(HaveField("Awaiting", ContainElement(mention(next.name))))
		Consistently(hub.configMap("record").exists).Should(BeTrue())

		putConfigMap("late", files{"all.yaml": settings("record", "next")})
		next.awaitReadyOn(1)
		Eventually(old.summaries).Should(BeEmpty())
		Expect(hub.configMap("record").value()).To(Equal("next"))
		Expect(hub.configMap("record").uid()).To(Equal(uid))
	})

	It("is left to another cluster, and does not wait for a successor that conflicts over it", func() {
		putConfigMap("records", files{"all.yaml": settings("record", "one")})
		choose(alpha, beta)
		old := clusterProfile("old", policyRefs(fromConfigMap("records", local)))
		next := clusterProfile("next", policyRefs(fromConfigMap("records", local)), selecting("next"))
		old.awaitReadyOn(2)
		next.awaitReason(configv1.NoMatchingClustersReason)

		beta.label("next")
		Eventually(next.feature(beta, configv1.FeatureResources)).Should(failWith("on the hub", old.name))
		Eventually(old.summaries).Should(HaveLen(1))
		Expect(hub.configMap("record").exists()).To(BeTrue())
	})

	It("lets its Remote ones be taken over in place, though a conflict has held them back", func() {
		putConfigMap("records", files{"all.yaml": settings("record", "one")})
		putConfigMap("remote", files{"all.yaml": settings("web", "one")})
		both := policyRefs(fromConfigMap("records", local), fromConfigMap("remote"))
		old := provisioned("old", both)
		next := clusterProfile("next", both)
		Eventually(resources(next)).Should(failWith("on the hub", old.name))
		onHub, onSpoke := hub.configMap("record").uid(), alpha.configMap("web").uid()

		old.delete()
		next.awaitReady()
		Expect(hub.configMap("record").uid()).To(Equal(onHub))
		Expect(alpha.configMap("web").uid()).To(Equal(onSpoke))
	})

	It("does not change while its profile is stalled", func() {
		putTemplate("records", files{"all.yaml": settings("record", "{{ .Cluster.metadata.labels.$ID }}")})
		spec := []string{alpha.byName(), policyRefs(fromConfigMap("records", local))}
		p := provisioned("dns", spec...)
		p.edit(append(spec, "clusterSelector: {matchLabel: {a: b}}")...)
		Eventually(p.stalled).Should(HaveField("Reason", configv1.InvalidSpecReason))

		alpha.label("changed")
		Eventually(resources(p)).Should(beAwaiting("valid"))
		Expect(hub.configMap("record").value()).To(Equal("chosen"))
		p.update(spec...)
		Eventually(hub.configMap("record").value).Should(Equal("changed"))
	})

	It("stays with LeavePolicies", func() {
		putConfigMap("records", files{"all.yaml": settings("record", "one")})
		provisioned("dns", "stopMatchingBehavior: LeavePolicies", policyRefs(fromConfigMap("records", local))).delete()
		Expect(hub.configMap("record").exists()).To(BeTrue())
	})

	It("of a Profile reaches only that Profile's namespace", func() {
		put := func(manifest string) {
			putSource("ConfigMap", id, "namespace: "+tenantNamespace, map[string]any{"data": expanded(files{"all.yaml": manifest})})
		}
		put(settings("stray", "one"))
		choose(gamma)
		p := tenantProfile("dns", "policyRefs: [{kind: ConfigMap, name: $ID, "+local+"}]")
		Eventually(p.feature(gamma, configv1.FeatureResources)).Should(failWith("$ID/stray", "its own namespace"))
		Expect(hub.configMaps()).To(BeEmpty())

		put(amended(settings("$ID-own", "one"), "namespace: "+tenantNamespace))
		p.awaitReady()
		Expect(hub.object("v1", "ConfigMap", tenantNamespace, "$ID-own").exists()).To(BeTrue())
	})

	It("passes in place from a ClusterProfile that is withdrawn to a Profile", func() {
		put := files{"all.yaml": amended(settings("$ID-record", "one"), "namespace: "+tenantNamespace)}
		putConfigMap("records", put)
		putSource("ConfigMap", id, "namespace: "+tenantNamespace, map[string]any{"data": expanded(put)})
		choose(gamma)
		old := clusterProfile("old", policyRefs(fromConfigMap("records", local)))
		next := tenantProfile("next", "policyRefs: [{kind: ConfigMap, name: $ID, "+local+"}]", selecting("next"))
		old.awaitReadyOn(1)
		next.awaitReason(configv1.NoMatchingClustersReason)
		record := hub.object("v1", "ConfigMap", tenantNamespace, "$ID-record")
		uid := record.uid()

		gamma.label("next")
		next.awaitReadyOn(1)
		Eventually(old.summaries).Should(BeEmpty())
		Expect(record.uid()).To(Equal(uid))
	})

	It("keeps its random values, and causes no write, when the hub restarts", Serial, func() {
		putTemplate("records", files{"all.yaml": settings("password", "{{ randAlphaNum 16 }}")})
		p := provisioned("dns", policyRefs(fromConfigMap("records", local)))
		password := hub.configMap("password").value()
		alpha.catchUp()
		before := p.summary(alpha).ResourceVersion

		hub.restart()
		alpha.catchUp()
		Expect(hub.configMap("password").value()).To(Equal(password))
		Expect(p.summary(alpha).ResourceVersion).To(Equal(before))
		p.delete()
		Expect(hub.configMap("password").exists()).To(BeFalse())
	})
})
