package command_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/pkg/install"
)

var _ = Describe("confirm restore", func() {
	It("always moves the confirmation forward, and init keeps it", func(ctx SpecContext) {
		confirmedAt := func() time.Time {
			settings, err := install.ReadSettings(ctx, hub)
			Expect(err).NotTo(HaveOccurred())
			return settings.RestoreConfirmedAt
		}
		report(ctx, register(ctx, "restored", "held"), capstanv1.RestoreUnconfirmedReason, capstanv1.ClusterAgentStatus{})
		Expect(confirmedAt()).To(BeZero())
		Expect(succeed(ctx, "confirm restore").stderr).To(ContainSubstring("waiting for it: 1."))
		first := confirmedAt()
		Expect(first).NotTo(BeZero())

		succeed(ctx, "init --hub-url "+hubURL)
		Expect(confirmedAt()).To(Equal(first))
		Expect(install.ConfirmRestore(ctx, hub, first.Add(-time.Hour))).To(Succeed())
		Expect(confirmedAt()).To(BeTemporally(">", first))
	})
})

var _ = Describe("remove unclaimed", func() {
	It("lists, and removes only where and when it is told to", func(ctx SpecContext) {
		one, two, tidy := register(ctx, "wiped", "one"), register(ctx, "wiped", "two"), register(ctx, "wiped", "tidy")
		report(ctx, one, capstanv1.ConnectedReason, capstanv1.ClusterAgentStatus{Unclaimed: []string{"ClusterProfile/cni", "Profile/web"}})
		report(ctx, two, capstanv1.SilentReason, capstanv1.ClusterAgentStatus{Unclaimed: []string{"Profile/\x1b[2J"}})
		report(ctx, tidy, capstanv1.ConnectedReason, capstanv1.ClusterAgentStatus{})
		orders := func() (orders []string) {
			for _, cluster := range []client.Object{one, two, tidy} {
				orders = append(orders, read[capstanv1.ClusterAgent](ctx, hub, idOf(cluster).AgentKey()).Annotations[capstanv1.RemoveUnclaimedAnnotation])
			}
			return orders
		}

		Expect(succeed(ctx, "remove unclaimed").stdout).To(And(MatchRegexp(`wiped +one +Sveltos +Profile/web\n`), ContainSubstring(`Profile/\x1b[2J`)))
		Expect(succeed(ctx, "remove unclaimed -n default --yes").stdout).To(BeEmpty())
		Expect(refusal(ctx, hub.Kubeconfig, "remove unclaimed --cluster= --yes")).To(ContainSubstring("--cluster must not be empty"))
		Expect(refusal(ctx, hub.Kubeconfig, "remove unclaimed --cluster one --yes")).To(ContainSubstring(`did you mean "one -n wiped"`))
		Expect(orders()).To(HaveEach(""))

		succeed(ctx, "remove unclaimed --cluster one -n wiped --yes")
		Expect(orders()).To(HaveExactElements("ClusterProfile/cni,Profile/web", "", ""))
		succeed(ctx, "remove unclaimed --yes")
		Expect(orders()).To(HaveExactElements("ClusterProfile/cni,Profile/web", "Profile/\x1b[2J", ""))
	})
})
