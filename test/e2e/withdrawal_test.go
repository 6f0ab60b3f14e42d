package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

var _ = Describe("Withdrawal", func() {
	It("is complete when kubectl delete returns", func() {
		choose(spokes...)
		p := clusterProfile("web", deliverByAll(settingsOf("one")))
		p.awaitReadyOn(3)

		hub.kubectl("delete --timeout=45s clusterprofile " + p.name)
		for _, spoke := range spokes {
			Expect(spoke.configMaps()).To(BeEmpty())
			Expect(spoke.revisions()).To(BeEmpty())
		}
		Expect(p.summaries()).To(BeEmpty())
	})

	It("follows a cluster ceasing to match, and is undone by its return", func() {
		p := provisioned("web", deliverByAll(settingsOf("one")))

		alpha.unlabel()
		Eventually(p.summaries).Should(BeEmpty())
		Expect(alpha.configMaps()).To(BeEmpty())

		choose(alpha)
		p.awaitReadyOn(1)
		Expect(alpha.configMaps()).To(ConsistOf(featureNames()))
	})

	It("follows entries being dropped from the profile, even under LeavePolicies", func() {
		p := provisioned("web", deliverByAll(settingsOf("one")), "stopMatchingBehavior: LeavePolicies")

		p.update("stopMatchingBehavior: LeavePolicies")
		Expect(alpha.configMaps()).To(BeEmpty())
		Expect(alpha.revisions()).To(BeEmpty())
	})

	It("leaves add-ons in place under LeavePolicies, for a profile of another name to take up", func() {
		content := deliverByAll(settingsOf("one"))
		choose(alpha, beta)
		p := clusterProfile("old", content, "stopMatchingBehavior: LeavePolicies")
		p.awaitReadyOn(2)
		uid := alpha.configMap("resources").uid()

		beta.unlabel()
		Eventually(p.clusters).Should(ConsistOf("alpha"))
		p.delete()
		for _, spoke := range []*cluster{alpha, beta} {
			Expect(spoke.configMaps()).To(ConsistOf(featureNames()))
			Expect(spoke.revisions()).To(ConsistOf("helm.v1 deployed"))
		}

		provisioned("new", content)
		Expect(alpha.configMap("resources").uid()).To(Equal(uid))
	})

	It("needs neither the sources nor the repository", func() {
		putConfigMap("addons", files{"all.yaml": settings("raw", "one")})
		p := provisioned("web", policyRefs(fromConfigMap("addons")), helmCharts(release("web", publish(echoChart("1.0.0")))))

		hub.configMap("addons").delete()
		charts.TakeDown()
		p.delete()
		Expect(alpha.configMaps()).To(BeEmpty())
	})

	Context("of an object with a finalizer", func() {
		var p profile
		BeforeEach(func() {
			p = provisioned("web", deliver(configv1.FeatureResources, "web", widgetCRD, deployment("operator", 1), widget("guarded")))
			alpha.widget("guarded").patch("metadata: {finalizers: [example.com/cleanup]}")

			p.startDeleting()
			Eventually(p.feature(alpha, configv1.FeatureResources)).Should(And(
				HaveField("Status", configv1.FeatureRemoving), HaveField("Awaiting", ContainElement(mention("guarded")))))
		})

		It("names it, and keeps its operator until it is gone", func() {
			Consistently(alpha.deployment("operator").exists).Should(BeTrue())

			alpha.widget("guarded").patch("metadata: {finalizers: null}")
			p.awaitGone()
			Expect(alpha.deployments()).To(BeEmpty())
		})

		It("can be abandoned", func() {
			p.object().patch("metadata: {annotations: {capstan.dev/abandon-removal: 'true'}}")
			p.awaitGone()
			Expect(alpha.deployments()).To(ConsistOf("operator"))
		})
	})

	It("removes charts in reverse order, so that a CRD's users go first", func() {
		p := provisioned("web", helmCharts(
			release("operator", publish(chart("operator", "1.0.0", widgetCRD, deployment("operator", 1)))),
			release("user", publish(chart("user", "1.0.0", widget("guarded")))),
		))
		alpha.widget("guarded").patch("metadata: {finalizers: [example.com/cleanup]}")

		p.startDeleting()
		Eventually(alpha.widget("guarded").exists).Should(BeFalse())
		Consistently(alpha.deployment("operator").exists).Should(BeTrue())

		alpha.widget("guarded").patch("metadata: {finalizers: null}")
		p.awaitGone()
		Expect(alpha.revisions()).To(BeEmpty())
	})

	inEveryFeature("keeps CRDs, volume claims and what asks to be kept", func(feature configv1.FeatureID) {
		p := provisioned("web", deliver(feature, "web", widgetCRD, settings("plain", "one"),
			amended(settings("precious", "one"), "annotations: {capstan.dev/deletion-policy: Keep}"), `
			apiVersion: v1
			kind: PersistentVolumeClaim
			metadata: {namespace: $ID, name: data}
			spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`))

		p.delete()
		Expect(alpha.configMaps()).To(ConsistOf("precious"))
		Expect(alpha.widgetCRD().exists()).To(BeTrue())
		Expect(alpha.object("v1", "PersistentVolumeClaim", id, "data").exists()).To(BeTrue())
	})

	inEveryFeature("deletes a CRD that opts in", func(feature configv1.FeatureID) {
		p := provisioned("web", deliver(feature, "web", amended(widgetCRD, "annotations: {capstan.dev/deletion-policy: Delete}")))
		// The API server opens a kind's storage at its first use. If that is the CRD's deletion, its
		// finalizer fails once, and can lose the retry until its next resync, minutes later.
		Eventually(func() error {
			return alpha.List(ctx, &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: id + ".example.com/v1", Kind: "WidgetList"}})
		}).Should(Succeed())

		p.delete()
		Expect(alpha.widgetCRD().exists()).To(BeFalse())
	})

	It("keeps a CRD, and its objects, that a chart moves from its templates to its crds folder", func() {
		p := provisioned("web", helmCharts(release("web", publish(chart("web", "1.0.0", widgetCRD, settings("web", "one"))))))
		Eventually(func() error { return alpha.tryApply(merged(widget("mine"))) }).Should(Succeed())

		moved := chart("web", "2.0.0", settings("web", "two"))
		moved.Files["crds/widgets.yaml"] = text(widgetCRD)
		p.update(helmCharts(release("web", publish(moved))))
		Expect(alpha.widgetCRD().exists()).To(BeTrue())
		Expect(alpha.widget("mine").exists()).To(BeTrue())
	})

	It("deletes a namespace of its own, but not one that holds somebody else's objects", func() {
		p := provisioned("web", deliver(configv1.FeatureResources, "web", namespace("$ID-empty"), namespace("$ID-used")))
		alpha.apply(amended(settings("theirs", "one"), "namespace: $ID-used"))

		p.delete()
		// A CRD that another spec deletes just then puts the decision off until after the withdrawal.
		Eventually(alpha.namespace("$ID-empty").exists).Should(BeFalse())
		Expect(alpha.namespace("$ID-used").exists()).To(BeTrue())
	})

	It("does not follow from a summary that somebody deleted", func() {
		p := provisioned("web", deliverByAll(settingsOf("one")))
		summary, uid := p.summary(alpha), alpha.configMap("resources").uid()

		Expect(hub.Delete(ctx, &summary)).To(Succeed())
		alpha.catchUp()
		Eventually(func() configv1.ClusterSummary { return p.summary(alpha) }).Should(And(
			HaveField("Name", summary.Name), HaveField("DeletionTimestamp", BeNil())))
		p.awaitReadyOn(1)
		Expect(alpha.configMap("resources").uid()).To(Equal(uid))
		Expect(alpha.revisions()).To(ConsistOf("helm.v1 deployed"))
	})
})
