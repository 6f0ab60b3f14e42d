package e2e

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
)

var _ = Describe("Status", func() {
	It("gives each feature its own state and hash, and changes only the hash of the one edited", func() {
		others := deliver(configv1.FeatureKustomize, "kustomize", settings("kustomize", "one")) + "\n" +
			deliver(configv1.FeatureHelm, "helm", settings("helm", "one"))
		p := provisioned("web", others, deliver(configv1.FeatureResources, "resources", settings("resources", "one")))
		before := map[configv1.FeatureID][]byte{}
		for _, feature := range allFeatures() {
			state := p.feature(alpha, feature)()
			Expect(state).To(And(beProvisioned(), HaveField("Hash", Not(BeEmpty())), HaveField("LastAppliedTime", Not(BeNil()))))
			before[feature] = state.Hash
		}

		p.update(others, deliver(configv1.FeatureResources, "resources", settings("resources", "two")))
		Expect(p.feature(alpha, configv1.FeatureResources)().Hash).NotTo(Equal(before[configv1.FeatureResources]))
		Expect(p.feature(alpha, configv1.FeatureKustomize)().Hash).To(Equal(before[configv1.FeatureKustomize]))
		Expect(p.feature(alpha, configv1.FeatureHelm)().Hash).To(Equal(before[configv1.FeatureHelm]))
		Expect(p.summary(alpha).Status.Revision).To(And(Not(BeEmpty()), Equal(p.status().Revision)))
	})

	It("lets kubectl wait return, straight after an edit, only once every cluster has that edit", func() {
		echo := publish(echoChart("1.0.0"))
		choose(spokes...)
		p := clusterProfile("web", helmCharts(release("web", echo)))
		p.awaitReadyOn(3)

		for edit := range 3 {
			value := fmt.Sprint("edit-", edit)
			p.edit(helmCharts(release("web", echo, values("value: "+value))))
			hub.kubectl("wait --for=condition=Ready clusterprofile/" + p.name)
			for _, spoke := range spokes {
				Expect(spoke.configMap("web").value()).To(Equal(value), spoke.Name)
			}
		}
	})

	It("keeps a profile unready while one cluster is still at work", func() {
		beta.hold()
		choose(alpha, beta)
		p := clusterProfile("web", helmCharts(release("web", publish(chart("web", "1.0.0", deployment("web", 1))), "options: {wait: true}")))

		Eventually(p.counts).Should(Equal(configv1.ClusterCounts{Matched: 2, Ready: 1, Provisioning: 1}))
		Expect(p.ready()).To(be(metav1.ConditionFalse, configv1.ProvisioningReason))
		Expect(condition(p.status().Conditions, configv1.ReconcilingCondition)).To(HaveField("Status", metav1.ConditionTrue))
		Expect(p.status().ReadyClusters).To(Equal("1/2"))
	})

	It("groups the clusters that fail for the same cause", func() {
		choose(spokes...)
		p := clusterProfile("web", policyRefs(fromConfigMap("absent")))

		Eventually(p.status).Should(HaveField("Failures", ConsistOf(And(
			HaveField("Count", int32(3)),
			HaveField("Message", mention("absent")),
			HaveField("Clusters", ConsistOf("fleet/alpha", "fleet/beta", "tenant/gamma")),
		))))
		Expect(p.ready()).To(be(metav1.ConditionFalse, configv1.FailedReason))
	})
})

var _ = Describe("A silent cluster", Serial, func() {
	It("leaves the ready count, keeps matching and its add-ons, and catches up when it returns", func() {
		choose(alpha, beta)
		kept := clusterProfile("kept", deliver(configv1.FeatureResources, "kept", settings("kept", "one")))
		dropped := clusterProfile("dropped", deliver(configv1.FeatureHelm, "dropped", settings("dropped", "one")))
		kept.awaitReadyOn(2)
		dropped.awaitReadyOn(2)
		uid := beta.configMap("kept").uid()

		beta.kill()
		Eventually(kept.counts).Should(Equal(configv1.ClusterCounts{Matched: 2, Ready: 1, Silent: 1}))
		Expect(kept.ready()).To(And(HaveField("Status", Not(Equal(metav1.ConditionTrue))), HaveField("Reason", configv1.ClustersNotReadyReason)))
		Eventually(kept.readyOn(beta)).Should(be(metav1.ConditionUnknown, configv1.ClusterNotReadyReason))
		Eventually(beta.status).Should(And(HaveField("Ready", false), HaveField("ConnectionStatus", libv1.ConnectionDown)))
		Expect(hub.kubectl("get sveltoscluster -n fleet beta")).To(mention("Silent"))

		By("editing one profile and deleting the other, which does not wait for the cluster")
		kept.edit(deliver(configv1.FeatureResources, "kept", settings("kept", "two")))
		dropped.delete()
		Expect(beta.configMaps()).To(ConsistOf("kept", "dropped"))

		beta.start()
		kept.awaitReadyOn(2)
		Expect(beta.configMap("kept").value()).To(Equal("two"))
		Expect(beta.configMap("kept").uid()).To(Equal(uid))
		Eventually(beta.configMaps).Should(ConsistOf("kept"))
	})
})
