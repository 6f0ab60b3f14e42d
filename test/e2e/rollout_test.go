package e2e

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/sandbox"
)

var _ = Describe("A rollout", func() {
	const oneAtATime = "maxUpdate: 1"
	put := func(manifests string) { putConfigMap("app", files{"all.yaml": manifests}) }
	// started returns a profile that has put the app, at "one", on all three clusters.
	started := func(spec ...string) profile {
		GinkgoHelper()
		choose(spokes...)
		put(app("one"))
		p := clusterProfile("app", append(spec, policyRefs(fromConfigMap("app")))...)
		p.awaitReadyOn(3)
		p.awaitDeployed()
		return p
	}

	It("paces an edit to a ConfigMap by label, and waits until this very revision is healthy", func() {
		for ring, spoke := range map[string]*cluster{"'1'": gamma, "'2'": beta, "'10'": alpha} {
			spoke.registration().patch("metadata: {labels: {$ID-ring: " + ring + "}}")
			DeferCleanup(spoke.registration().patch, "metadata: {labels: {$ID-ring: null}}")
		}
		p := started(oneAtATime, "rollout: {orderBy: $ID-ring}")

		// Only the new revision is held. A cluster that is unhealthy already would go first.
		release := func(spoke *cluster) {
			GinkgoHelper()
			held := spoke.deployment("app")
			Eventually(func() map[string]string { return held.read().GetAnnotations() }).Should(HaveKey(sandbox.OutcomeAnnotation))
			held.patch("metadata: {annotations: {" + sandbox.OutcomeAnnotation + ": null}}")
		}
		put(doomedApp(sandbox.Hold))
		Eventually(appValues).Should(Equal([]string{"one", "one", "second"}))
		release(gamma)
		Eventually(appValues).Should(Equal([]string{"one", "second", "second"}))
		Eventually(p.feature(beta, configv1.FeatureResources)).Should(beProvisioned())
		Eventually(p.rollout).WithArguments("status --watch=false").Should(mention("1 of 3 clusters ready", "updating fleet/beta"))
		Consistently(alpha.configMap("app").value).Should(Equal("one"))
		Expect(hub.capstanctl("describe profile " + p.name)).To(mention("Updating: fleet/beta", "awaits "+p.status().Revision))

		release(beta)
		release(alpha)
		p.awaitDeployed()
		Expect(appValues()).To(HaveEach("second"))
	})

	It("paces first installs, stops at a crash loop, and gives the fix to that cluster first", func() {
		choose(spokes...)
		beta.setOutcome(sandbox.Fail)
		put(app("one"))
		p := clusterProfile("app", oneAtATime, policyRefs(fromConfigMap("app")))
		Expect(rolloutStatus(p.name)).To(MatchError(mention("fleet/beta", "Deployment")))
		Expect(appValues()).To(Equal([]string{"one", "one", ""}))

		beta.hold()
		put(app("fixed"))
		Eventually(appValues).Should(Equal([]string{"one", "fixed", ""}))
		beta.setOutcome(sandbox.Succeed)
		p.awaitDeployed()
		Expect(appValues()).To(HaveEach("fixed"))
	})

	It("shows the release that fails with the attempted revision, and leaves the other and the rest of the fleet alone", func() {
		choose(alpha, beta)
		good := release("dns", publish(chart("dns", "1.0.0", deployment("dns", 1))))
		p := clusterProfile("app", oneAtATime, helmCharts(good, release("app", publish(chart("app", "1.0.0", app("one"))))))
		p.awaitReadyOn(2)

		bad := publish(chart("app", "2.0.0", doomedApp(sandbox.Fail)))
		p.edit(oneAtATime, helmCharts(good, release("app", bad, "options: {wait: true, timeout: 2s}")))
		p.awaitReason(configv1.FailedReason)
		Expect(p.summary(alpha).Status).To(And(HaveField("Revision", p.status().Revision), HaveField("HelmReleaseSummaries", ConsistOf(
			And(HaveField("ReleaseName", "dns"), HaveField("FailureMessage", BeEmpty())),
			And(HaveField("ReleaseName", "app"), HaveField("FailureMessage", mention("Deployment"))),
		))))
		Expect(beta.revisions()).To(ConsistOf("dns.v1 deployed", "app.v1 deployed"))
	})

	It("passes over a paused cluster, and names it", func() {
		p := started(oneAtATime)
		summary := hub.object(configv1.GroupVersion.String(), "ClusterSummary", fleetNamespace, p.summary(alpha).Name)
		summary.patch("metadata: {annotations: {" + configv1.ClusterPausedAnnotation + ": ''}}")
		Eventually(p.summary).WithArguments(alpha).Should(HaveField("Status.ReconciliationSuspended", true))

		put(app("second"))
		Eventually(p.ready).Should(And(HaveField("Reason", configv1.ClustersNotReadyReason), HaveField("Message", mention("fleet/alpha is paused"))))
		Expect(appValues()).To(Equal([]string{"one", "second", "second"}))
		Expect(p.rollout("status --skip-silent")).To(mention("healthy on 2 clusters"))

		summary.patch("metadata: {annotations: null}")
		Eventually(appValues).Should(HaveEach("second"))
	})

	It("skips a cluster that is not connected, or halts at it if told to", func() {
		absent := hub.object(alpha.registration().apiVersion, "SveltosCluster", fleetNamespace, "a-$ID")
		hub.apply(`{apiVersion: ` + absent.apiVersion + `, kind: SveltosCluster, spec: {pullMode: true},
			metadata: {namespace: fleet, name: a-$ID, labels: {$ID: chosen}}}`)
		DeferCleanup(absent.delete)
		choose(alpha)
		put(app("one"))
		p := clusterProfile("app", oneAtATime, "rollout: {silentClusters: Halt}", policyRefs(fromConfigMap("app")))
		Eventually(p.ready).Should(HaveField("Message", mention("halted at fleet/a-$ID")))
		Consistently(alpha.configMaps).Should(BeEmpty())

		p.edit(oneAtATime, policyRefs(fromConfigMap("app")))
		Eventually(p.status).Should(And(HaveField("ReadyClusters", "1/2"), HaveField("Progress.Skipped", ConsistOf("fleet/"+absent.name))))
	})

	It("rolls a bad revision back unaided, remembers it, and tries it again when asked", func() {
		p := started(oneAtATime, "rollout: {rollback: {}}")
		good, generation, others := p.status().Revision, p.object().read().GetGeneration(), gamma.writesFromNow()

		// It is bad only where it meets beta.
		putTemplate("app", files{"all.yaml": strings.ReplaceAll(doomedApp("OUTCOME"), "OUTCOME", `{{ if eq .ClusterName "beta" }}Fail{{ else }}Succeed{{ end }}`)})
		Eventually(p.stalled).Should(And(HaveField("Reason", configv1.RolledBackReason), HaveField("Message", mention(good, "fleet/beta", "rollout retry"))))
		Eventually(p.counts).Should(HaveField("Ready", int32(3)))
		Expect(appValues()).To(HaveEach("one"))
		Expect(others().Where(inOwnNamespace)).To(BeEmpty())
		Expect(p.status()).To(And(HaveField("RunningRevision", good), HaveField("Revision", Not(Equal(good)))))
		Expect(p.object().read().GetGeneration()).To(Equal(generation))
		Expect(rolloutStatus(p.name)).To(MatchError(mention("rolled back")))
		Expect(p.rollout("history")).To(MatchRegexp(`1 \*\s+%s .*Deployed.*\n2 .*RolledBack\s+ConfigMap %s/app changed`, good, id))
		Eventually(p.events(configv1.RolledBackReason)).Should(HaveLen(1))

		first := p.status().Rollout.Rollback.ID
		p.rollout("retry")
		Eventually(p.status).Should(HaveField("Rollout.Rollback", And(Not(BeNil()), HaveField("ID", Not(Equal(first))))))

		put(app("fixed"))
		Eventually(appValues).Should(HaveEach("fixed"))
		p.awaitDeployed()
	})

	It("rolls back what does not turn healthy by the deadline", func() {
		p := started(oneAtATime)
		p.edit(oneAtATime, "rollout: {rollback: {deadline: 2s}}", deliver(configv1.FeatureResources, "app", doomedApp(sandbox.Hold)))
		Eventually(p.ready).Should(HaveField("Message", mention("rolled back", "fleet/alpha", "within 2s")))
		Eventually(p.counts).Should(HaveField("Ready", int32(3)))
		Expect(appValues()).To(HaveEach("one"))
	})

	It("paces and rolls back content that is named per cluster", func() {
		choose(alpha, beta)
		putBoth := func(manifests string) {
			putConfigMap("alpha", files{"all.yaml": manifests})
			putConfigMap("beta", files{"all.yaml": manifests})
		}
		putBoth(app("one"))
		p := clusterProfile("app", oneAtATime, "rollout: {rollback: {}}", policyRefs(fromConfigMap(`"{{ .ClusterName }}"`)))
		p.awaitReadyOn(2)
		p.awaitDeployed()
		untouched := beta.writesFromNow()

		// To hold the namespace would break the running version, and a cluster that was broken before is not rolled back.
		setOutcome := func(outcome string) {
			alpha.deployment("app").patch("metadata: {annotations: {" + sandbox.OutcomeAnnotation + ": " + outcome + "}}")
		}
		putBoth(doomedApp(sandbox.Hold))
		Eventually(p.counts).Should(HaveField("Waiting", int32(1)))
		Eventually(alpha.deployment("app").field).WithArguments("spec.replicas").Should(BeEquivalentTo(len("second")))
		setOutcome(string(sandbox.Fail))
		p.awaitReason(configv1.RolledBackReason)
		Eventually(alpha.configMap("app").value).Should(Equal("one"))
		Expect(untouched().Where(inOwnNamespace)).To(BeEmpty())

		setOutcome("null")
		putBoth(app("fixed"))
		Eventually(appValues).Should(Equal([]string{"fixed", "fixed", ""}))
		p.awaitReady()
	})

	It("keeps edits, new matches and deletion from its clusters while it is paused", func() {
		choose(alpha)
		put(app("one"))
		p := provisioned("app", withDriftDetection, policyRefs(fromConfigMap("app")))
		p.unguardAfterwards()
		p.rollout("pause")
		Eventually(p.status).Should(HaveField("ReconciliationSuspended", true))

		put(app("second"))
		choose(beta)
		Eventually(p.status).Should(HaveField("History", HaveLen(2)))
		Expect(p.ready().Reason).To(Equal(configv1.PausedReason))
		alpha.configMap("app").meddle()
		Eventually(appValues).Should(Equal([]string{"one", "", ""}), "drift is still repaired")

		p.rollout("resume")
		p.awaitDeployed()
		Expect(appValues()).To(Equal([]string{"second", "second", ""}))

		p.rollout("pause")
		hub.kubectl("delete clusterprofile --cascade=foreground --wait=false " + p.name)
		Eventually(p.counts).Should(HaveField("Held", int32(2)))
		Consistently(appValues).Should(Equal([]string{"second", "second", ""}))
		p.rollout("resume")
		p.awaitGone()
		Expect(appValues()).To(HaveEach(""))
	})

	It("is undone, content included, until the next change", func() {
		p := started()
		Expect(hub.Capstanctl(ctx, "rollout", "undo", p.name)).Error().To(MatchError(mention("no earlier revision")))
		for _, value := range []string{"second", "third"} {
			put(app(value))
			Eventually(appValues).Should(HaveEach(value))
			p.awaitDeployed()
		}

		p.rollout("undo")
		p.awaitDeployed()
		Expect(appValues()).To(HaveEach("second"))
		Expect(p.ready()).To(be(metav1.ConditionFalse, configv1.UndoneReason))
		p.rollout("undo --to-revision 1")
		p.awaitDeployed()
		Expect(appValues()).To(HaveEach("one"))

		put(app("fourth"))
		Eventually(appValues).Should(HaveEach("fourth"))
		p.awaitReady()
	})

	It("makes no revision of an edit to its own policy, and one of a new identity", func() {
		p := provisioned("app", deliver(configv1.FeatureResources, "app", app("one")))
		p.object().patch("spec: {maxUpdate: 50%, rollout: {historyLimit: 2, rollback: {failureBudget: 10%}}, removal: {brake: {percent: 20, window: 1h}}}")
		p.awaitReady()
		Expect(p.status().History).To(HaveLen(1))

		p.object().patch("metadata: {labels: {" + configv1.ServiceAccountNamespaceLabel + ": $ID, " + configv1.ServiceAccountNameLabel + ": default}}")
		Eventually(p.status).Should(HaveField("History", HaveExactElements(HaveField("Number", int64(1)), HaveField("Changes", ConsistOf(mention("identity"))))))
	})

	It("is steered only where the command is clear", func() {
		choose(gamma)
		tenant, clusterWide := tenantProfile("app"), clusterProfile("app", selecting("nobody"))
		tenant.unguardAfterwards()
		tenant.awaitReady()
		clusterWide.awaitReason(configv1.NoMatchingClustersReason)

		for line, refusal := range map[string]string{
			"rollout pause $ID-app -n fleet":       `no Profile "$ID-app"`,
			"rollout pause $ID-app --namespace=":   "must not be empty",
			"rollout status $ID-ap":                "did you mean",
			"rollout status deployment/$ID-app":    "write NAME, clusterprofile/NAME",
			"rollout undo $ID-app --to-revision 7": `no revision "7"; it has 1`,
			"rollout undo $ID-app --to-revision 1": "is the latest",
			"rollout approve $ID-app":              "no ClusterPromotion",
			"confirm removal $ID-app --id=":        "holds no removal",
			"rollout restart $ID-app":              "capstanctl rollout status NAME",
		} {
			Expect(hub.Capstanctl(ctx, strings.Fields(text(line))...)).Error().To(MatchError(mention(refusal)), line)
		}

		tenant.rollout("pause -n " + tenantNamespace)
		Eventually(tenant.status).Should(HaveField("ReconciliationSuspended", true))
		Expect(clusterWide.object().read().GetAnnotations()).To(BeEmpty())
		tenant.edit("tier: 5")
		Expect(rolloutStatus("profile/" + tenant.name + " -n tenant --timeout=1s")).To(MatchError(mention("gave up waiting")))

		clusterWide.edit("clusterSelector: {matchLabel: {}}")
		clusterWide.awaitReason(configv1.InvalidSpecReason)
		Expect(hub.Capstanctl(ctx, "rollout", "undo", clusterWide.name)).Error().To(MatchError(mention("until its spec is mended")))
	})

	It("goes no further than its limit when the hub is killed, and writes nothing at rest", Serial, func() {
		p := started(oneAtATime)
		alpha.hold()
		put(app("second"))
		Eventually(appValues).Should(Equal([]string{"second", "one", "one"}))
		Eventually(p.ready).Should(HaveField("Message", mention("not healthy yet")))
		awaitRest()

		hub.kill()
		writes := hub.writesFromNow()
		hub.start()
		beta.catchUp()
		Expect(appValues()).To(Equal([]string{"second", "one", "one"}))
		Expect(writes().Where(func(request sandbox.Request) bool { return strings.Contains(request.Name, p.name) })).To(BeEmpty())

		alpha.setOutcome(sandbox.Succeed)
		p.awaitDeployed()
		Expect(appValues()).To(HaveEach("second"))
	})
})

var _ = Describe("capstanctl rollout", func() {
	It("follows and steers all stages of a promotion", func() {
		alpha.label("canary")
		beta.label("production")
		p := newPipeline()
		push := func(manifests string) {
			p.edit("", "rollout: {rollback: {}}", deliver(configv1.FeatureResources, "app", manifests))
		}
		push(app("one"))
		Expect(rolloutStatus(id)).To(Succeed())
		Expect(beta.configMap("app").value()).To(Equal("one"))

		hub.capstanctl("rollout pause $ID")
		push(doomedApp(sandbox.Fail))
		p.awaitSaying(configv1.ProfilePausedAnnotation)
		hub.capstanctl("rollout resume $ID")
		Expect(rolloutStatus(id)).To(MatchError(mention("stage canary", "rolled back")))
		Expect(hub.capstanctl("rollout history $ID")).To(mention(p.canary.name, "RolledBack", p.production.name))
		Expect(hub.Capstanctl(ctx, "rollout", "undo", id)).Error().To(MatchError(mention("one of them", p.canary.name)))
		Eventually(appValues).Should(Equal([]string{"one", "one", ""}))
	})
})
