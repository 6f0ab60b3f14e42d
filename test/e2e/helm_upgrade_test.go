package e2e

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/repository"
	"capstan.dev/capstan/test/sandbox"
)

var _ = Describe("A CRD in a subchart's crds folder", func() {
	crdWith := func(properties string) string {
		return strings.Replace(widgetCRD, "x-kubernetes-preserve-unknown-fields: true", "properties: {spec: {type: object, properties: {"+properties+"}}}", 1)
	}
	older, newer := crdWith("size: {type: integer}"), crdWith("size: {type: integer}, colour: {type: string}")
	operator := func(version, crd, spec string) repository.Chart {
		return publish(repository.Chart{Name: "operator", Version: version, Files: expanded(files{
			"templates/widget.yaml":        widget("first") + "\nspec: " + spec,
			"charts/api/Chart.yaml":        "apiVersion: v2\nname: api\nversion: 1.0.0",
			"charts/api/crds/widgets.yaml": crd,
		})})
	}
	var p profile
	var second repository.Chart
	releases := func() []configv1.HelmReleaseSummary { return p.summary(alpha).Status.HelmReleaseSummaries }
	BeforeEach(func() {
		p = provisioned("web", helmCharts(release("web", operator("1.0.0", older, "{size: 1}"))))
		second = operator("2.0.0", newer, "{size: 2, colour: red}")
	})

	It("is updated before the release with upgradeCRDs", func() {
		p.update(helmCharts(release("web", second, "options: {upgradeOptions: {upgradeCRDs: true}}")))

		Expect(alpha.widget("first").field("spec.colour")).To(Equal("red"))
		Expect(releases()).To(ConsistOf(HaveField("Warning", BeEmpty())))
	})

	It("is otherwise said to be out of date, until upgradeCRDs is set or someone updates it", func() {
		p.update(helmCharts(release("web", second)))
		Expect(releases()).To(ConsistOf(HaveField("Warning", mention("widgets.$ID.example.com is out of date", ".spec.colour", "upgradeCRDs"))))
		Expect(alpha.widget("first").field("spec.colour")).To(BeNil())

		p.update(helmCharts(release("web", second, "options: {upgradeOptions: {upgradeCRDs: true}}")))
		Expect(alpha.widget("first").field("spec.colour")).To(Equal("red"))

		newest := crdWith("size: {type: integer}, colour: {type: string}, shape: {type: string}")
		p.update(helmCharts(release("web", operator("3.0.0", newest, "{size: 3}"))))
		Expect(releases()).To(ConsistOf(HaveField("Warning", mention(".spec.shape"))))
		alpha.apply(newest)
		Eventually(releases).Should(ConsistOf(HaveField("Warning", BeEmpty())))
	})
})

