package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

var _ = Describe("An uninstall", func() {
	const absent = "helmChartAction: Uninstall"

	It("by helmChartAction removes a release whoever installed it, and holds its name against other profiles", func() {
		echo := publish(echoChart("1.0.0"))
		alpha.helm("install theirs " + saved("chart.tgz", echo.Archive()) + " -n $ID")
		p := provisioned("web", helmCharts(release("ours", echo)))

		p.update(helmCharts(release("ours", echo, absent), release("theirs", echo, absent), release("never", echoChart("9.9.9"), absent)))
		Expect(alpha.revisions()).To(BeEmpty())
		Expect(alpha.configMaps()).To(BeEmpty())

		rival := clusterProfile("rival", helmCharts(release("ours", echo)))
		Eventually(rival.feature(alpha, configv1.FeatureHelm)).Should(failWith("release $ID/ours", p.name))
		p.delete()
		rival.awaitReady()
		Expect(alpha.revisions()).To(ConsistOf("ours.v1 deployed"))
	})

	It("by helmChartAction does not remove the release of a profile that outranks it", func() {
		echo := publish(echoChart("1.0.0"))
		owner := provisioned("owner", helmCharts(release("web", echo)))

		p := clusterProfile("remover", helmCharts(release("web", echo, absent)))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith("release $ID/web", owner.name))
		Expect(alpha.revisions()).To(ConsistOf("web.v1 deployed"))
	})

	It("keeps the history with keepHistory, whose name is then reused only with replace", func() {
		echo := publish(echoChart("1.0.0"))
		p := provisioned("web", helmCharts(release("web", echo, "options: {uninstallOptions: {keepHistory: true}}")))
		p.update()
		Expect(alpha.revisions()).To(ConsistOf("web.v1 uninstalled"))
		Expect(alpha.configMaps()).To(BeEmpty())

		p.edit(helmCharts(release("web", echo, "options: {installOptions: {replace: false}}")))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith("installOptions.replace is false"))
		p.update(helmCharts(release("web", echo)))
		Expect(alpha.helmTable("history web")).To(ContainElement(helmRow{Chart: "echo-1.0.0", Status: "deployed", Description: "Install complete"}))
	})

	It("leaves the dependants of its objects with deletionPropagation orphan", func() {
		p := provisioned("web", helmCharts(release("web", publish(echoChart("1.0.0")), "options: {uninstallOptions: {deletionPropagation: orphan}}")))
		alpha.apply(amended(settings("child", "one"),
			"ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: web, uid: "+string(alpha.configMap("web").uid())+"}]"))

		p.delete()
		Expect(alpha.configMaps()).To(ConsistOf("child"))
		Expect(alpha.configMap("child").field("metadata.ownerReferences")).To(BeNil())
	})

	It("waits for the dependants of its objects with deletionPropagation foreground", func() {
		p := provisioned("web", helmCharts(release("web", publish(echoChart("1.0.0")), "options: {uninstallOptions: {deletionPropagation: foreground}}")))
		alpha.apply(amended(settings("child", "one"), "{finalizers: [example.com/cleanup], ownerReferences: "+
			"[{apiVersion: v1, kind: ConfigMap, name: web, blockOwnerDeletion: true, uid: "+string(alpha.configMap("web").uid())+"}]}"))

		p.startDeleting()
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(beHeldFromRemoval("ConfigMap $ID/web", "foregroundDeletion"))
		alpha.configMap("child").patch("metadata: {finalizers: null}")
		p.awaitGone()
		Expect(alpha.configMaps()).To(BeEmpty())
	})

	It("completes when the kind of its objects and of its hooks is gone", func() {
		alpha.apply(widgetCRD)
		p := provisioned("web", deliver(configv1.FeatureHelm, "web", settings("web", "one"), widget("first"),
			amended(widget("farewell"), "annotations: {helm.sh/hook: pre-delete}")))
		alpha.widgetCRD().delete()
		Eventually(alpha.widgetCRD().isGone).Should(BeTrue())

		p.delete()
		Expect(alpha.revisions()).To(BeEmpty())
		Expect(alpha.configMaps()).To(BeEmpty())
	})

	It("is not needed to rename a profile, whose successor then owns the release", func() {
		spec := helmCharts(release("web", publish(echoChart("1.0.0"))))
		provisioned("old", spec, "stopMatchingBehavior: LeavePolicies").delete()
		uid := alpha.configMap("web").uid()

		renamed := provisioned("new", spec)
		Expect(alpha.revisions()).To(ConsistOf("web.v1 deployed"))
		Expect(alpha.configMap("web").uid()).To(Equal(uid))
		renamed.delete()
		Expect(alpha.revisions()).To(BeEmpty())
	})

	It("is not needed to clear the history of failed installs", func() {
		choose(alpha)
		const options = "options: {installOptions: {recoverAfterConsecutiveFailures: 1}}"
		p := clusterProfile("web", helmCharts(release("web", publish(chart("web", "1.0.0", settings("web", "one"), deployment("refused", -1))), options)))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith("refused"))
		uid := alpha.configMap("web").uid()

		p.update(helmCharts(release("web", publish(chart("web", "2.0.0", settings("web", "two"))), options)))
		Expect(alpha.revisions()).To(ConsistOf("web.v1 deployed"))
		Expect(alpha.configMap("web").uid()).To(Equal(uid))
	})
})

var _ = Describe("A sequence of charts", func() {
	It("goes on past a failure only with continueOnError, and then uninstalls nothing", func() {
		echo := publish(echoChart("1.0.0"))
		p := provisioned("web", helmCharts(release("dropped", echo)))
		sequence := helmCharts(release("broken", publish(chart("broken", "1.0.0", `{{ fail "no good" }}`))), release("later", echo))

		p.edit(sequence, "continueOnConflict: true")
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith("no good"))
		Expect(alpha.configMaps()).To(ConsistOf("dropped"))

		p.edit(sequence, "continueOnError: true")
		Eventually(alpha.configMaps).Should(ConsistOf("dropped", "later"))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith("no good"))
		Expect(alpha.configMaps()).To(ConsistOf("dropped", "later"))
	})

	It("goes on past conflicts only with continueOnConflict, and names each winner", func() {
		echo := publish(echoChart("1.0.0"))
		ofRelease := provisioned("one", helmCharts(release("taken", echo)))
		ofObject := provisioned("two", deliver(configv1.FeatureResources, "raw", settings("clashing", "raw")))
		sequence := helmCharts(release("taken", echo), release("clashing", echo), release("free", echo))

		p := clusterProfile("web", sequence, "continueOnError: true")
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith("release $ID/taken", ofRelease.name))
		Expect(alpha.configMaps()).To(ConsistOf("taken", "clashing"))

		p.edit(sequence, "continueOnConflict: true")
		Eventually(func() []configv1.HelmReleaseSummary { return p.summary(alpha).Status.HelmReleaseSummaries }).Should(ConsistOf(
			And(HaveField("ReleaseName", "taken"), HaveField("ConflictMessage", mention(ofRelease.name))),
			And(HaveField("ReleaseName", "clashing"), HaveField("ConflictMessage", mention("ConfigMap $ID/clashing", ofObject.name))),
			And(HaveField("ReleaseName", "free"), HaveField("ChartVersion", "1.0.0")),
		))

		ofRelease.delete()
		ofObject.delete()
		p.awaitReady()
		Expect(alpha.revisions()).To(ConsistOf("clashing.v1 deployed", "free.v1 deployed", "taken.v1 deployed"))
	})
})
