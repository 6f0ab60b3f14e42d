package e2e

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
)

var _ = Describe("A set", func() {
	picking := func(kind, namespace string, replicas int) object {
		GinkgoHelper()
		set := hub.object(libv1.GroupVersion.String(), kind, namespace, id)
		set.set(selecting("pool"), fmt.Sprint("maxReplicas: ", replicas))
		DeferCleanup(set.delete)
		return set
	}
	following := func() []string {
		return []string{selecting("nobody"), "setRefs: [$ID]", deliver(configv1.FeatureResources, "web", settings("web", "one"))}
	}

	It("keeps its pick until that stops matching, and its profile moves along", func() {
		beta.label("pool")
		set := picking("ClusterSet", "", 1)
		p := clusterProfile("web", following()...)
		p.awaitReadyOn(1)

		alpha.label("pool")
		Eventually(set.field).WithArguments("status.matchingClusterRefs").Should(HaveLen(2))
		Expect(set.field("status.selectedClusterRefs")).To(ConsistOf(HaveKeyWithValue("name", "beta")))

		beta.unlabel()
		Eventually(alpha.configMaps).Should(ConsistOf("web"))
		Eventually(beta.configMaps).Should(BeEmpty())
		Eventually(p.clusters).Should(ConsistOf("alpha"))
	})

	It("that is namespaced picks only there, and says when that is too few", func() {
		alpha.label("pool")
		gamma.label("pool")
		set := picking("Set", tenantNamespace, 2)
		putSource("ConfigMap", id, "namespace: "+tenantNamespace, map[string]any{"data": expanded(files{"all.yaml": settings("web", "one")})})

		p := tenantProfile("web", selecting("nobody"), "setRefs: [$ID]", "policyRefs: [{kind: ConfigMap, name: $ID}]")
		p.awaitReadyOn(1)
		Expect(p.clusters()).To(ConsistOf("gamma"))
		Expect(set.field("status.conditions")).To(ContainElement(HaveKeyWithValue("reason", "TooFewClusters")))
	})

	It("withdraws nothing when its selector cannot be understood", func() {
		alpha.label("pool")
		set := picking("ClusterSet", "", 1)
		clusterProfile("web", following()...).awaitReadyOn(1)

		set.set("clusterSelector: {matchExpressions: [{key: env, operator: Like}]}", "maxReplicas: 1")
		Eventually(set.field).WithArguments("status.conditions").Should(ContainElement(HaveKeyWithValue("message", mention("clusterSelector", "Like"))))
		alpha.catchUp()
		Expect(alpha.configMaps()).To(ConsistOf("web"))
	})

	It("fails over from a cluster that goes down, which is cleared when it returns", Serial, func() {
		alpha.label("pool")
		picking("ClusterSet", "", 1)
		p := clusterProfile("web", following()...)
		p.awaitReadyOn(1)
		beta.label("pool")

		alpha.kill()
		Eventually(beta.configMaps).Should(ConsistOf("web"))
		alpha.start()
		Eventually(alpha.configMaps).Should(BeEmpty())
		Expect(p.clusters()).To(ContainElement("beta"))
	})
})
