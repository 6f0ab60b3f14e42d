package command_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/pkg/install"
)

var _ = Describe("init", func() {
	const again = "init --hub-url " + hubURL
	hubDeployment := client.ObjectKey{Namespace: "capstan-system", Name: "capstan-hub"}

	BeforeEach(func() {
		DeferCleanup(func(ctx SpecContext) { succeed(ctx, again) })
	})

	It("changes nothing when repeated, and keeps the image", func(ctx SpecContext) {
		versions := func() string {
			out, err := hub.Kubectl(ctx, "get", "crds,namespaces,clusterroles,clusterrolebindings,serviceaccounts,configmaps,deployments",
				"-A", "-l", "app.kubernetes.io/part-of=capstan", "-o", "jsonpath={..resourceVersion}")
			Expect(err).NotTo(HaveOccurred())
			return out
		}
		succeed(ctx, again+" --image registry.example.com/capstan:v1")
		before := versions()

		result := succeed(ctx, again)
		Expect(result.stdout).To(BeEmpty())
		Expect(result.stderr).NotTo(ContainSubstring("Warning"))
		Expect(versions()).To(And(Equal(before), Not(BeEmpty())))
		var deployment appsv1.Deployment
		Expect(hub.Get(ctx, hubDeployment, &deployment)).To(Succeed())
		Expect(deployment.Spec.Template.Spec.Containers[0].Image).To(Equal("registry.example.com/capstan:v1"))
	})

	It("records the kubeconfig's CA unless given another", func(ctx SpecContext) {
		Expect(install.ReadSettings(ctx, hub)).To(And(HaveField("HubURL", hubURL), HaveField("CA", hub.Config.CAData)))

		other, _, err := cert.GenerateSelfSignedCertKey("hub.example.com", nil, nil)
		Expect(err).NotTo(HaveOccurred())
		Expect(succeed(ctx, again+" --hub-ca-file "+tempFile(other)).stderr).To(ContainSubstring("URL or CA has changed"))
		Expect(install.ReadSettings(ctx, hub)).To(HaveField("CA", other))

		succeed(ctx, again+" --hub-ca-file=")
		Expect(install.ReadSettings(ctx, hub)).To(HaveField("CA", BeEmpty()))

		junk := tempFile([]byte("not PEM"))
		Expect(refusal(ctx, hub.Kubeconfig, again+" --hub-ca-file "+junk)).To(ContainSubstring("reading the hub's CA from " + junk))
	})

	It("waits for the hub's pods on request", func(ctx SpecContext) {
		var deployment appsv1.Deployment
		Expect(hub.Get(ctx, hubDeployment, &deployment)).To(Succeed())
		deployment.Status = appsv1.DeploymentStatus{ObservedGeneration: deployment.Generation, Replicas: 1, UpdatedReplicas: 1}
		Expect(hub.Status().Update(ctx, &deployment)).To(Succeed())
		Eventually(ctx, func() string { return refusal(ctx, hub.Kubeconfig, again+" --wait --timeout 3s") }).
			Should(ContainSubstring("gave up waiting for Deployment capstan-system/capstan-hub: 0 of 1 pods are available"))

		deployment.Status.ReadyReplicas, deployment.Status.AvailableReplicas = 1, 1
		Expect(hub.Status().Update(ctx, &deployment)).To(Succeed())
		succeed(ctx, again+" --wait")
	})

	It("leaves a cluster with someone else's CRDs untouched", func(ctx SpecContext) {
		var ours apiextensionsv1.CustomResourceDefinition
		Expect(hub.Get(ctx, client.ObjectKey{Name: "clustersummaries.config.projectsveltos.io"}, &ours)).To(Succeed())
		theirs := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: ours.Name}, Spec: ours.Spec}
		Expect(spoke.Create(ctx, theirs)).To(Succeed())
		DeferCleanup(func(ctx SpecContext) error { return spoke.Delete(ctx, theirs) })

		Expect(refusal(ctx, spoke.Kubeconfig, again)).To(And(ContainSubstring("nothing was changed"), ContainSubstring(ours.Name)))
		Expect(spoke.Kubectl(ctx, "get", "crds", "-l", "app.kubernetes.io/part-of=capstan", "-o", "name")).To(BeEmpty())
	})
})
