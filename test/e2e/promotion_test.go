package e2e

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/repository"
	"capstan.dev/capstan/test/sandbox"
)

// pipeline is the spec's ClusterPromotion. Its stages select the clusters labelled with their names.
type pipeline struct {
	object
	canary, production profile
}

func newPipeline() pipeline {
	p := pipeline{
		object: hub.object(configv1.GroupVersion.String(), configv1.ClusterPromotionKind, "", id),
		canary: track(configv1.ClusterProfileKind, "", "canary"), production: track(configv1.ClusterProfileKind, "", "production"),
	}
	DeferCleanup(func() {
		p.delete()
		Eventually(p.isGone).Should(BeTrue())
	})
	return p
}

// edit gives the promotion a profile's spec, and the canary stage a trigger unless that is empty.
func (p pipeline) edit(trigger string, spec ...string) {
	GinkgoHelper()
	canary := merged("name: canary", selecting("canary"))
	if trigger != "" {
		canary["trigger"] = merged(trigger)
	}
	p.set("profileSpec: "+asJSON(merged(spec...)), "stages: "+asJSON([]any{canary, merged("name: production", selecting("production"))}))
}

// status is empty until the hub has seen the current generation.
func (p pipeline) status() configv1.ClusterPromotionStatus {
	GinkgoHelper()
	var live configv1.ClusterPromotion
	Expect(hub.Get(ctx, client.ObjectKey{Name: p.name}, &live)).To(Succeed())
	if live.Status.ObservedGeneration != live.Generation {
		return configv1.ClusterPromotionStatus{}
	}
	return live.Status
}

func (p pipeline) ready() metav1.Condition {
	return condition(p.status().Conditions, configv1.ReadyCondition)
}

func (p pipeline) awaitReady() {
	GinkgoHelper()
	Eventually(p.ready).Should(be(metav1.ConditionTrue, configv1.ProvisionedReason))
}

func (p pipeline) awaitSaying(parts ...string) {
	GinkgoHelper()
	Eventually(p.ready).Should(HaveField("Message", mention(parts...)))
}

