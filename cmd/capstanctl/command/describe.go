package command

import (
	"time"

	"github.com/spf13/cobra"

	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/terminal"
)

type describeOptions struct {
	grouping bool
	output   output
}

func newDescribeCluster(hub *connection) *cobra.Command {
	var options describeOptions
	var flags clusterFlags
	cmd := &cobra.Command{
		Use:   "cluster NAME",
		Short: "Show a cluster and the state of each profile on it",
		Long: `Show a cluster as a tree of its profiles, down to their releases and objects,
with the whole cause of each failure, what is awaited, and what has drifted.

Where a SveltosCluster and a Cluster API Cluster have the name, the first is
shown unless --type says otherwise.`,
		Example: `  # See all that is on a cluster, failures first.
  capstanctl describe cluster edge-1 -n fleet

  # Give every profile and object its own row.
  capstanctl describe cluster edge-1 -n fleet --grouping=false`,
		Args:              oneName,
		ValidArgsFunction: onlyFirst(hub.completeClusters),
		RunE: func(cmd *cobra.Command, args []string) error {
			return options.print(cmd, func() (fleetview.Node, error) {
				c, cluster, err := flags.find(cmd, hub, args[0])
				if err != nil {
					return fleetview.Node{}, err
				}
				return fleetview.ClusterTree(cmd.Context(), c, cluster)
			})
		},
	}
	flags.addTo(cmd)
	options.addTo(cmd)
	return cmd
}

func newDescribeProfile(hub *connection) *cobra.Command {
	var options describeOptions
	var namespace string
	cmd := &cobra.Command{
		Use:     "profile NAME",
		Aliases: []string{"clusterprofile"},
		Short:   "Show a profile and its state on each cluster",
		Long: `Show a ClusterProfile or a Profile as a tree of its clusters, with the whole
cause of each failure, what is awaited, and what has drifted.

Where both kinds have the name, the ClusterProfile is shown unless -n is given.
Write KIND/NAME to choose.`,
		Example: `  # See how far a ClusterProfile has got.
  capstanctl describe profile ingress

  # The same for a Profile.
  capstanctl describe profile dashboards -n team-a`,
		Args:              oneName,
		ValidArgsFunction: onlyFirst(hub.completeProfiles),
		RunE: func(cmd *cobra.Command, args []string) error {
			return options.print(cmd, func() (fleetview.Node, error) {
				c, profile, err := findProfile(cmd, hub, args[0], namespace)
				if err != nil {
					return fleetview.Node{}, err
				}
				return fleetview.ProfileTree(cmd.Context(), c, profile, !options.grouping || options.output.isData())
			})
		},
	}
	cmd.Flags().StringVarP(&namespace, "namespace", "n", "", "Namespace of a Profile (default the context's)")
	options.addTo(cmd)
	return cmd
}

func (o *describeOptions) addTo(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.grouping, "grouping", true, "Fold siblings that are in the same state into one row")
	o.output.addTo(cmd)
}

func (o *describeOptions) print(cmd *cobra.Command, read func() (fleetview.Node, error)) error {
	tree, err := reading(cmd, read)
	if err != nil {
		return err
	}
	return printView(cmd, o.output, tree, func(page *terminal.Page) {
		if o.grouping {
			tree = fleetview.Fold(tree)
		}
		tree.Write(page, time.Now())
	})
}
