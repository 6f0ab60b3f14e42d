package content

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"capstan.dev/capstan/pkg/untracked"
)

const (
	formatKey = "format"
	pagesKey  = "pages"

	documentType corev1.SecretType = "capstan.dev/document"
)

// FormatError means that a later release wrote something this one cannot read.
type FormatError struct {
	What         string
	Found, Known int
}

func (e *FormatError) Error() string {
	return fmt.Sprintf("the %s has format %d, and this release knows formats up to %d: upgrade it", e.What, e.Found, e.Known)
}

// Document is a value that changes, kept as compressed JSON in a root Secret.
// When it outgrows the root it moves to immutable pages that the root names, so
// that a reader always sees one whole version. It is not safe for concurrent use.
type Document[T any] struct {
	name   string
	format int
	pages  Store

	// root is the last one read or written, without its data. It is nil when there is none.
	root  *metav1.ObjectMeta
	paged bool
}

// NewDocument returns the document whose root is the Secret with that name.
func NewDocument[T any](secrets corev1client.SecretInterface, name string, format int) *Document[T] {
	return &Document[T]{name: name, format: format, pages: NewStore(secrets, name)}
}

// Load returns the stored value, or nil if there is none.
func (d *Document[T]) Load(ctx context.Context) (*T, error) {
	root, err := d.pages.secrets.Get(ctx, d.name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		d.root = nil
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the %s: %w", d.name, err)
	}
	return d.Decode(ctx, root)
}

// Decode returns the value of a root that the caller has read.
func (d *Document[T]) Decode(ctx context.Context, root *corev1.Secret) (*T, error) {
	d.remember(root)
	if format, _ := strconv.Atoi(string(root.Data[formatKey])); format > d.format {
		return nil, &FormatError{What: d.name, Found: format, Known: d.format}
	}
	data, err := d.read(ctx, root)
	if err != nil {
		return nil, fmt.Errorf("reading the %s: %w", d.name, err)
	}
	value := new(T)
	if err := json.Unmarshal(data, value); err != nil {
		return nil, fmt.Errorf("reading the %s: %w: %w", d.name, ErrCorrupt, err)
	}
	return value, nil
}

func (d *Document[T]) read(ctx context.Context, root *corev1.Secret) ([]byte, error) {
	if !d.paged {
		return Decompress(root.Data[dataKey], MaxSize)
	}
	var ref Ref
	if err := json.Unmarshal(root.Data[pagesKey], &ref); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return d.pages.Get(ctx, ref)
}

// Save stores a value, unless the root has changed since it was last read or written here.
func (d *Document[T]) Save(ctx context.Context, value *T) error {
	data, err := encode(value)
	if err == nil {
		err = d.write(ctx, data)
	}
	if err != nil {
		return fmt.Errorf("writing the %s: %w", d.name, err)
	}
	return nil
}

// encode spares JSON that is already encoded a second pass.
func encode(value any) ([]byte, error) {
	if encoded, ok := value.(*json.RawMessage); ok {
		return *encoded, nil
	}
	return json.Marshal(value)
}

func (d *Document[T]) write(ctx context.Context, data []byte) error {
	root := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: d.name},
		Type:       documentType,
		Data:       map[string][]byte{formatKey: []byte(strconv.Itoa(d.format))},
	}
	var pages Ref
	var err error
	if packed := compressQuickly(data); len(packed) <= chunkSize && len(data) <= MaxSize {
		root.Data[dataKey] = packed
	} else {
		if pages, err = d.pages.Put(ctx, d.name+"-"+Digest(data)[:16], data); err != nil {
			return err
		}
		if root.Data[pagesKey], err = json.Marshal(pages); err != nil {
			return err
		}
	}

	if d.root == nil {
		root, err = d.pages.secrets.Create(ctx, root, metav1.CreateOptions{})
	} else {
		root.ObjectMeta = *d.root
		root, err = d.pages.secrets.Update(ctx, root, metav1.UpdateOptions{})
	}
	if err != nil {
		return err
	}
	wasPaged := d.paged
	d.remember(root)
	if wasPaged || d.paged {
		// The value is stored. Pages that survive this are swept by the next paged write.
		_ = d.pages.Retain(ctx, pages.Name)
	}
	return nil
}

// Version is the resource version of the root that was last read or written.
func (d *Document[T]) Version() string {
	if d.root == nil {
		return ""
	}
	return d.root.ResourceVersion
}

func (d *Document[T]) remember(root *corev1.Secret) {
	d.root = root.ObjectMeta.DeepCopy()
	d.root.ManagedFields = untracked.Fields()
	_, d.paged = root.Data[pagesKey]
}
