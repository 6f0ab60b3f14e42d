package onboarding

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/mailbox"
)

// presentToken returns the join token that a cluster has for a mailbox, if any. It also keeps two hubs from taking an agent back and forth.
func presentToken(ctx context.Context, spoke client.Reader, name string, hadAgent bool) (string, error) {
	secret := &corev1.Secret{}
	err := spoke.Get(ctx, client.ObjectKey{Namespace: mailbox.SystemNamespace, Name: mailbox.CredentialName}, secret)
	if client.IgnoreNotFound(err) != nil {
		return "", fmt.Errorf("%w; check that the hub can reach the cluster, and that the kubeconfig is current", err)
	}
	switch credential, err := mailbox.ReadCredential(secret); {
	case err == nil && credential.Mailbox == name:
		return credential.Token, nil
	case err == nil && hadAgent:
		return "", errors.New("the agent now belongs to another hub: pause or delete the cluster on one of the two")
	default:
		return "", nil
	}
}

// workingToken issues a token only if the present one does not work. Each stays valid for years.
func (r *Reconciler) workingToken(ctx context.Context, c *fleet.Cluster, present string) (string, error) {
	if name := mailbox.Name(c.Object); present != "" {
		if err := mailbox.Reopen(ctx, r.Client, name); err != nil {
			return "", err
		}
		if works, err := r.opens(ctx, name, present); works || err != nil {
			return present, err
		}
	}
	return mailbox.Register(ctx, r.Client, c.Object)
}

// opens tries on the hub the one thing that a join token is for.
func (r *Reconciler) opens(ctx context.Context, name, token string) (bool, error) {
	if strings.ContainsFunc(token, unicode.IsControl) {
		return false, nil // It could not even be sent.
	}
	config := rest.AnonymousClientConfig(r.hub)
	config.BearerToken, config.Timeout = token, requestTimeout
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return false, err
	}
	_, err = core.ServiceAccounts(name).CreateToken(ctx, mailbox.AgentAccount, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	if apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err) {
		return false, nil
	}
	return err == nil, err
}
