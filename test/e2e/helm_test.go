package e2e

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/repository"
	"capstan.dev/capstan/test/sandbox"
)

var _ = Describe("The Helm feature", func() {
	It("installs, upgrades, downgrades and uninstalls, with the history a person would have made", func() {
		at := func(version string) string {
			return helmCharts(release("web", publish(echoChart(version)), "options: {upgradeOptions: {maxHistory: 10}}"))
		}
		p := provisioned("web", at("1.0.0"))
		Expect(alpha.helmTable("list")).To(ConsistOf(helmRow{Name: "web", Chart: "echo-1.0.0", Status: "deployed"}))
		Expect(p.summary(alpha).Status.HelmReleaseSummaries).To(ConsistOf(And(
			HaveField("ReleaseName", "web"), HaveField("ChartVersion", "1.0.0"), HaveField("Status", configv1.HelmReleaseManaging))))

		p.update(at("2.0.0"))
		Expect(alpha.configMap("web").field("data.version")).To(Equal("2.0.0"))
		p.update(at("1.0.0"))
		Expect(alpha.configMap("web").field("data.version")).To(Equal("1.0.0"))
		Expect(alpha.helmTable("history web")).To(Equal([]helmRow{
			{Chart: "echo-1.0.0", Status: "superseded", Description: "Install complete"},
			{Chart: "echo-2.0.0", Status: "superseded", Description: "Upgrade complete"},
			{Chart: "echo-1.0.0", Status: "deployed", Description: "Upgrade complete"},
		}))

		p.delete()
		Expect(alpha.helmTable("list --all")).To(BeEmpty())
		Expect(alpha.configMaps()).To(BeEmpty())
	})

	It("stores the manifest and values that the helm command would", func() {
		const given = "value: 2500000\naccount: 123456789012\nlarge: 9007199254740993\n"
		numbers := publish(chart("numbers", "1.0.0", settings("numbers", "{{ .Values.value }} {{ .Values.account }} {{ .Values.large }}")))
		provisioned("web", helmCharts(release("web", numbers, values(given))))

		beta.helm("install web " + saved("chart.tgz", numbers.Archive()) + " -n $ID -f " + saved("values.yaml", []byte(given)))
		Expect(alpha.helm("get manifest web -n $ID")).To(Equal(beta.helm("get manifest web -n $ID")))
		Expect(alpha.helm("get values web -n $ID")).To(Equal(beta.helm("get values web -n $ID")))
	})

	It("merges values with valuesFrom in order, and upgrades when a source changes", func() {
		layered := publish(chart("layered", "1.0.0", settings("web", "{{ .Values.set.a }} {{ .Values.set.b }} {{ .Values.set.c }}")))
		putConfigMap("shared", files{"values.yaml": "set: {b: shared, c: shared}"})
		putSecret("private", files{"values.yaml": "set: {c: private}"})
		provisioned("web", helmCharts(release("web", layered,
			values("set: {a: inline, b: inline, c: inline}"), valuesFrom(fromConfigMap("shared"), fromSecret("private")))))
		Expect(alpha.configMap("web").value()).To(Equal("inline shared private"))

		putSecret("private", files{"values.yaml": "set: {c: rotated}"})
		Eventually(alpha.configMap("web").value).Should(Equal("inline shared rotated"))
	})

	It("creates the release's namespace", func() {
		provisioned("web", helmCharts(release("web", publish(echoChart("1.0.0")), "releaseNamespace: $ID-own")))

		Expect(alpha.helm("list --short -n $ID-own")).To(Equal("web\n"))
	})

	It("leaves the other releases alone when one is upgraded, and uninstalls one that is dropped", func() {
		echo := publish(echoChart("1.0.0"))
		p := provisioned("web", helmCharts(release("same", echo), release("edited", echo), release("dropped", echo)))

		p.update(helmCharts(release("same", echo), release("edited", echo, values("value: new"))))
		Expect(alpha.revisions()).To(ConsistOf("same.v1 deployed", "edited.v1 superseded", "edited.v2 deployed"))
		Expect(alpha.configMaps()).To(ConsistOf("same", "edited"))
	})

	It("runs hooks at install, upgrade and uninstall, and waits for them", func() {
		hooked := func() string {
			return deliver(configv1.FeatureHelm, "web", settings("web", "one"),
				hook("install", "pre-install"), hook("upgrade", "post-upgrade"), hook("delete", "pre-delete"))
		}
		alpha.hold()
		choose(alpha)
		p := clusterProfile("web", hooked())
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(beAwaiting("install"))
		Expect(alpha.configMaps()).To(BeEmpty())

		alpha.setOutcome(sandbox.Succeed)
		p.awaitReady()
		Expect(alpha.jobs()).To(ConsistOf("install"))
		p.update(hooked())
		Expect(alpha.jobs()).To(ConsistOf("install", "upgrade"))
		p.delete()
		Expect(alpha.jobs()).To(ConsistOf("install", "upgrade", "delete"))
	})

	It("fails, naming the hook, when a hook fails", func() {
		choose(alpha)
		failing := amended(job("migrate"), "annotations: {helm.sh/hook: pre-install, "+sandbox.OutcomeAnnotation+": Fail}")
		p := clusterProfile("web", deliver(configv1.FeatureHelm, "web", settings("web", "one"), failing))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith("migrate"))

		p.update(deliver(configv1.FeatureHelm, "web", settings("web", "one"), hook("migrate", "pre-install")))
		Expect(alpha.configMaps()).To(ConsistOf("web"))
	})

	It("lets a chart look into its own spoke, and see that spoke's capabilities", func() {
		alpha.apply(settings("local", "in alpha"), widgetCRD)
		beta.apply(settings("local", "in beta"))
		choose(alpha, beta)
		p := clusterProfile("web", deliver(configv1.FeatureHelm, "web",
			settings("found", `{{ (lookup "v1" "ConfigMap" "$ID" "local").data.value }}`),
			settings("version", "{{ .Capabilities.KubeVersion.Version }}"),
			`{{ if .Capabilities.APIVersions.Has "$ID.example.com/v1/Widget" }}`+settings("widgets", "served")+"\n{{ end }}",
		))
		p.awaitReadyOn(2)

		Expect(alpha.configMap("found").value()).To(Equal("in alpha"))
		Expect(beta.configMap("found").value()).To(Equal("in beta"))
		Expect(alpha.configMap("version").value()).To(Equal(alpha.status().Version))
		Eventually(alpha.configMap("widgets").exists).Should(BeTrue())
		Expect(beta.configMap("widgets").exists()).To(BeFalse())
	})

	It("upgrades a release when a new API changes what its chart renders, and only then", func() {
		optional := publish(chart("optional", "1.0.0", settings("optional", "one"),
			`{{ if .Capabilities.APIVersions.Has "$ID.example.com/v1" }}`+"\n"+widget("monitor")+"\n{{ end }}"))
		provisioned("web", helmCharts(release("indifferent", publish(echoChart("1.0.0"))), release("optional", optional)))

		alpha.apply(widgetCRD)
		Eventually(alpha.revisions).Should(ConsistOf("indifferent.v1 deployed", "optional.v1 superseded", "optional.v2 deployed"))
		Expect(alpha.widget("monitor").exists()).To(BeTrue())
	})

	It("installs charts in list order, each after the one before is ready", func() {
		alpha.hold()
		choose(alpha)
		p := clusterProfile("web", helmCharts(
			release("first", publish(chart("first", "1.0.0", deployment("first", 1))), "options: {wait: true}"),
			release("second", publish(echoChart("1.0.0"))),
		))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(beAwaiting("first"))
		Consistently(alpha.configMaps).Should(BeEmpty())

		alpha.setOutcome(sandbox.Succeed)
		p.awaitReady()
		Expect(alpha.configMaps()).To(ConsistOf("second"))
	})

	It("fails a release that is not ready within its timeout, and succeeds unaided once it is", func() {
		alpha.hold()
		choose(alpha)
		slow := publish(chart("slow", "1.0.0", deployment("sluggish", 1)))
		p := clusterProfile("web", helmCharts(release("web", slow, "options: {wait: true, timeout: 2s}")))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith("sluggish"))
		Expect(p.ready()).NotTo(HaveField("Status", metav1.ConditionTrue))

		alpha.setOutcome(sandbox.Succeed)
		p.awaitReady()
	})

	It("rolls an atomic upgrade back when the spoke refuses it", func() {
		atomic := func(source repository.Chart) string {
			return helmCharts(release("web", publish(source), "options: {atomic: true}"))
		}
		p := provisioned("web", atomic(chart("web", "1.0.0", settings("web", "one"))))
		uid := alpha.configMap("web").uid()

		p.edit(atomic(chart("web", "2.0.0", settings("web", "two"), deployment("refused", -1))))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith("refused"))
		Eventually(alpha.configMap("web").value).Should(Equal("one"))
		Expect(alpha.configMap("web").uid()).To(Equal(uid))
	})

	It("takes over a release that a person installed", func() {
		alpha.helm("install web " + saved("chart.tgz", echoChart("1.0.0").Archive()) + " -n $ID")
		uid := alpha.configMap("web").uid()

		provisioned("web", helmCharts(release("web", publish(echoChart("2.0.0")))))
		Expect(alpha.revisions()).To(ConsistOf("web.v1 superseded", "web.v2 deployed"))
		Expect(alpha.configMap("web").uid()).To(Equal(uid))
	})

	It("finishes an install that the agent was killed in the middle of", Serial, func() {
		alpha.hold()
		choose(alpha)
		p := clusterProfile("web", helmCharts(release("web", publish(chart("web", "1.0.0", deployment("web", 1))), "options: {wait: true}")))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(beAwaiting("web"))
		uid := alpha.deployment("web").uid()

		alpha.kill()
		alpha.start()
		alpha.setOutcome(sandbox.Succeed)
		p.awaitReady()
		Expect(alpha.revisions()).To(And(ContainElement(HaveSuffix("deployed")), Not(ContainElement(mention("pending")))))
		Expect(alpha.deployment("web").uid()).To(Equal(uid))
	})
})

