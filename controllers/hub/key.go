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

// loadKey returns the hub's key, which it makes on first use. Losing it renames all content and redeploys nothing.
func loadKey(ctx context.Context, secrets corev1client.SecretInterface) (content.Key, error) {
	if key, err := content.ReadKey(ctx, secrets); !apierrors.IsNotFound(err) {
		return key, err
	}
	_, err := secrets.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: content.KeySecret}, Immutable: new(true), Data: map[string][]byte{content.KeyField: []byte(rand.Text())},
	}, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return nil, fmt.Errorf("making the hub's key (has capstanctl init been run?): %w", err)
	}
	return content.ReadKey(ctx, secrets)
}
