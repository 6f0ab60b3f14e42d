package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

var _ = Describe("A profile with an identity", func() {
	const resources = configv1.FeatureResources
	elsewhere := func(value string) string { return amended(settings("$ID", value), "namespace: default") }

	BeforeEach(func() { choose(alpha) })

	It("gets its rights from a ClusterProfile, and deploys, repairs and removes with those alone", func() {
		own := alpha.ownRequestsFromNow()
		p := deployerProfile("web", withDriftDetection, deliverByAll(settingsOf("one")))
		Eventually(p.feature(alpha, resources)).Should(failWith("ServiceAccount $ID/deployer", "does not exist"))

		provisioned("rights", deliver(resources, "rights", deployerAccount, deployerRole(allVerbs), deployerBinding))
		p.awaitReadyOn(1)
		for _, name := range featureNames() {
			alpha.configMap(name).meddle()
			Eventually(alpha.configMap(name).value).Should(Equal("one"), name)
		}

		// The rights are withdrawn by the same change.
		alpha.unlabel()
		Eventually(alpha.object("v1", "ServiceAccount", id, "deployer").exists).Should(BeFalse())
		Eventually(p.summaries).Should(BeEmpty())
		Expect(alpha.configMaps()).To(BeEmpty())
		Expect(own()).To(BeEmpty())
	})

	It("neither takes, inherits nor keeps alive an object that it has no right to", func() {
		alpha.admitDeployer()
		owner := provisioned("owner", deliver(resources, "owner", elsewhere("owner")))
		theirs := alpha.object("v1", "ConfigMap", "default", "$ID")

		p := deployerProfile("web", "tier: 1", "continueOnError: true", deliver(resources, "web", elsewhere("tenant"), settings("web", "one")))
		Eventually(p.feature(alpha, resources)).Should(failWith("ConfigMap default/$ID", deployerUser, "cannot patch configmaps"))
		Expect(alpha.configMap("web").value()).To(Equal("one"))
		Expect(theirs.value()).To(Equal("owner"))
		Expect(owner.feature(alpha, resources)()).To(beProvisioned())

		owner.delete()
		Expect(theirs.exists()).To(BeFalse())
	})

	It("cannot have a shared namespace deleted for it later, with the agent's rights", func() {
		shared := namespace("$ID-shared")
		owner := provisioned("owner", deliver(resources, "owner", shared))
		occupant := provisioned("occupant", deliver(resources, "occupant", amended(settings("web", "one"), "namespace: $ID-shared")))
		alpha.apply(deployerAccount, amended(deployerBinding, "namespace: $ID-shared"), `
			apiVersion: rbac.authorization.k8s.io/v1
			kind: Role
			metadata: {namespace: $ID-shared, name: deployer}
			rules: [{apiGroups: [""], resources: [namespaces], verbs: [get, patch]}]`)
		p := deployerProfile("sharer", deliver(resources, "sharer", shared))
		p.awaitReadyOn(1)

		owner.delete()
		p.delete()
		alpha.object("rbac.authorization.k8s.io/v1", "Role", "$ID-shared", "deployer").delete()
		alpha.object("rbac.authorization.k8s.io/v1", "RoleBinding", "$ID-shared", "deployer").delete()
		occupant.delete()
		alpha.catchUp()
		Consistently(alpha.namespace("$ID-shared").exists).Should(BeTrue())
	})

	It("has its drift repaired without the right to watch", func() {
		alpha.apply(deployerAccount, deployerRole("get, create, patch, delete"), deployerBinding)
		p := deployerProfile("web", withDriftDetection, deliver(resources, "web", settings("web", "one")))
		p.awaitReadyOn(1)

		alpha.configMap("web").delete()
		Eventually(alpha.configMap("web").value).Should(Equal("one"))
		Expect(alpha.log().Lines()).NotTo(ContainElement(mention("Failed to watch", deployerUser)))
	})

	It("says that drift cannot be repaired once its rights are gone", func() {
		alpha.admitDeployer()
		p := deployerProfile("web", withDriftDetection, deliver(resources, "web", settings("web", "one")))
		p.awaitReadyOn(1)

		alpha.apply(deployerRole("get, list, watch"))
		alpha.awaitDeployerMay("patch", false)
		alpha.configMap("web").meddle()
		Eventually(p.feature(alpha, resources)).Should(failWith("cannot be repaired", "forbidden"))
		Expect(alpha.configMap("web").value()).To(Equal("meddled"))

		alpha.apply(deployerRole(allVerbs))
		Eventually(p.feature(alpha, resources)).Should(beProvisioned())
		Expect(alpha.configMap("web").value()).To(Equal("one"))
	})

	DescribeTable("ends its removal, and lists what it leaves behind", func(revoke func()) {
		alpha.admitDeployer()
		own := alpha.ownRequestsFromNow()
		p := deployerProfile("web", deliverByAll(settingsOf("one")))
		p.awaitReadyOn(1)

		revoke()
		p.delete()
		Expect(alpha.configMaps()).To(ConsistOf(featureNames()))
		Expect(own()).To(BeEmpty())
		Expect(alpha.logged("Left behind, for lack of rights", p)).To(HaveLen(3))
		Eventually(p.events("LeftBehind")).Should(ContainElement(mention("ConfigMap $ID/resources", "ConfigMap $ID/kustomize", "release $ID/helm")))
	},
		Entry("when its account has been deleted", func() { alpha.object("v1", "ServiceAccount", id, "deployer").delete() }),
		Entry("when it may no longer delete", func() {
			alpha.apply(deployerRole("get, list, watch, create, update, patch"))
			alpha.awaitDeployerMay("delete", false)
		}),
	)
})
