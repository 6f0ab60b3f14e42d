package command_test

import (
	"net/http/httptest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

var _ = Describe("reaching the hub", func() {
	const describe = "describe cluster any"

	// edited returns the hub's kubeconfig with a change.
	edited := func(edit func(*clientcmdapi.Config)) string {
		config, err := clientcmd.LoadFromFile(hub.Kubeconfig)
		Expect(err).NotTo(HaveOccurred())
		edit(config)
		data, err := clientcmd.Write(*config)
		Expect(err).NotTo(HaveOccurred())
		return tempFile(data)
	}

	It("takes the context from either flag, and the namespace from the context", func(ctx SpecContext) {
		kubeconfig := edited(func(config *clientcmdapi.Config) {
			config.Contexts["team"] = &clientcmdapi.Context{Cluster: hub.Name, AuthInfo: hub.Name, Namespace: "team-a"}
		})
		Expect(refusal(ctx, kubeconfig, describe+" --context team")).To(ContainSubstring(`in namespace "team-a"`))
		Expect(refusal(ctx, kubeconfig, describe+" --kubeconfig-context team")).To(ContainSubstring(`in namespace "team-a"`))
		Expect(refusal(ctx, kubeconfig, describe+" --context taem")).To(ContainSubstring(`context "taem" does not exist`))
	})

	It("says when the hub is down", func(ctx SpecContext) {
		gone := httptest.NewTLSServer(nil)
		gone.Close()
		kubeconfig := edited(func(config *clientcmdapi.Config) { config.Clusters[hub.Name].Server = gone.URL })
		Expect(refusal(ctx, kubeconfig, describe)).To(ContainSubstring("cannot reach the hub at " + gone.URL))
	})

	It("says when the hub is not trusted", func(ctx SpecContext) {
		kubeconfig := edited(func(config *clientcmdapi.Config) {
			config.Clusters[hub.Name].CertificateAuthorityData = nil
		})
		Expect(refusal(ctx, kubeconfig, describe)).To(ContainSubstring("does not trust the hub"))
	})

	It("tells a refused credential from a missing right", func(ctx SpecContext) {
		as := func(token string) string {
			return edited(func(config *clientcmdapi.Config) { config.AuthInfos[hub.Name].Token = token })
		}
		Expect(refusal(ctx, as("expired"), describe)).To(ContainSubstring("refused the kubeconfig's credentials"))

		Expect(hub.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "guest"}})).To(Succeed())
		token, err := hub.Token(ctx, "default", "guest")
		Expect(err).NotTo(HaveOccurred())
		Expect(refusal(ctx, as(token), describe)).To(And(ContainSubstring("cannot get resource"), ContainSubstring("administrator")))
	})

	DescribeTable("says when the cluster is not a hub", func(ctx SpecContext, line string) {
		Expect(refusal(ctx, spoke.Kubeconfig, line)).To(And(ContainSubstring("not installed"), ContainSubstring("capstanctl init")))
	},
		Entry(nil, describe),
		Entry(nil, "describe profile any"),
		Entry(nil, "register cluster any"),
		Entry(nil, "deregister cluster any"),
		Entry(nil, "convert cluster any"),
		Entry(nil, "confirm restore"),
		Entry(nil, "remove unclaimed"),
	)

	It("needs no hub for its version", func(ctx SpecContext) {
		Expect(run(ctx, "absent", "version").stdout).To(HavePrefix("capstanctl version "))
		Expect(run(ctx, "absent", "version -o json").stdout).To(ContainSubstring(`"goVersion": "go`))
		Expect(refusal(ctx, "absent", "version -o xml")).To(ContainSubstring("use short, json, yaml"))
	})
})
