package e2e

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/test/sandbox"
)

var _ = Describe("A profile's checks", func() {
	const raw = configv1.FeatureResources

	inEveryFeature("hold each of the four steps, and name the check, the object and its message", func(feature configv1.FeatureID) {
		choose(alpha)
		alpha.apply(signal("applied", "wait"), signal("leaving", "wait"), signal("left", "wait"))
		p := clusterProfile("web", deliver(feature, "web", settings("web", "one")),
			checksIn("preDeployChecks", signalCheck("first", feature)),
			checksIn("validateHealths", signalCheck("applied", feature)),
			checksIn("preDeleteChecks", signalCheck("leaving", feature)),
			checksIn("postDeleteChecks", signalCheck("left", feature, "script: ''", `evaluateCEL: [{name: clear, rule: 'resource.data.value == "go"'}]`)),
		)
		state, web := p.feature(alpha, feature), alpha.configMap("web")

		Eventually(state).Should(beAwaiting(`preDeployChecks "first": there is no ConfigMap`))
		Expect(web.exists()).To(BeFalse())
		alpha.apply(signal("first", "go"))

		Eventually(state).Should(beAwaiting(`validateHealths "applied": ConfigMap $ID/applied: it says wait`))
		Expect(web.exists()).To(BeTrue())
		alpha.apply(signal("applied", "go"))
		p.awaitReadyOn(1)

		p.startDeleting()
		Eventually(state).Should(beHeldFromRemoval(`preDeleteChecks "leaving"`))
		Expect(web.exists()).To(BeTrue())
		alpha.apply(signal("leaving", "go"))

		Eventually(state).Should(beHeldFromRemoval(`postDeleteChecks "left"`, `rule "clear" is false`))
		Expect(web.exists()).To(BeFalse())
		alpha.configMap("left").delete()
		p.awaitGone()
	})

	It("do not pass on a kind that is not served, until it is", func() {
		choose(alpha)
		p := clusterProfile("web", deliver(raw, "web", settings("web", "one")),
			checksIn("preDeployChecks", "{name: widgets, featureID: Resources, group: $ID.example.com, version: v1, kind: Widget}"))
		Eventually(p.feature(alpha, raw)).Should(beAwaiting("does not serve kind Widget"))

		alpha.apply(widgetCRD)
		DeferCleanup(alpha.widgetCRD().delete)
		Eventually(p.feature(alpha, raw)).Should(beAwaiting("there is no Widget"))
		Eventually(alpha.tryApply).WithArguments(merged(widget("one"))).Should(Succeed())
		p.awaitReadyOn(1)
	})

	It("count a kind that went during the removal as having no objects", func() {
		alpha.apply(widgetCRD)
		Eventually(alpha.tryApply).WithArguments(merged(widget("one"))).Should(Succeed())
		widgets := "{name: widgets, featureID: Resources, group: $ID.example.com, kind: Widget, evaluateCEL: [{name: never, rule: '%t'}]}"
		p := provisioned("web", deliver(raw, "web", settings("web", "one")),
			checksIn("preDeployChecks", fmt.Sprintf(widgets, true)), checksIn("postDeleteChecks", fmt.Sprintf(widgets, false)))

		p.startDeleting()
		Eventually(p.feature(alpha, raw)).Should(beHeldFromRemoval("Widget $ID/one"))
		alpha.widgetCRD().delete()
		p.awaitGone()
	})

	It("fail their feature when they cannot be run, and can be mended while they hold a removal", func() {
		alpha.apply(signal("leaving", "go"))
		content := deliver(raw, "web", settings("web", "one"))
		p := provisioned("web", content, checksIn("preDeleteChecks", signalCheck("leaving", raw, "script: 'function evaluate() while true do end end'")))

		p.startDeleting()
		Eventually(p.feature(alpha, raw)).Should(And(failWith(`preDeleteChecks "leaving"`), HaveField("FailureReason", plan.ReasonCheckFailed)))
		Expect(alpha.configMap("web").exists()).To(BeTrue())
		p.edit(content, checksIn("preDeleteChecks", signalCheck("leaving", raw)))
		p.awaitGone()
	})

	It("wait with no worker and no request", func() {
		choose(alpha)
		var waiting []profile
		// That is more features than the agent has workers.
		for i := range 4 {
			name := fmt.Sprint("waiting", i)
			waiting = append(waiting, clusterProfile(name,
				deliverByAll(func(feature string) string { return settings(name+feature, "one") }),
				helmCharts(release(name, publish(echoChart("1.0.0")))),
				checksIn("preDeployChecks", signalCheck("first", raw), signalCheck("first", configv1.FeatureKustomize), signalCheck("first", configv1.FeatureHelm))))
		}
		for _, p := range waiting {
			for _, feature := range allFeatures() {
				Eventually(p.feature(alpha, feature)).Should(beAwaiting("preDeployChecks"))
			}
		}
		// Its removal has each waiting chart rendered, once.
		alpha.catchUp()

		audit := alpha.Audit().FromNow()
		alpha.catchUp()
		Consistently(func() sandbox.Requests { return succeeding(audit.Requests()).Where(inOwnNamespace) }).Should(BeEmpty())
	})

	It("see only what the profile's identity may", func() {
		choose(alpha)
		alpha.apply(signal("first", "go"), "{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: $ID, name: tenant}}", `
			apiVersion: rbac.authorization.k8s.io/v1
			kind: Role
			metadata: {namespace: $ID, name: tenant}
			rules: [{apiGroups: [""], resources: [configmaps], verbs: ["*"]}]`, `
			apiVersion: rbac.authorization.k8s.io/v1
			kind: RoleBinding
			metadata: {namespace: $ID, name: tenant}
			roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tenant}
			subjects: [{kind: ServiceAccount, namespace: $ID, name: tenant}]`)
		p := clusterProfile("web")
		p.object().patch("metadata: {labels: {projectsveltos.io/serviceaccount-name: tenant, projectsveltos.io/serviceaccount-namespace: $ID}}")
		content := deliver(raw, "web", settings("web", "one"))

		p.edit(content, checksIn("preDeployChecks", signalCheck("first", raw, "namespace: ''")))
		Eventually(p.feature(alpha, raw)).Should(failWith(`preDeployChecks "first"`, "forbidden", "$ID:tenant"))

		p.update(content, checksIn("preDeployChecks", signalCheck("first", raw)), checksIn("preDeleteChecks", signalCheck("first", raw)))
		By("holding no removal once the account is gone")
		alpha.apply(signal("first", "wait"))
		alpha.object("v1", "ServiceAccount", id, "tenant").delete()
		p.delete()
	})
})

