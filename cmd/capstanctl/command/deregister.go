package command

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/install"
	"capstan.dev/capstan/pkg/kubeconfig"
	"capstan.dev/capstan/pkg/printable"
)

type deregisterOptions struct {
	namespace string
	withdraw  bool
	timeout   time.Duration
}

func newDeregisterCluster(hub *connection) *cobra.Command {
	var options deregisterOptions
	cmd := &cobra.Command{
		Use:   "cluster NAME",
		Short: "Delete a cluster from the hub and revoke its credentials",
		Long: `Delete a SveltosCluster and revoke every credential of its agent, even while
capstan-hub is down. The cluster's add-ons keep running.

With --withdraw, its add-ons are withdrawn first, as if no profile selected it.
That needs a cluster that is ready, and is not paused, until the end.`,
		Example: `  # Let a cluster go, with its add-ons running.
  capstanctl deregister cluster edge-1 -n fleet

  # Remove its add-ons first.
  capstanctl deregister cluster edge-1 -n fleet --withdraw`,
		Args:              oneName,
		ValidArgsFunction: onlyFirst(hub.completeClusters),
		RunE:              func(cmd *cobra.Command, args []string) error { return options.run(cmd, hub, args[0]) },
	}
	cmd.Flags().StringVarP(&options.namespace, "namespace", "n", "", clusterNamespaceUsage)
	cmd.Flags().BoolVar(&options.withdraw, "withdraw", false, "Withdraw the cluster's add-ons first")
	cmd.Flags().DurationVar(&options.timeout, "timeout", 10*time.Minute, "Time after which to stop waiting for the withdrawal")
	return cmd
}

func (o *deregisterOptions) run(cmd *cobra.Command, hub *connection, name string) error {
	if err := checkTimeout(cmd, o.timeout); err != nil {
		return err
	}
	c, cluster, err := findCluster(cmd, hub, client.ObjectKey{Namespace: o.namespace, Name: name}, "")
	if err != nil {
		return err
	}
	registered, ok := cluster.Object.(*libv1.SveltosCluster)
	if !ok {
		return fmt.Errorf("%s is a Cluster API cluster, which is in the fleet for as long as its Cluster exists\n"+
			"Deleting the Cluster destroys the cluster, and revokes its agent. To keep it, but withdraw its add-ons:\n"+
			"  %s", cluster.ID, fleetview.Kubectl("annotate", cluster.ID, capstanv1.WithdrawAllAnnotation+"=true"))
	}

	if o.withdraw {
		if err := o.withdrawAll(cmd, c, cluster); err != nil {
			return err
		}
	}
	if err := install.Deregister(cmd.Context(), c, registered); err != nil {
		return err
	}

	cmd.PrintErrf("Deregistered cluster %s.\n", cluster.ID)
	if !o.withdraw {
		cmd.PrintErrln("Its add-ons keep running.")
	}
	if registered.Spec.PullMode {
		cmd.PrintErrln("Its agent's credentials are revoked. The agent keeps the last add-ons in repair until you delete it, in that cluster:\n\n" +
			"  " + deleteAgentCommand)
	} else {
		cmd.PrintErrf("The hub no longer needs the kubeconfig in Secret %s.\n", kubeconfig.Of(registered).Secret)
	}
	return nil
}

func (o *deregisterOptions) withdrawAll(cmd *cobra.Command, c client.Client, cluster *fleet.Cluster) error {
	state, err := fleetview.ReadClusterState(cmd.Context(), c, cluster)
	if err != nil {
		return err
	}
	if err := checkCanWithdraw(state); err != nil {
		return fmt.Errorf("nothing was changed, because %w\nTry again later, or leave out --withdraw to keep its add-ons running.", err)
	}
	if err := annotate(cmd.Context(), c, cluster.Object, capstanv1.WithdrawAllAnnotation, "true"); err != nil {
		return fmt.Errorf("ordering the withdrawal: %w", err)
	}

	cmd.PrintErrf("Withdrawing the add-ons of cluster %s\n", cluster.ID)
	stop := spin(cmd, "Waiting for the agent")
	err = wait.PollUntilContextTimeout(cmd.Context(), 500*time.Millisecond, o.timeout, true, func(context.Context) (bool, error) {
		if state, err = fleetview.ReadClusterState(cmd.Context(), c, cluster); err != nil {
			return false, err
		}
		// The summaries of a silent cluster go before its add-ons do, so their absence alone proves nothing.
		return len(state.Summaries) == 0, checkCanWithdraw(state)
	})
	stop()
	if wait.Interrupted(err) && cmd.Context().Err() == nil && len(state.Summaries) > 0 {
		err = fmt.Errorf("gave up waiting for the withdrawal of %s; \"capstanctl describe cluster\" shows why", profilesOf(state.Summaries))
	}
	if err != nil {
		// Calling it off unasked would install again what has just been removed.
		cmd.PrintErrf("The cluster is still registered, and the order to withdraw stands. Run this command again to finish, or call it off with:\n\n"+
			"  %s\n\n", fleetview.Kubectl("annotate", cluster.ID, capstanv1.WithdrawAllAnnotation+"-"))
		return err
	}
	if unclaimed := state.Agent.Unclaimed; len(unclaimed) > 0 {
		cmd.PrintErrf("Warning: unclaimed add-ons stay in the cluster: %s\n", printable.Line(strings.Join(unclaimed, ", ")))
	}
	return nil
}

func checkCanWithdraw(state fleetview.ClusterState) error {
	switch ready := state.Ready(); {
	case ready == nil:
		return errors.New("the cluster is not ready: the hub has not reported on it")
	case ready.Status != metav1.ConditionTrue:
		return fmt.Errorf("the cluster is not ready: %s: %s", ready.Reason, printable.Line(ready.Message))
	case state.Agent.Paused != "":
		return fmt.Errorf("the cluster is paused: %s", state.Agent.Paused)
	}
	return nil
}

func profilesOf(summaries []configv1.ClusterSummary) string {
	names := make([]string, len(summaries))
	for i, summary := range summaries {
		names[i] = summary.Spec.Profile.Kind + "/" + summary.Spec.Profile.Name
	}
	return strings.Join(names, ", ")
}
