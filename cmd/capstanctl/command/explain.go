package command

import (
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/fleetview/explain"
)

type explainOptions struct {
	clusterFlags
	cluster  string
	exitCode bool
	output   output
}

func newExplain(hub *connection) *cobra.Command {
	var options explainOptions
	cmd := &cobra.Command{
		Use:        "explain PROFILE --cluster NAME",
		SuggestFor: []string{"why"},
		GroupID:    troubleshootingGroup,
		Short:      "Say why a profile is, or is not, on a cluster",
		Long: `Walk the path from a profile to a cluster, stop at the first thing in the way,
and give its cause and the next step. If that is a prerequisite, its path is
walked too.

PROFILE is NAME or KIND/NAME. With --exit-code, the exit code is 0 if it is
deployed and healthy, 2 if it is on its way, and 3 if someone has to act.`,
		Example: `  # Why is ingress not on edge-1?
  capstanctl explain ingress --cluster edge-1 -n fleet`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" || options.cluster == "" {
				return withHelpHint(cmd, errors.New("give the name of one profile, and that of a cluster with --cluster"))
			}
			return nil
		},
		ValidArgsFunction: onlyFirst(hub.completeProfiles),
		RunE:              func(cmd *cobra.Command, args []string) error { return options.run(cmd, hub, args[0]) },
	}
	options.addTo(cmd)
	cmd.Flags().StringVar(&options.cluster, "cluster", "", "NAME or NAMESPACE/NAME of the cluster (required)")
	cmd.Flags().BoolVar(&options.exitCode, "exit-code", false, "Exit with 2 if it is on its way, and 3 if it is blocked")
	options.output.addTo(cmd)
	return cmd
}

func (o *explainOptions) run(cmd *cobra.Command, hub *connection, argument string) error {
	name, err := fleetview.ParseProfileName(argument)
	if err != nil {
		return err
	}
	explanation, err := reading(cmd, func() (none explain.Explanation, _ error) {
		c, cluster, err := o.find(cmd, hub, o.cluster)
		if err != nil {
			return none, err
		}
		facts, err := explain.Read(cmd.Context(), c, cluster, time.Now())
		if err != nil {
			return none, err
		}
		profile, err := profileOn(cmd, c, cluster.ID, facts.Summaries, name)
		if err != nil {
			return none, err
		}
		return facts.Explain(profile), nil
	})
	if err != nil {
		return err
	}

	switch err := printView(cmd, o.output, explanation, explanation.Write); {
	case err != nil || !o.exitCode:
		return err
	case explanation.State == explain.Blocked:
		return errTrouble
	case explanation.State == explain.Waiting:
		return errChanges
	}
	return nil
}

// profileOn returns the profile that a name stands for on a cluster: a Profile of the cluster's namespace, or else a
// ClusterProfile. A tenant knows the latter only by the cluster's summaries.
func profileOn(cmd *cobra.Command, c client.Reader, cluster fleet.ClusterID, summaries []configv1.ClusterSummary, name fleetview.ProfileName) (fleet.ProfileID, error) {
	profile, err := fleetview.FindProfile(cmd.Context(), c, name, cluster.Namespace, "")
	if err == nil {
		return fleet.ProfileIDOf(profile), nil
	}
	i := slices.IndexFunc(summaries, func(summary configv1.ClusterSummary) bool { return name.Matches(summary.Spec.Profile) })
	if i < 0 {
		return fleet.ProfileID{}, err
	}
	id, _, _ := fleet.PairOf(&summaries[i])
	return id, nil
}
