package content

import (
	"context"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/clock"
	"k8s.io/utils/keymutex"
)

// Depot is the hub's content, in all of its namespaces. It remembers what it
// has seen whole, so that content for a thousand clusters is checked once.
type Depot struct {
	secrets corev1client.SecretsGetter
	name    func(digest string) string
	clock   clock.PassiveClock

	// writing keeps Collect from deleting what Put is about to vouch for.
	writing keymutex.KeyMutex

	mu sync.Mutex
	// lastUsed holds the content that is known to be whole.
	lastUsed map[types.NamespacedName]time.Time
}

// NewDepot returns a Depot that names content by a function of its digest.
func NewDepot(secrets corev1client.SecretsGetter, name func(digest string) string, clock clock.PassiveClock) *Depot {
	return &Depot{
		secrets: secrets, name: name, clock: clock,
		writing: keymutex.NewHashed(64), lastUsed: map[types.NamespacedName]time.Time{},
	}
}

// Put stores data in a namespace.
func (d *Depot) Put(ctx context.Context, namespace string, data []byte) (Ref, error) {
	ref := Ref{Digest: Digest(data), Size: len(data)}
	ref.Name = d.name(ref.Digest)
	return ref, d.vouch(namespace, ref, func(store Store) error {
		_, err := store.Put(ctx, ref.Name, data)
		return err
	})
}

// Get returns content by its name alone, against which it is verified.
func (d *Depot) Get(ctx context.Context, namespace, name string) ([]byte, error) {
	store := NewStore(d.secrets.Secrets(namespace), Loose)
	var data []byte
	for i := 0; len(data) == i*chunkSize && len(data) <= MaxSize; i++ {
		chunk, err := store.getChunk(ctx, chunkName(name, i))
		if err != nil {
			return nil, err
		}
		if data = append(data, chunk...); d.name(Digest(data)) == name {
			return data, nil
		}
	}
	return nil, ErrCorrupt
}

// Has reports whether the content is there and whole.
func (d *Depot) Has(ctx context.Context, namespace string, ref Ref) (bool, error) {
	if ref.IsInline() {
		return true, nil
	}
	err := d.vouch(namespace, ref, func(store Store) error {
		_, err := store.Get(ctx, ref)
		return err
	})
	if IsLost(err) {
		return false, nil
	}
	return err == nil, err
}

func (d *Depot) vouch(namespace string, ref Ref, ensure func(Store) error) error {
	id := types.NamespacedName{Namespace: namespace, Name: ref.Name}
	defer d.lock(id)()

	// It counts as known from the start, so that a deletion meanwhile is noticed.
	d.mu.Lock()
	_, known := d.lastUsed[id]
	d.lastUsed[id] = d.clock.Now()
	d.mu.Unlock()
	if known {
		return nil
	}
	err := ensure(NewStore(d.secrets.Secrets(namespace), Loose))
	if err != nil {
		d.forget(id)
	}
	return err
}

// Lost is told of a content Secret that is gone. It reports whether the
// content was believed whole, in which case its users must store it again.
func (d *Depot) Lost(secret metav1.Object) bool {
	return d.forget(idOf(secret))
}

// Collect deletes a content Secret, unless its content was used after the given time.
func (d *Depot) Collect(ctx context.Context, secret metav1.Object, unusedSince time.Time) error {
	id := idOf(secret)
	defer d.lock(id)()

	d.mu.Lock()
	used := d.lastUsed[id].After(unusedSince)
	d.mu.Unlock()
	if used {
		return nil
	}
	d.forget(id)
	return NewStore(d.secrets.Secrets(id.Namespace), Loose).delete(ctx, secret)
}

func (d *Depot) forget(id types.NamespacedName) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	_, known := d.lastUsed[id]
	delete(d.lastUsed, id)
	return known
}

func (d *Depot) lock(id types.NamespacedName) (unlock func()) {
	d.writing.LockKey(id.String())
	return func() { _ = d.writing.UnlockKey(id.String()) }
}

func idOf(secret metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: secret.GetNamespace(), Name: NameOf(secret.GetName())}
}
