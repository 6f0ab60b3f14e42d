package e2e

import (
	"encoding/base64"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/repository"
	"capstan.dev/capstan/test/sandbox"
)

var _ = Describe("The Helm option", func() {
	// web publishes a version of a chart, and returns the fragment that installs it.
	web := func(version, options string, templates ...string) string {
		return helmCharts(release("web", publish(chart("web", version, templates...)), "options: "+options))
	}

	It("atomic uninstalls a first install that fails", func() {
		choose(alpha)
		// A retry that the edit interrupted would leave a revision.
		p := clusterProfile("web", "maxConsecutiveFailures: 1", web("1.0.0", "{atomic: true}", settings("web", "one"), deployment("refused", -1)))

		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith("refused", "was uninstalled"))
		Eventually(alpha.configMaps).Should(BeEmpty())
		Eventually(alpha.revisions).Should(BeEmpty())

		p.update(web("2.0.0", "{atomic: true}", settings("web", "two")))
		Expect(alpha.revisions()).To(ConsistOf("web.v1 deployed"))
	})

	It("atomic implies wait, and rolls back an upgrade that is not ready in time", func() {
		p := provisioned("web", web("1.0.0", "{atomic: true}", settings("web", "one")))

		alpha.hold()
		p.edit(web("2.0.0", "{atomic: true, timeout: 2s}", settings("web", "two"), deployment("sluggish", 1)))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith("sluggish", "was rolled back"))
		Eventually(alpha.configMap("web").value).Should(Equal("one"))
		Eventually(alpha.deployments).Should(BeEmpty())
	})

	It("atomic does not roll back an upgrade whose wait is superseded", func() {
		const options = "{atomic: true, timeout: 20m, upgradeOptions: {maxHistory: 10}}"
		p := provisioned("web", web("1.0.0", options, settings("web", "one")))
		alpha.hold()
		p.edit(web("2.0.0", options, settings("web", "two"), deployment("sluggish", 1)))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(beAwaiting("sluggish"))

		p.update(web("3.0.0", options, settings("web", "three")))
		Expect(alpha.helmTable("history web")).To(HaveExactElements(
			HaveField("Chart", "web-1.0.0"), HaveField("Chart", "web-2.0.0"), HaveField("Chart", "web-3.0.0")))
		Expect(alpha.deployments()).To(BeEmpty())
	})

	It("wait covers Jobs only with waitForJobs", func() {
		alpha.hold()
		p := provisioned("web", web("1.0.0", "{wait: true}", job("unawaited")))

		p.edit(web("2.0.0", "{wait: true, waitForJobs: true}", job("migrate")))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(beAwaiting("migrate"))
		alpha.setOutcome(sandbox.Succeed)
		p.awaitReady()
	})

	DescribeTable("disableHooks skips hooks",
		func(options string, run []string) {
			hooks := []string{settings("web", "one"), hook("install", "pre-install"), hook("upgrade", "pre-upgrade"), hook("delete", "pre-delete")}
			p := provisioned("web", web("1.0.0", options, hooks...))
			p.update(web("2.0.0", options, hooks...))
			p.delete()

			Expect(alpha.jobs()).To(ConsistOf(run))
		},
		Entry("of every action", "{disableHooks: true}", nil),
		Entry("of the install alone", "{installOptions: {disableHooks: true}}", []string{"upgrade", "delete"}),
		Entry("of upgrades alone", "{upgradeOptions: {disableHooks: true}}", []string{"install", "delete"}),
		Entry("of the uninstall alone", "{uninstallOptions: {disableHooks: true}}", []string{"install", "upgrade"}),
	)

	It("skipCRDs leaves the crds folder out", func() {
		operator := chart("operator", "1.0.0", settings("web", "one"))
		operator.Files["crds/widgets.yaml"] = text(widgetCRD)
		provisioned("web", helmCharts(release("web", publish(operator), "options: {skipCRDs: true}")))

		Expect(alpha.widgetCRD().exists()).To(BeFalse())
	})

	It("labels and description reach the release, as templates", func() {
		provisioned("web", web("1.0.0", "{labels: {site: '{{ .ClusterName }}'}, description: 'For {{ .ClusterName }}'}", settings("web", "one")))

		Expect(alpha.helm("list --short --selector site=alpha -n $ID")).To(Equal("web\n"))
		Expect(alpha.helmTable("history web")).To(ConsistOf(HaveField("Description", "For alpha")))
	})

	It("createNamespace, when false, fails the release until somebody makes its namespace", func() {
		choose(alpha)
		p := clusterProfile("web", helmCharts(release("web", publish(echoChart("1.0.0")),
			"releaseNamespace: $ID-own", "options: {installOptions: {createNamespace: false}}")))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith("$ID-own", "not found"))
		Expect(alpha.namespace("$ID-own").exists()).To(BeFalse())

		alpha.apply(namespace("$ID-own"))
		p.awaitReady()
	})

	DescribeTable("maxHistory keeps",
		func(options string, kept int) {
			p := provisioned("web", web("1.0.0", options, settings("web", "one")))
			for _, version := range []string{"2.0.0", "3.0.0", "4.0.0"} {
				p.update(web(version, options, settings("web", version)))
			}

			Expect(alpha.revisions()).To(And(HaveLen(kept), ContainElement("web.v4 deployed")))
		},
		Entry("two revisions by default", "{}", 2),
		Entry("as many as it says", "{upgradeOptions: {maxHistory: 3}}", 3),
		Entry("all when it is 0", "{upgradeOptions: {maxHistory: 0}}", 4),
	)
})

