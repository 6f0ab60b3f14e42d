// Package sight knows which of the hub's caches have lost their watch.
//
// Each informer reconnects by its own back-off, so after an outage one kind can
// be current while another is old. New labels beside an old selector
// describe a fleet that nobody asked for, and must not be acted on.
package sight

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

const (
	// blink is the longest gap that is no outage: a healthy watch is renewed every few minutes.
	blink = 250 * time.Millisecond

	// absence is the shortest gap that is taken off clusters' deadlines. A busy hub has shorter ones now and then, which must not put those off for good.
	absence = 5 * time.Second

	// CatchUp is the time allowed, after an outage, for what was missed to arrive and be noticed.
	CatchUp = 500 * time.Millisecond
)

// SelectingKinds decide, with a cluster's own kind, whether a profile is for that cluster.
var SelectingKinds = []string{"ClusterProfile", "Profile", "ClusterSet", "Set"}

// Sight follows the watches of a cache.
type Sight struct {
	scheme *runtime.Scheme
	clock  clock.PassiveClock

	mu sync.Mutex
	// gaps holds the latest of each informer that has had one.
	gaps map[*source]*gap
}

// gap is a time without a watch.
type gap struct {
	began time.Time
	// ended is zero while it lasts.
	ended time.Time
	// lifetime ends when the informer is removed.
	lifetime context.Context //nolint:containedctx // See above.
}

// New returns a Sight, whose NewInformer must be given to the cache.
func New(scheme *runtime.Scheme, clock clock.PassiveClock) *Sight {
	return &Sight{scheme: scheme, clock: clock, gaps: map[*source]*gap{}}
}

// NewInformer is for cache.Options.
func (s *Sight) NewInformer(inner toolscache.ListerWatcher, object runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	kind, _ := apiutil.GVKForObject(object, s.scheme) // The cache has resolved it already.
	followed := &source{sight: s, kind: kind.Kind, inner: toolscache.ToListerWatcherWithContext(inner), noteEnd: func() {}}
	return toolscache.NewSharedIndexInformer(&toolscache.ListWatch{
		ListWithContextFunc: followed.inner.ListWithContext, WatchFuncWithContext: followed.watch,
	}, object, resync, indexers)
}

// Behind returns one of the kinds whose cache may have missed changes, or else nothing.
func (s *Sight) Behind(kinds ...string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for source, gap := range s.gaps {
		if gap.lifetime.Err() != nil {
			delete(s.gaps, source)
		} else if gap.matters(s.clock.Now()) && slices.Contains(kinds, source.kind) {
			return source.kind
		}
	}
	return ""
}

// Since returns since when the kinds have been watched without a long gap: now during one, and the zero time if there has been none lately.
func (s *Sight) Since(kinds ...string) (since time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for source, gap := range s.gaps {
		ended := cmp.Or(gap.ended, s.clock.Now())
		if gap.lifetime.Err() == nil && ended.Sub(gap.began) >= absence && ended.After(since) && slices.Contains(kinds, source.kind) {
			since = ended
		}
	}
	return since
}

func (g *gap) matters(now time.Time) bool {
	if g.ended.IsZero() {
		return now.Sub(g.began) > blink
	}
	return g.ended.Sub(g.began) > blink && now.Sub(g.ended) < CatchUp
}
