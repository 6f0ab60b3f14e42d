package command

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/install"
	"capstan.dev/capstan/pkg/version"
)

const (
	requestTimeout = 30 * time.Second

	chooseHub = "Choose the hub with --kubeconfig or --context."
)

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

func loadKubeconfig(path, contextName string) clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = path
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: contextName})
}

func newClient(cmd *cobra.Command, config *rest.Config) (client.Client, error) {
	config.QPS = -1
	config.Timeout = requestTimeout
	config.UserAgent = "capstanctl/" + version.String()
	config.WarningHandler = rest.NewWarningWriter(cmd.ErrOrStderr(), rest.WarningWriterOptions{Deduplicate: true})
	return client.New(config, client.Options{Scheme: fleet.NewScheme()})
}

// explain adds the next step to the errors that any command can meet.
func (c *connection) explain(err error) string {
	request, unanswered := errors.AsType[*url.Error](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, fromSpoke := errors.AsType[*install.SpokeError](err)
	switch {
	case errors.Is(err, context.Canceled):
		return "interrupted"
	case c.config == nil, fromSpoke:
		return err.Error()
	case untrusted:
		return fmt.Sprintf("the kubeconfig does not trust the hub at %s: %v", c.config.Host, err)
	case unanswered:
		return fmt.Sprintf("cannot reach the hub at %s: %v\nCheck that it is up. %s", c.config.Host, request.Err, chooseHub)
	case errors.Is(err, install.ErrNotInstalled), meta.IsNoMatchError(err):
		return fmt.Sprintf("Capstan is not installed in the cluster at %s\nInstall it with \"capstanctl init\". %s", c.config.Host, chooseHub)
	case apierrors.IsUnauthorized(err):
		return fmt.Sprintf("the hub at %s refused the kubeconfig's credentials\nLog in again. %s", c.config.Host, chooseHub)
	case apierrors.IsForbidden(err):
		return fmt.Sprintf("%v\nAsk the hub's administrator, or use a kubeconfig with more rights.", err)
	}
	return err.Error()
}
