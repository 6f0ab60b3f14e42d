package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/repository"
)

var _ = Describe("Bad input", func() {
	Context("among manifests", func() {
		var p profile
		var resources func() configv1.FeatureSummary
		good := func() {
			putConfigMap("addons", files{"all.yaml": documents(settings("a", "one"), settings("b", "one"), settings("c", "one"))})
		}
		BeforeEach(func() {
			good()
			p = provisioned("web", policyRefs(fromConfigMap("addons")))
			resources = p.feature(alpha, configv1.FeatureResources)
		})

		DescribeTable("fails the feature with the place and cause, removes nothing, and mends with the input",
			func(second string, parts ...string) {
				putConfigMap("addons", files{"all.yaml": documents(settings("a", "two"), second)})
				Eventually(resources).Should(failWith(append(parts, "$ID/addons", "all.yaml", "document 2")...))
				Expect(alpha.configMaps()).To(ConsistOf("a", "b", "c"))

				putConfigMap("addons", files{"all.yaml": documents(settings("a", "mended"), settings("b", "mended"))})
				Eventually(resources).Should(beProvisioned())
				Expect(alpha.configMaps()).To(ConsistOf("a", "b"))
				Expect(alpha.configMap("b").value()).To(Equal("mended"))
			},
			Entry("broken YAML", "kind: [unclosed", "line"),
			Entry("an object with no kind", "apiVersion: v1\nmetadata: {name: b}", "kind"),
			Entry("an annotation that is not a string", "apiVersion: v1\nkind: ConfigMap\nmetadata: {namespace: $ID, name: b, annotations: {enabled: true}}", "enabled"),
			Entry("an object that the spoke refuses", deployment("refused", -1), "refused", "replicas"),
		)

		It("does not take a missing source for an empty one", func() {
			hub.configMap("addons").delete()
			Eventually(resources).Should(failWith("ConfigMap", "$ID/addons"))
			alpha.catchUp()
			Expect(alpha.configMaps()).To(ConsistOf("a", "b", "c"))

			good()
			Eventually(resources).Should(beProvisioned())
		})

		It("refuses a Secret whose type does not consent to being content, optional or not", func() {
			putCredentials("private", files{"all.yaml": settings("leaked", "one")})
			p.edit(policyRefs(fromConfigMap("addons"), fromSecret("private", "optional: true")))

			Eventually(resources).Should(failWith("$ID/private", string(configv1.ContentSecretType)))
			Expect(alpha.configMaps()).To(ConsistOf("a", "b", "c"))
		})
	})

	Context("for a chart", func() {
		var p profile
		var helm func() configv1.FeatureSummary
		BeforeEach(func() {
			p = provisioned("web", helmCharts(release("web", publish(echoChart("1.0.0")))))
			helm = p.feature(alpha, configv1.FeatureHelm)
		})
		expectUntouched := func() {
			GinkgoHelper()
			Expect(alpha.revisions()).To(ConsistOf("web.v1 deployed"))
			Expect(alpha.configMap("web").field("data.version")).To(Equal("1.0.0"))
		}

		It("names an unknown version, and upgrades unaided once it is published", func() {
			p.edit(helmCharts(release("web", echoChart("2.0.0"))))
			Eventually(helm).Should(failWith("echo", "2.0.0"))
			expectUntouched()

			publish(echoChart("2.0.0"))
			p.awaitReady()
		})

		It("names an unreachable repository, and upgrades unaided once it is back", func() {
			charts.TakeDown()
			p.edit(helmCharts(release("web", publish(echoChart("2.0.0")))))
			Eventually(helm).Should(failWith(charts.Host()))
			expectUntouched()

			charts.BringUp()
			p.awaitReady()
		})

		DescribeTable("keeps the release as it is until the profile is mended",
			func(broken func() string, parts ...string) {
				p.edit(helmCharts(broken()))
				Eventually(helm).Should(failWith(parts...))
				expectUntouched()

				p.update(helmCharts(release("web", echoChart("1.0.0"))))
				expectUntouched()
			},
			Entry("an unknown chart", func() string { return release("web", chart("unheard-of", "1.0.0")) }, "unheard-of"),
			Entry("broken values", func() string { return release("web", echoChart("1.0.0"), values("value: [unclosed")) }, "values", "line"),
			Entry("a template that does not render", func() string {
				return release("web", publish(chart("echo", "2.0.0", `{{ fail "no licence key" }}`)))
			}, "no licence key"),
			Entry("an archive that is not the one in the index", func() string {
				damaged := publish(echoChart("2.0.0"))
				charts.Overwrite(repository.ArchivePath(damaged), chart("echo", "2.0.0").Archive())
				return release("web", damaged)
			}, "digest"),
		)
	})

	It("stays in its own feature and its own profile", func() {
		choose(alpha)
		broken := clusterProfile("broken", deliverByAll(settingsOf("one")), policyRefs(fromConfigMap("absent")))
		Eventually(broken.feature(alpha, configv1.FeatureResources)).Should(failWith("absent"))
		Eventually(broken.feature(alpha, configv1.FeatureKustomize)).Should(beProvisioned())
		Eventually(broken.feature(alpha, configv1.FeatureHelm)).Should(beProvisioned())

		provisioned("sound", deliver(configv1.FeatureResources, "sound", settings("sound", "one")))
	})

	It("never shows what a Secret holds", func() {
		const password, pin = "correct-horse-battery", "73219876"
		putSecret("values", files{"values.yaml": "value: " + password})
		putSecret("manifests", files{"all.yaml": `
			apiVersion: v1
			kind: Secret
			metadata: {namespace: $ID, name: invalid}
			stringData: {password: ` + password + `, pin: ` + pin + `}`})
		refused := publish(chart("refused", "1.0.0", settings("'{{ .Values.value }}_'", "one")))
		choose(alpha)
		p := clusterProfile("web", policyRefs(fromSecret("manifests")), helmCharts(release("web", refused, valuesFrom(fromSecret("values")))))

		Eventually(p.feature(alpha, configv1.FeatureResources)).Should(failWith("invalid"))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith())
		Eventually(p.events("Failed")).ShouldNot(BeEmpty())
		expectNoTrace(password, p.everythingSaid())
		expectNoTrace(pin, p.everythingSaid())
	})
})
