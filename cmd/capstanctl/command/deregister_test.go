package command_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
)

var _ = Describe("deregister cluster", func() {
	annotations := func(ctx context.Context, cluster client.Object) map[string]string {
		return read[libv1.SveltosCluster](ctx, hub, client.ObjectKeyFromObject(cluster)).Annotations
	}
	// withdraw returns once the command has given its order.
	withdraw := func(ctx context.Context, cluster client.Object) <-chan result {
		done := make(chan result, 1)
		go func() {
			done <- run(ctx, hub.Kubeconfig, "deregister cluster -n leaving --withdraw "+cluster.GetName())
		}()
		Eventually(ctx, annotations).WithArguments(cluster).Should(HaveKey(capstanv1.WithdrawAllAnnotation))
		return done
	}

	It("revokes the credential with no hub running", func(ctx SpecContext) {
		succeed(ctx, "register cluster revoked -n leaving --spoke-kubeconfig "+spoke.Kubeconfig)
		credential := credentialIn(ctx, spoke)
		Eventually(ctx, mint).WithArguments(credential).Should(Succeed())

		Expect(succeed(ctx, "deregister cluster revoked -n leaving").stderr).To(ContainSubstring("add-ons keep running"))
		Eventually(ctx, mint).WithArguments(credential).Should(MatchError(MatchRegexp("(?i)forbidden|unauthorized|credentials")))
		Expect(refusal(ctx, hub.Kubeconfig, "deregister cluster revoked -n leaving")).To(ContainSubstring(`there is no cluster "revoked"`))

		Expect(succeed(ctx, "register cluster back -n leaving --spoke-kubeconfig "+spoke.Kubeconfig).stderr).To(ContainSubstring("replacing the cluster's earlier credential"))
	})

	It("waits for the withdrawal", func(ctx SpecContext) {
		cluster := register(ctx, "leaving", "emptied")
		report(ctx, cluster, capstanv1.ConnectedReason, capstanv1.ClusterAgentStatus{Unclaimed: []string{"ClusterProfile/lost"}})
		summary := assign(ctx, "cni", cluster)
		const line = "deregister cluster emptied -n leaving --withdraw"
		Expect(refusal(ctx, hub.Kubeconfig, line+" --timeout 1ms")).To(ContainSubstring("gave up waiting for the withdrawal of ClusterProfile/cni"))
		Expect(annotations(ctx, cluster)).To(HaveKey(capstanv1.WithdrawAllAnnotation))

		Expect(hub.Delete(ctx, summary)).To(Succeed())
		Expect(succeed(ctx, line).stderr).To(ContainSubstring("unclaimed add-ons stay in the cluster: ClusterProfile/lost"))
		Expect(hub.Get(ctx, client.ObjectKeyFromObject(cluster), cluster)).To(beNotFound())
	})

	It("keeps a cluster that goes silent, though its summaries are gone", func(ctx SpecContext) {
		cluster := register(ctx, "leaving", "fading")
		report(ctx, cluster, capstanv1.ConnectedReason, capstanv1.ClusterAgentStatus{})
		summary := assign(ctx, "cni", cluster)
		done := withdraw(ctx, cluster)

		report(ctx, cluster, capstanv1.SilentReason, capstanv1.ClusterAgentStatus{})
		Expect(hub.Delete(ctx, summary)).To(Succeed())
		var outcome result
		Eventually(done).Should(Receive(&outcome))
		Expect(outcome.code).To(Equal(1))
		Expect(outcome.stderr).To(And(ContainSubstring("not ready: Silent"), ContainSubstring("still registered")))
		Expect(annotations(ctx, cluster)).To(HaveKey(capstanv1.WithdrawAllAnnotation))
	})

	It("orders no withdrawal that cannot be carried out", func(ctx SpecContext) {
		cluster := register(ctx, "leaving", "stuck")
		const line = "deregister cluster stuck -n leaving --withdraw"
		Expect(refusal(ctx, hub.Kubeconfig, line)).To(ContainSubstring("the hub has not reported on it"))
		report(ctx, cluster, capstanv1.NeverConnectedReason, capstanv1.ClusterAgentStatus{})
		Expect(refusal(ctx, hub.Kubeconfig, line)).To(ContainSubstring("not ready: NeverConnected"))
		report(ctx, cluster, capstanv1.ConnectedReason, capstanv1.ClusterAgentStatus{Paused: "spec.paused is set"})
		Expect(refusal(ctx, hub.Kubeconfig, line)).To(ContainSubstring("paused: spec.paused is set"))
		Expect(annotations(ctx, cluster)).To(BeEmpty())
	})
})
