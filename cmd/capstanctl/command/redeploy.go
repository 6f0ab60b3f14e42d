package command

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/rollout"
)

const redeployEffect = `Every object is applied again and every release is upgraded, hooks included,
with the content that it has. It also ends a stop after maxConsecutiveFailures.`

func newRedeploy(hub *connection) *cobra.Command {
	return newVerb("redeploy", "Apply add-ons again, as they are", steeringGroup, newRedeployCluster(hub), newRedeployProfile(hub))
}

func newRedeployCluster(hub *connection) *cobra.Command {
	var flags clusterFlags
	var name string
	cmd := &cobra.Command{
		Use:     "cluster NAME",
		Short:   "Apply every profile on a cluster again",
		Long:    "Apply every profile on a cluster again.\n\n" + redeployEffect,
		Example: "  capstanctl redeploy cluster edge-1 -n fleet",
		Args: func(cmd *cobra.Command, args []string) error {
			return oneName(cmd, slices.DeleteFunc(append([]string{name}, args...), isEmpty))
		},
		ValidArgsFunction: onlyFirst(hub.completeClusters),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, cluster, err := flags.find(cmd, hub, cmp.Or(append(args, name)...))
			if err != nil {
				return err
			}
			state, err := fleetview.ReadClusterState(cmd.Context(), c, cluster)
			if err != nil {
				return err
			}
			return redeploy(cmd, c, state.Summaries, func(count int) string {
				return fmt.Sprintf("%s on cluster %s", fleetview.Counted(count, "profile"), cluster.ID)
			})
		},
	}
	flags.addTo(cmd)
	cmd.Flags().StringVar(&name, "cluster", "", "Same as NAME, as in sveltosctl")
	cmd.Flags().StringVar(&flags.typeName, "cluster-type", "", "Same as --type, as in sveltosctl")
	completeWith(cmd, "cluster-type", string(configv1.ClusterTypeSveltos), string(configv1.ClusterTypeCapi))
	return cmd
}

func newRedeployProfile(hub *connection) *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "profile NAME",
		Short: "Apply a profile again, on one cluster or on all",
		Long: "Apply a profile again, on one cluster or on all.\n\n" + redeployEffect + `

All clusters do it at once, whatever maxUpdate says, so more than one takes --yes.`,
		Example: `  capstanctl redeploy profile ingress --cluster edge-1 -n fleet
  capstanctl redeploy profile ingress --yes`,
	}
	cmd.Flags().BoolVar(&yes, "yes", false, "Redeploy on several clusters at once")
	return onTarget(cmd, hub, func(cmd *cobra.Command, t target) error {
		if summary, ok := t.Object.(*configv1.ClusterSummary); ok {
			return redeploy(cmd, t.hub, []configv1.ClusterSummary{*summary}, func(int) string { return t.name })
		}
		summaries, err := fleetview.SummariesOf(cmd.Context(), t.hub, fleet.ProfileIDOf(t.Object))
		if err != nil {
			return err
		}
		if len(summaries) > 1 && !yes {
			return fmt.Errorf("nothing was changed: %s would be redeployed on %s at once\nAdd --yes for that, or choose one with --cluster.", t.name, rollout.Clusters(len(summaries)))
		}
		return redeploy(cmd, t.hub, summaries, func(count int) string { return t.name + " on " + rollout.Clusters(count) })
	})
}

// redeploy gives the order, and does not wait for it to be carried out.
func redeploy(cmd *cobra.Command, c client.Client, summaries []configv1.ClusterSummary, subject func(count int) string) error {
	summaries = slices.DeleteFunc(summaries, func(summary configv1.ClusterSummary) bool {
		return summary.DeletionTimestamp != nil || summary.Spec.Leaving
	})
	if len(summaries) == 0 {
		return errors.New("there is nothing to redeploy")
	}
	stop := spin(cmd, "Giving the order")
	var failure error
	ordered, delayed, value := 0, 0, time.Now().UTC().Format(time.RFC3339Nano)
	for i := range summaries {
		summary := &summaries[i]
		if err := annotate(cmd.Context(), c, summary, configv1.RetriggerAnnotation, value); client.IgnoreNotFound(err) != nil {
			failure = fmt.Errorf("annotating ClusterSummary %s: %w", client.ObjectKeyFromObject(summary), err)
			break
		}
		if ordered++; summary.Status.ReconciliationSuspended || fleetview.ReadyOf(summary).Reason == configv1.ClusterNotReadyReason {
			delayed++
		}
	}
	stop()
	if ordered > 0 {
		cmd.PrintErrf("Ordered the redeployment of %s.\n", subject(ordered))
	}
	if delayed > 0 {
		cmd.PrintErrf("Paused or not ready, and so to be carried out later: %d.\n", delayed)
	}
	return failure
}
