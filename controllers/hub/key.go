package hub

import (
	"context"
	"crypto/rand"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"capstan.dev/capstan/pkg/content"
)

const (
	keySecret = "capstan-key"
	keyField  = "key"
)

// loadKey returns the hub's key, which it makes on first use. Losing it renames all content and redeploys nothing.
func loadKey(ctx context.Context, secrets corev1client.SecretInterface) (content.Key, error) {
	secret, err := secrets.Get(ctx, keySecret, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		secret, err = secrets.Create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: keySecret}, Immutable: new(true), Data: map[string][]byte{keyField: []byte(rand.Text())},
		}, metav1.CreateOptions{})
	}
	if apierrors.IsAlreadyExists(err) {
		return loadKey(ctx, secrets)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the hub's key (has capstanctl init been run?): %w", err)
	}
	if len(secret.Data[keyField]) == 0 {
		return nil, fmt.Errorf("the Secret %s/%s has no key %q: delete it to have a new one made", secret.Namespace, secret.Name, keyField)
	}
	return secret.Data[keyField], nil
}
