package sandbox_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"capstan.dev/capstan/test/sandbox"
)

var _ = Describe("Cluster API", func() {
	It("can be upgraded, and takes the Cluster that the sandbox makes", func(ctx SpecContext) {
		versions := func() (string, error) {
			return bare.Kubectl(ctx, "get", "crd", "clusters.cluster.x-k8s.io", "-o", "jsonpath={.spec.versions[*].name}")
		}
		Expect(bare.InstallOlderClusterAPI(ctx)).To(Succeed())
		Expect(versions()).To(Equal("v1beta1"))
		Expect(bare.InstallClusterAPI(ctx)).To(Succeed())
		Expect(versions()).To(Equal("v1beta1 v1beta2"))
		Expect(bare.InstallProvider(ctx, schema.GroupKind{Group: "providers.example.com", Kind: "SandboxCluster"})).To(Succeed())

		as := sandbox.Registration{Namespace: "fleet", Name: "full"}
		Expect(bare.CreateCluster(ctx, full, as)).To(Succeed())
		Expect(bare.PutKubeconfig(ctx, full, as, "token")).To(Succeed())
		Expect(bare.InitializeCluster(ctx, as)).To(Succeed())
		Expect(bare.Kubectl(ctx, "wait", "cluster/full", "-n", "fleet", "--for=condition=ControlPlaneInitialized")).To(ContainSubstring("condition met"))
	})
})