var _ = Describe("A chart", func() {
	It("has its crds folder created before its templates, and kept when it is uninstalled", func() {
		operator := chart("operator", "1.0.0", widget("first"),
			settings("served", `{{ .Capabilities.APIVersions.Has "$ID.example.com/v1" }}`))
		operator.Files["crds/widgets.yaml"] = text(widgetCRD)
		p := provisioned("web", helmCharts(release("web", publish(operator))))
		Expect(alpha.widget("first").exists()).To(BeTrue())
		Expect(alpha.configMap("served").value()).To(Equal("true"))
		Expect(alpha.revisions()).To(ConsistOf("web.v1 deployed"))

		p.delete()
		Expect(alpha.widget("first").exists()).To(BeFalse())
		Expect(alpha.widgetCRD().exists()).To(BeTrue())
	})

	It("keeps what has Helm's own resource policy, through an upgrade and an uninstall", func() {
		kept := func(name string) string {
			return amended(settings(name, "one"), "annotations: {helm.sh/resource-policy: keep}")
		}
		p := provisioned("web", deliver(configv1.FeatureHelm, "web", kept("dropped"), kept("last"), settings("plain", "one")))

		p.update(deliver(configv1.FeatureHelm, "web", kept("last"), settings("plain", "one")))
		p.delete()
		Expect(alpha.configMaps()).To(ConsistOf("dropped", "last"))
	})

	It("can be named by a range, of which the highest version is installed", func() {
		charts.Add(echoChart("1.0.0"), echoChart("1.1.0"), echoChart("2.0.0"))
		provisioned("web", helmCharts(release("web", echoChart("1.x"))))

		Expect(alpha.configMap("web").field("data.version")).To(Equal("1.1.0"))
	})

	It("can come from a registry whose login is a Docker config, and whose certificate is not checked", func() {
		password := noise(20)
		registry := repository.StartOCI(repository.Options{Username: "robot", Password: password, TLS: true})
		DeferCleanup(registry.Close)
		registry.Add(echoChart("1.0.0"))
		login := base64.StdEncoding.EncodeToString([]byte("robot:" + password))
		putCredentials("login", files{".dockerconfigjson": fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, registry.Host(), login)})
		from := func(trust string) string {
			return helmCharts(release("web", echoChart("1.0.0"), "repositoryURL: "+registry.URL(),
				"registryCredentialsConfig: {credentials: {namespace: $ID, name: login}, insecureSkipTLSVerify: "+trust+"}"))
		}
		choose(alpha)
		p := clusterProfile("web", from("false"))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith("certificate"))

		p.update(from("true"))
		Expect(alpha.revisions()).To(ConsistOf("web.v1 deployed"))
	})
})
