package command

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"capstan.dev/capstan/pkg/uninstall"
)

const deleteAgentCommand = "kubectl delete deployment/capstan-agent secret/capstan-hub clusterrolebinding/capstan-agent -n capstan-system"

type deleteOptions struct {
	uninstall.Options
	yes     bool
	timeout time.Duration
}

func newDelete(hub *connection) *cobra.Command {
	var options deleteOptions
	cmd := &cobra.Command{
		Use:     "delete",
		Short:   "Take Capstan off the hub, and leave the add-ons running",
		GroupID: installGroup,
		Long: `Stop the hub, delete its rights, and take its finalizers off. The profiles, the
clusters and their add-ons stay, and "capstanctl init" takes them up again.
Each further loss needs its own flag.

Without --yes it only says what would go and what would stay.`,
		Example: `  # See what would be deleted, and delete it.
  capstanctl delete
  capstanctl delete --yes

  # Leave nothing on the hub. The add-ons still keep running.
  capstanctl delete --include-crd --include-namespace --yes

  # Uninstall the add-ons of every cluster first.
  capstanctl delete --withdraw --yes`,
		// Someone who types "delete cluster NAME" does not mean the hub.
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("delete takes no arguments, since it takes Capstan itself off the hub\n" +
					`For a cluster, use "capstanctl deregister cluster". For a profile, use "kubectl delete".`)
			}
			return checkTimeout(cmd, options.timeout)
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return options.run(cmd, hub) },
	}
	flags := cmd.Flags()
	flags.BoolVar(&options.CRDs, "include-crd", false, "Also delete the CRDs, and so every profile and registered cluster")
	flags.BoolVar(&options.Namespaces, "include-namespace", false, "Also delete the hub's namespaces, with all that it has stored")
	flags.BoolVar(&options.Withdraw, "withdraw", false, "First uninstall the add-ons of every cluster")
	flags.BoolVar(&options.yes, "yes", false, "Delete what is listed")
	flags.DurationVar(&options.timeout, "timeout", 30*time.Minute, "Time after which to give up")
	return cmd
}

func (o *deleteOptions) run(cmd *cobra.Command, hub *connection) error {
	c, err := hub.connect(cmd)
	if err != nil {
		return err
	}
	plan, err := reading(cmd, func() (*uninstall.Plan, error) { return uninstall.NewPlan(cmd.Context(), c, o.Options) })
	if err != nil {
		return err
	}
	cmd.PrintErrf("On the hub at %s:\n", hub.config.Host)
	if err := printPage(cmd, plan.Write); err != nil {
		return err
	}
	if cmd.PrintErrln(); !o.yes {
		cmd.PrintErrln("Nothing was deleted. Add --yes to go ahead.")
		return nil
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), o.timeout)
	defer cancel()
	if err := plan.CarryOut(ctx, c, func(step string) { cmd.PrintErrln(step) }); err != nil {
		return err
	}

	if !o.Revokes() {
		cmd.PrintErrln(`The hub is deleted. "capstanctl init" brings it back.`)
		return nil
	}
	cmd.PrintErrln("Capstan is deleted, and Kubernetes is clearing its namespaces away. Each agent runs until you delete it, in its cluster:\n\n  " + deleteAgentCommand)
	return nil
}
