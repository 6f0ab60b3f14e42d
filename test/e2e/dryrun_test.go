package e2e

import (
	"encoding/base64"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

var _ = Describe("A profile in DryRun mode", func() {
	raw := func(manifests ...string) string { return deliver(configv1.FeatureResources, "raw", manifests...) }

	It("predicts a first deployment, changes and claims nothing, and can be deleted", func() {
		choose(alpha)
		changes := alpha.changesFromNow()
		p := clusterProfile("web", inDryRun, deliverByAll(settingsOf("one")))

		Eventually(p.readyOn(alpha)).Should(And(be(metav1.ConditionFalse, configv1.DryRunReason), HaveField("Message", mention("1 to install, 2 to create"))))
		hub.kubectl("wait clustersummary -n fleet " + p.summary(alpha).Name + ` --for jsonpath={.status.conditions[?(@.type=="Ready")].reason}=DryRun`)
		Expect(p.predicted()).To(ConsistOf("Create ConfigMap resources", "Create ConfigMap kustomize", "Install release helm", "Create ConfigMap helm"))
		Expect(p.reports()).To(HaveExactElements(And(HaveField("Namespace", fleetNamespace), HaveField("Name", p.name+"--sveltos--alpha"))))
		Expect(p.summary(alpha).Status.FeatureSummaries).To(And(HaveLen(3), HaveEach(HaveField("Status", configv1.FeatureDryRun))))
		Eventually(p.ready).Should(be(metav1.ConditionFalse, configv1.DryRunReason))
		Expect(hub.capstanctl("show dryrun --profile ClusterProfile/" + p.name)).To(MatchRegexp(`fleet/alpha +ClusterProfile/\S+ +helm release +\S+ +helm +Install`))
		Expect(changes()).To(BeEmpty())

		By("following what another profile takes meanwhile")
		rival := provisioned("rival", raw(settings("resources", "theirs")))
		Eventually(p.predictions).Should(HaveKeyWithValue("Conflict ConfigMap resources", mention(rival.name)))

		p.delete()
		Expect(p.reports()).To(BeEmpty())
		Expect(alpha.configMaps()).To(ConsistOf("resources"))
	})

	It("leaves what it deployed alone, shows diffs that follow its edits, and redeploys nothing on going back", func() {
		putTemplate("random", files{"all.yaml": settings("password", "{{ randAlphaNum 16 }}")})
		putConfigMap("old", files{"all.yaml": documents(settings("kept", "one"), settings("dropped", "one"))})
		putConfigMap("new", files{"all.yaml": documents(settings("kept", "two"), settings("added", "one"))})
		echo := publish(echoChart("1.0.0"))
		live := []string{withDriftDetection, policyRefs(fromConfigMap("random"), fromConfigMap("old")), helmCharts(release("web", echo), release("extra", echo))}
		p := provisioned("web", live...)
		changes := alpha.changesFromNow()

		p.edit(inDryRun, policyRefs(fromConfigMap("new")), helmCharts(release("web", publish(echoChart("2.0.0")))))
		Eventually(p.predicted).Should(ConsistOf(
			"Update ConfigMap kept", "Create ConfigMap added", "Delete ConfigMap dropped", "Delete ConfigMap password",
			"Upgrade release web", "Update ConfigMap web", "Delete release extra", "Delete ConfigMap extra"))
		Expect(p.predictions()).To(And(
			HaveKeyWithValue("Update ConfigMap kept", mention("--- deployed: ConfigMap $ID/kept\n", "-  value: one\n+  value: two\n")),
			HaveKeyWithValue("Update ConfigMap web", mention("-  version: 1.0.0\n+  version: 2.0.0\n")),
			HaveKeyWithValue("Upgrade release web", "from version 1.0.0 to 2.0.0")))
		Expect(hub.capstanctl("show dryrun --raw-diff --profile " + p.name)).To(mention("+  value: two\n", "+  version: 2.0.0\n"))

		putConfigMap("new", files{"all.yaml": settings("kept", "three")})
		Eventually(p.predictions).Should(And(HaveKeyWithValue("Update ConfigMap kept", mention("+  value: three")), Not(HaveKey("Create ConfigMap added"))))

		p.summaryObject(alpha).patch("metadata: {annotations: {projectsveltos.io/retrigger: again}}")
		p.edit(append(live, inDryRun)...)
		Eventually(p.report).Should(HaveField("Changes", "no changes"))
		p.update(live...)
		Eventually(p.reports).Should(BeEmpty())
		Expect(changes()).To(BeEmpty())
	})

	It("repairs no drift, shows it when retriggered, and leaves all in place when deleted", func() {
		content := raw(settings("web", "one"))
		p := provisioned("web", withDriftDetection, content)
		p.edit(inDryRun, content)
		Eventually(p.predicted).Should(ConsistOf("No Action ConfigMap web"))

		alpha.configMap("web").meddle()
		p.summaryObject(alpha).patch("metadata: {annotations: {projectsveltos.io/retrigger: now}}")
		Eventually(p.predictions).Should(HaveKeyWithValue("Update ConfigMap web", mention("-  value: meddled\n+  value: one\n")))
		p.delete()
		Expect(alpha.configMap("web").value()).To(Equal("meddled"))
	})

	It("reports what the API server would refuse, and not what only the dry run cannot make first", func() {
		choose(gamma)
		p := clusterProfile("web", inDryRun,
			raw(deployment("refused", -1), widgetCRD, widget("early"), amended(settings("elsewhere", "one"), "namespace: $ID-new"),
				"{apiVersion: $ID.example.org/v1, kind: Gadget, metadata: {namespace: $ID, name: unknown}}"),
			deliver(configv1.FeatureHelm, "web", deployment("refused-too", -2)),
			kustomizationRefs(fromConfigMap("missing")))

		Eventually(p.predictions).Should(And(
			HaveKeyWithValue("Error Deployment refused", mention("spec.replicas")),
			HaveKeyWithValue("Error Deployment refused-too", mention("spec.replicas")),
			HaveKeyWithValue("Error Gadget unknown", mention("Gadget")),
			HaveKeyWithValue("Create Widget early", mention("not checked")),
			HaveKeyWithValue("Create ConfigMap elsewhere", mention("not checked", "$ID-new"))))
		Expect(p.report().Failures).To(HaveExactElements(And(HaveField("FeatureID", configv1.FeatureKustomize), HaveField("Message", mention("missing")))))
		Expect(gamma.widgetCRD().exists()).To(BeFalse())
		Expect(gamma.namespace("$ID-new").exists()).To(BeFalse())
	})

	It("tells a conflict from a takeover by tier, and an adoption from both", func() {
		echo := helmCharts(release("chart", publish(echoChart("1.0.0"))))
		holder := provisioned("holder", raw(settings("held", "one")), echo)
		alpha.apply(settings("theirs", "one"))
		wanted := raw(settings("held", "two"), settings("theirs", "one"))

		p := clusterProfile("web", inDryRun, wanted, echo)
		Eventually(p.predictions).Should(And(
			HaveKeyWithValue("Conflict ConfigMap held", mention(holder.name)),
			HaveKeyWithValue("Conflict release chart", mention(holder.name)),
			HaveKeyWithValue("Update ConfigMap theirs", mention("would be adopted"))))

		p.edit(inDryRun, wanted, echo, "tier: 1")
		Eventually(p.predictions).Should(And(
			HaveKeyWithValue("Update ConfigMap held", mention("taken over", holder.name, "+  value: two")),
			HaveKeyWithValue("No Action release chart", mention("taken over"))))
		Expect(alpha.configMap("held").value()).To(Equal("one"))
		holder.awaitReady()
	})

	It("foresees a recreation, a move into a chart, and an object that Helm would refuse", func() {
		frozen := func(value string) string { return settings("frozen", value) + "\nimmutable: true" }
		p := provisioned("web", raw(frozen("one"), settings("moved", "one")))
		alpha.apply(settings("foreign", "one"))
		putConfigMap("forced", files{"all.yaml": frozen("two")})

		p.edit(inDryRun, policyRefs(fromConfigMap("forced", "force: true")),
			deliver(configv1.FeatureHelm, "web", settings("moved", "two"), settings("foreign", "two")))
		Eventually(p.predictions).Should(And(
			HaveKeyWithValue("Update ConfigMap frozen", mention("deleted and created again")),
			HaveKeyWithValue("No Action ConfigMap moved", mention("left to", "(Helm)")),
			HaveKeyWithValue("Update ConfigMap moved", mention("taken over", "+  value: two")),
			HaveKeyWithValue("Error ConfigMap foreign", mention("takeOwnership"))))
		Expect(alpha.configMap("frozen").value()).To(Equal("one"))
	})

	It("holds a chart's random values still from one dry run to the next", func() {
		p := provisioned("web", deliver(configv1.FeatureHelm, "web", settings("web", "one")))
		p.edit(inDryRun, deliver(configv1.FeatureHelm, "web", settings("web", "{{ randAlphaNum 16 }}")), raw(settings("contested", "one")))
		Eventually(p.predictions).Should(HaveKey("Update ConfigMap web"))
		first := p.predictions()["Update ConfigMap web"]

		provisioned("rival", raw(settings("contested", "theirs")))
		Eventually(p.predictions).Should(HaveKey("Conflict ConfigMap contested"))
		Expect(p.predictions()).To(HaveKeyWithValue("Update ConfigMap web", first))
	})

	It("shows that a secret would change, and neither its old value nor its new", func() {
		echo := publish(echoChart("1.0.0"))
		spec := func(version, password string) []string {
			putConfigMap("secret-"+version, files{"all.yaml": "{apiVersion: v1, kind: Secret, metadata: {namespace: $ID, name: login}, stringData: {key: " + password + "}}"})
			putSecret("manifests-"+version, files{"all.yaml": settings("private", password)})
			putSecret("values-"+version, files{"values.yaml": "value: " + password})
			return []string{
				policyRefs(fromConfigMap("secret-"+version), fromSecret("manifests-"+version)),
				helmCharts(release("web", echo, valuesFrom(fromSecret("values-"+version)))),
			}
		}
		p := provisioned("web", spec("a", "hunter-old")...)
		p.edit(append(spec("b", "hunter-new"), inDryRun)...)

		changed := mention("*** (before)", "*** (after)")
		Eventually(p.predictions).Should(And(
			HaveKeyWithValue("Update Secret login", changed), HaveKeyWithValue("Update ConfigMap private", changed),
			HaveKey("Update Values release web"), HaveKeyWithValue("Update ConfigMap web", changed)))
		said := asJSON(p.reports()) + p.everythingSaid()
		Expect(said).NotTo(Or(ContainSubstring("hunter"), ContainSubstring(base64.StdEncoding.EncodeToString([]byte("hunter")))))
	})

	It("predicts the deletions on a cluster that it no longer matches", func() {
		content := deliverByAll(settingsOf("one"))
		p := provisioned("web", content)
		changes := alpha.changesFromNow()

		p.edit(inDryRun, content, selecting("nobody"))
		Eventually(p.predicted).Should(ConsistOf("Delete ConfigMap resources", "Delete ConfigMap kustomize", "Delete release helm", "Delete ConfigMap helm"))
		Expect(changes()).To(BeEmpty())

		p.edit(content, selecting("nobody"))
		Eventually(p.clusters).Should(BeEmpty())
		Expect(alpha.configMaps()).To(BeEmpty())
		Expect(p.reports()).To(BeEmpty())
	})

	It("sees only what its identity may", func() {
		alpha.admitDeployer()
		alpha.apply(amended(settings("$ID-private", "unseen"), "namespace: default"))
		choose(alpha)
		p := deployerProfile("web", inDryRun, raw(settings("own", "one"), amended(settings("$ID-private", "mine"), "namespace: default")))

		Eventually(p.predictions).Should(And(HaveKey("Create ConfigMap own"), HaveKeyWithValue(text("Error ConfigMap $ID-private"), mention("forbidden"))))
		Expect(asJSON(p.reports())).NotTo(ContainSubstring("unseen"))
	})

	It("predicts its Local items on the hub", func() {
		local := func(name string) string { return policyRefs(fromConfigMap(name, "deploymentType: Local")) }
		putConfigMap("old", files{"all.yaml": documents(settings("kept", "one"), settings("dropped", "one"))})
		putConfigMap("new", files{"all.yaml": documents(settings("kept", "two"), settings("added", "one"))})
		p := provisioned("dns", local("old"))

		p.edit(inDryRun, local("new"))
		Eventually(p.predicted).Should(ConsistOf("Update ConfigMap kept", "Create ConfigMap added", "Delete ConfigMap dropped"))
		Expect(p.report().ResourceReports).To(HaveEach(HaveField("DeploymentType", configv1.DeploymentTypeLocal)))
		Expect(hub.configMaps()).To(ConsistOf("old", "new", "kept", "dropped"))

		p.update(local("new"))
		Expect(hub.configMaps()).To(ConsistOf("old", "new", "kept", "added"))
	})

	It("rewrites neither its report nor the cluster's inventory when hub and agent restart, and regains a deleted one", Serial, func() {
		p := provisioned("web", raw(settings("web", "one")))
		Eventually(p.inventoryOn).WithArguments(alpha).ShouldNot(BeEmpty())
		p.edit(inDryRun, raw(settings("web", "two")))
		Eventually(p.readyOn(alpha)).Should(be(metav1.ConditionFalse, configv1.DryRunReason))
		writes, dryRuns := hub.writesFromNow(), alpha.writesFromNow()

		hub.restart()
		alpha.restart()
		Eventually(dryRuns).Should(ContainElement(HaveField("URI", mention("dryRun=All"))))
		Consistently(writes).WithTimeout(3 * time.Second).ShouldNot(ContainElement(Or(
			HaveField("Name", BeElementOf("holdings", "predictions")),
			HaveField("Resource", BeElementOf("clusterreports", "clusterconfigurations", "clustersummaries/status")))))

		By("having the agent fill a Report again that was deleted")
		mailbox := alpha.registration().field("status.mailbox").(string)
		for _, name := range []string{"holdings", "predictions"} {
			report := hub.object(capstanv1.GroupVersion.String(), "Report", mailbox, name)
			Expect(report.field("spec.data")).NotTo(BeEmpty())
			report.delete()
			Eventually(report.field).WithArguments("spec.data").ShouldNot(BeNil())
		}
		Eventually(p.readyOn(alpha)).Should(be(metav1.ConditionFalse, configv1.DryRunReason))
	})
})
