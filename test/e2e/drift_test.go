package e2e

import (
	"encoding/base64"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	gomegatypes "github.com/onsi/gomega/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/test/sandbox"
)

// showDrift matches a feature that reports the meddler's edit to a settings ConfigMap.
func showDrift(name string, state configv1.DriftState) gomegatypes.GomegaMatcher {
	return HaveField("Drift", ContainElement(And(
		HaveField("Object", "ConfigMap "+id+"/"+name),
		HaveField("State", state),
		HaveField("Fields", ContainElement(mention("data", "value"))),
		HaveField("Manager", meddler),
	)))
}

var _ = Describe("Sync mode Continuous", func() {
	inEveryFeature("leaves an edit in the spoke until the inputs change", func(feature configv1.FeatureID) {
		p := provisioned("web", deliver(feature, "web", settings("web", "one")))

		alpha.configMap("web").meddle()
		alpha.catchUp()
		Expect(alpha.configMap("web").value()).To(Equal("meddled"))

		p.update(deliver(feature, "web", settings("web", "two")))
		Expect(alpha.configMap("web").value()).To(Equal("two"))
	})
})

var _ = Describe("Sync mode OneTime", func() {
	It("freezes what a cluster first got, gives later clusters the newest, and still withdraws", func() {
		echo := publish(echoChart("1.0.0"))
		at := func(value string) []string {
			putConfigMap("addons", files{"all.yaml": settings("raw", value)})
			return []string{"syncMode: OneTime", policyRefs(fromConfigMap("addons")), helmCharts(release("web", echo, values("value: "+value)))}
		}
		p := provisioned("web", at("one")...)

		p.update(at("two")...)
		choose(beta)
		p.awaitReadyOn(2)
		alpha.catchUp()
		for _, name := range []string{"raw", "web"} {
			Expect(alpha.configMap(name).value()).To(Equal("one"))
			Expect(beta.configMap(name).value()).To(Equal("two"))
		}

		p.delete()
		Expect(alpha.configMaps()).To(BeEmpty())
	})

	It("keeps trying until it has been provisioned once", func() {
		choose(alpha)
		p := clusterProfile("web", "syncMode: OneTime", policyRefs(fromConfigMap("late")))
		Eventually(p.feature(alpha, configv1.FeatureResources)).Should(failWith("late"))

		putConfigMap("late", files{"all.yaml": settings("web", "one")})
		p.awaitReady()
	})
})

