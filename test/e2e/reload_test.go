package e2e

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/reload"
	"capstan.dev/capstan/test/sandbox"
)

// mounting is a Deployment with one volume. It leaves its pods' annotations null, as many charts do.
func mounting(name, volume string) string {
	manifest := strings.Replace(deployment(name, 1), "spec: {containers:", "spec: {volumes: [{name: config, "+volume+"}], containers:", 1)
	return strings.Replace(manifest, "metadata: {labels:", "metadata: {annotations: null, labels:", 1)
}

var _ = Describe("The reloader", func() {
	const (
		on = "reloader: true"
		// beyondSettling is longer than the reloader lets changes settle.
		beyondSettling = 2 * time.Second
	)
	markOf := func(name string) func() any {
		return func() any {
			annotations, _ := alpha.deployment(name).field("spec.template.metadata.annotations").(map[string]any)
			return annotations[reload.Annotation]
		}
	}
	// awaitFirstSight waits until the reloader has read a mount.
	awaitFirstSight := func(audit sandbox.Audit, name string) {
		GinkgoHelper()
		Eventually(func() sandbox.Requests { return succeeding(audit.Requests()).Where(inOwnNamespace) }).Should(
			ContainElement(And(HaveField("Verb", "list"), HaveField("Name", name))))
	}

	inEveryFeature("restarts a workload once when its configuration changes, and is no drift", func(feature configv1.FeatureID) {
		with := func(value, other string) string {
			return deliver(feature, "web", settings("config", value), settings("unmounted", other), mounting("web", "configMap: {name: config}"))
		}
		audit := alpha.Audit().FromNow()
		p := provisioned("web", with("one", "one"), on, withDriftDetection)
		awaitFirstSight(audit, "config")
		Expect(markOf("web")()).To(BeNil())

		p.update(with("two", "one"), on, withDriftDetection)
		Eventually(markOf("web")).ShouldNot(BeNil())
		mark := markOf("web")()

		p.update(with("two", "two"), on, withDriftDetection)
		alpha.configMap("config").patch("metadata: {labels: {touched: 'yes'}}")
		Consistently(markOf("web"), beyondSettling).Should(Equal(mark))
		Expect(alpha.logged("Restarted", p)).To(HaveLen(1))
		Expect(alpha.logged("Drift", p)).To(BeEmpty())

		alpha.deployment("web").patch("spec: {replicas: 5}")
		Eventually(alpha.deployment("web").replicas).Should(BeEquivalentTo(1))
		Expect(markOf("web")()).To(Equal(mark), "a repair should restart nothing")
	})

	It("restarts StatefulSets and DaemonSets of another feature before a new configuration counts as healthy", func() {
		as := func(kind string) string {
			manifest := strings.Replace(mounting(strings.ToLower(kind), "configMap: {name: config}"), "kind: Deployment", "kind: "+kind, 1)
			return strings.TrimSuffix(manifest, "\n  replicas: 1")
		}
		workloads := deliver(configv1.FeatureHelm, "web", as("StatefulSet"), as("DaemonSet"))
		config := func(value string) string {
			return deliver(configv1.FeatureResources, "config", settings("config", value))
		}
		audit := alpha.Audit().FromNow()
		p := provisioned("web", on, config("one"), workloads)
		awaitFirstSight(audit, "config")
		Eventually(p.healthOn(alpha)).Should(beInGoodHealth())
		alpha.catchUp()

		p.update(on, config("two"), workloads)
		Eventually(p.healthOn(alpha)).Should(beInGoodHealth())
		for _, kind := range []string{"StatefulSet", "DaemonSet"} {
			Expect(alpha.object("apps/v1", kind, id, strings.ToLower(kind)).field("spec.template.metadata.annotations")).To(HaveKey(reload.Annotation), kind)
		}
	})

	It("follows a projected Secret that someone else keeps, and only while it is on", func() {
		rotate := func(key string) {
			alpha.apply("{apiVersion: v1, kind: Secret, metadata: {namespace: $ID, name: tls}, stringData: {key: " + key + "}}")
		}
		rotate("first")
		web := deliver(configv1.FeatureResources, "web", mounting("web", "projected: {sources: [{secret: {name: tls}}]}"))
		audit := alpha.Audit().FromNow()
		p := provisioned("web", web, on)
		awaitFirstSight(audit, "tls")

		rotate("second")
		Eventually(markOf("web")).ShouldNot(BeNil())
		mark := markOf("web")()

		p.update(web)
		rotate("third")
		p.update(web, on)
		Consistently(markOf("web"), beyondSettling).Should(Equal(mark))
	})

	It("waits while the profile is paused, and then catches up", func() {
		alpha.apply(settings("config", "one"))
		audit := alpha.Audit().FromNow()
		p := provisioned("web", on, deliver(configv1.FeatureResources, "web", mounting("web", "configMap: {name: config}")))
		awaitFirstSight(audit, "config")

		p.object().patch("metadata: {annotations: {" + configv1.ClusterPausedAnnotation + ": 'true'}}")
		alpha.catchUp()
		alpha.configMap("config").meddle()
		Consistently(markOf("web"), beyondSettling).Should(BeNil())

		p.object().patch("metadata: {annotations: {" + configv1.ClusterPausedAnnotation + ": null}}")
		Eventually(markOf("web")).ShouldNot(BeNil())
	})

	It("restarts, after the agent's own restart, only what changed while it was down", Serial, func() {
		alpha.apply(settings("same", "one"), settings("changed", "one"))
		audit := alpha.Audit().FromNow()
		provisioned("web", on, deliver(configv1.FeatureHelm, "web", mounting("same", "configMap: {name: same}"), mounting("changed", "configMap: {name: changed}")))
		awaitFirstSight(audit, "same")
		awaitFirstSight(audit, "changed")
		alpha.catchUp()

		alpha.kill()
		alpha.configMap("changed").meddle()
		alpha.start()
		Eventually(markOf("changed")).ShouldNot(BeNil())
		Consistently(markOf("same")).Should(BeNil())
	})
})
