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

	// listeners are added before the controllers start.
	listeners []func(context.Context, fleet.ProfileID)

	mu      sync.Mutex
	current map[fleet.ProfileID]current
}

type current struct {
	uid        types.UID
	generation int64
	id         string
	stale      func() bool
}

// NewLibrary returns a Library whose ids are keyed hashes, and so say nothing about the Secrets in a revision.
func NewLibrary(secrets corev1client.SecretsGetter, key content.Key, clock clock.PassiveClock) *Library {
	name := func(digest string) string { return ContentName(key.Name(digest)[:idLength]) }
	return &Library{Depot: content.NewDepot(secrets, name, clock), decoded: lru.New(256), current: map[fleet.ProfileID]current{}}
}

// ContentName returns the name of the content that holds a revision.
func ContentName(id string) string { return namePrefix + id }

// OnPublish has a function called after each Publish.
func (l *Library) OnPublish(listener func(context.Context, fleet.ProfileID)) {
	l.listeners = append(l.listeners, listener)
}

// Publish stores a revision as the profile's current one, and returns its id. stale tells when its sources have changed.
func (l *Library) Publish(ctx context.Context, profile configv1.AnyProfile, revision *render.Revision, stale func() bool) (string, error) {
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
	l.current[revision.Profile] = current{uid: profile.GetUID(), generation: profile.GetGeneration(), id: id, stale: stale}
	l.mu.Unlock()
	for _, listener := range l.listeners {
		listener(ctx, revision.Profile)
	}
	return id, nil
}

// Current returns the id of a profile's latest revision, and whether that is known to be of its present spec and sources.
func (l *Library) Current(profile configv1.AnyProfile) (id string, upToDate bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if latest, found := l.current[fleet.ProfileIDOf(profile)]; found && latest.uid == profile.GetUID() {
		return latest.id, latest.generation >= profile.GetGeneration() && !latest.stale()
	}
	return profile.GetStatus().Revision, false
}

// Vouches reports whether a profile backs the revision that its summary names.
func (l *Library) Vouches(profile configv1.AnyProfile, summary *configv1.ClusterSummary) bool {
	current, _ := l.Current(profile)
	return summary.Spec.Revision == current || profile.GetSpec().SyncMode == configv1.SyncModeOneTime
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
