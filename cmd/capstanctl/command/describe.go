package command

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/pkg/fleetview"
)

type describeOptions struct {
	namespace string
	grouping  bool
}

func newDescribeCluster(hub *connection) *cobra.Command {
	var options describeOptions
	var typeName string
	cmd := &cobra.Command{
		Use:   "cluster NAME",
		Short: "Show a cluster and the state of each profile on it",
		Long: `Show a cluster as a tree of its profiles, their features and their releases,
with the whole cause of each failure, what is awaited, and what has drifted.

Where a SveltosCluster and a Cluster API Cluster have the name, the first is
shown unless --type says otherwise.`,
		Example: `  # Find out why an add-on is not on a cluster.
  capstanctl describe cluster edge-1 -n fleet

  # Give every profile its own rows.
  capstanctl describe cluster edge-1 -n fleet --grouping=false`,
		Args: oneName,
		RunE: func(cmd *cobra.Command, args []string) error {
			only, known := clusterTypes[strings.ToLower(typeName)]
			if !known {
				return fmt.Errorf("unknown cluster type %q; use sveltos or capi", typeName)
			}
			c, err := hub.connect(cmd)
			if err != nil {
				return err
			}
			key := client.ObjectKey{Namespace: cmp.Or(options.namespace, hub.namespace), Name: args[0]}
			cluster, err := fleetview.FindCluster(cmd.Context(), c, key, only)
			if err != nil {
				return err
			}
			tree, err := fleetview.Cluster(cmd.Context(), c, cluster)
			if err != nil {
				return err
			}
			return options.print(cmd.OutOrStdout(), tree)
		},
	}
	options.addFlags(cmd, clusterNamespaceUsage)
	cmd.Flags().StringVar(&typeName, "type", "", "Kind of cluster, where both have the name: sveltos or capi")
	return cmd
}

func newDescribeProfile(hub *connection) *cobra.Command {
	var options describeOptions
	cmd := &cobra.Command{
		Use:     "profile NAME",
		Aliases: []string{"clusterprofile"},
		Short:   "Show a profile and its state on each cluster",
		Long: `Show a ClusterProfile or a Profile as a tree of its clusters, with the whole
cause of each failure, what is awaited, and what has drifted.

Where both kinds have the name, the ClusterProfile is shown unless -n is given.`,
		Example: `  # See how far a ClusterProfile has got.
  capstanctl describe profile ingress

  # The same for a Profile.
  capstanctl describe profile dashboards -n team-a`,
		Args: oneName,
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := hub.connect(cmd)
			if err != nil {
				return err
			}
			namespaces := []string{"", hub.namespace}
			if options.namespace != "" {
				namespaces = []string{options.namespace, ""}
			}
			tree, err := fleetview.Profile(cmd.Context(), c, args[0], namespaces...)
			if err != nil {
				return err
			}
			return options.print(cmd.OutOrStdout(), tree)
		},
	}
	options.addFlags(cmd, "Namespace of a Profile (default the context's)")
	return cmd
}

func (o *describeOptions) addFlags(cmd *cobra.Command, namespaceUsage string) {
	cmd.Flags().StringVarP(&o.namespace, "namespace", "n", "", namespaceUsage)
	cmd.Flags().BoolVar(&o.grouping, "grouping", true, "Fold siblings that are in the same state into one row")
}

func (o *describeOptions) print(out io.Writer, tree fleetview.Node) error {
	if o.grouping {
		tree = fleetview.Fold(tree)
	}
	return fleetview.Print(out, tree, time.Now(), terminalWidth(out))
}

// terminalWidth is 0 for a file or a pipe, where a cause should stay on one line for grep.
func terminalWidth(out io.Writer) int {
	if file, ok := out.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil {
			return width
		}
	}
	return 0
}
