// Package revisions stores profiles' revisions, and knows which of them each profile stands behind.
package revisions

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/clock"
	"k8s.io/utils/lru"

	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/render"
)

// Library keeps revisions, and clusters' own content, in the system namespace, which no agent or tenant can read.
type Library struct {
	// Depot is exposed for the collection of garbage.
	Depot *content.Depot
	key   content.Key

	revisions      shelf[render.Revision]
	clusterContent shelf[render.ClusterContent]

	// listeners are added before the controllers start.
	listeners []func(fleet.ProfileID)

	mu        sync.Mutex
	published map[fleet.ProfileID]published
}

// NewLibrary returns a Library whose ids are keyed hashes, and so say nothing about the Secrets in a revision.
func NewLibrary(secrets corev1client.SecretsGetter, key content.Key, clock clock.PassiveClock) *Library {
	depot := content.NewDepot(secrets, key.RevisionName, clock)
	return &Library{
		Depot: depot, key: key, published: map[fleet.ProfileID]published{},
		revisions:      shelf[render.Revision]{what: "revision", depot: depot, decoded: lru.New(256)},
		clusterContent: shelf[render.ClusterContent]{what: "cluster content", depot: depot, decoded: lru.New(1024)},
	}
}

// ContentName returns the name of the content that holds a revision, or a cluster's content.
func ContentName(id string) string { return content.RevisionPrefix + unsealed(id) }

// Store stores a revision, and returns its id.
func (l *Library) Store(ctx context.Context, revision *render.Revision) (string, error) {
	return l.revisions.put(ctx, revision)
}

// Load returns a revision, which must not be changed. It gives content.ErrMissing or content.ErrCorrupt for one that is lost.
func (l *Library) Load(ctx context.Context, id string) (*render.Revision, error) {
	return l.revisions.get(ctx, id)
}

// StoreClusterContent is Store for what a profile names per cluster. The id of nil is empty.
func (l *Library) StoreClusterContent(ctx context.Context, profile fleet.ProfileID, frozen *render.ClusterContent) (string, error) {
	if frozen == nil {
		return "", nil
	}
	stored, err := l.clusterContent.put(ctx, frozen)
	if err != nil {
		return "", err
	}
	return l.seal(profile, stored), nil
}

// LoadClusterContent undoes StoreClusterContent, and fails as Load does.
func (l *Library) LoadClusterContent(ctx context.Context, id string) (*render.ClusterContent, error) {
	if id == "" {
		return nil, nil
	}
	return l.clusterContent.get(ctx, unsealed(id))
}

// Owns reports whether an id is empty, or that of cluster content which was stored for the profile.
func (l *Library) Owns(profile fleet.ProfileID, id string) bool {
	return id == "" || id == l.seal(profile, unsealed(id))
}

// seal ties content to a profile, so that no other's summary can be made to name it.
func (l *Library) seal(profile fleet.ProfileID, stored string) string {
	return stored + "-" + l.key.Name(profile.String() + " " + stored)[:content.RevisionIDLength]
}

func unsealed(id string) string {
	stored, _, _ := strings.Cut(id, "-")
	return stored
}

// shelf stores values as JSON, and keeps the latest of them decoded.
type shelf[T any] struct {
	what    string
	depot   *content.Depot
	decoded *lru.Cache
}

func (s shelf[T]) put(ctx context.Context, value *T) (string, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	ref, err := s.depot.Put(ctx, mailbox.SystemNamespace, data)
	if err != nil {
		return "", fmt.Errorf("storing the %s: %w", s.what, err)
	}
	id := strings.TrimPrefix(ref.Name, content.RevisionPrefix)
	s.decoded.Add(id, value)
	return id, nil
}

func (s shelf[T]) get(ctx context.Context, id string) (*T, error) {
	if cached, found := s.decoded.Get(id); found {
		return cached.(*T), nil
	}
	if len(id) != content.RevisionIDLength || strings.Trim(id, "0123456789abcdef") != "" {
		return nil, fmt.Errorf("%s %q: %w", s.what, id, content.ErrMissing)
	}
	data, err := s.depot.Get(ctx, mailbox.SystemNamespace, ContentName(id))
	value := new(T)
	if err == nil {
		err = json.Unmarshal(data, value)
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", s.what, id, err)
	}
	s.decoded.Add(id, value)
	return value, nil
}
