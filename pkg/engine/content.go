package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/plan"
)

// deliveryError means that a part has not arrived whole, so nothing of its feature is touched.
type deliveryError struct {
	source string
	cause  error
}

func (e *deliveryError) Unwrap() error { return e.cause }

func (e *deliveryError) Error() string {
	return fmt.Sprintf("%s has not arrived from the hub: %v", e.source, e.cause)
}

// contentCache fetches each piece of content once, and keeps a copy in the
// cluster so that the engine can restart without the hub.
type contentCache struct {
	mailbox Mailbox
	local   content.Store

	// copying is held for writing while unneeded copies are deleted.
	copying sync.RWMutex

	mu sync.Mutex
	// fetches holds content in memory until the engine is next idle.
	fetches map[string]*fetch
	// copies is what the cluster may hold. It is nil until that has been listed once.
	copies sets.Set[string]
	// uncopied holds what the cluster has refused to store so far.
	uncopied map[string][]byte
}

type fetch struct {
	sync.Mutex
	data []byte
}

func newContentCache(mailbox Mailbox, local content.Store) *contentCache {
	return &contentCache{mailbox: mailbox, local: local, fetches: map[string]*fetch{}, uncopied: map[string][]byte{}}
}

func copyName(ref content.Ref) string {
	return "capstan-content-" + ref.Digest[:min(32, len(ref.Digest))]
}

func (c *contentCache) get(ctx context.Context, ref content.Ref) ([]byte, error) {
	if ref.IsInline() {
		return []byte(ref.Inline), ref.Verify([]byte(ref.Inline))
	}
	c.mu.Lock()
	f := c.fetches[ref.Digest]
	if f == nil {
		f = &fetch{}
		c.fetches[ref.Digest] = f
	}
	c.mu.Unlock()

	f.Lock()
	defer f.Unlock()
	if f.data != nil {
		return f.data, nil
	}
	copied := content.Ref{Digest: ref.Digest, Size: ref.Size, Name: copyName(ref)}
	data, err := c.local.Get(ctx, copied)
	if err != nil {
		if data, err = c.mailbox.Content(ctx, ref); err != nil {
			return nil, err
		}
		c.copy(ctx, copied.Name, data)
	}
	f.data = data
	return data, nil
}

func (c *contentCache) copy(ctx context.Context, name string, data []byte) {
	c.copying.RLock()
	defer c.copying.RUnlock()
	// A cluster that refuses writes must still be able to get the fix.
	_, err := c.local.Put(ctx, name, data)

	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		c.uncopied[name] = data
	}
	if c.copies != nil {
		c.copies.Insert(name)
	}
}

// retain empties the memory, makes the copies that are needed and missing, and deletes the rest.
func (c *contentCache) retain(ctx context.Context, needed func() []content.Ref) error {
	c.copying.Lock()
	defer c.copying.Unlock()
	names := sets.New[string]()
	for _, ref := range needed() {
		names.Insert(copyName(ref))
	}

	// Holding copying keeps uncopied still.
	for name, data := range c.uncopied {
		if names.Has(name) {
			if _, err := c.local.Put(ctx, name, data); err != nil {
				return err
			}
		}
		delete(c.uncopied, name)
	}

	c.mu.Lock()
	clear(c.fetches)
	tidy := c.copies != nil && names.IsSuperset(c.copies)
	c.mu.Unlock()
	if tidy {
		return nil
	}
	if err := c.local.Retain(ctx, names.UnsortedList()...); err != nil {
		return fmt.Errorf("deleting unneeded content: %w", err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.copies = names
	return nil
}

// decodePart returns a part's content, verified.
func decodePart[T plan.Objects | plan.Release](ctx context.Context, cache *contentCache, part plan.Part) (*T, error) {
	data, err := cache.get(ctx, part.Content)
	value := new(T)
	if err == nil {
		err = json.Unmarshal(data, value)
	}
	if err != nil {
		return nil, &deliveryError{source: part.Source, cause: err}
	}
	return value, nil
}