var _ = Describe("A ClusterPromotion", func() {
	var p pipeline
	web := func(value string) string { return deliver(configv1.FeatureResources, "web", settings("web", value)) }

	BeforeEach(func() {
		alpha.label("canary")
		beta.label("production")
		p = newPipeline()
	})

	It("holds later stages at the old content until each change is approved by name", func() {
		putConfigMap("web", files{"all.yaml": settings("web", "one")})
		p.edit("manual: {}", policyRefs(fromConfigMap("web")))
		p.awaitSaying("stage canary", "waiting for approval")
		Expect(p.production.object().exists()).To(BeFalse())
		hub.capstanctl("rollout approve $ID")
		p.awaitReady()
		Expect(beta.configMap("web").value()).To(Equal("one"))

		putConfigMap("web", files{"all.yaml": settings("web", "two")})
		Eventually(alpha.configMap("web").value).Should(Equal("two"))
		p.awaitSaying("waiting for approval")
		gamma.label("production")
		p.production.awaitReadyOn(2)
		Expect([]string{beta.configMap("web").value(), gamma.configMap("web").value()}).To(HaveEach("one"))

		hub.capstanctl("rollout approve $ID")
		Eventually(beta.configMap("web").value).Should(Equal("two"))
		p.awaitReady()
		Expect(p.status()).To(And(HaveField("CurrentStageName", "production"), HaveField("LastPromotionTime", Not(BeNil()))))
	})

	It("holds content that is named per cluster too, and takes approved back once it is used", func() {
		put := func(value string) {
			for _, name := range []string{"alpha", "beta"} {
				putConfigMap(name, files{"all.yaml": settings("web", value)})
			}
		}
		perCluster := policyRefs(fromConfigMap(`"{{ .ClusterName }}"`))
		put("one")
		p.edit("manual: {approved: true, automaticReset: true}", perCluster)
		p.awaitReady()
		Eventually(p.field).WithArguments("spec.stages").Should(ContainElement(HaveKeyWithValue("trigger", HaveKeyWithValue("manual", Not(HaveKey("approved"))))))

		put("two")
		Eventually(alpha.configMap("web").value).Should(Equal("two"))
		p.awaitSaying("waiting for approval")
		Expect(beta.configMap("web").value()).To(Equal("one"))
		p.edit("manual: {approved: true}", perCluster)
		Eventually(beta.configMap("web").value).Should(Equal("two"))
		p.awaitReady()
	})

	It("waits out a delay, and then for checks of what it deploys for them", func() {
		putConfigMap("probe", files{"all.yaml": settings("probe", "untried")})
		p.edit(`auto: {delay: 1s, preHealthCheckDeployment: [`+fromConfigMap("probe")+`], postDelayHealthChecks: [
			{name: verdict, featureID: Helm, version: v1, kind: Secret, namespace: $ID}]}`, web("one"))
		p.awaitSaying("stage canary", "its checks", "verdict")
		Expect(alpha.configMaps()).To(ConsistOf("web", "probe"))
		Expect(p.status().Stages[0].LastSuccessfulAppliedTime.Time).To(BeTemporally("<=", alpha.configMap("probe").read().GetCreationTimestamp().Add(-time.Second)))
		Expect(beta.configMaps()).To(BeEmpty())

		alpha.apply("{apiVersion: v1, kind: Secret, metadata: {namespace: $ID, name: passed}}")
		p.awaitReady()
		Expect(beta.configMaps()).To(ConsistOf("web"))
		Eventually(alpha.configMaps).Should(ConsistOf("web"))
	})

	It("runs checks that deploy nothing, and promotes only inside its window", func() {
		trigger := func(opens, closes time.Duration) string {
			return fmt.Sprintf("auto: {postDelayHealthChecks: [{name: up, featureID: Resources, version: v1, kind: ConfigMap, namespace: $ID}], promotionWindow: %s}",
				dailyWindow(opens, closes))
		}
		content := web("one")
		p.edit(trigger(2*time.Hour, 3*time.Hour), content)
		p.awaitSaying("promotion window", "opens at")
		Expect(beta.configMaps()).To(BeEmpty())

		p.edit(trigger(-time.Hour, time.Hour), content)
		p.awaitReady()
		Expect(beta.configMaps()).To(ConsistOf("web"))
	})

	It("promotes nothing from a stage that has no cluster, and hands a cluster from stage to stage in place", func() {
		p.edit("", web("one"))
		p.awaitReady()
		uid := alpha.configMap("web").uid()
		alpha.label("production")
		p.production.awaitReadyOn(2)
		Eventually(p.canary.clusters).Should(BeEmpty())

		p.edit("", web("two"))
		p.awaitSaying("stage canary", "no cluster matches")
		Expect(alpha.configMap("web").uid()).To(Equal(uid))
		Expect(alpha.configMap("web").value()).To(Equal("one"))
	})

	It("keeps a cluster's add-ons while the new stage that it moves to awaits an approval", func() {
		content := web("one")
		p.edit("", content)
		p.awaitReady()
		uid := beta.configMap("web").uid()
		stages := func(trigger string) string {
			return "stages: " + asJSON([]any{
				merged("name: canary", selecting("canary"), "trigger: "+trigger),
				merged("name: staging", selecting("production")), merged("name: production", selecting("nobody")),
			})
		}
		p.set("profileSpec: "+asJSON(merged(content)), stages("{manual: {}}"))
		p.awaitSaying("stage canary", "waiting for approval")
		Expect(p.production.object().field("spec.clusterRefs")).To(ConsistOf(HaveKeyWithValue("name", "beta")))
		p.production.awaitReadyOn(1)

		hub.capstanctl("rollout approve $ID")
		p.awaitReady()
		Eventually(p.production.clusters).Should(BeEmpty())
		Expect(beta.configMap("web").uid()).To(Equal(uid))
	})

	It("withdraws its stages on the terms that it states last, though no stage has seen them", func() {
		p.edit("", web("one"))
		p.awaitReady()
		p.edit("", web("one"), "stopMatchingBehavior: LeavePolicies", selecting("production"))
		p.delete()
		Eventually(p.isGone).Should(BeTrue())
		Expect([][]string{alpha.configMaps(), beta.configMaps()}).To(HaveEach(ConsistOf("web")))
	})

	It("changes nothing while it is invalid, and withdraws its stages when it is deleted", func() {
		p.edit("", web("one"))
		p.awaitReady()
		p.edit("", web("two"), selecting("production"))
		Eventually(p.ready).Should(beFalseFor(configv1.InvalidSpecReason, "profileSpec", "clusterSelector"))
		Expect(alpha.configMap("web").value()).To(Equal("one"))

		p.delete()
		Eventually(p.isGone).Should(BeTrue())
		Expect(append(alpha.configMaps(), beta.configMaps()...)).To(BeEmpty())
	})

	It("can leave its profiles behind, and never takes one that is not its own", func() {
		p.production.edit(selecting("production"), web("theirs"))
		p.edit("", web("one"))
		p.awaitSaying("ClusterProfile $ID-production", "exists")
		p.patch("spec: {preserveClusterProfilesOnDelete: true}")
		p.delete()
		Eventually(p.isGone).Should(BeTrue())

		p.canary.awaitReadyOn(1)
		p.production.awaitReadyOn(1)
		Expect([]string{alpha.configMap("web").value(), beta.configMap("web").value()}).To(Equal([]string{"one", "theirs"}))
	})
})

