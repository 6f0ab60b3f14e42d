package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/sandbox"
)

var _ = Describe("A release with a past", func() {
	It("that a person installed as the profile has it gets no revision, and outlives the profile", func() {
		echo := publish(echoChart("1.0.0"))
		alpha.helm("install web " + saved("chart.tgz", echo.Archive()) + " -n $ID --set value=same")

		p := provisioned("web", helmCharts(release("web", echo, values("value: same"))))
		p.delete()
		Expect(alpha.revisions()).To(ConsistOf("web.v1 deployed"))
		Expect(alpha.configMaps()).To(ConsistOf("web"))
	})

	It("forgets the values that a person once set", func() {
		echo := publish(echoChart("1.0.0"))
		alpha.helm("install web " + saved("chart.tgz", echo.Archive()) + " -n $ID --set value=manual")

		provisioned("web", helmCharts(release("web", echo)))
		Expect(alpha.configMap("web").value()).To(Equal("default"))
	})

	It("that was uninstalled with its history kept is installed again, and is then ours to remove", func() {
		echo := publish(echoChart("1.0.0"))
		alpha.helm("install web " + saved("chart.tgz", echo.Archive()) + " -n $ID")
		alpha.helm("uninstall web --keep-history -n $ID")

		p := provisioned("web", helmCharts(release("web", echo)))
		Expect(alpha.configMaps()).To(ConsistOf("web"))
		p.delete()
		Expect(alpha.configMaps()).To(BeEmpty())
	})

	It("is not uninstalled while the profile that takes it over cannot be rendered", func() {
		echo := publish(echoChart("1.0.0"))
		old := provisioned("old", helmCharts(release("cni", echo)))
		uid := alpha.configMap("cni").uid()
		successor := clusterProfile("new", helmCharts(release("cni", echo, valuesFrom(fromConfigMap("late")))))
		Eventually(successor.feature(alpha, configv1.FeatureHelm)).Should(failWith("late"))

		old.startDeleting()
		Eventually(old.feature(alpha, configv1.FeatureHelm)).Should(HaveField("Awaiting", ContainElement(mention(successor.name))))

		putConfigMap("late", files{"values.yaml": "value: new"})
		successor.awaitReady()
		old.awaitGone()
		Expect(alpha.configMap("cni").value()).To(Equal("new"))
		Expect(alpha.configMap("cni").uid()).To(Equal(uid))
	})

	It("hands an object over in place when it moves from the chart to a kustomization", func() {
		p := provisioned("web", deliver(configv1.FeatureHelm, "web", settings("web", "one")))
		uid := alpha.configMap("web").uid()

		p.update(deliver(configv1.FeatureKustomize, "web", settings("web", "two")))
		Expect(alpha.configMap("web").uid()).To(Equal(uid))
		Expect(alpha.revisions()).To(BeEmpty())
	})

	DescribeTable("is finished by the next agent when one is killed during the hook of", Serial,
		func(event string, begin func(hooked string) profile) {
			p := begin(deliver(configv1.FeatureHelm, "web", settings("web", "wanted"), hook("migrate", event)))
			Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(beAwaiting("migrate"))
			interrupted := alpha.job("migrate").uid()

			alpha.kill()
			alpha.start()
			alpha.setOutcome(sandbox.Succeed)
			p.awaitReady()
			Expect(alpha.configMap("web").value()).To(Equal("wanted"))
			Expect(alpha.job("migrate").uid()).NotTo(Equal(interrupted), "the hook should have run again")
			Expect(alpha.revisions()).NotTo(ContainElement(mention("pending")))
		},
		Entry("an install", "pre-install", func(hooked string) profile {
			alpha.hold()
			choose(alpha)
			return clusterProfile("web", hooked)
		}),
		Entry("an upgrade", "pre-upgrade", func(hooked string) profile {
			p := provisioned("web", deliver(configv1.FeatureHelm, "web", settings("web", "old")))
			alpha.hold()
			p.edit(hooked)
			return p
		}),
	)
})
