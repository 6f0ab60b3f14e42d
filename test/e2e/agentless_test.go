package e2e

import (
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/test/sandbox"
)

var _ = Describe("An agentless cluster", sharingClusters, func() {
	withOwnClusters(ownClusters{spokes: 1})

	kubeconfig := func() object { return hub.secret("alpha-sveltos-kubeconfig") }
	tokenIn := func() string {
		return succeeding(clientcmd.RESTConfigFromKubeConfig([]byte(kubeconfig().decoded("kubeconfig")))).BearerToken
	}
	// registerWith registers alpha with its administrator's kubeconfig, changed.
	registerWith := func(change func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo)) {
		GinkgoHelper()
		alpha.agentless = true
		file := succeeding(clientcmd.LoadFromFile(alpha.Kubeconfig))
		change(file.Clusters[alpha.Name], file.AuthInfos[alpha.Name])
		putSource("Secret", kubeconfig().name, "", map[string]any{"data": map[string][]byte{"kubeconfig": succeeding(clientcmd.Write(*file))}})
		alpha.registration().set("{}")
	}
	fileWith := func(content string) string {
		path := filepath.Join(GinkgoT().TempDir(), "file")
		Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
		return path
	}

	It("gets all three features, drift repair and withdrawal, and is not disturbed by a restart of the hub", func() {
		alpha.joinAgentless()
		p := provisioned("web", withDriftDetection, deliverByAll(settingsOf("one")))
		Expect(alpha.configMaps()).To(ConsistOf(featureNames()))
		Expect(alpha.agent().Mode).To(Equal(capstanv1.ModeAgentless))
		Expect(alpha.agentDeployment().exists()).To(BeFalse())
		Eventually(alpha.status).Should(And(HaveField("Ready", true), HaveField("ConnectionStatus", libv1.ConnectionHealthy)))
		Eventually(alpha.labels).Should(HaveKeyWithValue(versionLabel, alpha.kubernetesVersion()))

		writes := alpha.writesFromNow()
		hub.restart()
		alpha.catchUp()
		Expect(writes().Where(inOwnNamespace)).To(BeEmpty())

		for _, name := range featureNames() {
			alpha.configMap(name).meddle()
			Eventually(alpha.configMap(name).value).Should(Equal("one"), name)
		}
		Expect(alpha.revisions()).To(ConsistOf("helm.v1 deployed"))
		expectNoTrace(tokenIn(), p.everythingSaid())

		p.delete()
		Expect(alpha.configMaps()).To(BeEmpty())
	})

	It("names a kubeconfig that is missing or is none, and joins once it is mended", func() {
		alpha.agentless = true
		alpha.registration().set("{}")
		Eventually(alpha.link).Should(beFalseFor(capstanv1.JoinFailedReason, "$ID/alpha-sveltos-kubeconfig", "create it"))
		Eventually(alpha.status).Should(And(HaveField("Ready", false), HaveField("FailureMessage", mention("alpha-sveltos-kubeconfig"))))

		putCredentials(kubeconfig().name, files{"kubeconfig": "]["})
		Eventually(alpha.link).Should(beFalseFor(capstanv1.JoinFailedReason, "not a kubeconfig"))

		kubeconfig().encode("kubeconfig", string(succeeding(os.ReadFile(alpha.Kubeconfig))))
		alpha.awaitConnected()
	})

	It("leaves the ready count while the hub cannot reach it, and catches up afterwards", func() {
		authority := succeeding(sandbox.NewAuthority())
		certificate := succeeding(authority.Issue(time.Now().Add(-time.Minute)))
		front := succeeding(box.StartFront(alpha.Cluster, certificate))
		registerWith(func(server *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
			server.Server, server.CertificateAuthorityData = front.URL, authority.PEM
		})
		p := provisioned("web", deliver(configv1.FeatureResources, "web", settings("web", "one")))

		front.Cut()
		Eventually(alpha.link).ShouldNot(HaveField("Status", metav1.ConditionTrue))
		Eventually(p.counts).Should(And(HaveField("Matched", int32(1)), HaveField("Ready", BeZero())))
		p.edit(deliver(configv1.FeatureResources, "web", settings("web", "two")))

		front.Serve(certificate)
		p.awaitReadyOn(1)
		Expect(alpha.configMap("web").value()).To(Equal("two"))
	})

	It("is refused a kubeconfig that would run a program", func() {
		trace := filepath.Join(GinkgoT().TempDir(), "ran")
		registerWith(func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
			*user = clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
				APIVersion: "client.authentication.k8s.io/v1", Command: "touch", Args: []string{trace}, InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
			}}
		})

		Eventually(alpha.link).Should(beFalseFor(capstanv1.JoinFailedReason, "exec", "--allow-unsafe-kubeconfigs"))
		Consistently(trace).ShouldNot(BeAnExistingFile())
	})

	It("is refused a kubeconfig that would read the hub's files, unless the hub's operator allows it", func() {
		registerWith(func(server *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
			server.CertificateAuthority, server.CertificateAuthorityData = fileWith(string(server.CertificateAuthorityData)), nil
		})
		Eventually(alpha.link).Should(beFalseFor(capstanv1.JoinFailedReason, "certificate-authority", "--allow-unsafe-kubeconfigs"))
		registerWith(func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
			user.TokenFile, user.Token = fileWith(user.Token), ""
		})
		Eventually(alpha.link).Should(beFalseFor(capstanv1.JoinFailedReason, "tokenFile", "--allow-unsafe-kubeconfigs"))

		hub.kill()
		DeferCleanup(hub.start)
		trusting := succeeding(box.StartProgram(ctx, hub.Cluster, sandbox.HubProgram, append(ownHubFlags(), "--allow-unsafe-kubeconfigs")...))
		DeferCleanup(trusting.Program.Kill)
		alpha.awaitConnected()
	})

	It("has the token in its kubeconfig renewed, again and again, with no new deployment", func() {
		alpha.joinAgentless()
		p := provisioned("web", deliver(configv1.FeatureHelm, "web", settings("web", "one")))
		unchanged, original := alpha.untouched(), tokenIn()

		alpha.registration().patch("spec: {tokenRequestRenewalOption: {renewTokenRequestInterval: 2s, tokenDuration: 20m}}")
		Eventually(func() bool { return tokenIn() == original }).Should(BeFalse())
		first := tokenIn()
		Expect(claimsOf(first)).To(And(HaveField("Subject", claimsOf(original).Subject), HaveField("Life()", 20*time.Minute)))
		Eventually(alpha.status).Should(HaveField("LastReconciledTokenRequestAt", Not(BeEmpty())))
		Eventually(func() bool { return tokenIn() == first }).Should(BeFalse())

		alpha.catchUp()
		p.awaitReadyOn(1)
		unchanged()
	})

	It("reads the Secret and key that it names, and renews for another account under another key", func() {
		alpha.agentless = true
		alpha.apply("{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: $ID, name: renewed}}", `
			apiVersion: rbac.authorization.k8s.io/v1
			kind: ClusterRoleBinding
			metadata: {name: $ID-renewed}
			roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
			subjects: [{kind: ServiceAccount, namespace: $ID, name: renewed}]`)
		given := string(succeeding(os.ReadFile(alpha.Kubeconfig)))
		putCredentials("access", files{"admin": given, "unrelated": "]["})
		alpha.registration().set(`
			kubeconfigName: access
			kubeconfigKeyName: admin
			tokenRequestRenewalOption: {renewTokenRequestInterval: 1h, saNamespace: $ID, saName: renewed, kubeconfigKeyName: fresh}`)
		alpha.awaitConnected()

		access := hub.secret("access")
		Eventually(access.field).WithArguments("data.fresh").ShouldNot(BeNil())
		token := succeeding(clientcmd.RESTConfigFromKubeConfig([]byte(access.decoded("fresh")))).BearerToken
		Expect(claimsOf(token).Subject).To(Equal(text("system:serviceaccount:$ID:renewed")))
		Expect(access.decoded("admin")).To(Equal(given), "the user's own key should be left alone")
		alpha.catchUp()
	})

	It("moves to pull mode in place, with one command", func() {
		alpha.joinAgentless()
		p := provisioned("web", withDriftDetection, deliverByAll(settingsOf("one")))
		unchanged, uid := alpha.untouched(), alpha.registration().uid()

		hub.capstanctl("convert cluster alpha -n $ID")
		alpha.agentless = false
		alpha.startAgent()
		Eventually(alpha.agent).Should(HaveField("Mode", capstanv1.ModePull))
		kubeconfig().delete()
		alpha.catchUp()
		unchanged()
		Expect(alpha.registration().uid()).To(Equal(uid))

		By("having the agent repair and remove what the hub deployed")
		alpha.configMap("helm").meddle()
		Eventually(alpha.configMap("helm").value).Should(Equal("one"))
		p.delete()
		Expect(alpha.configMaps()).To(BeEmpty())
		Expect(alpha.logged("Removed", p)).NotTo(BeEmpty())
	})
})
