package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

var _ = Describe("The API", func() {
	It("shows an operator the state of profiles, summaries and clusters in kubectl get", func() {
		p := provisioned("web", deliverByAll(settingsOf("one")))

		Expect(hub.kubectl("get clusterprofile " + p.name)).To(MatchRegexp(`READY\s+FAILED.*\n\S+\s+1/1\s+0\s`))
		Expect(hub.kubectl("get clustersummary -n fleet " + p.summary(alpha).Name)).To(And(
			mention("RESOURCES", "HELM", "KUSTOMIZE"),
			MatchRegexp(`(Provisioned\s+){3}`),
		))
		Expect(hub.kubectl("get sveltoscluster -n fleet alpha")).To(And(
			mention("READY", "VERSION", "SINCE", "Connected"),
			MatchRegexp(`alpha\s+true\s+v1\.\d+`),
		))
	})

	It("is its own manual in kubectl explain", func() {
		Expect(hub.kubectl("explain clusterprofile.spec.syncMode")).To(And(
			mention("OneTime", "ContinuousWithDriftDetection"),
			Not(mention("<empty>")),
		))
	})

	DescribeTable("refuses a profile with",
		func(spec string) {
			p := track(configv1.ClusterProfileKind, "", "invalid")
			Expect(p.tryEdit(spec)).To(MatchError(apierrors.IsInvalid, "invalid"))
		},
		Entry("an unknown sync mode", "syncMode: Sometimes"),
		Entry("a negative tier", "tier: -1"),
		Entry("a chart without a release name", "helmCharts: [{repositoryURL: 'oci://127.0.0.1/c', repositoryName: c, chartName: c, chartVersion: 1.0.0, releaseNamespace: c}]"),
	)

	DescribeTable("stalls a profile that sets a field which is not implemented, and changes nothing",
		func(field, spec string) {
			p := provisioned("web", deliver(configv1.FeatureResources, "web", settings("web", "one")))
			second := deliver(configv1.FeatureResources, "web", settings("web", "two"))

			p.edit(second, spec)
			Eventually(p.stalled).Should(And(be(metav1.ConditionTrue, configv1.UnsupportedReason), HaveField("Message", mention(field))))
			Expect(p.ready()).To(HaveField("Status", metav1.ConditionFalse))
			alpha.catchUp()
			Expect(alpha.configMap("web").value()).To(Equal("one"))

			p.update(second)
			Expect(alpha.configMap("web").value()).To(Equal("two"))
			Expect(p.stalled()).NotTo(HaveField("Status", metav1.ConditionTrue))
		},
		Entry(nil, "validateHealths[0].metricSource", "validateHealths: [{name: up, featureID: Resources, metricSource: {url: 'http://127.0.0.1:1'}}]"),
		Entry(nil, "preDeployChecks[0].jobCheck", "preDeployChecks: [{name: job, featureID: Resources, jobCheck: {jobRef: {kind: ConfigMap, name: job}}}]"),
	)

	It("reads a profile back in either version, with its selector as it was written", func() {
		p := track(configv1.ClusterProfileKind, "", "old")
		choose(alpha)
		hub.apply(`
			apiVersion: config.projectsveltos.io/v1alpha1
			kind: ClusterProfile
			metadata: {name: $ID-old}
			spec:
			  clusterSelector: $ID in (chosen),env!=prod`)

		p.awaitReadyOn(1)
		for _, version := range []string{"v1alpha1", "v1beta1"} {
			stored := hub.object("config.projectsveltos.io/"+version, "ClusterProfile", "", p.name)
			Expect(stored.field("spec.clusterSelector")).To(Equal(text("$ID in (chosen),env!=prod")))
		}
	})
})
