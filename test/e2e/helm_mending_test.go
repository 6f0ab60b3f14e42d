package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/sandbox"
)

var _ = Describe("A release", func() {
	It("is awaited once wait is switched on, with no new revision", func() {
		alpha.hold()
		web := publish(chart("web", "1.0.0", deployment("slow", 1)))
		p := provisioned("web", helmCharts(release("web", web)))

		p.edit(helmCharts(release("web", web, "options: {wait: true}")))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(beAwaiting("slow"))
		alpha.setOutcome(sandbox.Succeed)
		p.awaitReady()
		Expect(alpha.revisions()).To(ConsistOf("web.v1 deployed"))
	})

	It("follows an edit to its labels alone", func() {
		web := publish(chart("web", "1.0.0", settings("web", "one")))
		p := provisioned("web", helmCharts(release("web", web, "options: {labels: {team: red}}")))

		p.update(helmCharts(release("web", web, "options: {labels: {team: blue}}")))
		Expect(alpha.helm("list --short --selector team=blue -n $ID")).To(Equal("web\n"))
	})

	It("is installed again after helm uninstall, under drift detection", func() {
		provisioned("web", withDriftDetection, deliver(configv1.FeatureHelm, "web", settings("web", "one")))

		alpha.helm("uninstall web -n $ID")
		Eventually(alpha.revisions).Should(ConsistOf("web.v1 deployed"))
		Expect(alpha.configMap("web").value()).To(Equal("one"))
	})

	DescribeTable("loses a field that only a failed attempt had set", func(installedBefore bool) {
		good := deliver(configv1.FeatureHelm, "web", settings("web", "one"))
		bad := deliver(configv1.FeatureHelm, "web", settings("web", "one")+"\n  stray: oops", deployment("refused", -1))
		choose(alpha)
		p := track(configv1.ClusterProfileKind, "", "web")
		if installedBefore {
			p.edit(good)
			p.awaitReadyOn(1)
		}
		p.edit(bad)
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith("refused"))
		Expect(alpha.configMap("web").field("data")).To(HaveKey("stray"))

		p.update(good)
		Expect(alpha.configMap("web").field("data")).To(Equal(map[string]any{"value": "one"}))
	},
		Entry("in an install", false),
		Entry("in an upgrade", true),
	)

	It("that a person installed is left behind each time, however often it has been upgraded since", func() {
		echo := publish(echoChart("1.0.0"))
		alpha.helm("install web " + saved("chart.tgz", echo.Archive()) + " -n $ID --set value=manual")
		for _, round := range []string{"first", "second"} {
			p := provisioned(round, helmCharts(release("web", echo, values("value: "+round))))
			p.update(helmCharts(release("web", echo, values("value: again-"+round))))
			p.delete()
			Expect(alpha.configMap("web").value()).To(Equal("again-" + round))
		}
	})

	It("never shows the data of a Secret that its chart renders", func() {
		secret := func(data string) string {
			return "apiVersion: v1\nkind: Secret\nmetadata: {name: keys}\nstringData: " + data
		}
		p := provisioned("web", deliver(configv1.FeatureHelm, "web", secret("{password: first}")))

		p.edit(deliver(configv1.FeatureHelm, "web", secret("{password: correct-horse, port: 54329}")))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith("keys"))
		Expect(p.everythingSaid()).NotTo(ContainSubstring("correct-horse"))
	})
})