var _ = Describe("A bad chart version", Serial, func() {
	// cni's Deployment comes up or not as outcome says, and nothing waits for it but the rollout.
	cni := func(version string, outcome sandbox.Outcome) repository.Chart {
		return publish(chart("cni", version, amended(deployment("cni", 1), fmt.Sprintf("annotations: {%s: %s}", sandbox.OutcomeAnnotation, outcome)), settings("cni", version)))
	}
	running := func(spoke *cluster) func() string { return spoke.configMap("cni").value }

	It("reaches one canary, is rolled back unaided though the hub is killed midway, and never touches the rest", func() {
		alpha.label("canary")
		beta.label("canary")
		gamma.label("production")
		p := newPipeline()
		push := func(version repository.Chart, deadline time.Duration) {
			p.edit("", helmCharts(release("cni", version)), "maxUpdate: 1", "rollout: {rollback: {deadline: "+deadline.String()+"}}")
		}
		push(cni("1.0.0", sandbox.Succeed), patience)
		p.awaitReady()
		writesToTheRest := []func() sandbox.Requests{beta.writesFromNow(), gamma.writesFromNow()}

		push(cni("2.0.0", sandbox.Hold), 5*time.Second)
		Eventually(running(alpha)).Should(Equal("2.0.0"))
		hub.restart()

		Eventually(running(alpha)).Should(Equal("1.0.0"))
		Eventually(p.ready).Should(beFalseFor(configv1.FailedReason, "stage canary", "fleet/alpha"))
		Expect(p.canary.ready()).To(be(metav1.ConditionFalse, configv1.RolledBackReason))
		Eventually(func() bool {
			return meta.IsStatusConditionTrue(p.canary.summary(alpha).Status.Conditions, configv1.HealthyCondition)
		}).Should(BeTrue())
		Expect(p.field("spec.profileSpec.helmCharts")).To(ConsistOf(HaveKeyWithValue("chartVersion", "2.0.0")), "the user's spec is never rewritten")

		hub.restart()
		gamma.catchUp()
		Expect(running(alpha)()).To(Equal("1.0.0"), "the bad version is not tried again")
		for _, writes := range writesToTheRest {
			Expect(writes().Where(inOwnNamespace)).To(BeEmpty())
		}
		Expect([][]string{beta.revisions(), gamma.revisions()}).To(HaveEach(ConsistOf("cni.v1 deployed")))

		push(cni("2.0.1", sandbox.Succeed), patience)
		p.awaitReady()
		for _, spoke := range spokes {
			Expect(running(spoke)()).To(Equal("2.0.1"))
		}
	})
})
