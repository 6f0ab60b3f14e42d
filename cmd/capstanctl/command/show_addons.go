package command

import (
	"slices"
	"time"

	"github.com/spf13/cobra"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/fleetview/addons"
	"capstan.dev/capstan/pkg/terminal"
)

const (
	showNamespaceUsage = "Show only the clusters of this namespace (default all)"
	showClusterUsage   = "Show only the clusters of this name"
	showProfileUsage   = "Show only this profile: NAME, ClusterProfile/NAME or Profile/NAME"
)

type showAddOnsOptions struct {
	namespace, cluster, profile string
	charts, resources           bool
	output                      output
}

func newShowAddOns(hub *connection) *cobra.Command {
	var options showAddOnsOptions
	cmd := &cobra.Command{
		Use:   "addons",
		Short: "List every release and object that clusters hold",
		Long: `List every Helm release and object that each cluster holds, as its agent last
reported, with the profile that owns it.`,
		Example: `  capstanctl show addons -n fleet --cluster edge-1

  # One profile's releases, across the fleet.
  capstanctl show addons --profile ClusterProfile/ingress --helm-charts`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return options.run(cmd, hub) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&options.namespace, "namespace", "n", "", showNamespaceUsage)
	flags.StringVar(&options.cluster, "cluster", "", showClusterUsage)
	flags.StringVar(&options.profile, "profile", "", showProfileUsage)
	flags.BoolVar(&options.charts, "helm-charts", false, "Show only Helm releases")
	flags.BoolVar(&options.resources, "resources", false, "Show only the objects of manifests and kustomizations")
	options.output.addTo(cmd)
	return cmd
}

func (o *showAddOnsOptions) run(cmd *cobra.Command, hub *connection) error {
	profile, err := fleetview.ParseProfileName(o.profile)
	if err != nil {
		return withHelpHint(cmd, err)
	}
	scope, err := hub.scope(cmd)
	if err != nil {
		return err
	}
	scope.Namespace = o.namespace
	inventory, err := readWidest(cmd, hub, &scope, func(scope fleetview.Scope) (inventory addons.Inventory, _ error) {
		clusters, err := scope.Clusters(cmd.Context(), time.Now())
		if err == nil {
			clusters, err = named("cluster", clusters, slices.DeleteFunc([]string{o.cluster}, isEmpty), namesOfCluster)
		}
		if err != nil {
			return inventory, err
		}
		err = addons.EachHolding(cmd.Context(), scope, clusters, func(holding addons.Holding) {
			wanted := o.charts == o.resources || o.charts == (holding.FeatureID == configv1.FeatureHelm)
			if wanted && profile.Matches(configv1.ProfileReference{Kind: holding.Profile.Kind(), Name: holding.Profile.Name}) {
				inventory.Add(holding)
			}
		})
		return inventory.Sorted(), err
	})
	if err != nil {
		return err
	}
	if inventory.Omitted > 0 {
		cmd.PrintErrf("Warning: agents have left %d more out of their lists, for their size.\n", inventory.Omitted)
	}
	if len(inventory.Items) == 0 && !o.output.isData() {
		noneFound(cmd, "add-ons", scope)
		return nil
	}
	return printView(cmd, o.output, inventory, inventory.Write)
}

func namesOfCluster(cluster *fleet.Cluster) []string {
	return []string{cluster.ID.Name, cluster.ID.String()}
}

func isEmpty(text string) bool { return text == "" }

func newShowUsage(hub *connection) *cobra.Command {
	var filter addons.Filter
	var output output
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Show which clusters a change to a profile or a source would reach",
		Long: `List the profiles, and the ConfigMaps, Secrets and other objects of the hub that
they name, each with the clusters that a change to it would reach. Names that
are templates are expanded for each cluster. No Secret is read.`,
		Example: `  # Who gets this ConfigMap?
  capstanctl show usage --kind ConfigMap -n platform --name ingress-values

  # Every cluster of every ClusterProfile.
  capstanctl show usage --kind ClusterProfile -o wide`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			scope, err := hub.scope(cmd)
			if err != nil {
				return err
			}
			// An object of one namespace can reach the clusters of all, so -n narrows the scope only for a tenant.
			if filter.Namespace != "" {
				hub.namespace = filter.Namespace
			}
			reaches, err := readWidest(cmd, hub, &scope, func(scope fleetview.Scope) ([]addons.Reach, error) {
				return addons.ReadReach(cmd.Context(), scope, filter, time.Now())
			})
			if err != nil {
				return err
			}
			list := addons.NewUsageList(reaches, filter)
			if len(list.Items) == 0 && !output.isData() {
				cmd.PrintErrln("Found no such profile, and no profile that names such an object.")
				return nil
			}
			return printView(cmd, output, list, func(page *terminal.Page) { list.Write(page, output.format == wideFormat) })
		},
	}
	cmd.Flags().StringVar(&filter.Kind, "kind", "", "Show only this kind, such as ClusterProfile, ConfigMap or Secret")
	cmd.Flags().StringVarP(&filter.Namespace, "namespace", "n", "", "Show only the objects of this namespace (default all)")
	cmd.Flags().StringVar(&filter.Name, "name", "", "Show only the objects of this name")
	completeWith(cmd, "kind", configv1.ClusterProfileKind, configv1.ProfileKind, "ConfigMap", "Secret")
	output.addTo(cmd, wideFormat)
	return cmd
}
