package mailbox

import (
	"context"
	"fmt"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// CredentialName names the Secret in a spoke's system namespace that holds its Credential.
const CredentialName = "capstan-hub"

const (
	joinTokenLife = 10 * 365 * 24 * time.Hour

	urlKey     = "url"
	caKey      = "ca.crt"
	mailboxKey = "mailbox"
	tokenKey   = "token"
)

// Credential is all that an agent needs to find its mailbox and prove who it is.
type Credential struct {
	HubURL string
	// CA is empty when the hub's certificate is trusted by the system.
	CA      []byte
	Mailbox string
	// Token is that of the join identity.
	Token string
}

// Secret returns the credential as the agent looks for it in the spoke.
func (c Credential) Secret() *corev1.Secret {
	return &corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{Namespace: SystemNamespace, Name: CredentialName},
		Type:       corev1.SecretTypeOpaque,
		Data: map[string][]byte{
			urlKey: []byte(c.HubURL), caKey: append([]byte{}, c.CA...), mailboxKey: []byte(c.Mailbox), tokenKey: []byte(c.Token),
		},
	}
}

// ReadCredential undoes Credential.Secret.
func ReadCredential(secret *corev1.Secret) (Credential, error) {
	for _, key := range []string{urlKey, mailboxKey, tokenKey} {
		if len(secret.Data[key]) == 0 {
			return Credential{}, fmt.Errorf("key %q of Secret %s/%s is missing or empty", key, secret.Namespace, secret.Name)
		}
	}
	return Credential{
		HubURL: string(secret.Data[urlKey]), CA: secret.Data[caKey],
		Mailbox: string(secret.Data[mailboxKey]), Token: string(secret.Data[tokenKey]),
	}, nil
}

// Reopen makes a mailbox, if the hub has not yet. One whose cluster has stopped beating is freed, so that a rebuilt cluster can take it.
func Reopen(ctx context.Context, c client.Client, name string) error {
	if err := Ensure(ctx, c, name); err != nil {
		return err
	}
	if err := unbindIfSilent(ctx, c, name); err != nil {
		return fmt.Errorf("freeing mailbox %s: %w", name, err)
	}
	return nil
}

// Register reopens a cluster's mailbox, and returns a token of its join identity. Earlier tokens stay valid.
func Register(ctx context.Context, c client.Client, cluster metav1.Object) (string, error) {
	name := Name(cluster)
	if err := Reopen(ctx, c, name); err != nil {
		return "", err
	}
	secret := joinSecret(name)
	if err := c.Create(ctx, secret); client.IgnoreAlreadyExists(err) != nil {
		return "", fmt.Errorf("creating the join credential: %w", err)
	}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		ExpirationSeconds: new(int64(joinTokenLife.Seconds())),
		BoundObjectRef:    &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Secret", Name: secret.Name},
	}}
	if err := c.SubResource("token").Create(ctx, joinAccount(name), request); err != nil {
		return "", fmt.Errorf("requesting the join token: %w", err)
	}
	if time.Until(request.Status.ExpirationTimestamp.Time) > joinTokenLife/2 {
		return request.Status.Token, nil
	}

	// Hosted control planes cap requested tokens at a day or two, which would
	// strand a cluster that is off for longer. The Secret's own token never expires.
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 30*time.Second, true, func(ctx context.Context) (bool, error) {
		err := c.Get(ctx, client.ObjectKeyFromObject(secret), secret)
		return len(secret.Data[corev1.ServiceAccountTokenKey]) > 0, err
	})
	if err != nil {
		return "", fmt.Errorf("the hub caps the life of tokens, and its controller manager put none in Secret %s/%s: %w",
			secret.Namespace, secret.Name, err)
	}
	return string(secret.Data[corev1.ServiceAccountTokenKey]), nil
}

func unbindIfSilent(ctx context.Context, c client.Client, name string) error {
	bound := lease(name)
	if err := c.Get(ctx, client.ObjectKeyFromObject(bound), bound); err != nil {
		return client.IgnoreNotFound(err)
	}
	spec := bound.Spec
	if spec.HolderIdentity == nil || spec.RenewTime != nil && time.Since(spec.RenewTime.Time).Abs().Seconds() < float64(ptr.Deref(spec.LeaseDurationSeconds, 0))/2 {
		return nil
	}
	return c.Patch(ctx, bound, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"holderIdentity":null}}`)))
}
