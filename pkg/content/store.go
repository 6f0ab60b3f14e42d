package content

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
)

const (
	// chunkSize fits a Secret even when it does not compress. Content is cut
	// before it is compressed, so that the cuts never depend on the compressor.
	chunkSize = 960 << 10

	dataKey = "data"

	contentType corev1.SecretType = "capstan.dev/content"

	// Loose is the group of the hub's content, which is no document's page.
	Loose = "loose"
)

// Store is the content of one namespace.
type Store struct {
	secrets corev1client.SecretInterface
	group   string
}

// NewStore returns a Store behind a namespace's Secrets. Those of different groups leave each other alone.
func NewStore(secrets corev1client.SecretInterface, group string) Store {
	return Store{secrets: secrets, group: group}
}

// Put stores data under a name that no other content has. It replaces what it
// finds damaged, and writes nothing when the content is already there.
func (s Store) Put(ctx context.Context, name string, data []byte) (Ref, error) {
	if len(data) > MaxSize {
		return Ref{}, fmt.Errorf("the content is %d bytes, and the limit is %d", len(data), MaxSize)
	}
	ref := Ref{Digest: Digest(data), Size: len(data), Name: name}
	for i, secretName := range ref.secretNames() {
		if err := s.putChunk(ctx, secretName, data[i*chunkSize:min(len(data), (i+1)*chunkSize)]); err != nil {
			return Ref{}, fmt.Errorf("storing content: %w", err)
		}
	}
	return ref, nil
}

func (s Store) putChunk(ctx context.Context, name string, chunk []byte) error {
	existing, err := s.secrets.Get(ctx, name, metav1.GetOptions{})
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	if err == nil {
		if stored, err := Decompress(existing.Data[dataKey], chunkSize); err == nil && bytes.Equal(stored, chunk) {
			return nil
		}
		if err := s.delete(ctx, existing); err != nil {
			return err
		}
	}
	_, err = s.secrets.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{capstanv1.ContentLabel: s.group}},
		Type:       contentType,
		Immutable:  new(true),
		Data:       map[string][]byte{dataKey: Compress(chunk)},
	}, metav1.CreateOptions{})
	return client.IgnoreAlreadyExists(err)
}

// Get returns the content that ref names, whole and verified, or an error.
func (s Store) Get(ctx context.Context, ref Ref) ([]byte, error) {
	if ref.Size > MaxSize {
		return nil, fmt.Errorf("%w: it claims to be %d bytes, and the limit is %d", ErrCorrupt, ref.Size, MaxSize)
	}
	data := []byte(ref.Inline)
	for _, name := range ref.secretNames() {
		chunk, err := s.getChunk(ctx, name)
		if err != nil {
			return nil, err
		}
		data = append(data, chunk...)
	}
	if err := ref.Verify(data); err != nil {
		return nil, err
	}
	return data, nil
}

func (s Store) getChunk(ctx context.Context, name string) ([]byte, error) {
	secret, err := s.secrets.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, ErrMissing
	}
	if err != nil {
		return nil, &readError{cause: err, name: name}
	}
	return Decompress(secret.Data[dataKey], chunkSize)
}

// Retain deletes all content but that with the given names.
func (s Store) Retain(ctx context.Context, names ...string) error {
	stored, err := s.secrets.List(ctx, metav1.ListOptions{LabelSelector: capstanv1.ContentLabel + "=" + s.group})
	if err != nil {
		return err
	}
	for i := range stored.Items {
		if secret := &stored.Items[i]; !slices.Contains(names, NameOf(secret.Name)) {
			if err := s.delete(ctx, secret); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s Store) delete(ctx context.Context, secret metav1.Object) error {
	options := metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(secret.GetUID()))}
	return client.IgnoreNotFound(s.secrets.Delete(ctx, secret.GetName(), options))
}

func chunkName(name string, i int) string { return fmt.Sprintf("%s-%d", name, i) }

// NameOf returns the name of the content that a Secret holds a chunk of.
func NameOf(secretName string) string {
	return secretName[:max(0, strings.LastIndexByte(secretName, '-'))]
}

func (r Ref) secretNames() []string {
	if r.IsInline() {
		return nil
	}
	names := make([]string, max(1, (r.Size+chunkSize-1)/chunkSize))
	for i := range names {
		names[i] = chunkName(r.Name, i)
	}
	return names
}

// readError hides the content's name, since knowing it is the right to read it
// and errors end up in status.
type readError struct {
	cause error
	name  string
}

func (e *readError) Unwrap() error { return e.cause }

func (e *readError) Error() string {
	return "reading content: " + strings.ReplaceAll(e.cause.Error(), e.name, "<content>")
}
