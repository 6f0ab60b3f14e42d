package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

var _ = Describe("Selecting clusters", func() {
	var content string
	BeforeEach(func() { content = deliver(configv1.FeatureResources, "web", settings("web", "one")) })

	It("makes one summary for each matching cluster, owned by the profile", func() {
		choose(alpha, gamma)
		p := clusterProfile("web", content)
		p.awaitReadyOn(2)

		Expect(p.clusters()).To(ConsistOf("alpha", "gamma"))
		Expect(p.status().MatchingClusters).To(ConsistOf(HaveField("Name", "alpha"), HaveField("Name", "gamma")))
		summary := p.summary(gamma)
		Expect(summary.Namespace).To(Equal(tenantNamespace))
		Expect(summary.Name).To(Equal(p.name + "-sveltos-gamma"))
		Expect(summary.OwnerReferences).To(ConsistOf(HaveField("UID", p.object().uid())))
		Expect(gamma.configMap("web").value()).To(Equal("one"))
		Expect(beta.configMaps()).To(BeEmpty())
	})

	It("follows a label onto a cluster and off it", func() {
		p := provisioned("web", content)

		choose(beta)
		Eventually(beta.configMap("web").value).Should(Equal("one"))

		alpha.unlabel()
		Eventually(p.clusters).Should(ConsistOf("beta"))
		Expect(alpha.configMaps()).To(BeEmpty())
		Expect(beta.configMaps()).To(ConsistOf("web"))
	})

	It("adds clusterRefs to what the selector matches, each cluster once", func() {
		choose(alpha)
		p := clusterProfile("web", content, `
			clusterRefs:
			- {apiVersion: lib.projectsveltos.io/v1beta1, kind: SveltosCluster, namespace: fleet, name: alpha}
			- {apiVersion: lib.projectsveltos.io/v1beta1, kind: SveltosCluster, namespace: tenant, name: gamma}`)

		p.awaitReadyOn(2)
		Expect(p.clusters()).To(ConsistOf("alpha", "gamma"))
	})

	It("matches nothing with an empty selector", func() {
		p := clusterProfile("web", content, "clusterSelector: {}")

		Eventually(p.ready).Should(be(metav1.ConditionTrue, configv1.NoMatchingClustersReason))
		Expect(p.clusters()).To(BeEmpty())
	})

	It("matches every cluster with a selector for a label that none has", func() {
		p := clusterProfile("web", content, "clusterSelector: {matchExpressions: [{key: $ID, operator: DoesNotExist}]}")

		p.awaitReadyOn(3)
	})

	DescribeTable("stalls, and reads neither all nor none, on",
		func(selector, cause string) {
			p := provisioned("web", content)

			p.edit(content, "clusterSelector: "+selector)
			Eventually(p.stalled).Should(And(be(metav1.ConditionTrue, configv1.InvalidSpecReason), HaveField("Message", mention(cause))))
			alpha.catchUp()
			Expect(p.clusters()).To(ConsistOf("alpha"))
			Expect(alpha.configMap("web").exists()).To(BeTrue())
		},
		Entry("a misspelt key", "{matchLabel: {$ID: chosen}}", "matchLabel"),
		Entry("an unknown operator", "{matchExpressions: [{key: $ID, operator: Resembles}]}", "Resembles"),
		Entry("a malformed string", "'env in ('", "clusterSelector"),
	)
})
