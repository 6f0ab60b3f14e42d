package command

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/install"
	"capstan.dev/capstan/pkg/rollout"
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

func newConfirmRemoval(hub *connection) *cobra.Command {
	var id string
	cmd := &cobra.Command{
		Use:   "removal NAME",
		Short: "Let a held removal of a profile go ahead",
		Long: `The brake holds a withdrawal from many clusters, and a protected profile holds
everything that would uninstall a part of it. Without --id, this command lists
what is held and changes nothing.

An id names one removal from one set of clusters, and confirms no other.`,
		Example: `  # See what is held, and then confirm it.
  capstanctl confirm removal cni
  capstanctl confirm removal cni --id c3f9a01b7e`,
	}
	cmd.Flags().StringVar(&id, "id", "", "Id of the removal, as the profile's status gives it")
	return onSubject(cmd, hub, func(cmd *cobra.Command, s subject) error {
		profile, err := s.profile(cmd)
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("id") {
			return confirmRemoval(cmd, s, profile, id)
		}
		for _, held := range profile.GetStatus().HeldRemovals {
			if _, err := fmt.Fprintf(cmd.OutOrStdout(), "%s\nTo confirm it: %s\n", fleetview.DescribeHeld(held), held.Command); err != nil {
				return err
			}
		}
		if len(profile.GetStatus().HeldRemovals) == 0 {
			cmd.PrintErrf("%s holds no removal.\n", s)
			return nil
		}
		return errors.New("nothing was confirmed, since no --id was given")
	})
}

func confirmRemoval(cmd *cobra.Command, s subject, profile configv1.AnyProfile, id string) error {
	held := profile.GetStatus().HeldRemovals
	i := slices.IndexFunc(held, func(held configv1.HeldRemoval) bool { return held.ID == id })
	if i < 0 {
		return fmt.Errorf("%s holds no removal %q: it has changed or ended\nSee what is held now with \"%s %s\".", s, id, cmd.CommandPath(), rollout.Arguments(profile))
	}
	count := held[i].Count
	if err := annotate(cmd.Context(), s.hub, profile, capstanv1.ConfirmRemovalAnnotation, rollout.Confirming(profile, id)); err != nil {
		return err
	}
	cmd.PrintErrf("%s: confirmed the removal from %s\n", s, rollout.Clusters(count))
	return nil
}
