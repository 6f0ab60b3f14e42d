package command_test

import (
	"context"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/mailbox"
)

var _ = Describe("convert cluster", func() {
	agentless := func(ctx context.Context, name string, kubeconfig []byte) *libv1.SveltosCluster {
		cluster := &libv1.SveltosCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}}
		Expect(hub.Create(ctx, cluster)).To(Succeed())
		Expect(hub.Create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name + "-sveltos-kubeconfig"},
			Data:       map[string][]byte{"kubeconfig": kubeconfig},
		})).To(Succeed())
		return cluster
	}
	pullMode := func(ctx context.Context, cluster client.Object) bool {
		return read[libv1.SveltosCluster](ctx, hub, client.ObjectKeyFromObject(cluster)).Spec.PullMode
	}

	It("stays agentless until the agent has reached the hub", func(ctx SpecContext) {
		kubeconfig, err := os.ReadFile(spoke.Kubeconfig)
		Expect(err).NotTo(HaveOccurred())
		cluster := agentless(ctx, "classic", kubeconfig)
		Expect(refusal(ctx, hub.Kubeconfig, "convert cluster classic --timeout 1ms")).To(And(ContainSubstring("gave up waiting"), ContainSubstring("still agentless")))
		Expect(pullMode(ctx, cluster)).To(BeFalse())

		makeAgentAvailable(ctx)
		Expect(succeed(ctx, "convert cluster classic").stderr).To(ContainSubstring("kubectl delete secret classic-sveltos-kubeconfig -n default"))
		Expect(pullMode(ctx, cluster)).To(BeTrue())
		Expect(credentialIn(ctx, spoke).Mailbox).To(Equal(mailbox.Name(cluster)))
		Expect(succeed(ctx, "convert cluster classic").stderr).To(ContainSubstring("already in pull mode"))
	})

	It("runs no program that the hub's kubeconfig names, and takes another kubeconfig", func(ctx SpecContext) {
		config, err := clientcmd.LoadFromFile(spoke.Kubeconfig)
		Expect(err).NotTo(HaveOccurred())
		trace := filepath.Join(GinkgoT().TempDir(), "ran")
		config.AuthInfos[spoke.Name] = &clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1", Command: "touch", Args: []string{trace}, InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		}}
		kubeconfig, err := clientcmd.Write(*config)
		Expect(err).NotTo(HaveOccurred())
		cluster := agentless(ctx, "cloud", kubeconfig)

		Expect(refusal(ctx, hub.Kubeconfig, "convert cluster cloud")).To(And(ContainSubstring("is refused"), ContainSubstring("--spoke-kubeconfig")))
		Expect(trace).NotTo(BeAnExistingFile())
		Expect(pullMode(ctx, cluster)).To(BeFalse())

		succeed(ctx, "convert cluster cloud --wait=false --spoke-kubeconfig "+spoke.Kubeconfig)
		Expect(pullMode(ctx, cluster)).To(BeTrue())
		Expect(spoke.Get(ctx, agentKey, &appsv1.Deployment{})).To(Succeed())
	})
})
