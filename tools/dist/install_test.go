package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"capstan.dev/capstan/manifests"
	"capstan.dev/capstan/test/sandbox"
)

var _ = Describe("Installing a hub", Ordered, ContinueOnFailure, func() {
	const (
		image  = "registry.example.com/capstan:v1.2.3"
		hubURL = "https://hub.example.com:6443"
	)
	var byInit, byManifest, byChart *sandbox.Cluster
	var manifest, chart, caFile string

	initArgs := func() []string {
		return []string{"init", "--hub-url", hubURL, "--hub-ca-file", caFile, "--image", image}
	}
	upgradeChart := func(ctx context.Context, flags ...string) error {
		_, err := byChart.Helm(ctx, append([]string{"upgrade", "--install", "capstan", chart, "-n", "default", "--set", "hubURL=" + hubURL}, flags...)...)
		return err
	}

	BeforeAll(func(ctx context.Context) {
		_, clusters := startClusters(ctx, "init", "manifest", "chart")
		byInit, byManifest, byChart = clusters[0], clusters[1], clusters[2]

		dir := GinkgoT().TempDir()
		Expect(release{root: root, dir: dir, version: "v1.2.3", image: image, progress: io.Discard}.write(ctx)).To(Succeed())
		manifest, chart, caFile = filepath.Join(dir, "install.yaml"), filepath.Join(dir, "capstan-1.2.3.tgz"), filepath.Join(dir, "ca.pem")
		ca := string(byInit.Config.CAData)
		Expect(os.WriteFile(caFile, []byte(ca), 0o600)).To(Succeed())

		succeeding(byInit.Capstanctl(ctx, initArgs()...))
		Expect(upgradeChart(ctx, "--set-file", "hubCA="+caFile)).To(Succeed())
		succeeding(byManifest.Kubectl(ctx, "apply", "--server-side", "-f", manifest))
		settings := succeeding(json.Marshal(corev1.ConfigMap{Data: map[string]string{"hub-url": hubURL, "ca.crt": ca}}))
		succeeding(byManifest.Kubectl(ctx, "patch", "configmap", "capstan-settings", "-n", systemNamespace, "--patch", string(settings)))
	})

	It("makes the same objects with init, install.yaml and the chart", func(ctx context.Context) {
		want := installed(ctx, byInit)
		Expect(want).To(And(HaveKey("Deployment capstan-hub"), HaveKey("CustomResourceDefinition clusterprofiles.config.projectsveltos.io")))
		Expect(installed(ctx, byChart)).To(BeComparableTo(want))

		By("keeping the settings when install.yaml is applied again")
		succeeding(byManifest.Kubectl(ctx, "apply", "--server-side", "-f", manifest))
		Expect(installed(ctx, byManifest)).To(BeComparableTo(want))
	})

	It("has pods that meet the restricted Pod Security level, with probes, requests and a read-only root", func(ctx context.Context) {
		Expect(byInit.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
			Name: "restricted", Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
		}})).To(Succeed())
		var agent appsv1.Deployment
		Expect(yaml.Unmarshal(manifests.AgentDeployment, &agent)).To(Succeed())

		for _, deployment := range []*appsv1.Deployment{deploymentOf(ctx, byInit, sandbox.HubProgram), &agent} {
			meta := metav1.ObjectMeta{Namespace: "restricted", Name: deployment.Name}
			Expect(byInit.Create(ctx, &corev1.ServiceAccount{ObjectMeta: meta})).To(Succeed())
			pod := &corev1.Pod{ObjectMeta: meta, Spec: deployment.Spec.Template.Spec}
			Expect(byInit.Create(ctx, pod.DeepCopy(), client.DryRunAll)).To(Succeed())
			Expect(pod.Spec.Containers).To(HaveEach(And(
				HaveField("LivenessProbe", Not(BeNil())), HaveField("ReadinessProbe", Not(BeNil())),
				HaveField("Resources.Requests", And(HaveKey(corev1.ResourceCPU), HaveKey(corev1.ResourceMemory))),
				HaveField("SecurityContext.ReadOnlyRootFilesystem", HaveValue(BeTrue())),
			)))

			pod.Spec.SecurityContext = nil
			Expect(byInit.Create(ctx, pod, client.DryRunAll)).To(MatchError(ContainSubstring("violates PodSecurity")))
		}
	})

	It("keeps the flags that were added to the hub when init runs again", func(ctx context.Context) {
		succeeding(byInit.Kubectl(ctx, "patch", "deployment", sandbox.HubProgram, "-n", systemNamespace, "--type=json", "--patch",
			`[{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": "--require-profile-identity"}]`))
		succeeding(byInit.Capstanctl(ctx, initArgs()...))
		Expect(deploymentOf(ctx, byInit, sandbox.HubProgram).Spec.Template.Spec.Containers[0].Args).To(ContainElement("--require-profile-identity"))
	})

	It("gives the hub the chart's values, and the agents the cluster's own CA", Label("dist"), func(ctx context.Context) {
		Expect(byChart.Create(ctx, &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "kube-root-ca.crt"}, Data: map[string]string{"ca.crt": "the cluster's"},
		})).To(Succeed())
		Expect(upgradeChart(ctx, "--set", "image=registry.example.com/other:v2,replicas=2,flags={--require-profile-identity}",
			"--set", "resources.limits.memory=2Gi,priorityClassName=high,tolerations[0].operator=Exists",
			"--set-json", `readableKinds=[{"apiGroups": ["example.com"], "resources": ["sites"]}]`)).To(Succeed())

		hub := deploymentOf(ctx, byChart, sandbox.HubProgram).Spec
		Expect(hub.Replicas).To(HaveValue(BeEquivalentTo(2)))
		Expect(hub.Template.Spec).To(And(HaveField("PriorityClassName", "high"), HaveField("Tolerations", HaveLen(1))))
		Expect(hub.Template.Spec.Containers).To(ConsistOf(And(
			HaveField("Image", "registry.example.com/other:v2"),
			HaveField("Args", ContainElements("--metrics-bind-address=:8080", "--require-profile-identity")),
			HaveField("Resources.Limits", HaveKey(corev1.ResourceMemory)),
		)))
		Expect(installed(ctx, byChart)["ConfigMap capstan-settings"]).To(HaveKeyWithValue("data",
			map[string]any{"hub-url": hubURL, "ca.crt": "the cluster's", "image": "registry.example.com/other:v2"}))

		var role rbacv1.ClusterRole
		Expect(byChart.Get(ctx, client.ObjectKey{Name: "capstan-hub-readable-kinds"}, &role)).To(Succeed())
		Expect(role.Labels).To(HaveKeyWithValue("capstan.dev/aggregate-to-hub", "true"))
		Expect(role.Rules).To(ConsistOf(rbacv1.PolicyRule{
			APIGroups: []string{"example.com"}, Resources: []string{"sites"}, Verbs: []string{"get", "list", "watch"},
		}))
	})

	DescribeTable("refuses a chart's values", func(ctx context.Context, values, cause string) {
		Expect(byChart.Helm(ctx, "template", chart, "--set", "hubURL="+hubURL, "--set", values)).Error().To(MatchError(ContainSubstring(cause)))
	},
		Entry("without a hub URL", "hubURL=", "set hubURL"),
		Entry("with a URL that is not HTTPS", "hubURL=http://hub", "hubURL"),
		Entry("with a misspelt key", "hubUrl=x", "hubUrl"),
		Entry("when there is no CA to be had", "replicas=1", "set hubCA"),
		Entry("with a private key for a CA", "hubCA=BEGIN EC PRIVATE KEY", "holds a private key"),
		Entry("with the placeholder for an image", "image=registry.invalid/capstan:unset", "set image"),
	)

	It("leaves the CRDs and namespaces when the chart is uninstalled, and installs into its own namespace", Label("dist"), func(ctx context.Context) {
		succeeding(byChart.Helm(ctx, "uninstall", "capstan", "-n", "default"))
		left := installed(ctx, byChart)
		Expect(left).NotTo(HaveKey("Deployment capstan-hub"))
		Expect(left).To(HaveKey("CustomResourceDefinition clusterprofiles.config.projectsveltos.io"))
		Expect(left).To(HaveKeyWithValue("Namespace capstan-content", HaveKeyWithValue("status", HaveKeyWithValue("phase", "Active"))))

		Expect(upgradeChart(ctx, "-n", systemNamespace, "--create-namespace", "--take-ownership")).To(Succeed())
		Expect(installed(ctx, byChart)).To(HaveKey("Deployment capstan-hub"))
	})
})

