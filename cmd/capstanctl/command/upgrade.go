package command

import (
	"errors"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/pkg/upgrade"
	"capstan.dev/capstan/pkg/version"
)

// upgradeImage is the flag --image of both commands.
type upgradeImage string

func (i *upgradeImage) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar((*string)(i), "image", "", "Image of this capstanctl's version (default the hub's, if it has that version)")
}

func (i *upgradeImage) plan(cmd *cobra.Command, hub *connection) (client.Client, upgrade.Plan, error) {
	if cmd.Flags().Changed("image") && *i == "" {
		return nil, upgrade.Plan{}, withHelpHint(cmd, errors.New("--image must not be empty"))
	}
	c, err := hub.connect(cmd)
	if err != nil {
		return nil, upgrade.Plan{}, err
	}
	plan, err := reading(cmd, func() (upgrade.Plan, error) {
		return upgrade.NewPlan(cmd.Context(), c, upgrade.Release{Version: version.String(), Image: string(*i)})
	})
	return c, plan, err
}

func newUpgrade(hub *connection) *cobra.Command {
	return newVerb("upgrade", "Take the hub and its agents to this capstanctl's version", installGroup, newUpgradePlan(hub), newUpgradeApply(hub))
}

func newUpgradePlan(hub *connection) *cobra.Command {
	var image upgradeImage
	var out output
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show what an upgrade would change",
		Long: `Compare the hub with the release of this capstanctl, in a dry run on the API
server. It lists the objects that would change, what becomes of the agents, and
anything that forbids the upgrade.`,
		Example: "  capstanctl upgrade plan --image registry.example.com/capstan:v2",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, plan, err := image.plan(cmd, hub)
			if err != nil {
				return err
			}
			return printView(cmd, out, plan, plan.Write)
		},
	}
	image.addTo(cmd)
	out.addTo(cmd)
	return cmd
}

func newUpgradeApply(hub *connection) *cobra.Command {
	var image upgradeImage
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "apply",
		Short: "Upgrade the hub, and then its agents",
		Long: `Apply this release's CRDs, roles and Deployment, and wait until the hub works.
Only then are the agents offered the image, which they take in turn. The hub's
URL, CA and flags stay as they are, and no add-on is redeployed.

It is safe to repeat, and puts back whatever the installation has lost.`,
		Example: `  # Upgrade, and follow the agents.
  capstanctl upgrade apply --image registry.example.com/capstan:v2
  capstanctl doctor`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := checkTimeout(cmd, timeout); err != nil {
				return err
			}
			c, plan, err := image.plan(cmd, hub)
			if err != nil {
				return err
			}
			if plan.UpToDate {
				cmd.PrintErrf("The hub at %s is up to date.\n", hub.config.Host)
				return nil
			}
			if err := plan.Apply(cmd.Context(), c, timeout, func(step string) { cmd.PrintErrln(step) }); err != nil {
				return err
			}
			if plan.To.Image == "" {
				cmd.PrintErrf("The CRDs and roles are those of %s. There is no image, so restart capstan-hub, and then each capstan-agent, in that version.\n", plan.To.Version)
			} else {
				cmd.PrintErrf("The hub at %s is upgraded. \"capstanctl doctor\" lists the agents that have yet to follow.\n", hub.config.Host)
			}
			return nil
		},
	}
	image.addTo(cmd)
	cmd.Flags().DurationVar(&timeout, "timeout", 5*time.Minute, "How long to wait for the new hub to work")
	return cmd
}
