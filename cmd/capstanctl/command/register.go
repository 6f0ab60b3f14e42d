package command

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/pkg/install"
)

type registerOptions struct {
	namespace string
	labels    []string
	spoke     spokeFlags
}

func newRegisterCluster(hub *connection) *cobra.Command {
	var options registerOptions
	cmd := &cobra.Command{
		Use:   "cluster NAME",
		Short: "Register a cluster, and install its agent or print the manifest that does",
		Long: `Create a pull-mode SveltosCluster on the hub. With --spoke-kubeconfig or
--spoke-context, install the agent in that cluster. Otherwise print the manifest
to apply there, which holds the agent's credential: treat it as a secret.

It is safe to repeat. Labels are added to those that the cluster has, and
earlier credentials stay valid.`,
		Example: `  # Register a cluster and install its agent.
  capstanctl register cluster edge-1 -n fleet --labels env=prod,region=eu --spoke-context edge-1

  # The same for a cluster that you cannot reach from here.
  capstanctl register cluster edge-2 -n fleet --labels env=prod > edge-2.yaml

  # Wait until the agent has joined.
  kubectl wait --for=condition=Ready sveltoscluster/edge-1 -n fleet`,
		Args: oneName,
		RunE: func(cmd *cobra.Command, args []string) error { return options.run(cmd, hub, args[0]) },
	}
	cmd.Flags().StringVarP(&options.namespace, "namespace", "n", "", "Namespace on the hub, created if missing (default the context's)")
	cmd.Flags().StringSliceVar(&options.labels, "labels", nil, "Labels by which profiles select the cluster, as key=value,...")
	options.spoke.addTo(cmd)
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
	if !o.spoke.given() {
		return registerAndPrint(cmd, c, registration)
	}
	spoke, err := o.spoke.connect(cmd, hub)
	if err != nil {
		return err
	}
	return registerAndInstall(cmd.Context(), cmd, c, spoke, registration)
}

func registerAndPrint(cmd *cobra.Command, hub client.Client, registration install.Registration) error {
	invitation, err := install.Register(cmd.Context(), hub, registration)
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
	warnOfPlaceholder(cmd, invitation.Agent)
	cmd.PrintErrf("Registered cluster %s. It turns ready once the manifest is applied there and its agent reaches %s.\n",
		registration.Key(), invitation.Endpoint.URL)
	return nil
}

func registerAndInstall(ctx context.Context, cmd *cobra.Command, hub client.Client, spoke install.Spoke, registration install.Registration) error {
	if err := checkVacant(ctx, cmd, hub, spoke, registration.Key()); err != nil {
		return err
	}
	invitation, err := install.Register(ctx, hub, registration)
	if err != nil {
		return err
	}
	if err := spoke.Accept(ctx, invitation); err != nil {
		return fmt.Errorf("%w\nThe cluster is registered. Run the command again to install its agent.", err)
	}
	warnOfPlaceholder(cmd, invitation.Agent)
	cmd.PrintErrf("Registered cluster %s, and installed its agent at %s. It turns ready once the agent reaches %s.\n",
		registration.Key(), spoke.Host, invitation.Endpoint.URL)
	return nil
}