func deploymentOf(ctx context.Context, cluster *sandbox.Cluster, program string) *appsv1.Deployment {
	GinkgoHelper()
	deployment := &appsv1.Deployment{}
	Expect(cluster.Get(ctx, client.ObjectKey{Namespace: systemNamespace, Name: program}, deployment)).To(Succeed())
	return deployment
}

// installed returns Capstan's objects by kind and name, without what the API server or the installing tool adds.
func installed(ctx context.Context, cluster *sandbox.Cluster) map[string]map[string]any {
	GinkgoHelper()
	var list unstructured.UnstructuredList
	Expect(list.UnmarshalJSON([]byte(succeeding(cluster.Kubectl(ctx, "get", "-A", "-o", "json", "-l", "app.kubernetes.io/part-of=capstan",
		"namespaces,crds,serviceaccounts,clusterroles,clusterrolebindings,roles,rolebindings,configmaps,services,deployments,flowschemas,prioritylevelconfigurations"))))).To(Succeed())

	objects := map[string]map[string]any{}
	for _, object := range list.Items {
		labels, annotations := object.GetLabels(), object.GetAnnotations()
		delete(labels, "app.kubernetes.io/managed-by")
		for _, key := range []string{"meta.helm.sh/release-name", "meta.helm.sh/release-namespace", "helm.sh/resource-policy"} {
			delete(annotations, key)
		}
		key := object.GetKind() + " " + object.GetName()
		object.Object["metadata"] = fmt.Sprint(object.GetNamespace(), labels, annotations)
		if object.GetKind() != "Namespace" {
			delete(object.Object, "status")
		}
		objects[key] = object.Object
	}
	return objects
}