var _ = Describe("Chart sources", func() {
	It("are asked once for a chart, however many clusters, releases and edits use it", func() {
		echo := publish(echoChart("1.0.0"))
		choose(spokes...)
		p := clusterProfile("web", helmCharts(release("one", echo), release("two", echo)))
		p.awaitReadyOn(3)
		p.update(helmCharts(release("one", echo, values("value: new")), release("two", echo)))

		Expect(charts.Downloads(echo)).To(Equal(1))
	})

	It("can be an open OCI registry", func() {
		registry := repository.StartOCI(repository.Options{})
		DeferCleanup(registry.Close)
		echo := echoChart("1.0.0")
		registry.Add(echo)
		choose(alpha, beta)

		p := clusterProfile("web", helmCharts(release("web", echo, "repositoryURL: "+registry.URL(), "registryCredentialsConfig: {plainHTTP: true}")))
		p.awaitReadyOn(2)
		Expect(beta.revisions()).To(ConsistOf("web.v1 deployed"))
		Expect(registry.Downloads(echo)).To(Equal(1))
	})

	type private interface {
		URL() string
		CA() []byte
		Add(...repository.Chart)
		SetPassword(string)
		Close()
	}
	DescribeTable("can be private, with a password that expires and never reaches a spoke",
		func(start func(repository.Options) private) {
			expired, renewed := "expired-"+id, "renewed-"+id
			source := start(repository.Options{Username: "robot", Password: expired, TLS: true})
			DeferCleanup(source.Close)
			source.Add(echoChart("1.0.0"), echoChart("2.0.0"))
			putCredentials("login", files{"username": "robot", "password": expired})
			putCredentials("trust", files{"ca.crt": string(source.CA())})
			at := func(version string) string {
				return helmCharts(release("web", echoChart(version), "repositoryURL: "+source.URL(),
					"registryCredentialsConfig: {credentials: {namespace: $ID, name: login}, ca: {namespace: $ID, name: trust}}"))
			}
			p := provisioned("web", at("1.0.0"))

			source.SetPassword(renewed)
			p.edit(at("2.0.0"))
			Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith(strings.SplitN(source.URL(), "/", 4)[2]))
			Expect(alpha.revisions()).To(ConsistOf("web.v1 deployed"))

			putCredentials("login", files{"username": "robot", "password": renewed})
			p.awaitReady()
			Expect(alpha.configMap("web").field("data.version")).To(Equal("2.0.0"))
			for _, password := range []string{expired, renewed} {
				expectNoTrace(password, p.everythingSaid())
				expectNoTrace(password, secretsIn(hub, alpha.status().Mailbox))
				expectNoTrace(password, secretsIn(alpha, systemNamespace))
			}
		},
		Entry("over HTTPS", func(options repository.Options) private { return repository.StartHelm(options) }),
		Entry("in an OCI registry", func(options repository.Options) private { return repository.StartOCI(options) }),
	)
})

// saved writes a file for a command to read, and returns its path.
func saved(name string, content []byte) string {
	GinkgoHelper()
	path := filepath.Join(GinkgoT().TempDir(), name)
	Expect(os.WriteFile(path, content, 0o600)).To(Succeed())
	return path
}
