package command

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/pkg/install"
)

const (
	caFileFlag = "hub-ca-file"

	// selfName is both the namespace and the name of a hub that manages itself, as in Sveltos.
	selfName = "mgmt"
)

type initOptions struct {
	hubURL, caFile, image string
	wait, manageSelf      bool
	timeout               time.Duration

	dryRun, dropUnknownFields bool
}

func newInit(hub *connection) *cobra.Command {
	var options initOptions
	cmd := &cobra.Command{
		Use:     "init --hub-url URL",
		Short:   "Install or upgrade Capstan on the hub",
		GroupID: installGroup,
		Long: `Install or upgrade the CRDs, the roles and the hub's Deployment, and record how
agents reach the hub. It returns once the CRDs are served, and is safe to repeat.

On a hub that Sveltos has run, it says what it found and takes over in place. It
refuses while Sveltos's controllers are running.`,
		Example: `  # Install, and wait for the hub's pod.
  capstanctl init --hub-url https://hub.example.com:6443 --image registry.example.com/capstan:v1 --wait

  # Let profiles select the hub too.
  capstanctl init --hub-url https://hub.example.com:6443 --manage-self

  # Agents come through a load balancer that has its own certificate.
  capstanctl init --hub-url https://fleet.example.com --hub-ca-file balancer-ca.pem

  # See what a move from Sveltos would meet.
  capstanctl init --dry-run`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return options.run(cmd, hub) },
	}
	flags := cmd.Flags()
	flags.StringVar(&options.hubURL, "hub-url", "", "URL at which agents reach the hub's API server (required)")
	flags.StringVar(&options.caFile, caFileFlag, "", `PEM file of the authorities that agents trust, or "" for the system's (default the kubeconfig's)`)
	flags.StringVar(&options.image, "image", "", "Image that holds /capstan-hub and /capstan-agent (default the one last given)")
	flags.BoolVar(&options.manageSelf, "manage-self", false, "Also register the hub as cluster mgmt/mgmt, and install an agent in it")
	flags.BoolVar(&options.wait, "wait", false, "Also wait until the hub's pods are available")
	flags.BoolVar(&options.dryRun, "dry-run", false, "Only say what Sveltos has left on the hub, and whether it stands in the way")
	flags.BoolVar(&options.dropUnknownFields, dropFieldsFlag, false, "Take over from Sveltos even if that drops fields which Capstan does not know")
	flags.DurationVar(&options.timeout, "timeout", 5*time.Minute, "Time after which to give up")
	return cmd
}

func (o *initOptions) run(cmd *cobra.Command, hub *connection) error {
	if o.hubURL == "" && !o.dryRun {
		return withHelpHint(cmd, errors.New("--hub-url is required: the URL at which agents reach the hub's API server"))
	}
	if err := checkTimeout(cmd, o.timeout); err != nil {
		return err
	}
	c, err := hub.connect(cmd)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), o.timeout)
	defer cancel()
	if o.dryRun {
		return o.inspect(ctx, cmd, c)
	}
	settings := install.Settings{HubURL: o.hubURL, Image: o.image}
	if settings.CA, err = o.authorities(cmd, hub.config); err != nil {
		return err
	}
	if err := settings.Validate(); err != nil {
		return err
	}

	cmd.PrintErrf("Installing Capstan in the cluster at %s\n", hub.config.Host)
	if err := o.takeOver(ctx, cmd, c); err != nil {
		return err
	}
	if err := installHub(ctx, cmd, c, settings); err != nil {
		return err
	}
	self := install.Spoke{Client: c, Host: hub.config.Host}
	if o.manageSelf {
		if err := registerAndInstall(ctx, cmd, c, self, install.Registration{Namespace: selfName, Name: selfName}); err != nil {
			return err
		}
	}

	if o.wait {
		cmd.PrintErrln("Waiting for the hub's pods")
		stop := spin(cmd, "Waiting")
		err := install.AwaitHub(ctx, c)
		if stop(); err != nil {
			return err
		}
	}
	if o.wait && o.manageSelf {
		if err := self.AwaitAgent(ctx); err != nil {
			return err
		}
	}
	cmd.PrintErrf("Capstan is installed, and agents will dial %s. Add a cluster with:\n\n"+
		"  capstanctl register cluster NAME -n NAMESPACE --labels KEY=VALUE\n", o.hubURL)
	return nil
}

func installHub(ctx context.Context, cmd *cobra.Command, c client.Client, settings install.Settings) error {
	before, err := install.ReadSettings(ctx, c)
	if err != nil && !errors.Is(err, install.ErrNotInstalled) {
		return err
	}
	if settings, err = install.Hub(ctx, c, settings); err != nil {
		return err
	}
	if before.HubURL != "" && (before.HubURL != settings.HubURL || !bytes.Equal(before.CA, settings.CA)) {
		cmd.PrintErrln("The hub's URL or CA has changed. Each agent moves over once it has reached the hub with the new one.\n" +
			`Keep the old one working until "kubectl get clusteragents -A" shows them all as UpToDate.`)
	}
	if settings.Image == "" {
		cmd.PrintErrln("Warning: without --image, the hub and agent Deployments get a placeholder image and cannot start.\n" +
			"Run init again with --image, or run capstan-hub and capstan-agent as plain processes.")
	} else {
		cmd.PrintErrf("Using image %s\n", settings.Image)
	}

	tooOld, err := install.ClusterAPIIsTooOld(ctx, c)
	if tooOld {
		cmd.PrintErrln("Warning: this hub's Cluster API does not serve v1beta2, so its clusters are ignored. Upgrade it to v1.11 or later.")
	}
	return err
}

// authorities returns the PEM that agents are to trust, or nothing for the system's.
func (o *initOptions) authorities(cmd *cobra.Command, kubeconfig *rest.Config) ([]byte, error) {
	data, file := kubeconfig.CAData, kubeconfig.CAFile
	if cmd.Flags().Changed(caFileFlag) {
		data, file = nil, o.caFile
	} else if len(data) == 0 && file == "" {
		cmd.PrintErrf("Warning: the kubeconfig names no CA, so agents will trust only public authorities. --%s gives one.\n", caFileFlag)
	}

	origin := "the kubeconfig"
	if len(data) == 0 {
		if file == "" {
			return nil, nil
		}
		var err error
		if data, err = os.ReadFile(file); err != nil {
			return nil, fmt.Errorf("reading the hub's CA: %w", err)
		}
		origin = file
	}
	ca, err := install.ParseCA(data)
	if err != nil {
		return nil, fmt.Errorf("reading the hub's CA from %s: %w", origin, err)
	}
	return ca, nil
}
