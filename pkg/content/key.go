package content

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

// KeySecret, in the hub's system namespace, holds its Key under KeyField.
const (
	KeySecret = "capstan-key"
	KeyField  = "key"
)

// The content that holds a revision is named RevisionPrefix and the revision's id.
const (
	RevisionPrefix   = "revision-"
	RevisionIDLength = 12
)

// ReadKey returns a hub's Key.
func ReadKey(ctx context.Context, secrets corev1client.SecretInterface) (Key, error) {
	secret, err := secrets.Get(ctx, KeySecret, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading the hub's key: %w", err)
	}
	if len(secret.Data[KeyField]) == 0 {
		return nil, fmt.Errorf("the Secret %s/%s has no key %q: delete it to have a new one made", secret.Namespace, secret.Name, KeyField)
	}
	return secret.Data[KeyField], nil
}

// RevisionName returns the name under which the revision with this digest is stored.
func (k Key) RevisionName(digest string) string {
	return RevisionPrefix + k.Name(digest)[:RevisionIDLength]
}
