package command

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/fleetview"
)

// target is a profile, or with --cluster its summary on that cluster.
type target struct {
	client.Object
	hub  client.Client
	name string
}

// onTarget makes a command find its target, and hand it to run.
func onTarget(cmd *cobra.Command, hub *connection, run func(*cobra.Command, target) error) *cobra.Command {
	var flags clusterFlags
	var cluster string
	flags.addTo(cmd)
	cmd.Flag("namespace").Usage = "Namespace of a Profile or, with --cluster, of the cluster"
	cmd.Flags().StringVar(&cluster, "cluster", "", "Only on this cluster")
	cmd.Aliases, cmd.Args, cmd.ValidArgsFunction = []string{"clusterprofile"}, oneName, onlyFirst(hub.completeProfiles)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		// An unset variable in a script must not widen this to the whole fleet.
		if cmd.Flags().Changed("namespace") && flags.namespace == "" {
			return withHelpHint(cmd, errors.New("--namespace must not be empty"))
		}
		var found target
		var err error
		if cmd.Flags().Changed("cluster") {
			found, err = findSummaryTarget(cmd, hub, args[0], &flags, cluster)
		} else {
			found, err = findWholeTarget(cmd, hub, args[0], flags.namespace)
		}
		if err != nil {
			return err
		}
		return run(cmd, found)
	}
	return cmd
}

// findWholeTarget takes a bare name with a namespace for a Profile's alone, lest a slip act on the whole fleet.
func findWholeTarget(cmd *cobra.Command, hub *connection, argument, namespace string) (target, error) {
	if name, err := fleetview.ParseProfileName(argument); err == nil && namespace != "" {
		if name.Kind == configv1.ClusterProfileKind {
			return target{}, withHelpHint(cmd, errors.New("a ClusterProfile has no namespace; leave out -n for all of its clusters, or add --cluster for one"))
		}
		argument = configv1.ProfileKind + "/" + name.Name
	}
	c, profile, err := findProfile(cmd, hub, argument, namespace)
	if err != nil {
		return target{}, err
	}
	return target{profile, c, fleetview.NameOf(profile)}, nil
}

func findSummaryTarget(cmd *cobra.Command, hub *connection, argument string, flags *clusterFlags, clusterName string) (target, error) {
	name, err := fleetview.ParseProfileName(argument)
	if err != nil {
		return target{}, err
	}
	c, cluster, err := flags.find(cmd, hub, clusterName)
	if err != nil {
		return target{}, err
	}
	state, err := fleetview.ReadClusterState(cmd.Context(), c, cluster)
	if err != nil {
		return target{}, err
	}
	profile, err := profileOn(cmd, c, cluster.ID, state.Summaries, name)
	if err != nil {
		return target{}, err
	}
	for i := range state.Summaries {
		if id, _, _ := fleet.PairOf(&state.Summaries[i]); id == profile {
			return target{&state.Summaries[i], c, fmt.Sprintf("%s on %s", profile, cluster.ID)}, nil
		}
	}
	return target{}, fmt.Errorf("%s is not on cluster %s\nTo see why:\n  %s", profile, cluster.ID, asTyped(cmd, fleetview.ExplainCommand(profile, cluster.ID)))
}
