package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

var _ = Describe("An object keeps its UID", func() {
	It("when an edit moves it into a chart, with a CRD that would have been kept", func() {
		p := provisioned("web", deliver(configv1.FeatureResources, "web", widgetCRD, settings("web", "one"), settings("dropped", "one")))
		uid := alpha.configMap("web").uid()

		p.update(deliver(configv1.FeatureHelm, "web", widgetCRD, settings("web", "two")))
		Expect(alpha.configMap("web").value()).To(Equal("two"))
		Expect(alpha.configMap("web").uid()).To(Equal(uid))
		Expect(alpha.configMaps()).To(ConsistOf("web"))

		p.delete()
		Expect(alpha.configMaps()).To(BeEmpty())
	})

	It("while the chart that it is moved into cannot be rendered", func() {
		p := provisioned("web", deliver(configv1.FeatureResources, "web", settings("web", "one")))
		uid := alpha.configMap("web").uid()

		p.edit(deliver(configv1.FeatureHelm, "web", settings("web", `{{ fail "not yet" }}`)))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith("not yet"))
		Eventually(p.feature(alpha, configv1.FeatureResources)).Should(HaveField("Awaiting", ContainElement(mention("release $ID/web"))))

		p.update(deliver(configv1.FeatureHelm, "web", settings("web", "two")))
		Expect(alpha.configMap("web").uid()).To(Equal(uid))
	})

	It("when the chart that takes it over fails under atomic", func() {
		p := provisioned("web", deliver(configv1.FeatureResources, "web", settings("web", "one")))
		uid := alpha.configMap("web").uid()

		broken := publish(chart("web", "1.0.0", settings("web", "two"), deployment("refused", -1)))
		p.edit(helmCharts(release("web", broken, "options: {atomic: true}")))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith("refused"))
		Expect(alpha.configMap("web").uid()).To(Equal(uid))
	})

	It("when its release is renamed", func() {
		web := publish(chart("web", "1.0.0", settings("web", "{{ .Release.Name }}")))
		p := provisioned("web", helmCharts(release("old", web)))
		uid := alpha.configMap("web").uid()

		p.update(helmCharts(release("new", web)))
		Expect(alpha.configMap("web").value()).To(Equal("new"))
		Expect(alpha.configMap("web").uid()).To(Equal(uid))
		Expect(alpha.revisions()).To(ConsistOf("new.v1 deployed"))
	})

	It("when it moves between two charts of a profile, in either direction", func() {
		charts := func(version string, first, second []string) string {
			return helmCharts(
				release("first", publish(chart("first", version, append(first, settings("first", version))...))),
				release("second", publish(chart("second", version, append(second, settings("second", version))...))),
			)
		}
		moving := []string{settings("moving", "{{ .Release.Name }}")}
		p := provisioned("web", charts("1.0.0", moving, nil))
		uid := alpha.configMap("moving").uid()

		p.update(charts("2.0.0", nil, moving))
		Expect(alpha.configMap("moving").value()).To(Equal("second"))
		p.update(charts("3.0.0", moving, nil))
		Expect(alpha.configMap("moving").value()).To(Equal("first"))
		Expect(alpha.configMap("moving").uid()).To(Equal(uid))
	})

	It("when its profile returns during the uninstall's hook", func() {
		p := provisioned("web", deliver(configv1.FeatureHelm, "web", settings("web", "one"), hook("farewell", "pre-delete"), hook("welcome", "post-install")))
		uid, welcome := alpha.configMap("web").uid(), alpha.job("welcome").uid()

		alpha.hold()
		alpha.unlabel()
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(HaveField("Awaiting", ContainElement(mention("farewell"))))
		choose(alpha)
		p.awaitReadyOn(1)
		Expect(alpha.configMap("web").uid()).To(Equal(uid))
		Expect(alpha.job("welcome").uid()).To(Equal(welcome), "install hooks should not run again")
	})

	It("when its profile is deleted while it is paused", func() {
		p := provisioned("web", deliver(configv1.FeatureResources, "web", settings("web", "one")))
		p.object().patch(`metadata: {annotations: {profile.projectsveltos.io/paused: "true"}}`)

		p.startDeleting()
		Eventually(p.status).Should(HaveField("ReconciliationSuspended", true))
		alpha.catchUp()
		Expect(alpha.configMap("web").exists()).To(BeTrue())

		p.object().patch(`metadata: {annotations: {profile.projectsveltos.io/paused: null}}`)
		p.awaitGone()
		Expect(alpha.configMap("web").exists()).To(BeFalse())
	})
})
