package command

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/rollout"
)

func newPause(hub *connection) *cobra.Command {
	return newVerb("pause", "Stop deploying, repairing and removing", steeringGroup, newPauseCluster(hub), newPauseProfile(hub))
}

func newResume(hub *connection) *cobra.Command {
	return newVerb("resume", "End a pause", steeringGroup, newResumeCluster(hub), newResumeProfile(hub))
}

// onCluster makes a command find the cluster that it is given, and hand it to run.
func onCluster(cmd *cobra.Command, hub *connection, run func(*cobra.Command, client.Client, *fleet.Cluster) error) *cobra.Command {
	var flags clusterFlags
	flags.addTo(cmd)
	cmd.Args, cmd.ValidArgsFunction = oneName, onlyFirst(hub.completeClusters)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, cluster, err := flags.find(cmd, hub, args[0])
		if err != nil {
			return err
		}
		return run(cmd, c, cluster)
	}
	return cmd
}

func newPauseCluster(hub *connection) *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use:   "cluster NAME",
		Short: "Deploy, repair and remove nothing in a cluster",
		Long: `Deploy, repair and remove nothing in a cluster until it is resumed. Its add-ons
keep running, and it keeps matching its profiles.

Only an annotation of Capstan's is set, so Cluster API goes on with the cluster.`,
		Example: `  capstanctl pause cluster edge-1 -n fleet --reason "disk replacement"`,
	}
	cmd.Flags().StringVar(&reason, "reason", "", "Why, for whoever finds the cluster paused")
	return onCluster(cmd, hub, func(cmd *cobra.Command, c client.Client, cluster *fleet.Cluster) error {
		if _, paused := cluster.Object.GetAnnotations()[capstanv1.PausedAnnotation]; paused && reason == "" {
			cmd.PrintErrf("Cluster %s is already paused.\n", cluster.ID)
			return nil
		}
		if err := annotate(cmd.Context(), c, cluster.Object, capstanv1.PausedAnnotation, reason); err != nil {
			return err
		}
		cmd.PrintErrf("Paused cluster %s.\n", cluster.ID)
		return nil
	})
}

func newResumeCluster(hub *connection) *cobra.Command {
	return onCluster(&cobra.Command{
		Use:   "cluster NAME",
		Short: "Let a paused cluster catch up",
		Long: `Undo "capstanctl pause cluster". A pause that someone else has set, as in the
cluster's spec, is left alone: the command then fails, and says what ends it.`,
		Example: "  capstanctl resume cluster edge-1 -n fleet",
	}, hub, func(cmd *cobra.Command, c client.Client, cluster *fleet.Cluster) error {
		_, paused := cluster.Object.GetAnnotations()[capstanv1.PausedAnnotation]
		if paused {
			if err := unannotate(cmd.Context(), c, cluster.Object, capstanv1.PausedAnnotation); err != nil {
				return err
			}
			delete(cluster.Object.GetAnnotations(), capstanv1.PausedAnnotation)
		}
		switch now := fleet.NewCluster(cluster.Object, nil, time.Now()); {
		case now.Paused != "":
			text, command := fleetview.HowToResume(now)
			return fmt.Errorf("cluster %s is still paused: %s\n%s\n  %s", cluster.ID, now.Paused, text, asTyped(cmd, command))
		case paused:
			cmd.PrintErrf("Resumed cluster %s.\n", cluster.ID)
		default:
			cmd.PrintErrf("Cluster %s is not paused.\n", cluster.ID)
		}
		return nil
	})
}

func (t target) isPaused() bool {
	_, paused := t.GetAnnotations()[configv1.ClusterPausedAnnotation]
	return paused
}

func newPauseProfile(hub *connection) *cobra.Command {
	return onTarget(&cobra.Command{
		Use:   "profile NAME",
		Short: "Deploy, repair and remove nothing of a profile",
		Long: `Deploy, repair and remove nothing of a profile, on all of its clusters or on one,
until it is resumed. Its add-ons keep running, and other profiles go on.

To hold back only changes, and go on repairing drift, use
"capstanctl rollout pause".`,
		Example: `  capstanctl pause profile ingress

  # Leave it alone on one cluster, to work on it by hand.
  capstanctl pause profile ingress --cluster edge-1 -n fleet`,
	}, hub, func(cmd *cobra.Command, t target) error {
		if t.isPaused() {
			cmd.PrintErrf("%s is already paused.\n", t.name)
			return nil
		}
		if err := annotate(cmd.Context(), t.hub, t.Object, configv1.ClusterPausedAnnotation, "true"); err != nil {
			return err
		}
		cmd.PrintErrf("Paused %s.\n", t.name)
		return nil
	})
}

func newResumeProfile(hub *connection) *cobra.Command {
	return onTarget(&cobra.Command{
		Use:   "profile NAME",
		Short: "Let a paused profile catch up",
		Long:  `Undo "capstanctl pause profile", given the same flags.`,
		Example: `  capstanctl resume profile ingress
  capstanctl resume profile ingress --cluster edge-1 -n fleet`,
	}, hub, func(cmd *cobra.Command, t target) error {
		done := t.name + " has no pause of its own."
		if t.isPaused() {
			if err := unannotate(cmd.Context(), t.hub, t.Object, configv1.ClusterPausedAnnotation); err != nil {
				return err
			}
			done = "Resumed " + t.name + "."
		} else if summary, ok := t.Object.(*configv1.ClusterSummary); ok && summary.Status.ReconciliationSuspended {
			return fmt.Errorf("%s is still paused: %s", t.name, summary.Status.SuspensionReason)
		}
		cmd.PrintErrln(done)
		if profile, ok := t.Object.(configv1.AnyProfile); ok && rollout.IsPaused(profile) {
			cmd.PrintErrf("Its rollout is still paused. To let that go on:\n  %s\n", asTyped(cmd, "capstanctl rollout resume "+rollout.Arguments(profile)))
		}
		return nil
	})
}
