package manifests_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/install"
	"capstan.dev/capstan/test/sandbox"
)

var hub *sandbox.Cluster

func TestCRDs(t *testing.T) {
	log.SetLogger(logr.Discard())
	RegisterFailHandler(Fail)
	RunSpecs(t, "CRDs")
}

var _ = BeforeSuite(func(ctx SpecContext) {
	box, err := sandbox.Start(ctx)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(box.Close)

	clusters, err := box.StartClusters(ctx, sandbox.ClusterOptions{Bare: true}, "hub")
	Expect(err).NotTo(HaveOccurred())
	hub = clusters[0]
	Expect(install.Hub(ctx, hub, install.Settings{HubURL: hub.Config.Host})).Error().NotTo(HaveOccurred())
})

func parse(text string) *unstructured.Unstructured {
	GinkgoHelper()
	object := &unstructured.Unstructured{}
	Expect(yaml.Unmarshal([]byte(text), object)).To(Succeed())
	return object
}

// apply is server-side, which refuses a field that the schema lacks.
func apply(ctx context.Context, object *unstructured.Unstructured) error {
	return hub.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("user"))
}

func profile(version, name, spec string) *unstructured.Unstructured {
	return parse(fmt.Sprintf("{apiVersion: config.projectsveltos.io/%s, kind: ClusterProfile, metadata: {name: %s}, spec: {%s}}", version, name, spec))
}

var _ = Describe("a profile", func() {
	DescribeTable("keeps every field, from YAML through the Go types to a summary", func(ctx SpecContext, version string) {
		text, err := os.ReadFile("testdata/every-field.yaml")
		Expect(err).NotTo(HaveOccurred())
		written := parse(string(text))
		written.SetAPIVersion("config.projectsveltos.io/" + version)
		written.SetName("every-field-" + version)
		want, err := json.Marshal(written.Object["spec"])
		Expect(err).NotTo(HaveOccurred())
		Expect(apply(ctx, written)).To(Succeed())

		var read configv1.ClusterProfile
		Expect(hub.Get(ctx, client.ObjectKeyFromObject(written), &read)).To(Succeed())
		summary := &configv1.ClusterSummary{
			ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: read.Name},
			Spec:       configv1.ClusterSummarySpec{ClusterType: configv1.ClusterTypeSveltos, ClusterProfileSpec: read.Spec},
		}
		Expect(hub.Create(ctx, summary)).To(Succeed())
		Expect(json.Marshal(summary.Spec.ClusterProfileSpec)).To(MatchJSON(want))
	},
		Entry(nil, "v1beta1"),
		Entry(nil, "v1alpha1"),
	)

	It("takes its selector in any shape and through either version", func(ctx SpecContext) {
		for _, step := range []struct{ version, selector string }{
			{"v1alpha1", `"env=dev"`},
			{"v1beta1", `{"matchLabels": {"env": "dev"}}`},
			{"v1beta1", `{"matchLabel": {"env": "dev"}}`},
			{"v1alpha1", `"env=prod"`},
			{"v1beta1", `[7]`},
		} {
			Expect(apply(ctx, profile(step.version, "shapes", "clusterSelector: "+step.selector))).To(Succeed())
			var read configv1.ClusterProfile
			Expect(hub.Get(ctx, client.ObjectKey{Name: "shapes"}, &read)).To(Succeed())
			Expect(json.Marshal(read.Spec.ClusterSelector)).To(MatchJSON(step.selector))
		}
	})

	It("starts with its defaults, and in progress", func(ctx SpecContext) {
		fresh := profile("v1beta1", "fresh", "")
		Expect(hub.Create(ctx, fresh)).To(Succeed())
		Expect(json.Marshal(fresh.Object["spec"])).To(MatchJSON(`{"syncMode": "Continuous", "tier": 100, "stopMatchingBehavior": "WithdrawPolicies"}`))
		Expect(status.Compute(fresh)).To(HaveField("Status", status.InProgressStatus))
	})

	const flux = "repositoryURL: 'bucket://a/b/c', releaseName: a, releaseNamespace: a"
	DescribeTable("is refused", func(ctx SpecContext, spec, message string) {
		Expect(hub.Create(ctx, profile("v1beta1", "refused", spec), client.DryRunAll)).To(MatchError(ContainSubstring(message)))
	},
		Entry(nil, "syncMode: Sometimes", "spec.syncMode: Unsupported value"),
		Entry(nil, "tier: 0", "spec.tier"),
		Entry(nil, "driftPolicy: Report", "driftPolicy needs syncMode ContinuousWithDriftDetection"),
		Entry(nil, "maxUpdate: 101%", "spec.maxUpdate"),
		Entry(nil, "policyRefs: [{name: a}]", "exactly one of kind and remoteURL"),
		Entry(nil, "policyRefs: [{kind: Configmap, name: a}]", "spec.policyRefs[0].kind: Unsupported value"),
		Entry(nil, "kustomizationRefs: [{kind: Secret, name: a, remoteURL: {url: 'oci://a'}}]", "exactly one of kind and remoteURL"),
		Entry(nil, "helmCharts: [{repositoryURL: 'https://charts.example.com', releaseName: a, releaseNamespace: a}]", "chartName and chartVersion are required"),
		Entry(nil, "helmCharts: [{"+flux+", values: {a: b}}]", "must be of type string"),

		// Once stored, any of these would fail to decode, and stop the hub from listing profiles.
		Entry(nil, "tier: 3000000000", "spec.tier"),
		Entry(nil, "maxUpdate: 3000000000", "must fit in 32 bits"),
		Entry(nil, "helmCharts: [{"+flux+", options: {timeout: 5 minutes}}]", "must be a duration"),
		Entry(nil, "helmCharts: [{"+flux+", options: {timeout: 1d}}]", "must be a duration"),
		Entry(nil, "helmCharts: [{"+flux+", options: {timeout: 9999999999h}}]", "must be a duration"),
	)
})

var _ = Describe("a cluster", func() {
	cluster := func(name, spec string) *unstructured.Unstructured {
		return parse(fmt.Sprintf("{apiVersion: lib.projectsveltos.io/v1beta1, kind: SveltosCluster, metadata: {namespace: default, name: %s}, spec: {%s}}", name, spec))
	}

	It("keeps nested template values whole", func(ctx SpecContext) {
		Expect(apply(ctx, cluster("values", "templateValues: {a: {b: [1, two]}, id: 9007199254740993}"))).To(Succeed())
		var read libv1.SveltosCluster
		Expect(hub.Get(ctx, client.ObjectKey{Namespace: "default", Name: "values"}, &read)).To(Succeed())
		Expect(string(read.Spec.TemplateValues.Raw)).To(Equal(`{"a":{"b":[1,"two"]},"id":9007199254740993}`))
	})

	It("can enter pull mode and cannot leave it", func(ctx SpecContext) {
		Expect(apply(ctx, cluster("mode", "pullMode: false"))).To(Succeed())
		Expect(apply(ctx, cluster("mode", "pullMode: true"))).To(Succeed())
		Expect(apply(ctx, cluster("mode", "paused: true"))).To(MatchError(ContainSubstring("pullMode cannot be switched off")))
	})
})
