package command_test

import (
	"context"
	"net/http/httptest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/install"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/selfupdate"
)

var _ = Describe("register cluster", func() {
	// join applies a printed manifest as a user would, and returns the credential that an agent would find.
	join := func(ctx context.Context, line string) mailbox.Credential {
		GinkgoHelper()
		Expect(spoke.KubectlApply(ctx, succeed(ctx, line).stdout)).To(Succeed())
		return credentialIn(ctx, spoke)
	}

	It("prints a manifest that lets the spoke in, as often as it is run", func(ctx SpecContext) {
		first := join(ctx, "register cluster edge-1 -n new-namespace --labels env=dev,zone=eu")
		second := join(ctx, "register cluster edge-1 -n new-namespace --labels env=prod")

		var cluster libv1.SveltosCluster
		Expect(hub.Get(ctx, client.ObjectKey{Namespace: "new-namespace", Name: "edge-1"}, &cluster)).To(Succeed())
		Expect(cluster.Spec.PullMode).To(BeTrue())
		Expect(cluster.Labels).To(Equal(map[string]string{"env": "prod", "zone": "eu"}))
		for _, credential := range []mailbox.Credential{first, second} {
			Expect(credential).To(And(HaveField("HubURL", hubURL), HaveField("CA", hub.Config.CAData), HaveField("Mailbox", mailbox.Name(&cluster))))
			Eventually(ctx, mint).WithArguments(credential).Should(Succeed())
		}
	})

	It("prints the agent that the hub wants, and nothing while its AgentConfig is broken", func(ctx SpecContext) {
		Expect(hub.Create(ctx, &capstanv1.AgentConfig{
			ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "tuned"},
			Spec:       capstanv1.AgentConfigSpec{HubURL: "https://near.example.com", ImagePullSecrets: []corev1.LocalObjectReference{{Name: "login"}}},
		})).To(Succeed())
		key := client.ObjectKey{Namespace: "default", Name: "tuned"}
		Expect(refusal(ctx, hub.Kubeconfig, "register cluster tuned")).To(ContainSubstring("default/login does not exist"))
		Expect(hub.Get(ctx, key, &libv1.SveltosCluster{})).To(beNotFound())

		Expect(hub.Create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "login"},
			Type:       corev1.SecretTypeDockerConfigJson, StringData: map[string]string{corev1.DockerConfigJsonKey: "{}"},
		})).To(Succeed())
		Expect(join(ctx, "register cluster tuned").HubURL).To(Equal("https://near.example.com"))

		id := idOf(read[libv1.SveltosCluster](ctx, hub, key))
		sources, err := install.ReadAgentSources(ctx, hub, id)
		Expect(err).NotTo(HaveOccurred())
		wanted, err := install.NewAgent(ctx, sources, &fleet.Cluster{ID: id})
		Expect(err).NotTo(HaveOccurred())
		Expect(read[appsv1.Deployment](ctx, spoke, agentKey).Annotations).To(HaveKeyWithValue(selfupdate.HashAnnotation, wanted.Workload.Hash))
		Expect(spoke.Get(ctx, client.ObjectKeyFromObject(&wanted.Workload.PullSecrets[0]), &corev1.Secret{})).To(Succeed())
	})

	It("installs the agent, and replaces it only while it does not work", func(ctx SpecContext) {
		config := &capstanv1.AgentConfig{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "direct"}}
		Expect(hub.Create(ctx, config)).To(Succeed())
		installWith := func(image string) string {
			config.Spec.Image = image
			Expect(hub.Update(ctx, config)).To(Succeed())
			result := succeed(ctx, "register cluster direct --spoke-kubeconfig "+spoke.Kubeconfig)
			Expect(result.stdout).To(BeEmpty())
			Expect(result.stderr).NotTo(ContainSubstring("Warning"))
			Eventually(ctx, mint).WithArguments(credentialIn(ctx, spoke)).Should(Succeed())
			return read[appsv1.Deployment](ctx, spoke, agentKey).Spec.Template.Spec.Containers[0].Image
		}
		Expect(installWith("broken")).To(Equal("broken"))
		Expect(installWith("working")).To(Equal("working"))
		makeAgentAvailable(ctx)
		Expect(installWith("untried")).To(Equal("working"))
	})

	It("registers nothing for a spoke that is down, or has another name", func(ctx SpecContext) {
		gone := httptest.NewTLSServer(nil)
		gone.Close()
		config, err := clientcmd.LoadFromFile(spoke.Kubeconfig)
		Expect(err).NotTo(HaveOccurred())
		config.Clusters[spoke.Name].Server = gone.URL
		down, err := clientcmd.Write(*config)
		Expect(err).NotTo(HaveOccurred())
		Expect(refusal(ctx, hub.Kubeconfig, "register cluster second --spoke-kubeconfig "+tempFile(down))).To(HavePrefix("Error: in the cluster at " + gone.URL))
		Expect(refusal(ctx, hub.Kubeconfig, "register cluster second --spoke-context absent")).To(ContainSubstring(`spoke's kubeconfig: context "absent" does not exist`))

		first := join(ctx, "register cluster first")
		Expect(refusal(ctx, hub.Kubeconfig, "register cluster second --spoke-kubeconfig "+spoke.Kubeconfig)).To(ContainSubstring("already joined this hub as SveltosCluster default/first"))
		Expect(credentialIn(ctx, spoke)).To(Equal(first))
		Expect(hub.Get(ctx, client.ObjectKey{Namespace: "default", Name: "second"}, &libv1.SveltosCluster{})).To(beNotFound())
	})

	It("does not take over a cluster that is not in pull mode", func(ctx SpecContext) {
		Expect(hub.Create(ctx, &libv1.SveltosCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "pushed"}})).To(Succeed())
		Expect(refusal(ctx, hub.Kubeconfig, "register cluster pushed")).To(ContainSubstring("default/pushed: it exists and is not in pull mode"))
	})

	DescribeTable("writes nothing for bad input", func(ctx SpecContext, arguments, message string) {
		Expect(refusal(ctx, hub.Kubeconfig, "register cluster -n unwanted "+arguments)).To(ContainSubstring(message))
		Expect(hub.Get(ctx, client.ObjectKey{Name: "unwanted"}, &corev1.Namespace{})).To(beNotFound())
	},
		Entry("no name", "", "give the name of one cluster"),
		Entry("a bad name", "Edge_1", `invalid cluster name "Edge_1"`),
		Entry("a label without a value", "edge --labels env", "--labels takes key=value"),
		Entry("a bad label", "edge --labels env=a/b", `"a/b"`),
	)
})
