package e2e

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

var _ = Describe("A chart that cannot be rendered within the limits", func() {
	const (
		endless     = `{{ range 9000000000000000000 }}{{ end }}`
		overflowing = `{{ $d := dict }}{{ set $d "d" $d }}`
		// sound is not so simple as to be rendered without a worker.
		sound = `{{ range until 1 }}mended{{ end }}`
	)
	rendering := func(version, template string) string {
		return helmCharts(release("web", publish(chart("echo", version, settings("web", template)))))
	}

	DescribeTable("fails alone, is set aside, keeps its release, and mends at once",
		func(spokeOf func() *cluster) {
			spoke := spokeOf()
			choose(spoke)
			p := clusterProfile("web", rendering("1.0.0", "one"), deliver(configv1.FeatureResources, "other", settings("other", "one")))
			p.awaitReadyOn(1)

			p.edit(rendering("2.0.0", overflowing), deliver(configv1.FeatureResources, "other", settings("other", "two")))
			Eventually(p.feature(spoke, configv1.FeatureHelm)).Should(failWith("stack was over the limit of", "set aside"))
			Eventually(spoke.configMap("other").value).Should(Equal("two"))
			Expect(spoke.revisions()).To(ConsistOf("web.v1 deployed"))
			Expect(spoke.configMap("web").value()).To(Equal("one"))

			p.update(rendering("3.0.0", sound))
			Expect(spoke.configMap("web").value()).To(Equal("mended"))
			Expect(spoke.helm("get manifest web -n $ID")).To(mention("mended"))
			Expect(spoke.helmTable("list")).To(ConsistOf(HaveField("Chart", "echo-3.0.0")))
		},
		Entry("in an agent", func() *cluster { return alpha }),
		Entry("in the hub, for an agentless cluster", func() *cluster { return gamma }),
	)

	It("is a failure in a plan", func() {
		p := provisioned("web", rendering("1.0.0", sound))
		Expect(p.foreseen(rendering("2.0.0", overflowing)).Failures).To(ConsistOf(mention("stack was over the limit of")))
	})

	// The removals of other specs would wait for this chart, and could take every slot.
	It("says that it is rendering, lets other charts by, and is interrupted by an edit", Serial, func() {
		leaving := provisioned("leaving", deliver(configv1.FeatureResources, "leaving", settings("leaving", "one")))
		p := clusterProfile("web", rendering("1.0.0", endless))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(beAwaiting("being rendered"))
		provisioned("other", helmCharts(release("other", publish(chart("other", "1.0.0", settings("other", sound))))))
		leaving.startDeleting()
		Eventually(leaving.feature(alpha, configv1.FeatureResources)).Should(HaveField("Status", configv1.FeatureRemoving))

		p.update(rendering("2.0.0", sound))
		Expect(alpha.configMap("web").value()).To(Equal("mended"))
		// The removal has been rendering the old chart too, to learn what it wants. That alone would take 30 s.
		Eventually(alpha.configMap("leaving").isGone).WithTimeout(20 * time.Second).Should(BeTrue())
		Expect(alpha.logged("Failed", p)).To(BeEmpty())
	})

	It("holds up no removal", func() {
		leaving := provisioned("leaving", deliver(configv1.FeatureResources, "leaving", settings("leaving", "one")))
		p := clusterProfile("web", rendering("1.0.0", `{{ repeat 1000000000 "a" }}`))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith("more memory than the limit of", "was stopped at"))
		leaving.delete()
		Expect(alpha.configMaps()).To(BeEmpty())
	})
})

var _ = Describe("Text from a user", func() {
	It("drives no terminal that shows the commands' output or the logs", func() {
		const hidden = "[\x00-\x08\x0b-\x1f\x7f\u009b\u202e]"
		failing := helmCharts(release("web", publish(chart("echo", "1.0.0", `{{ fail "bait\x1b[2J\u009b2J\u202e\rReady" }}`))))
		putConfigMap("sound", files{"all.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {namespace: $ID, name: web}, data: {value: "bait\e[2J\u009b\u202e"}}`})
		putConfigMap("broken", files{"all.yaml": `{apiVersion: v1, kind: "bait\u202e\e[2J", metadata: {}}`})
		sound, broken := policyRefs(fromConfigMap("sound")), policyRefs(fromConfigMap("broken"))
		choose(alpha)
		p := clusterProfile("web", failing, broken)
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith("bait"))
		Eventually(p.counts).Should(HaveField("Failed", int32(1)))
		alpha.apply(settings("web", "one")) // Only an update has a diff.
		trial := clusterProfile("trial", sound, "syncMode: DryRun")
		Eventually(func() string { return hub.capstanctl("show dryrun --raw-diff --profile " + trial.name) }).Should(mention("bait"))

		edit := p.file(sound, helmCharts(release("other", chart("echo", "1.0.0"))))
		for _, command := range []string{
			"describe profile " + p.name, "describe cluster alpha -n fleet", "show dryrun --raw-diff --profile " + trial.name,
			"plan -f " + edit, "plan -o markdown -f " + edit, "plan -o json -f " + edit,
			"render --cluster alpha --profile " + p.name + " -f " + p.file(sound),
		} {
			Expect(hub.capstanctl(command)).To(And(mention("bait"), Not(MatchRegexp(hidden))), command)
		}
		_, err := hub.Capstanctl(ctx, "render", "--cluster", "alpha", "--profile", p.name)
		Expect(err).To(MatchError(And(mention("bait"), Not(MatchRegexp(hidden)))))
		Expect(alpha.logged("Failed", p)).NotTo(BeEmpty())
		for _, c := range []*cluster{hub, alpha} {
			Expect(succeeding(c.log().Lines())).NotTo(ContainElement(MatchRegexp(hidden)))
		}
	})
})
