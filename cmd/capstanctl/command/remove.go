package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/terminal"
)

type removeOptions struct {
	namespace, cluster string
	yes                bool
}

func newRemoveUnclaimed(hub *connection) *cobra.Command {
	var options removeOptions
	cmd := &cobra.Command{
		Use:   "unclaimed",
		Short: "List the add-ons whose profiles the hub does not know, and remove them",
		Long: `A cluster keeps the add-ons of a profile that the hub has lost, as after a wipe or
a restore, and reports them as unclaimed. Applying the profile again claims them.

This command lists them, for the whole fleet unless you narrow it. With --yes it
also has them removed.`,
		Example: `  # See what would be removed.
  capstanctl remove unclaimed

  # Remove it from one cluster, and then from all.
  capstanctl remove unclaimed --cluster edge-1 -n fleet --yes
  capstanctl remove unclaimed --yes`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return options.run(cmd, hub) },
	}
	cmd.Flags().StringVar(&options.cluster, "cluster", "", "Only this cluster")
	cmd.Flags().StringVarP(&options.namespace, "namespace", "n", "", "Only the clusters of this namespace (with --cluster, default the context's)")
	cmd.Flags().BoolVar(&options.yes, "yes", false, "Remove what is listed")
	return cmd
}

func (o *removeOptions) run(cmd *cobra.Command, hub *connection) error {
	// An unset variable in a script must not widen this to the whole fleet.
	for flag, value := range map[string]string{"cluster": o.cluster, "namespace": o.namespace} {
		if cmd.Flags().Changed(flag) && value == "" {
			return withHelpHint(cmd, fmt.Errorf("--%s must not be empty", flag))
		}
	}
	c, err := hub.connect(cmd)
	if err != nil {
		return err
	}
	agents, err := o.withUnclaimed(cmd.Context(), c, hub.namespace)
	if err != nil {
		return err
	}
	if len(agents) == 0 {
		cmd.PrintErrln("No unclaimed add-ons have been reported.")
		return nil
	}
	if err := printPage(cmd, func(page *terminal.Page) { page.Table(unclaimedTable(agents)) }); err != nil {
		return err
	}
	if !o.yes {
		cmd.PrintErrln("Nothing was removed. Add --yes to remove these add-ons.")
		return nil
	}

	var failures []error
	for _, agent := range agents {
		if err := annotate(cmd.Context(), c, &agent, capstanv1.RemoveUnclaimedAnnotation, strings.Join(agent.Status.Unclaimed, ",")); err != nil {
			failures = append(failures, fmt.Errorf("ordering the removal in cluster %s/%s: %w", agent.Namespace, agent.Status.ClusterName, err))
		}
	}
	cmd.PrintErrf("Ordered the removal in %d of %d clusters. One that is silent or paused carries it out later.\n", len(agents)-len(failures), len(agents))
	return errors.Join(failures...)
}

func (o *removeOptions) withUnclaimed(ctx context.Context, c client.Reader, contextNamespace string) ([]capstanv1.ClusterAgent, error) {
	namespace := o.namespace
	if o.cluster != "" {
		namespace = cmp.Or(namespace, contextNamespace)
		if _, err := fleetview.FindCluster(ctx, c, client.ObjectKey{Namespace: namespace, Name: o.cluster}, ""); err != nil {
			return nil, err
		}
	}
	var agents capstanv1.ClusterAgentList
	if err := c.List(ctx, &agents, client.InNamespace(namespace)); err != nil {
		return nil, fmt.Errorf("listing ClusterAgents: %w", err)
	}
	return slices.DeleteFunc(agents.Items, func(agent capstanv1.ClusterAgent) bool {
		return len(agent.Status.Unclaimed) == 0 || o.cluster != "" && agent.Status.ClusterName != o.cluster
	}), nil
}

func unclaimedTable(agents []capstanv1.ClusterAgent) terminal.Table {
	table := terminal.Table{Columns: terminal.Columns("NAMESPACE", "CLUSTER", "TYPE", "UNCLAIMED")}
	for _, agent := range agents {
		for _, profile := range agent.Status.Unclaimed {
			table.Rows = append(table.Rows, terminal.Cells(agent.Namespace, agent.Status.ClusterName, agent.Status.ClusterType, profile))
		}
	}
	return table
}
