package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

// A cluster has one set of template values, so the specs that use them take turns.
var _ = Describe("One cluster's missing value stops only that cluster", Serial, func() {
	setFQDN := func(spoke *cluster, fqdn string) {
		GinkgoHelper()
		spoke.registration().patch("spec: {templateValues: {generated: {cluster_metadata: {fqdn: " + fqdn + "}}}}")
	}

	AfterEach(func() {
		for _, spoke := range spokes {
			spoke.registration().patch("{metadata: {annotations: {capstan.dev/template-values: null}}, spec: {templateValues: null}}")
		}
	})

	It("updates the others, keeps its last good state, says why everywhere, and mends with the value", func() {
		echo := publish(echoChart("1.0.0"))
		choose(spokes...)
		p := clusterProfile("web", helmCharts(release("web", echo, values("value: before"))))
		p.awaitReadyOn(3)
		setFQDN(alpha, "alpha.example.com")
		setFQDN(gamma, "gamma.example.com")
		beta.registration().patch("spec: {templateValues: {generated: {cluster_metadata: {region: north}}}}")

		p.edit(helmCharts(release("web", echo, values(`
			unrelated: true
			value: {{ .ClusterValues.generated.cluster_metadata.fqdn }}`))))
		Eventually(p.counts).Should(Equal(configv1.ClusterCounts{Matched: 3, Ready: 2, Failed: 1}))
		Expect(alpha.configMap("web").value()).To(Equal("alpha.example.com"))
		Expect(gamma.configMap("web").value()).To(Equal("gamma.example.com"))
		Expect(beta.configMap("web").value()).To(Equal("before"))
		Expect(beta.revisions()).To(ConsistOf("web.v1 deployed"))

		keyAndLine := And(mention(".ClusterValues.generated.cluster_metadata.fqdn"), MatchRegexp(`(line |:)2\b`))
		Expect(p.feature(beta, configv1.FeatureHelm)()).To(And(failWith(), HaveField("FailureMessage", keyAndLine)))
		Expect(p.status().Failures).To(ConsistOf(And(HaveField("Clusters", ConsistOf("fleet/beta")), HaveField("Message", keyAndLine))))
		Eventually(p.events("Failed")).Should(ContainElement(And(mention("beta"), keyAndLine)))
		Expect(hub.capstanctl("describe profile " + p.name)).To(And(mention("beta"), keyAndLine))
		Expect(hub.capstanctl("describe cluster beta -n fleet")).To(keyAndLine)

		setFQDN(beta, "beta.example.com")
		p.awaitReadyOn(3)
		Expect(beta.configMap("web").value()).To(Equal("beta.example.com"))
	})

	It("takes values from an annotation too, under those of the spec", func() {
		alpha.registration().patch(`
			metadata: {annotations: {capstan.dev/template-values: "site: {city: Oslo, rack: annotated}"}}
			spec: {templateValues: {site: {rack: 9007199254740993}}}`)
		putTemplate("addons", files{"all.yaml": settings("web", "{{ .ClusterValues.site.city }} {{ .ClusterValues.site.rack }}")})

		provisioned("web", policyRefs(fromConfigMap("addons")))
		Eventually(alpha.configMap("web").value).Should(Equal("Oslo 9007199254740993"))
	})
})

var _ = Describe("Templates", func() {
	It("are expanded for each cluster, with Sprig, in Helm values and annotated sources only", func() {
		const action = `{{ .Cluster.metadata.name | upper }}-{{ .Cluster.metadata.labels.env }}`
		putTemplate("annotated", files{"all.yaml": settings("annotated", action)})
		putConfigMap("plain", files{"all.yaml": settings("plain", action)})
		putTemplate("values", files{"values.yaml": "value: " + action})
		echo := publish(echoChart("1.0.0"))
		choose(alpha, beta)

		p := clusterProfile("web",
			policyRefs(fromConfigMap("annotated"), fromConfigMap("plain")),
			helmCharts(release("inline", echo, values("value: "+action)), release("sourced", echo, valuesFrom(fromConfigMap("values")))),
		)
		p.awaitReadyOn(2)
		for _, name := range []string{"annotated", "inline", "sourced"} {
			Expect(alpha.configMap(name).value()).To(Equal("ALPHA-dev"))
			Expect(beta.configMap(name).value()).To(Equal("BETA-prod"))
		}
		Expect(alpha.configMap("plain").value()).To(Equal(action))
	})

	DescribeTable("fail only the cluster that lacks a label, never with a blank, and follow the label",
		func(action string) {
			zone := func(spoke *cluster, value string) {
				spoke.registration().patch("metadata: {labels: {$IDzone: " + value + "}}")
			}
			DeferCleanup(zone, alpha, "null")
			DeferCleanup(zone, beta, "null")
			zone(alpha, "north")
			putTemplate("addons", files{"all.yaml": settings("web", action)})
			choose(alpha, beta)

			p := clusterProfile("web", policyRefs(fromConfigMap("addons")))
			Eventually(p.feature(beta, configv1.FeatureResources)).Should(failWith("$ID/addons", "all.yaml"))
			Eventually(alpha.configMap("web").value).Should(Equal("north"))
			Expect(beta.configMaps()).To(BeEmpty())

			zone(beta, "south")
			Eventually(beta.configMap("web").value).Should(Equal("south"))
			zone(beta, "east")
			Eventually(beta.configMap("web").value).Should(Equal("east"))
		},
		Entry("read as a field", "{{ .Cluster.metadata.labels.$IDzone }}"),
		Entry("read by index", `{{ index .Cluster.metadata.labels "$IDzone" }}`),
	)

	It("can name a source for each cluster, and fail only the cluster whose source is missing", func() {
		putConfigMap("for-alpha", files{"all.yaml": settings("web", "alpha")})
		choose(alpha, beta)
		p := clusterProfile("web", policyRefs(fromConfigMap(`"for-{{ .Cluster.metadata.name }}"`)))
		Eventually(p.counts).Should(Equal(configv1.ClusterCounts{Matched: 2, Ready: 1, Failed: 1}))

		putConfigMap("for-beta", files{"all.yaml": settings("web", "beta")})
		p.awaitReadyOn(2)
		Expect(beta.configMap("web").value()).To(Equal("beta"))
	})

	DescribeTable("fail, and stop nothing else, when they",
		func(action string) {
			putTemplate("addons", files{"all.yaml": settings("web", action)})
			choose(alpha)
			p := clusterProfile("web", policyRefs(fromConfigMap("addons")))

			Eventually(p.feature(alpha, configv1.FeatureResources)).Should(failWith("$ID/addons"))
			alpha.catchUp()
		},
		Entry("read the hub's environment", `{{ env "HOME" }}`),
		Entry("run without end", "{{ range 1000000000 }}{{ range 1000000000 }}{{ end }}{{ end }}"),
	)
})
