package command

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/pkg/install"
)

// spokeFlags describe the way to a cluster in which to install the agent.
type spokeFlags struct {
	kubeconfig, context string
}

func (f *spokeFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.kubeconfig, "spoke-kubeconfig", "", "Path to the kubeconfig with which to install the agent in the cluster")
	cmd.Flags().StringVar(&f.context, "spoke-context", "", "Context with which to install the agent, in --spoke-kubeconfig or else in the hub's kubeconfig")
}

func (f *spokeFlags) given() bool { return f.kubeconfig != "" || f.context != "" }

func (f *spokeFlags) connect(cmd *cobra.Command, hub *connection) (install.Spoke, error) {
	config, err := loadKubeconfig(cmp.Or(f.kubeconfig, hub.kubeconfig), f.context).ClientConfig()
	if err != nil {
		return install.Spoke{}, fmt.Errorf("loading the spoke's kubeconfig: %w", err)
	}
	c, err := newClient(cmd, config)
	return install.Spoke{Client: c, Host: config.Host}, err
}

// checkVacant comes before any write, so that a wrong context does no harm.
func checkVacant(ctx context.Context, cmd *cobra.Command, hub client.Reader, spoke install.Spoke, name client.ObjectKey) error {
	formerHub, err := spoke.CheckVacant(ctx, hub, name)
	if formerHub != "" {
		cmd.PrintErrf("Warning: replacing the cluster's earlier credential, for the hub at %q. Its add-ons stay.\n", formerHub)
	}
	return err
}

func warnOfPlaceholder(cmd *cobra.Command, agent install.Agent) {
	if agent.Placeholder {
		cmd.PrintErrln(`Warning: the agent's Deployment has a placeholder image, because "capstanctl init" was given no --image.`)
	}
}
