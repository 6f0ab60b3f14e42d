package e2e

import (
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/repository"
	"capstan.dev/capstan/test/sandbox"
)

var _ = Describe("Waiting blocks nothing", func() {
	const (
		releaseCount = 59
		// allAppliedWithin is the guarantee's own bound.
		allAppliedWithin = 20 * time.Second
		waiting          = "options: {wait: true, timeout: 20m}"
		inParallel       = "helmChartOrder: Parallel"
	)
	var workload repository.Chart

	BeforeEach(func() {
		workload = publish(chart("workload", "1.0.0", deployment("{{ .Release.Name }}", 1)))
		alpha.hold()
		choose(alpha)
	})

	releases := func(count int, source repository.Chart, more ...string) []string {
		entries := make([]string, count)
		for i := range entries {
			entries[i] = release(fmt.Sprint("release-", i), source, more...)
		}
		return entries
	}

	It("applies the releases of 59 profiles while none is ready, and provisions all once they are", Serial, func() {
		for i, entry := range releases(releaseCount, workload, waiting) {
			clusterProfile(fmt.Sprint("web-", i), helmCharts(entry))
		}
		Eventually(alpha.deployments).WithTimeout(allAppliedWithin).Should(HaveLen(releaseCount))
		for i, p := range profiles {
			Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(beAwaiting(fmt.Sprint("release-", i)))
		}

		alpha.setOutcome(sandbox.Succeed)
		for _, p := range profiles {
			p.awaitReady()
		}
	})

	It("applies the 59 charts of one profile that opts out of list order while none is ready", Serial, func() {
		p := clusterProfile("web", inParallel, helmCharts(releases(releaseCount, workload, waiting)...))
		Eventually(alpha.deployments).WithTimeout(allAppliedWithin).Should(HaveLen(releaseCount))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(beAwaiting("release-"))

		alpha.setOutcome(sandbox.Succeed)
		p.awaitReady()
		Expect(alpha.revisions()).To(And(HaveLen(releaseCount), HaveEach(HaveSuffix(".v1 deployed"))))
	})

	DescribeTable("lets an edit interrupt a wait, without rolling back or uninstalling",
		func(options string) {
			p := clusterProfile("web", helmCharts(release("web", workload, options)))
			Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(beAwaiting("web"))
			uid := alpha.deployment("web").uid()

			mended := amended(deployment("web", 2), "annotations: {"+sandbox.OutcomeAnnotation+": Succeed}")
			p.update(helmCharts(release("web", publish(chart("workload", "2.0.0", mended)), options)))
			Expect(alpha.deployment("web").replicas()).To(BeEquivalentTo(2))
			Expect(alpha.deployment("web").uid()).To(Equal(uid))
		},
		Entry("of a plain release", waiting),
		Entry("of an atomic release", "options: {wait: true, atomic: true, timeout: 20m}"),
	)

	DescribeTable("lets a deletion interrupt a wait",
		func(manifest func() string) {
			p := clusterProfile("web", helmCharts(release("web", publish(chart("slow", "1.0.0", manifest())), waiting)))
			Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(beAwaiting("slow"))

			p.delete()
			Expect(alpha.revisions()).To(BeEmpty())
			Expect(alpha.deployments()).To(BeEmpty())
		},
		Entry("for readiness", func() string { return deployment("slow", 1) }),
		Entry("for a hook", func() string { return hook("slow", "pre-install") }),
	)

	Context("with one slot for active work", Serial, func() {
		BeforeEach(func() {
			alpha.kill()
			narrow := succeeding(box.StartProgram(ctx, alpha.Cluster, sandbox.AgentProgram, "--max-active=1"))
			DeferCleanup(narrow.Program.Kill)
		})

		It("holds no slot while releases and hooks wait", func() {
			hooked := publish(chart("hooked", "1.0.0", hook("{{ .Release.Name }}", "pre-install"), settings("{{ .Release.Name }}", "one")))
			p := clusterProfile("web", inParallel, helmCharts(append(releases(3, hooked), release("ready", workload, waiting))...))
			Eventually(alpha.jobs).Should(HaveLen(3))
			Eventually(alpha.deployments).Should(HaveLen(1))
			alpha.catchUp()

			alpha.setOutcome(sandbox.Succeed)
			p.awaitReady()
		})

		It("works on one release at a time", func() {
			const count = 8
			writes := alpha.writesFromNow()
			clusterProfile("web", inParallel, helmCharts(releases(count, publish(echoChart("1.0.0")))...)).awaitReadyOn(1)

			var records []string
			for _, write := range writes().Where(inOwnNamespace) {
				if strings.HasPrefix(write.Name, "sh.helm.release.") {
					records = append(records, write.Name)
				}
			}
			Expect(slices.Compact(records)).To(HaveLen(count), "one release's record should be finished before the next is begun")
		})
	})
})
