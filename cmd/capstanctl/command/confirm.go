package command

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/pkg/install"
)

func newConfirmRestore(hub *connection) *cobra.Command {
	return &cobra.Command{
		Use:   "restore",
		Short: "Let every agent follow a hub that was restored from a backup",
		Long: `An agent that finds its hub has gone back in time changes nothing, and its
cluster reports RestoreUnconfirmed. Bring the hub's profiles up to date first:
once you confirm, every cluster follows them, even back to older versions.`,
		Example: `  # See which clusters are waiting, and let them go on.
  kubectl get clusteragents -A
  capstanctl confirm restore`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := hub.connect(cmd)
			if err != nil {
				return err
			}
			var agents capstanv1.ClusterAgentList
			if err := c.List(cmd.Context(), &agents); err != nil {
				return fmt.Errorf("listing ClusterAgents: %w", err)
			}
			waiting := 0
			for _, agent := range agents.Items {
				ready := meta.FindStatusCondition(agent.Status.Conditions, capstanv1.ReadyCondition)
				if ready != nil && ready.Reason == capstanv1.RestoreUnconfirmedReason {
					waiting++
				}
			}
			if err := install.ConfirmRestore(cmd.Context(), c, time.Now()); err != nil {
				return err
			}
			cmd.PrintErrf("Confirmed the restore for the whole fleet. Clusters that were waiting for it: %d.\n", waiting)
			return nil
		},
	}
}
