package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/manifest"
	"capstan.dev/capstan/pkg/preview"
	"capstan.dev/capstan/test/sandbox"
)

// file returns the path of a file that holds the profile as an edit would leave it.
func (p profile) file(spec ...string) string {
	GinkgoHelper()
	written := p.object().reference()
	written.Object["spec"] = merged(append([]string{selecting("chosen")}, spec...)...)
	path := filepath.Join(GinkgoT().TempDir(), "profile.json")
	Expect(os.WriteFile(path, []byte(asJSON(written.Object)), 0o600)).To(Succeed())
	return path
}

// foreseen returns the one group in the plan of an edit.
func (p profile) foreseen(spec ...string) preview.Group {
	GinkgoHelper()
	var plan preview.Plan
	Expect(json.Unmarshal([]byte(hub.capstanctl("plan -o json -f "+p.file(spec...))), &plan)).To(Succeed())
	Expect(plan.Profiles).To(ConsistOf(HaveField("Groups", HaveLen(1))))
	return plan.Profiles[0].Groups[0]
}

var _ = Describe("A preview", func() {
	// Another spec's broken profile on one of the clusters would put them in different groups.
	It("foresees what the clusters then get, in all three features", Serial, func() {
		choose(alpha, beta)
		p := clusterProfile("web", deliverByAll(func(name string) string { return documents(settings(name, "one"), settings(name+"-old", "one")) }))
		p.awaitReadyOn(2)
		edit := []string{deliverByAll(settingsOf("two")), "extraLabels: {team: web}"}

		group := p.foreseen(edit...)
		Expect(group.Clusters).To(ConsistOf("fleet/alpha", "fleet/beta"))
		for _, name := range featureNames() {
			Expect(group.Changes).To(ContainElements(
				And(HaveField("Object", text("ConfigMap $ID/"+name)), HaveField("Diff", mention("-  value: one", "+  value: two", "team: web"))),
				And(HaveField("Object", text("ConfigMap $ID/"+name+"-old")), HaveField("Action", preview.ActionDelete))))
		}
		rendered := succeeding(manifest.Parse([]byte(hub.capstanctl("render --cluster alpha --profile " + p.name + " -f " + p.file(edit...)))))

		p.update(edit...)
		Expect(alpha.configMaps()).To(ConsistOf(featureNames()))
		Expect(rendered).To(HaveLen(len(featureNames())))
		for _, document := range rendered {
			live := alpha.object("v1", "ConfigMap", id, document.Object.GetName()).read()
			Expect(live.Object["data"]).To(Equal(document.Object.Object["data"]))
			Expect(live.GetLabels()).To(HaveKeyWithValue("team", document.Object.GetLabels()["team"]))
		}
		Expect(hub.capstanctl("plan --exit-code -f " + p.file(edit...))).To(mention("No changes"))
	})

	It("shows that any edit moves a range on, and needs no route to a chart that the hub has", func() {
		entry := func(version, value string) string {
			return helmCharts(release("echo", echoChart(version), values("value: "+value)))
		}
		publish(echoChart("1.0.0"))
		p := provisioned("ranged", entry("1.x", "one"))
		publish(echoChart("1.1.0"))
		Expect(p.foreseen(entry("1.x", "two")).Changes).To(ContainElement(HaveField("Detail", "chart echo 1.0.0 -> 1.1.0; changed values: value")))

		p.update(entry("1.1.0", "one"))
		charts.TakeDown()
		Expect(p.foreseen(entry("1.1.0", "two"))).To(And(
			HaveField("Failures", BeEmpty()), HaveField("Changes", ContainElement(HaveField("Diff", mention("+  value: two"))))))
	})

	It("compares a paused profile with what its clusters run, not with its spec", func() {
		p := provisioned("web", deliver(configv1.FeatureResources, "web", settings("web", "one")))
		hub.kubectl("annotate clusterprofile " + p.name + " " + configv1.ProfilePausedAnnotation + "=true")
		DeferCleanup(func() {
			hub.kubectl("annotate clusterprofile " + p.name + " " + configv1.ProfilePausedAnnotation + "-")
		})
		Eventually(p.status).Should(HaveField("ReconciliationSuspended", true))
		p.edit(deliver(configv1.FeatureResources, "web", settings("web", "two")))
		Eventually(p.status).Should(HaveField("ReconciliationSuspended", true))

		Expect(p.foreseen(deliver(configv1.FeatureResources, "web", settings("web", "three")))).To(And(
			HaveField("Held", "the profile is paused"), HaveField("Changes", ConsistOf(HaveField("Diff", mention("-  value: one", "+  value: three"))))))
	})

	It("only reads the hub", func() {
		p := provisioned("web", deliverByAll(settingsOf("one")))
		edit := p.file(deliverByAll(settingsOf("two")))
		account := "system:serviceaccount:" + id + ":reviewer"
		hub.apply("{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: $ID, name: reviewer}}", `
			apiVersion: rbac.authorization.k8s.io/v1
			kind: ClusterRole
			metadata: {name: $ID-reviewer}
			rules:
			- {apiGroups: [config.projectsveltos.io, lib.projectsveltos.io, capstan.dev, cluster.x-k8s.io], resources: ["*"], verbs: [get, list]}
			- {apiGroups: [""], resources: [configmaps], verbs: [get]}`, `
			apiVersion: rbac.authorization.k8s.io/v1
			kind: ClusterRoleBinding
			metadata: {name: $ID-reviewer}
			roleRef: {kind: ClusterRole, name: $ID-reviewer}
			subjects: [{kind: ServiceAccount, namespace: $ID, name: reviewer}]`)
		reviewer := *hub.Cluster
		reviewer.Kubeconfig = filepath.Join(GinkgoT().TempDir(), "kubeconfig")
		Expect(os.WriteFile(reviewer.Kubeconfig, succeeding(hub.KubeconfigFor(succeeding(hub.Token(ctx, id, "reviewer")))), 0o600)).To(Succeed())
		audit := hub.Audit().FromNow()

		Eventually(func() (string, error) { return reviewer.Capstanctl(ctx, "plan", "-f", edit) }).Should(
			mention("Changes on 1 cluster: fleet/alpha", "~ ConfigMap $ID/helm", "~ ConfigMap $ID/kustomize", "~ ConfigMap $ID/resources"))
		Expect(succeeding(audit.Requests()).Where(func(r sandbox.Request) bool { return r.User == account && r.IsWrite() })).To(BeEmpty())
	})
})
