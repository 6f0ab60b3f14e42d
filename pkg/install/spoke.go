package install

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/selfupdate"
)

// Spoke is a cluster that a user has pointed at, to have the agent installed there.
type Spoke struct {
	Client client.Client
	// Host names it in errors.
	Host string
}

// SpokeError is an error that came from the spoke, and not from the hub.
type SpokeError struct {
	Host string
	Err  error
}

func (e *SpokeError) Error() string { return fmt.Sprintf("in the cluster at %s: %v", e.Host, e.Err) }
func (e *SpokeError) Unwrap() error { return e.Err }

// CheckVacant refuses a spoke that cannot be reached, or that the hub knows by
// another name. If the spoke's agent has a credential that is unknown to the
// hub, it returns the URL that the agent has been dialling.
func (s Spoke) CheckVacant(ctx context.Context, hub client.Reader, name client.ObjectKey) (formerHub string, err error) {
	var secret corev1.Secret
	err = s.Client.Get(ctx, client.ObjectKey{Namespace: mailbox.SystemNamespace, Name: mailbox.CredentialName}, &secret)
	if client.IgnoreNotFound(err) != nil {
		return "", s.blame(err)
	}
	credential, err := mailbox.ReadCredential(&secret)
	if err != nil {
		return "", nil //nolint:nilerr // No agent can be working with it.
	}

	for _, kind := range []schema.GroupVersionKind{libv1.GroupVersion.WithKind(libv1.SveltosClusterKind), clusterv1.GroupVersion.WithKind(clusterv1.ClusterKind)} {
		clusters := fleet.MetadataList(kind)
		if err := hub.List(ctx, clusters); err != nil && !meta.IsNoMatchError(err) && !apierrors.IsForbidden(err) {
			return "", fmt.Errorf("listing clusters: %w", err)
		}
		for _, cluster := range clusters.Items {
			key := client.ObjectKeyFromObject(&cluster)
			switch {
			case mailbox.Name(&cluster) != credential.Mailbox || cluster.DeletionTimestamp != nil:
			case key == name && kind.Kind == libv1.SveltosClusterKind:
				return "", nil
			default:
				return "", fmt.Errorf("nothing was changed, because the cluster at %s has already joined this hub as %s %s", s.Host, kind.Kind, key)
			}
		}
	}
	return credential.HubURL, nil
}

// Accept installs an invited agent.
func (s Spoke) Accept(ctx context.Context, invitation Invitation) error {
	return s.blame(invitation.Install(ctx, s.Client, invitation.Mailbox, invitation.Token))
}

// AwaitAgent returns once the agent's pod is available, which means that it has reached the hub.
func (s Spoke) AwaitAgent(ctx context.Context) error {
	return s.blame(awaitDeployment(ctx, s.Client, selfupdate.DeploymentName))
}

func (s Spoke) blame(err error) error {
	if err == nil {
		return nil
	}
	return &SpokeError{Host: s.Host, Err: err}
}
