package command

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"capstan.dev/capstan/pkg/install"
)

type registerOptions struct {
	namespace string
	labels    []string
}

func newRegisterCluster(hub *connection) *cobra.Command {
	var options registerOptions
	cmd := &cobra.Command{
		Use:   "cluster NAME",
		Short: "Register a cluster and print the manifest that starts its agent",
		Long: `Create a pull-mode SveltosCluster on the hub, and print the manifest to apply in
that cluster. The manifest holds the agent's credential: treat it as a secret.

It is safe to repeat. Labels are added to those that the cluster has, and
manifests printed earlier stay valid.`,
		Example: `  # Register a cluster and start its agent.
  capstanctl register cluster edge-1 -n fleet --labels env=prod,region=eu | kubectl --context edge-1 apply -f -

  # Wait until the agent has joined.
  kubectl wait --for=condition=Ready sveltoscluster/edge-1 -n fleet`,
		Args: oneName,
		RunE: func(cmd *cobra.Command, args []string) error { return options.run(cmd, hub, args[0]) },
	}
	cmd.Flags().StringVarP(&options.namespace, "namespace", "n", "", "Namespace on the hub, created if missing (default the context's)")
	cmd.Flags().StringSliceVar(&options.labels, "labels", nil, "Labels by which profiles select the cluster, as key=value,...")
	return cmd
}

func (o *registerOptions) run(cmd *cobra.Command, hub *connection, name string) error {
	set, err := labels.ConvertSelectorToLabelsMap(strings.Join(o.labels, ","))
	if err != nil {
		return fmt.Errorf("--labels takes key=value,...: %w", err)
	}
	c, err := hub.connect(cmd)
	if err != nil {
		return err
	}
	registration := install.Registration{Namespace: cmp.Or(o.namespace, hub.namespace), Name: name, Labels: set}
	invitation, err := install.Register(cmd.Context(), c, registration)
	if err != nil {
		return err
	}
	manifest, err := invitation.Manifest(invitation.Mailbox, invitation.Token)
	if err != nil {
		return err
	}
	if _, err := cmd.OutOrStdout().Write(manifest); err != nil {
		return err
	}

	if invitation.Placeholder {
		cmd.PrintErrln(`Warning: the agent's Deployment has a placeholder image, because "capstanctl init" was given no --image.`)
	}
	cmd.PrintErrf("Registered cluster %s/%s. It turns ready once the manifest is applied there and its agent reaches %s.\n",
		registration.Namespace, name, invitation.Endpoint.URL)
	return nil
}