var _ = Describe("Drift", func() {
	inEveryFeature("is repaired after an edit, and status and an Event say what changed and who changed it", func(feature configv1.FeatureID) {
		p := provisioned("web", withDriftDetection, deliver(feature, "web", settings("web", "one")))

		alpha.configMap("web").meddle()
		Eventually(alpha.configMap("web").value).Should(Equal("one"))
		Eventually(p.feature(alpha, feature)).Should(And(beProvisioned(), showDrift("web", configv1.DriftRepaired)))
		Eventually(p.events("Drift")).Should(ContainElement(mention("$ID/web", "value", meddler)))
	})

	inEveryFeature("is repaired after a deletion, or an edit that strips the labels too", func(feature configv1.FeatureID) {
		provisioned("web", withDriftDetection, deliver(feature, "web", settings("web", "one")))
		web := alpha.configMap("web")

		web.delete()
		Eventually(web.value).Should(Equal("one"))

		web.patch("{metadata: {labels: null}, data: {value: meddled}}")
		Eventually(web.value).Should(Equal("one"))
		web.meddle()
		Eventually(web.value).Should(Equal("one"))
	})

	It("is repaired in one object of one chart, with no revision, no hook and no other write", func() {
		hooked := publish(chart("hooked", "1.0.0",
			settings("{{ .Release.Name }}", "one"), settings("{{ .Release.Name }}-sibling", "one"),
			hook("{{ .Release.Name }}", "post-install,pre-upgrade,post-upgrade,post-rollback")))
		var releases []string
		for i := range 5 {
			releases = append(releases, release(fmt.Sprint("chart-", i), hooked))
		}
		provisioned("web", withDriftDetection, helmCharts(releases...))
		writes := alpha.writesFromNow()

		for range 3 {
			alpha.configMap("chart-2").meddle()
			Eventually(alpha.configMap("chart-2").value).Should(Equal("one"))
		}
		alpha.catchUp()
		Expect(writes().Where(inOwnNamespace)).To(HaveEach(And(HaveField("Resource", "configmaps"), HaveField("Name", "chart-2"))))
	})

	It("is repaired by a restarted agent while the hub is down", Serial, func() {
		p := provisioned("web", withDriftDetection, deliverByAll(settingsOf("one")))
		hub.kill()

		for _, name := range featureNames() {
			alpha.configMap(name).meddle()
			Eventually(alpha.configMap(name).value).Should(Equal("one"))
		}

		alpha.kill()
		for _, name := range featureNames() {
			alpha.configMap(name).meddle()
		}
		alpha.start()
		for _, name := range featureNames() {
			Eventually(alpha.configMap(name).value).Should(Equal("one"))
		}
		Expect(alpha.revisions()).To(ConsistOf("helm.v1 deployed"))

		hub.start()
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(showDrift("helm", configv1.DriftRepaired))
	})

	It("never shows the values of a Secret", func() {
		original, replaced := noise(20), noise(20)
		putSecret("addons", files{"all.yaml": "apiVersion: v1\nkind: Secret\nmetadata: {namespace: $ID, name: login}\nstringData: {value: " + original + "}"})
		p := provisioned("web", withDriftDetection, policyRefs(fromSecret("addons")))

		alpha.secret("login").patch("stringData: {value: " + replaced + "}")
		Eventually(alpha.secret("login").value).Should(Equal(base64.StdEncoding.EncodeToString([]byte(original))))
		Eventually(p.events("Drift")).Should(ContainElement(mention("$ID/login")))
		expectNoTrace(original, p.everythingSaid())
		expectNoTrace(replaced, p.everythingSaid())
	})

	inEveryFeature("is reported and left when the profile asks for that", func(feature configv1.FeatureID) {
		p := provisioned("web", withDriftDetection, "driftPolicy: Report", deliver(feature, "web", settings("web", "one")))

		alpha.configMap("web").meddle()
		Eventually(p.feature(alpha, feature)).Should(showDrift("web", configv1.DriftDetected))
		Eventually(p.counts).Should(HaveField("Drifted", int32(1)))
		Expect(condition(p.summary(alpha).Status.Conditions, configv1.DriftedCondition)).To(HaveField("Status", metav1.ConditionTrue))
		Expect(alpha.configMap("web").value()).To(Equal("meddled"))

		alpha.configMap("web").patch("data: {value: one}")
		Eventually(p.counts).Should(HaveField("Drifted", BeZero()))
	})

	It("is held until the time that an annotation on the object states", func() {
		p := provisioned("web", withDriftDetection, deliver(configv1.FeatureResources, "web", settings("web", "one")))
		web := alpha.configMap("web")
		holdFor := func(duration time.Duration) {
			web.patch("metadata: {annotations: {capstan.dev/hold-repair-until: '" + time.Now().Add(duration).Format(time.RFC3339) + "'}}")
		}

		holdFor(time.Hour)
		web.meddle()
		Eventually(p.feature(alpha, configv1.FeatureResources)).Should(showDrift("web", configv1.DriftHeld))
		Expect(web.value()).To(Equal("meddled"))

		holdFor(2 * time.Second)
		Eventually(web.value).Should(Equal("one"))
	})

	It("backs off from a fight, and names the field and the other writer", func() {
		p := provisioned("web", withDriftDetection, deliver(configv1.FeatureResources, "web", settings("fought", "one"), settings("calm", "one")))

		Eventually(func() configv1.FeatureSummary {
			alpha.configMap("fought").meddle()
			return p.feature(alpha, configv1.FeatureResources)()
		}).Should(showDrift("fought", configv1.DriftContested))

		alpha.configMap("calm").meddle()
		Eventually(alpha.configMap("calm").value).Should(Equal("one"))
	})
})

