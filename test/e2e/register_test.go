package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

var _ = Describe("Registration", sharingClusters, func() {
	withOwnClusters(ownClusters{spokes: 2})
	registerAlpha := func() string {
		return "register cluster alpha -n $ID --labels $ID=chosen --spoke-kubeconfig " + alpha.Kubeconfig
	}

	It("applies the agent itself, given the spoke's kubeconfig, and can be run again", func() {
		printed := hub.capstanctl(registerAlpha())
		expectNoTrace(alpha.credential().decoded("token"), printed)
		Eventually(alpha.link).Should(be(metav1.ConditionFalse, capstanv1.NeverConnectedReason))
		alpha.startAgent()
		p := provisioned("web", deliverByAll(settingsOf("one")))
		unchanged, mailbox := alpha.untouched(), alpha.agent().Mailbox

		hub.capstanctl(registerAlpha() + " --spoke-context alpha")
		alpha.catchUp()
		p.awaitReadyOn(1)
		unchanged()
		Expect(alpha.agent().Mailbox).To(Equal(mailbox))
	})

	It("registers nothing when the spoke's context does not exist", func() {
		Expect(hub.Capstanctl(ctx, "register", "cluster", "alpha", "-n", id, "--spoke-kubeconfig", alpha.Kubeconfig, "--spoke-context", "absent")).
			Error().To(MatchError(mention("exit status 1", `"absent"`)))
		Expect(alpha.registration().exists()).To(BeFalse())
	})

	It("is undone by deregister, which revokes the credential and leaves the add-ons for a later return", func() {
		alpha.join()
		p := provisioned("web", deliverByAll(settingsOf("one")))
		unchanged, token, mailbox := alpha.untouched(), alpha.credential().decoded("token"), alpha.agent().Mailbox

		hub.capstanctl("deregister cluster alpha -n $ID")
		Expect(alpha.registration().isGone()).To(BeTrue())
		expectRevoked(token, mailbox)
		Eventually(p.summaries).Should(BeEmpty())
		Eventually(advice(alpha.program)).Should(ConsistOf(mention("revoked", "register")))
		unchanged()

		alpha.enrol()
		p.awaitReadyOn(1)
		unchanged()
	})

	It("is undone by deregister --withdraw, which returns when the add-ons are gone", func() {
		alpha.join()
		provisioned("web", deliverByAll(settingsOf("one")))

		hub.capstanctl("deregister cluster alpha -n $ID --withdraw")
		Expect(alpha.configMaps()).To(BeEmpty())
		Expect(alpha.revisions()).To(BeEmpty())
		Expect(alpha.registration().isGone()).To(BeTrue())
	})

	It("gives nothing to a second cluster with the same credential, until it is registered in the first one's place", func() {
		manifest := alpha.register()
		Expect(alpha.KubectlApply(ctx, manifest)).To(Succeed())
		alpha.startAgent()
		p := provisioned("web", deliver(configv1.FeatureResources, "web", settings("web", "one")))

		Expect(beta.KubectlApply(ctx, manifest)).To(Succeed())
		beta.startAgent()
		Eventually(advice(beta.program)).Should(ConsistOf(mention("another cluster")))
		p.update(deliver(configv1.FeatureResources, "web", settings("web", "two")))
		Expect(alpha.configMap("web").value()).To(Equal("two"))
		Expect(beta.configMaps()).To(BeEmpty())

		By("not letting the second stand in for the first")
		alpha.kill()
		alpha.awaitSilent()
		Expect(beta.configMaps()).To(BeEmpty())
		Expect(advice(beta.program)()).To(HaveLen(1))

		Expect(beta.KubectlApply(ctx, alpha.register())).To(Succeed())
		Eventually(beta.configMap("web").value).Should(Equal("two"))
		p.awaitReadyOn(1)
	})

	It("lets the hub manage itself as mgmt/mgmt", func() {
		self := &cluster{Cluster: hub.Cluster, registeredIn: "mgmt"}
		hub.capstanctl("init --manage-self --hub-url " + hub.Config.Host)
		DeferCleanup(hub.capstanctl, "deregister cluster mgmt -n mgmt")
		self.startAgent()

		p := clusterProfile("web", deliver(configv1.FeatureHelm, "web", settings("web", "one")),
			"clusterRefs: [{apiVersion: lib.projectsveltos.io/v1beta1, kind: SveltosCluster, namespace: mgmt, name: mgmt}]")
		p.awaitReadyOn(1)
		Expect(hub.configMap("web").value()).To(Equal("one"))

		hub.capstanctl("init --manage-self --hub-url " + hub.Config.Host)
		p.delete()
		Expect(hub.configMap("web").exists()).To(BeFalse())
	})
})
