package command_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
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
				"-A", "-l", "app.kubernetes.io/part-of=capstan", "-o", "jsonpath={.items[*].metadata.resourceVersion}")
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

	It("manages itself, with neither installation disturbing the other", func(ctx SpecContext) {
		Expect(hub.EnsureNamespace(ctx, "mgmt")).To(Succeed())
		Expect(hub.Create(ctx, &capstanv1.AgentConfig{
			ObjectMeta: metav1.ObjectMeta{Namespace: "mgmt", Name: "mgmt"}, Spec: capstanv1.AgentConfigSpec{HostNetwork: new(true)},
		})).To(Succeed())
		before := read[appsv1.Deployment](ctx, hub, hubDeployment)
		succeed(ctx, again+" --manage-self")
		agent := read[appsv1.Deployment](ctx, hub, agentKey)
		succeed(ctx, again+" --manage-self")
		succeed(ctx, again)

		Expect(read[libv1.SveltosCluster](ctx, hub, client.ObjectKey{Namespace: "mgmt", Name: "mgmt"}).Spec.PullMode).To(BeTrue())
		Eventually(ctx, mint).WithArguments(credentialIn(ctx, hub)).Should(Succeed())
		Expect(read[appsv1.Deployment](ctx, hub, hubDeployment)).To(Equal(before))
		Expect(read[appsv1.Deployment](ctx, hub, agentKey)).To(Equal(agent))
		Expect(read[corev1.Namespace](ctx, hub, client.ObjectKey{Name: agentKey.Namespace}).Labels).To(And(
			HaveKeyWithValue("app.kubernetes.io/part-of", "capstan"), HaveKeyWithValue("pod-security.kubernetes.io/enforce", "privileged")))
	})

	DescribeTable("lets the hub read providers' kinds, with no controller manager", func(ctx SpecContext, verb, group string, allowed bool) {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User:               "system:serviceaccount:capstan-system:capstan-hub",
			ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: verb, Group: group, Resource: "things"},
		}}
		Expect(hub.Create(ctx, review)).To(Succeed())
		Expect(review.Status.Allowed).To(Equal(allowed))
	},
		Entry(nil, "watch", "infrastructure.cluster.x-k8s.io", true),
		Entry(nil, "list", "controlplane.cluster.x-k8s.io", true),
		Entry(nil, "patch", "infrastructure.cluster.x-k8s.io", false),
	)
})
