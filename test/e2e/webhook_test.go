package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

var _ = Describe("A deployed webhook that refuses every write, the agent's own included", Serial, func() {
	// Its Service does not exist, so the API server has nothing to call.
	gate := func(failurePolicy string) string {
		return deliver(configv1.FeatureResources, "gate", `
			apiVersion: admissionregistration.k8s.io/v1
			kind: ValidatingWebhookConfiguration
			metadata: {name: $ID}
			webhooks:
			- name: gate.example.com
			  admissionReviewVersions: [v1]
			  sideEffects: None
			  failurePolicy: `+failurePolicy+`
			  clientConfig: {service: {namespace: $ID, name: absent}}
			  rules: [{apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], operations: [CREATE, UPDATE, DELETE]}]`)
	}
	write := func() error { return alpha.tryApply(merged(settings("probe", noise(1)))) }

	var p profile
	BeforeEach(func() {
		DeferCleanup(func() {
			alpha.object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "", id).delete()
			Eventually(write).Should(Succeed())
		})
		choose(alpha)
		p = clusterProfile("gate", gate("Fail"))
		Eventually(write).Should(MatchError(mention("gate.example.com")))
	})

	It("is mended by an edit to its profile, even after the agent has restarted", func() {
		alpha.kill()
		alpha.start()

		p.update(gate("Ignore"))
		Eventually(write).Should(Succeed())
	})

	It("fails other profiles by name until its own is deleted", func() {
		other := clusterProfile("web", deliver(configv1.FeatureResources, "web", settings("web", "one")))
		Eventually(other.feature(alpha, configv1.FeatureResources)).Should(failWith("gate.example.com"))

		p.delete()
		other.awaitReady()
	})
})
