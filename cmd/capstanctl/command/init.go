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

	"capstan.dev/capstan/pkg/install"
)

const caFileFlag = "hub-ca-file"

type initOptions struct {
	hubURL, caFile, image string
	wait                  bool
	timeout               time.Duration
}

func newInit(hub *connection) *cobra.Command {
	var options initOptions
	cmd := &cobra.Command{
		Use:     "init --hub-url URL",
		Short:   "Install or upgrade Capstan on the hub",
		GroupID: managementGroup,
		Long: `Install or upgrade the CRDs, the roles and the hub's Deployment, and record how
agents reach the hub. It returns once the CRDs are served, and is safe to repeat.`,
		Example: `  # Install, and wait for the hub's pod.
  capstanctl init --hub-url https://hub.example.com:6443 --image registry.example.com/capstan:v1 --wait

  # Agents come through a load balancer that has its own certificate.
  capstanctl init --hub-url https://fleet.example.com --hub-ca-file balancer-ca.pem`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return options.run(cmd, hub) },
	}
	flags := cmd.Flags()
	flags.StringVar(&options.hubURL, "hub-url", "", "URL at which agents reach the hub's API server (required)")
	flags.StringVar(&options.caFile, caFileFlag, "", `PEM file of the authorities that agents trust, or "" for the system's (default the kubeconfig's)`)
	flags.StringVar(&options.image, "image", "", "Image that holds /capstan-hub and /capstan-agent (default the one last given)")
	flags.BoolVar(&options.wait, "wait", false, "Also wait until the hub's pods are available")
	flags.DurationVar(&options.timeout, "timeout", 5*time.Minute, "Time after which to give up")
	return cmd
}

func (o *initOptions) run(cmd *cobra.Command, hub *connection) error {
	if o.hubURL == "" {
		return withHelpHint(cmd, errors.New("--hub-url is required: the URL at which agents reach the hub's API server"))
	}
	if o.timeout <= 0 {
		return withHelpHint(cmd, errors.New("--timeout must be positive"))
	}
	c, err := hub.connect(cmd)
	if err != nil {
		return err
	}
	ca, err := o.authorities(cmd, hub.config)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), o.timeout)
	defer cancel()

	before, err := install.ReadSettings(ctx, c)
	if err != nil && !errors.Is(err, install.ErrNotInstalled) {
		return err
	}
	cmd.PrintErrf("Installing Capstan in the cluster at %s\n", hub.config.Host)
	settings, err := install.Hub(ctx, c, install.Settings{HubURL: o.hubURL, CA: ca, Image: o.image})
	if err != nil {
		return err
	}
	if before.HubURL != "" && (before.HubURL != settings.HubURL || !bytes.Equal(before.CA, settings.CA)) {
		cmd.PrintErrln("Warning: the hub's URL or CA has changed. Agents keep the old one until their cluster is registered again.")
	}
	if settings.Image == "" {
		cmd.PrintErrln("Warning: without --image, the hub and agent Deployments get a placeholder image and cannot start.\n" +
			"Run init again with --image, or run capstan-hub and capstan-agent as plain processes.")
	} else {
		cmd.PrintErrf("Using image %s\n", settings.Image)
	}

	if o.wait {
		cmd.PrintErrln("Waiting for the hub's pods")
		if err := install.AwaitHub(ctx, c); err != nil {
			return err
		}
	}
	cmd.PrintErrf("Capstan is installed, and agents will dial %s. Add a cluster with:\n\n"+
		"  capstanctl register cluster NAME -n NAMESPACE --labels KEY=VALUE\n", settings.HubURL)
	return nil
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