var _ = Describe("An upgrade", func() {
	web := func(version, options string, templates ...string) string {
		return helmCharts(release("web", publish(chart("web", version, templates...)), "options: "+options))
	}

	It("takes a new chart and the values that only it accepts as one revision", func() {
		strict := func(version, key string) repository.Chart {
			source := chart("strict", version, settings("web", "{{ .Values."+key+" }}"))
			source.Files["values.schema.json"] = fmt.Sprintf(`{"required": [%q], "maxProperties": 1}`, key)
			return publish(source)
		}
		putConfigMap("values-1", files{"values.yaml": "host: old"})
		p := provisioned("web", helmCharts(release("web", strict("1.0.0", "host"), valuesFrom(fromConfigMap("values-1")))))

		p.edit(helmCharts(release("web", strict("2.0.0", "endpoint"), valuesFrom(fromConfigMap("values-2")))))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith("values-2"))
		putConfigMap("values-2", files{"values.yaml": "endpoint: new"})
		p.awaitReady()
		Expect(alpha.configMap("web").value()).To(Equal("new"))
		Expect(alpha.revisions()).To(ConsistOf("web.v1 superseded", "web.v2 deployed"))
	})

	It("keeps earlier values with reuseValues and resetThenReuseValues, and the old defaults only with the first", func() {
		all := func(version, given string) string {
			source := chart("layers", version, settings("{{ .Release.Name }}", "{{ .Values.a }}-{{ .Values.b }}-{{ .Values.base }}"))
			source.Files["values.yaml"] = "base: v" + version
			publish(source)
			return helmCharts(
				release("reuse", source, values(given), "options: {upgradeOptions: {reuseValues: true}}"),
				release("then", source, values(given), "options: {upgradeOptions: {resetThenReuseValues: true}}"),
				release("reset", source, values(given), "options: {upgradeOptions: {reuseValues: true, resetValues: true}}"),
			)
		}
		p := provisioned("web", all("1.0.0", "a: one"))
		second := all("2.0.0", "b: two")
		p.update(second)
		Expect(alpha.configMap("reuse").value()).To(Equal("one-two-v1.0.0"))
		Expect(alpha.configMap("then").value()).To(Equal("one-two-v2.0.0"))
		Expect(alpha.configMap("reset").value()).To(Equal("-two-v2.0.0"))

		p.update(second, "tier: 90")
		Expect(alpha.revisions()).NotTo(ContainElement(mention(".v3")))
	})

	It("replaces objects with force, and deletes what it created with cleanupOnFail", func() {
		const options = "{upgradeOptions: {force: true, cleanupOnFail: true}}"
		p := provisioned("web", web("1.0.0", options, settings("web", "one")))
		alpha.configMap("web").patch("data: {stray: here}")

		p.edit(web("2.0.0", options, settings("web", "two"), settings("added", "two"), deployment("refused", -1)))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith("refused", "what it had created was deleted"))
		Eventually(alpha.configMaps).Should(ConsistOf("web"))
		Expect(alpha.configMap("web").field("data")).To(Equal(map[string]any{"value": "two"}))
	})

	It("fails on a failed test with runTests, and runs it again with no new revision", func() {
		p := provisioned("web", web("1.0.0", "{}", settings("web", "one"), hook("check", "test")))
		Expect(alpha.jobs()).To(BeEmpty())

		alpha.setOutcome(sandbox.Fail)
		p.edit(web("2.0.0", "{runTests: true}", settings("web", "two"), hook("check", "test")))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith("tests failed", "check"))

		alpha.setOutcome(sandbox.Succeed)
		p.awaitReady()
		Expect(alpha.revisions()).To(ConsistOf("web.v1 superseded", "web.v2 deployed"))
	})

	It("absorbs objects with takeOwnership, and leaves them when the release goes", func() {
		alpha.apply(settings("early", "theirs"), settings("late", "theirs"))
		const onInstall, onUpgrade = "{installOptions: {takeOwnership: true}}", "{upgradeOptions: {takeOwnership: true}}"
		p := provisioned("web", web("1.0.0", onInstall, settings("early", "ours"), settings("own", "ours")))
		Expect(alpha.configMap("early").value()).To(Equal("ours"))

		more := []string{settings("early", "ours"), settings("own", "ours"), settings("late", "ours")}
		p.edit(web("2.0.0", onInstall, more...))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith("late", "cannot be imported"))
		p.update(web("2.0.0", onUpgrade, more...))
		Expect(alpha.configMap("late").value()).To(Equal("ours"))

		p.delete()
		Expect(alpha.configMaps()).To(ConsistOf("early", "late"))
	})

	It("is made once for each value of the retrigger annotation", func() {
		spec := helmCharts(release("web", publish(echoChart("1.0.0"))))
		p := provisioned("web", spec)
		alpha.configMap("web").meddle()

		summary := p.summary(alpha)
		hub.object(configv1.GroupVersion.String(), "ClusterSummary", summary.Namespace, summary.Name).
			patch("metadata: {annotations: {" + configv1.RetriggerAnnotation + ": now}}")
		Eventually(alpha.configMap("web").value).Should(Equal("default"))
		p.update(spec, "tier: 90")
		Expect(alpha.revisions()).To(ConsistOf("web.v1 superseded", "web.v2 deployed"))
	})
})
