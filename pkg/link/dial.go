package link

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"capstan.dev/capstan/pkg/mailbox"
)

// Dialer makes an agent's clients of its hub.
type Dialer struct {
	// Proxy is nil to go by the environment.
	Proxy *url.URL

	// TokenLife is how long a token of the agent identity is asked to last.
	TokenLife time.Duration
}

// Dial returns a client that acts as the agent identity, and renews its token as need be.
func (d Dialer) Dial(credential mailbox.Credential) (kubernetes.Interface, error) {
	config := &rest.Config{
		Host: credential.HubURL, TLSClientConfig: rest.TLSClientConfig{CAData: credential.CA},
		QPS: -1, WarningHandlerWithContext: rest.NoWarnings{},
	}
	if d.Proxy != nil {
		config.Proxy = http.ProxyURL(d.Proxy)
	}
	joinConfig := rest.CopyConfig(config)
	joinConfig.BearerToken = credential.Token
	join, err := kubernetes.NewForConfig(joinConfig)
	if err != nil {
		return nil, fmt.Errorf("connecting to the hub: %w", err)
	}
	minter := tokenMinter{accounts: join.CoreV1().ServiceAccounts(credential.Mailbox), life: d.TokenLife}
	config.Wrap(transport.ResettableTokenSourceWrapTransport(transport.NewCachedTokenSource(minter)))
	return kubernetes.NewForConfig(config)
}

// tokenMinter uses the join identity for the one thing that it can do.
type tokenMinter struct {
	accounts corev1client.ServiceAccountInterface
	life     time.Duration
}

// Token implements oauth2.TokenSource.
func (m tokenMinter) Token() (*oauth2.Token, error) {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(m.life.Seconds()))}}
	granted, err := m.accounts.CreateToken(ctx, mailbox.AgentAccount, request, metav1.CreateOptions{})
	if err != nil {
		return nil, fmt.Errorf("getting a token: %w", err)
	}
	return &oauth2.Token{AccessToken: granted.Status.Token, Expiry: time.Now().Add(renewAfter(granted))}, nil
}

// renewAfter is half of the life that was granted, which may be less than was
// asked for. Both times are the hub's, so the agent's clock can be wrong.
func renewAfter(granted *authenticationv1.TokenRequest) time.Duration {
	return granted.Status.ExpirationTimestamp.Sub(granted.CreationTimestamp.Time) / 2
}
