package e2e

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

// expectPauseToFreeze patches alpha with pause and then resume. The profile is ready there, with the ConfigMap "web".
func expectPauseToFreeze(kept profile, pause, resume string) {
	GinkgoHelper()
	dropped := clusterProfile("dropped", deliver(configv1.FeatureResources, "dropped", settings("dropped", "one")))
	dropped.awaitReadyOn(1)
	unchanged := alpha.untouched()

	alpha.registration().patch(pause)
	Eventually(alpha.agent).Should(HaveField("Paused", Not(BeEmpty())))
	kept.edit(deliver(configv1.FeatureResources, "web", settings("web", "two")))
	dropped.startDeleting()
	Eventually(kept.summary).WithArguments(alpha).Should(HaveField("Status.ReconciliationSuspended", true))
	Eventually(kept.counts).Should(And(HaveField("Matched", int32(1)), HaveField("Ready", BeZero())))
	unchanged()
	Expect(dropped.object().isGone()).To(BeFalse(), "deleting a profile should wait")

	alpha.registration().patch(resume)
	kept.awaitReadyOn(1)
	dropped.awaitGone()
	Expect(alpha.configMaps()).To(ConsistOf("web"))
	Expect(alpha.configMap("web").value()).To(Equal("two"))
	Expect(alpha.agent().Paused).To(BeEmpty())
}

// dailyWindow opens and closes at these distances from now, every day.
func dailyWindow(opens, closes time.Duration) string {
	cron := func(distance time.Duration) string {
		at := time.Now().UTC().Add(distance)
		return fmt.Sprintf("%d %d * * *", at.Minute(), at.Hour())
	}
	return fmt.Sprintf("{from: %q, to: %q}", cron(opens), cron(closes))
}

var _ = Describe("A SveltosCluster", sharingClusters, func() {
	withOwnClusters(ownClusters{spokes: 1})

	simple := func() string { return deliver(configv1.FeatureResources, "web", settings("web", "one")) }
	window := func(opens, closes time.Duration) string {
		return "spec: {activeWindow: " + dailyWindow(opens, closes) + "}"
	}

	It("deploys and removes nothing while it is paused", func() {
		alpha.join()
		expectPauseToFreeze(provisioned("web", simple()), "spec: {paused: true}", "spec: {paused: false}")
	})

	It("repairs no drift while it is paused", func() {
		alpha.join()
		provisioned("web", withDriftDetection, simple())
		alpha.registration().patch("spec: {paused: true}")
		// Nothing tells when the agent has heard, so the edit is repeated until it lasts.
		Eventually(func(g Gomega) {
			alpha.configMap("web").meddle()
			g.Consistently(alpha.configMap("web").value).WithTimeout(2 * time.Second).Should(Equal("meddled"))
		}).Should(Succeed())

		alpha.registration().patch("spec: {paused: false}")
		Eventually(alpha.configMap("web").value).Should(Equal("one"))
	})

	It("takes changes only inside its active window, and says when that opens and closes", func() {
		alpha.join()
		expectPauseToFreeze(provisioned("web", simple()), window(2*time.Hour, 4*time.Hour), window(-time.Hour, time.Hour))

		Eventually(alpha.status).Should(And(
			HaveField("NextPause.Time", BeTemporally("~", time.Now().Add(time.Hour), 5*time.Minute)),
			HaveField("NextUnpause.Time", BeTemporally("~", time.Now().Add(23*time.Hour), 5*time.Minute)),
		))
		Expect(alpha.registration().field("spec.paused")).To(BeNil())
	})

	It("is frozen, with the field named, by a window that is not a schedule", func() {
		alpha.join()
		p := provisioned("web", simple())
		unchanged := alpha.untouched()

		alpha.registration().patch("spec: {activeWindow: {from: at dawn, to: 0 18 * * *}}")
		Eventually(alpha.link).Should(beFalseFor(capstanv1.InvalidSpecReason, "activeWindow", "from"))
		p.edit(deliver(configv1.FeatureResources, "web", settings("web", "two")))
		unchanged()
	})

	It("turns silent only after as many missed heartbeats as its threshold says", func() {
		alpha.join()
		alpha.registration().patch("spec: {consecutiveFailureThreshold: 1000}")
		alpha.catchUp()

		alpha.kill()
		// The hub's own timeout is 6 s.
		Consistently(alpha.link).WithTimeout(8 * time.Second).Should(HaveField("Status", metav1.ConditionTrue))
		alpha.registration().patch("spec: {consecutiveFailureThreshold: 2}")
		alpha.awaitSilent()
	})
})
