package agent

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/oauth2"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"capstan.dev/capstan/pkg/mailbox"
)

const tokenLife = time.Hour

// tokenMinter uses the join identity for the one thing that it can do.
type tokenMinter struct {
	accounts corev1client.ServiceAccountInterface
}

// Token implements oauth2.TokenSource.
func (m tokenMinter) Token() (*oauth2.Token, error) {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(tokenLife.Seconds()))}}
	granted, err := m.accounts.CreateToken(ctx, mailbox.AgentAccount, request, metav1.CreateOptions{})
	if err != nil {
		return nil, fmt.Errorf("getting a token: %w", err)
	}
	// The hub may grant less than was asked. Both times are its own, so the agent's clock can be wrong.
	life := min(tokenLife, granted.Status.ExpirationTimestamp.Sub(granted.CreationTimestamp.Time))
	return &oauth2.Token{AccessToken: granted.Status.Token, Expiry: time.Now().Add(life / 2)}, nil
}
