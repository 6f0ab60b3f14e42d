package command_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/mailbox"
)

var _ = Describe("register cluster", func() {
	// join applies a printed manifest as a user would, and returns the credential that an agent would find.
	join := func(ctx context.Context, line string) mailbox.Credential {
		GinkgoHelper()
		Expect(spoke.KubectlApply(ctx, succeed(ctx, line).stdout)).To(Succeed())
		var secret corev1.Secret
		Expect(spoke.Get(ctx, client.ObjectKey{Namespace: mailbox.SystemNamespace, Name: mailbox.CredentialName}, &secret)).To(Succeed())
		credential, err := mailbox.ReadCredential(&secret)
		Expect(err).NotTo(HaveOccurred())
		return credential
	}
	mint := func(ctx context.Context, credential mailbox.Credential) error {
		c, err := client.New(hub.ConfigWithToken(credential.Token), client.Options{})
		if err != nil {
			return err
		}
		agent := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: credential.Mailbox, Name: "agent"}}
		return c.SubResource("token").Create(ctx, agent, &authenticationv1.TokenRequest{})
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

	It("does not take over a cluster that is not in pull mode", func(ctx SpecContext) {
		Expect(hub.Create(ctx, &libv1.SveltosCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "pushed"}})).To(Succeed())
		Expect(refusal(ctx, hub.Kubeconfig, "register cluster pushed")).To(ContainSubstring("default/pushed: it exists and is not in pull mode"))
	})

	DescribeTable("writes nothing for bad input", func(ctx SpecContext, arguments, message string) {
		Expect(refusal(ctx, hub.Kubeconfig, "register cluster -n unwanted "+arguments)).To(ContainSubstring(message))
		Expect(hub.Get(ctx, client.ObjectKey{Name: "unwanted"}, &corev1.Namespace{})).To(MatchError(apierrors.IsNotFound, "IsNotFound"))
	},
		Entry("no name", "", "give the name of one cluster"),
		Entry("a bad name", "Edge_1", `invalid cluster name "Edge_1"`),
		Entry("a label without a value", "edge --labels env", "--labels takes key=value"),
		Entry("a bad label", "edge --labels env=a/b", `"a/b"`),
	)
})
