package command_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

var _ = Describe("with Cluster API", func() {
	AfterEach(func(ctx SpecContext) {
		crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "clusters.cluster.x-k8s.io"}}
		Expect(hub.Delete(ctx, crd)).To(Succeed())
		Eventually(ctx, func() error { return hub.Get(ctx, client.ObjectKeyFromObject(crd), crd) }).Should(beNotFound())
	})

	It("says when it is too old", func(ctx SpecContext) {
		Expect(hub.InstallOlderClusterAPI(ctx)).To(Succeed())
		Expect(succeed(ctx, "init --hub-url "+hubURL).stderr).To(ContainSubstring("does not serve v1beta2"))
		Expect(refusal(ctx, hub.Kubeconfig, "describe cluster any --type capi")).To(ContainSubstring("does not serve cluster.x-k8s.io/v1beta2"))
	})

	It("describes its clusters, and leaves their life to it", func(ctx SpecContext) {
		Expect(hub.InstallClusterAPI(ctx)).To(Succeed())
		Expect(succeed(ctx, "init --hub-url "+hubURL).stderr).NotTo(ContainSubstring("v1beta2"))
		cluster := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "workload"}, Spec: clusterv1.ClusterSpec{Paused: new(false)}}
		Eventually(ctx, func() error { return hub.Create(ctx, cluster) }).Should(Succeed())
		Eventually(func() string { return run(ctx, hub.Kubeconfig, "describe cluster workload").stdout }).Should(MatchRegexp(`\nCluster/default/workload +NotSelected`))

		Expect(hub.Create(ctx, &configv1.ClusterProfile{ObjectMeta: metav1.ObjectMeta{Name: "calico"}})).To(Succeed())
		assign(ctx, "calico", cluster)
		report(ctx, cluster, capstanv1.JoinFailedReason, capstanv1.ClusterAgentStatus{})
		itsState := And(ContainSubstring("JoinFailed"), ContainSubstring("ClusterProfile/calico"))
		Expect(succeed(ctx, "describe cluster workload").stdout).To(itsState)
		Expect(succeed(ctx, "describe profile calico").stdout).To(ContainSubstring("Cluster/default/workload"))
		Expect(refusal(ctx, hub.Kubeconfig, "describe cluster worklaod")).To(ContainSubstring(`did you mean "workload -n default"`))
		Expect(refusal(ctx, hub.Kubeconfig, "deregister cluster workload")).To(ContainSubstring("kubectl annotate clusters.cluster.x-k8s.io workload"))
		Expect(refusal(ctx, hub.Kubeconfig, "convert cluster workload")).To(ContainSubstring("is a Cluster API cluster"))

		register(ctx, "default", "workload")
		Expect(succeed(ctx, "describe cluster workload").stdout).To(And(ContainSubstring("SveltosCluster/"), Not(ContainSubstring("calico"))))
		Expect(succeed(ctx, "describe cluster workload --type capi").stdout).To(itsState)
	})
})