var _ = Describe("What is not drift", func() {
	// provisionWatched deploys manifests beside a canary. Its result causes
	// drift in the canary, and expects that to be all that is seen and repaired.
	provisionWatched := func(feature configv1.FeatureID, spec string, manifests ...string) (p profile, expectNoDrift func()) {
		GinkgoHelper()
		p = provisioned("web", withDriftDetection, spec, deliver(feature, "web", append(manifests, settings("canary", "one"))...))
		writes := alpha.writesFromNow()
		return p, func() {
			GinkgoHelper()
			alpha.configMap("canary").meddle()
			Eventually(p.feature(alpha, feature)).Should(showDrift("canary", configv1.DriftRepaired))
			Consistently(p.feature(alpha, feature)).Should(HaveField("Drift", HaveLen(1)))
			Expect(writes().Where(func(request sandbox.Request) bool {
				return inOwnNamespace(request) || request.Name == id
			})).To(HaveEach(HaveField("Name", "canary")))
		}
	}

	inEveryFeature("the form in which the API server stores an object", func(feature configv1.FeatureID) {
		_, expectNoDrift := provisionWatched(feature, "", `
			apiVersion: apps/v1
			kind: StatefulSet
			metadata: {namespace: $ID, name: database}
			spec:
			  selector: {matchLabels: {app: database}}
			  template:
			    metadata: {labels: {app: database}}
			    spec:
			      containers:
			      - name: main
			        image: registry.example.com/database
			        ports: [{containerPort: 5432}]
			        resources: {requests: {cpu: 2000m, memory: 2048Mi}}
			        volumeMounts: [{name: data, mountPath: /data, readOnly: false}]
			  volumeClaimTemplates:
			  - metadata: {name: data}
			    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}`)

		for check := range 10 {
			alpha.object("apps/v1", "StatefulSet", id, "database").patch(fmt.Sprintf("metadata: {annotations: {example.com/check: '%d'}}", check))
		}
		expectNoDrift()
	})

	inEveryFeature("what controllers fill in", func(feature configv1.FeatureID) {
		_, expectNoDrift := provisionWatched(feature, "", `
			apiVersion: admissionregistration.k8s.io/v1
			kind: ValidatingWebhookConfiguration
			metadata: {name: $ID}
			webhooks:
			- name: never-called.example.com
			  admissionReviewVersions: [v1]
			  sideEffects: None
			  clientConfig: {caBundle: "", service: {namespace: $ID, name: webhook}}`, `
			apiVersion: rbac.authorization.k8s.io/v1
			kind: ClusterRole
			metadata: {name: $ID}
			aggregationRule: {clusterRoleSelectors: [{matchLabels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}]}
			rules: []`)
		role := alpha.object("rbac.authorization.k8s.io/v1", "ClusterRole", "", id)

		alpha.kubectl(`patch validatingwebhookconfiguration $ID --type=json -p [{"op":"add","path":"/webhooks/0/clientConfig/caBundle","value":"Y2E="}]`)
		Eventually(role.field).WithArguments("rules").Should(And(Not(BeNil()), Not(BeEmpty())))
		expectNoDrift()
		Expect(alpha.kubectl("get validatingwebhookconfiguration $ID -o jsonpath={.webhooks[0].clientConfig.caBundle}")).To(Equal("Y2E="))
	})

	inEveryFeature("an excluded field, which later revisions leave alone too", func(feature configv1.FeatureID) {
		const exclusions = "driftExclusions: [{paths: [/spec/replicas], target: {kind: Deployment}}]"
		p, expectNoDrift := provisionWatched(feature, exclusions, deployment("scaled", 2))
		scaled := alpha.deployment("scaled")
		Expect(scaled.replicas()).To(BeEquivalentTo(2))

		scaled.patch("spec: {replicas: 8}")
		expectNoDrift()

		p.update(withDriftDetection, exclusions, deliver(feature, "web", amended(deployment("scaled", 2), "labels: {revision: second}")))
		Expect(scaled.replicas()).To(BeEquivalentTo(8))
		p.update(withDriftDetection, exclusions, deliver(feature, "web", deploymentWithoutReplicas("scaled")))
		Expect(scaled.replicas()).To(BeEquivalentTo(8))
	})

	inEveryFeature("an edit to an object with the ignore annotation", func(feature configv1.FeatureID) {
		_, expectNoDrift := provisionWatched(feature, "", amended(settings("ignored", "one"), "annotations: {projectsveltos.io/driftDetectionIgnore: ok}"))

		alpha.configMap("ignored").meddle()
		expectNoDrift()
	})

	inEveryFeature("a finished Job that is cleaned up", func(feature configv1.FeatureID) {
		_, expectNoDrift := provisionWatched(feature, "", job("once"))
		Eventually(alpha.job("once").field).WithArguments("status.succeeded").Should(Equal(int64(1)))
		Eventually(func() []inventory.Holding {
			return alpha.inventory().Holdings(inventory.ID{Group: "batch", Kind: "Job", Namespace: id, Name: "once"})
		}).Should(ConsistOf(HaveField("Item.Finished", true)))

		alpha.job("once").delete()
		expectNoDrift()
	})
})
