package command

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"capstan.dev/capstan/pkg/install"
)

const chooseHub = "Choose the hub with --kubeconfig or --context."

// explain adds the next step to the errors that any command can meet.
func (c *connection) explain(cmd *cobra.Command, err error) string {
	request, unanswered := errors.AsType[*url.Error](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, fromSpoke := errors.AsType[*install.SpokeError](err)
	switch {
	case errors.Is(err, context.Canceled):
		return "interrupted"
	case c.config == nil, fromSpoke:
		return err.Error()
	case untrusted:
		return fmt.Sprintf("the kubeconfig does not trust the hub at %s: %v\nGet a new kubeconfig from the hub's administrator. %s", c.config.Host, err, chooseHub)
	case unanswered:
		return fmt.Sprintf("cannot reach the hub at %s: %v\nCheck that it is up. %s", c.config.Host, request.Err, chooseHub)
	case errors.Is(err, install.ErrNotInstalled), meta.IsNoMatchError(err):
		return fmt.Sprintf("Capstan is not installed in the cluster at %s\nInstall it with \"capstanctl init\". %s", c.config.Host, chooseHub)
	case apierrors.IsUnauthorized(err):
		return fmt.Sprintf("the hub at %s refused the kubeconfig's credentials\nLog in again. %s", c.config.Host, chooseHub)
	case apierrors.IsForbidden(err):
		if flag := cmd.Flag("namespace"); flag != nil && !flag.Changed {
			return fmt.Sprintf("%v\nIf you have rights in one namespace, give it with -n. Otherwise ask the hub's administrator.", err)
		}
		return fmt.Sprintf("%v\nAsk the hub's administrator, or use a kubeconfig with more rights.", err)
	}
	return err.Error()
}

// isRefusal reports whether trying again would be of no use.
func isRefusal(err error) bool { return apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) }
