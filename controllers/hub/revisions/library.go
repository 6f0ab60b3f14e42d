// Package revisions stores profiles' revisions, and knows which is each profile's current one.
package revisions

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/clock"
	"k8s.io/utils/lru"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/render"
)

const (
	namePrefix = "revision-"
	idLength   = 12
)

// Library keeps revisions in the system namespace, which no agent or tenant can read.
type Library struct {
	// Depot is exposed for the collection of garbage.
	Depot   *content.Depot
	decoded *lru.Cache

	mu      sync.Mutex
	current map[fleet.ProfileID]current
}

type current struct {
	uid        types.UID
	generation int64
	id         string
}

// NewLibrary returns a Library whose ids are keyed hashes, and so say nothing about the Secrets in a revision.
func NewLibrary(secrets corev1client.SecretsGetter, key content.Key, clock clock.PassiveClock) *Library {
	name := func(digest string) string { return ContentName(key.Name(digest)[:idLength]) }
	return &Library{Depot: content.NewDepot(secrets, name, clock), decoded: lru.New(256), current: map[fleet.ProfileID]current{}}
}

// ContentName returns the name of the content that holds a revision.
func ContentName(id string) string { return namePrefix + id }

// IsContentName reports whether content with this name holds a revision.
func IsContentName(name string) bool { return strings.HasPrefix(name, namePrefix) }

// Publish stores a revision as the profile's current one, and returns its id.
func (l *Library) Publish(ctx context.Context, profile configv1.AnyProfile, revision *render.Revision) (string, error) {
	data, err := json.Marshal(revision)
	if err != nil {
		return "", err
	}
	ref, err := l.Depot.Put(ctx, mailbox.SystemNamespace, data)
	if err != nil {
		return "", fmt.Errorf("storing the revision: %w", err)
	}
	id := strings.TrimPrefix(ref.Name, namePrefix)
	l.decoded.Add(id, revision)

	l.mu.Lock()
	defer l.mu.Unlock()
	l.current[revision.Profile] = current{uid: profile.GetUID(), generation: profile.GetGeneration(), id: id}
	return id, nil
}

// Current returns the id of a profile's latest revision, and whether that is of its present spec.
func (l *Library) Current(profile configv1.AnyProfile) (id string, upToDate bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if latest, found := l.current[fleet.ProfileIDOf(profile)]; found && latest.uid == profile.GetUID() {
		return latest.id, latest.generation >= profile.GetGeneration()
	}
	status := profile.GetStatus()
	return status.Revision, status.Revision != "" && status.ObservedGeneration == profile.GetGeneration()
}

// Forget is told of a profile that is gone.
func (l *Library) Forget(profile fleet.ProfileID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.current, profile)
}

// Load returns a revision, which must not be changed. It gives content.ErrMissing or content.ErrCorrupt for one that is lost.
func (l *Library) Load(ctx context.Context, id string) (*render.Revision, error) {
	if cached, found := l.decoded.Get(id); found {
		return cached.(*render.Revision), nil
	}
	if len(id) != idLength {
		return nil, fmt.Errorf("revision %q: %w", id, content.ErrMissing)
	}
	data, err := l.Depot.Get(ctx, mailbox.SystemNamespace, ContentName(id))
	revision := &render.Revision{}
	if err == nil {
		err = json.Unmarshal(data, revision)
	}
	if err != nil {
		return nil, fmt.Errorf("revision %s: %w", id, err)
	}
	l.decoded.Add(id, revision)
	return revision, nil
}
