package command

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/version"
)

const requestTimeout = 30 * time.Second

// connection is the way to the hub that the shared flags describe.
type connection struct {
	kubeconfig, context string

	// These are set by connect.
	config    *rest.Config
	namespace string
}

func (c *connection) addFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&c.kubeconfig, "kubeconfig", "", "Path to the hub's kubeconfig (default $KUBECONFIG, then ~/.kube/config)")
	flags.StringVar(&c.context, "kubeconfig-context", "", "Context of the kubeconfig to use (default its current context)")
	flags.StringVar(&c.context, "context", "", "Same as --kubeconfig-context")
	root.MarkFlagsMutuallyExclusive("kubeconfig-context", "context")
}

func (c *connection) connect(cmd *cobra.Command) (client.Client, error) {
	kubeconfig := loadKubeconfig(c.kubeconfig, c.context)

	var err error
	c.config, err = kubeconfig.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no kubeconfig names a cluster\n" + chooseHub)
	}
	if err == nil {
		c.namespace, _, err = kubeconfig.Namespace()
	}
	if err != nil {
		return nil, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	return newClient(cmd, c.config)
}

func newClient(cmd *cobra.Command, config *rest.Config) (client.Client, error) {
	config.QPS = -1
	config.Timeout = requestTimeout
	config.UserAgent = "capstanctl/" + version.String()
	config.WarningHandler = rest.NewWarningWriter(cmd.ErrOrStderr(), rest.WarningWriterOptions{Deduplicate: true})
	return client.New(config, client.Options{Scheme: fleet.NewScheme()})
}
