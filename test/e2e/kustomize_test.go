package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

var _ = Describe("The Kustomize feature", func() {
	tree := func(replicas string) files {
		return files{
			"base/kustomization.yaml": "resources: [web.yaml]",
			"base/web.yaml":           deployment("web", 1),
			"production/kustomization.yaml": `
				resources: [../base]
				namePrefix: production-
				replicas: [{name: web, count: ` + replicas + `}]`,
			"extras/kustomization.yaml": `
				apiVersion: kustomize.config.k8s.io/v1alpha1
				kind: Component
				resources: [extra.yaml]`,
			"extras/extra.yaml": settings("extra", "one"),
		}
	}

	It("builds an overlay on its base, and again when the tarball changes", func() {
		putKustomization("web", tree("3"))
		provisioned("web", kustomizationRefs(fromConfigMap("web", "path: production")))
		Expect(alpha.deployments()).To(ConsistOf("production-web"))
		Expect(alpha.deployment("production-web").replicas()).To(BeEquivalentTo(3))

		putKustomization("web", tree("5"))
		Eventually(alpha.deployment("production-web").replicas).Should(BeEquivalentTo(5))
	})

	It("reads a tarball from a Secret", func() {
		putSource("Secret", "web", "", map[string]any{"type": configv1.ContentSecretType, "data": tarball(tree("3"))})

		provisioned("web", kustomizationRefs(fromSecret("web", "path: base")))
		Expect(alpha.deployments()).To(ConsistOf("web"))
	})

	It("adds components, and prunes what they brought when they are taken out", func() {
		putKustomization("web", tree("3"))
		p := provisioned("web", kustomizationRefs(fromConfigMap("web", "path: base", "components: [../extras]")))
		Expect(alpha.configMaps()).To(ConsistOf("extra"))

		p.update(kustomizationRefs(fromConfigMap("web", "path: base")))
		Expect(alpha.configMaps()).To(BeEmpty())
		Expect(alpha.deployments()).To(ConsistOf("web"))
	})

	It("moves everything to the target namespace, which it creates", func() {
		putKustomization("web", tree("3"))
		provisioned("web", kustomizationRefs(fromConfigMap("web", "path: base", "targetNamespace: $ID-target")))

		Expect(alpha.object("apps/v1", "Deployment", "$ID-target", "web").exists()).To(BeTrue())
		Expect(alpha.deployments()).To(BeEmpty())
	})

	DescribeTable("fails, naming the source and keeping what is deployed, on",
		func(broken files, cause string) {
			putKustomization("web", tree("3"))
			p := provisioned("web", kustomizationRefs(fromConfigMap("web", "path: base")))

			putKustomization("web", broken)
			Eventually(p.feature(alpha, configv1.FeatureKustomize)).Should(failWith("$ID/web", cause))
			Expect(alpha.deployments()).To(ConsistOf("web"))

			putKustomization("web", tree("3"))
			Eventually(p.feature(alpha, configv1.FeatureKustomize)).Should(beProvisioned())
		},
		Entry("a path that is not in the tarball", files{"other/kustomization.yaml": "resources: []"}, "base"),
		Entry("a missing file", files{"base/kustomization.yaml": "resources: [absent.yaml]"}, "absent.yaml"),
		Entry("a file outside the tarball", files{"base/kustomization.yaml": "resources: [../../outside.yaml]"}, "outside.yaml"),
	)
})