var _ = Describe("The Healthy condition", func() {
	inEveryFeature("follows the workloads after they are provisioned", func(feature configv1.FeatureID) {
		alpha.hold()
		p := provisioned("web", deliver(feature, "web", deployment("web", 1)))
		health := p.healthOn(alpha)
		Eventually(health).Should(And(HaveField("Reason", configv1.ProgressingReason), HaveField("Message", mention("Deployment $ID/web"))))

		alpha.setOutcome(sandbox.Succeed)
		Eventually(health).Should(beInGoodHealth())
		alpha.setOutcome(sandbox.Hold)
		Eventually(health).Should(beFalseFor(configv1.UnhealthyReason, "Deployment $ID/web"))
		Expect(p.feature(alpha, feature)()).To(beProvisioned())

		alpha.setOutcome(sandbox.Succeed)
		Eventually(health).Should(beInGoodHealth())
		alpha.deployment("web").delete()
		Eventually(health).Should(beFalseFor(configv1.UnhealthyReason, "not found"))
	})

	It("is never that of the revision before", func() {
		p := provisioned("web", deliver(configv1.FeatureResources, "web", deployment("web", 1)))
		Eventually(p.healthOn(alpha)).Should(beInGoodHealth())
		before := p.summary(alpha).Status.Revision

		p.edit(deliver(configv1.FeatureResources, "web", amended(deployment("web", 2), "annotations: {"+sandbox.OutcomeAnnotation+": Fail}")))
		Eventually(func() string {
			status := p.summary(alpha).Status
			health := condition(status.Conditions, configv1.HealthyCondition)
			if status.Revision != before {
				Expect(health).NotTo(beInGoodHealth())
			}
			return health.Reason
		}).WithPolling(10 * time.Millisecond).Should(Equal(configv1.UnhealthyReason))
	})

	It("follows validateHealths in OneTime mode and without an agent, and writes nothing for a change that makes no difference", func() {
		choose(gamma)
		gamma.apply(signal("applied", "go"))
		p := clusterProfile("web", "syncMode: OneTime", deliver(configv1.FeatureResources, "web", settings("web", "one")),
			checksIn("validateHealths", signalCheck("applied", configv1.FeatureResources)))
		Eventually(p.healthOn(gamma)).Should(beInGoodHealth())

		version := p.summary(gamma).ResourceVersion
		gamma.configMap("applied").patch("data: {other: changed}")
		Consistently(p.summary).WithArguments(gamma).Should(HaveField("ResourceVersion", version))

		gamma.apply(signal("applied", "stop"))
		Eventually(p.healthOn(gamma)).Should(beFalseFor(configv1.UnhealthyReason, `validateHealths "applied"`, "it says stop"))
		gamma.apply(signal("applied", "go"))
		Eventually(p.healthOn(gamma)).Should(beInGoodHealth())
	})
})
