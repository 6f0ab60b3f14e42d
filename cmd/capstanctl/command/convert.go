package command

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/install"
	"capstan.dev/capstan/pkg/kubeconfig"
	"capstan.dev/capstan/pkg/printable"
)

type convertOptions struct {
	namespace string
	spoke     spokeFlags
	wait      bool
	timeout   time.Duration
}

func newConvertCluster(hub *connection) *cobra.Command {
	var options convertOptions
	cmd := &cobra.Command{
		Use:   "cluster NAME",
		Short: "Move an agentless cluster to pull mode, in place",
		Long: `Install the agent in an agentless cluster, wait until its pod has reached the
hub, and set spec.pullMode, which cannot be undone. No add-on is installed again.

The agent is installed with the kubeconfig that the hub holds for the cluster,
unless that would run a program or read a file. --spoke-kubeconfig and
--spoke-context give another.`,
		Example: `  # Convert a cluster.
  capstanctl convert cluster edge-1 -n fleet

  # Use your own credentials for it.
  capstanctl convert cluster edge-1 -n fleet --spoke-context edge-1`,
		Args:              oneName,
		ValidArgsFunction: onlyFirst(hub.completeClusters),
		RunE:              func(cmd *cobra.Command, args []string) error { return options.run(cmd, hub, args[0]) },
	}
	cmd.Flags().StringVarP(&options.namespace, "namespace", "n", "", clusterNamespaceUsage)
	cmd.Flags().BoolVar(&options.wait, "wait", true, "Stay agentless until the agent's pod has reached the hub")
	cmd.Flags().DurationVar(&options.timeout, "timeout", 5*time.Minute, "Time after which to stop waiting for the pod")
	options.spoke.addTo(cmd)
	return cmd
}

func (o *convertOptions) run(cmd *cobra.Command, hub *connection, name string) error {
	if err := checkTimeout(cmd, o.timeout); err != nil {
		return err
	}
	c, found, err := findCluster(cmd, hub, client.ObjectKey{Namespace: o.namespace, Name: name}, "")
	if err != nil {
		return err
	}
	cluster, ok := found.Object.(*libv1.SveltosCluster)
	switch {
	case !ok:
		return fmt.Errorf("%s is a Cluster API cluster, which gets an agent as soon as a profile selects it", found.ID)
	case cluster.DeletionTimestamp != nil:
		return fmt.Errorf("cluster %s is being deleted", found.ID)
	case cluster.Spec.PullMode:
		cmd.PrintErrf("Cluster %s is already in pull mode. \"capstanctl register cluster\" installs its agent again.\n", found.ID)
		return nil
	}

	spoke, err := o.connect(cmd, hub, c, cluster)
	if err != nil {
		return err
	}
	if err := o.startAgent(cmd, c, spoke, cluster); err != nil {
		return fmt.Errorf("%w\nThe cluster is still agentless. It is safe to run the command again.", err)
	}
	if err := install.EnterPullMode(cmd.Context(), c, cluster); err != nil {
		return err
	}
	secret := kubeconfig.Of(cluster).Secret
	cmd.PrintErrf("Cluster %s is in pull mode. The hub no longer needs its kubeconfig, so that Secret can now be deleted:\n\n"+
		"  kubectl delete secret %s -n %s\n", found.ID, printable.Line(secret.Name), secret.Namespace)
	return nil
}

func (o *convertOptions) connect(cmd *cobra.Command, hub *connection, c client.Reader, cluster *libv1.SveltosCluster) (install.Spoke, error) {
	if o.spoke.given() {
		return o.spoke.connect(cmd, hub)
	}
	// Whoever wrote the Secret must not get to run programs on this machine.
	stored, err := kubeconfig.Of(cluster).Read(cmd.Context(), c, false)
	if err != nil {
		return install.Spoke{}, fmt.Errorf("%w\nTo convert the cluster with a kubeconfig of your own, give --spoke-kubeconfig or --spoke-context.", err)
	}
	spoke, err := newClient(cmd, stored.REST)
	return install.Spoke{Client: spoke, Host: printable.Line(stored.REST.Host)}, err
}

func (o *convertOptions) startAgent(cmd *cobra.Command, hub client.Client, spoke install.Spoke, cluster *libv1.SveltosCluster) error {
	ctx := cmd.Context()
	if err := checkVacant(ctx, cmd, hub, spoke, client.ObjectKeyFromObject(cluster)); err != nil {
		return err
	}
	invitation, err := install.Invite(ctx, hub, cluster)
	if err != nil {
		return err
	}
	cmd.PrintErrf("Installing the agent in the cluster at %s\n", spoke.Host)
	if err := spoke.Accept(ctx, invitation); err != nil {
		return err
	}
	warnOfPlaceholder(cmd, invitation.Agent)
	if !o.wait {
		return nil
	}
	cmd.PrintErrf("Waiting for its pod to reach %s (--wait=false skips this)\n", invitation.Endpoint.URL)
	ctx, cancel := context.WithTimeout(ctx, o.timeout)
	defer cancel()
	defer spin(cmd, "Waiting")()
	return spoke.AwaitAgent(ctx)
}
