// Package sight knows which of the hub's caches have lost their watch.
//
// Each informer reconnects by its own back-off, so after an outage one kind can
// be current while another is a minute old. New labels beside an old selector
// describe a fleet that nobody asked for, and must not be acted on.
package sight

import (
	"context"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

const (
	// blink is the longest gap that is no outage: a healthy watch is renewed every few minutes.
	blink = 250 * time.Millisecond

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

func (g *gap) matters(now time.Time) bool {
	if g.ended.IsZero() {
		return now.Sub(g.began) > blink
	}
	return g.ended.Sub(g.began) > blink && now.Sub(g.ended) < CatchUp
}

// source is where one informer gets its objects.
type source struct {
	sight *Sight
	kind  string
	inner toolscache.ListerWatcherWithContext

	// noteEnd notes, once, that the latest watch has ended. It belongs to the informer's goroutine.
	noteEnd func()
}

func (s *source) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	s.noteEnd()
	inner, err := s.inner.WatchWithContext(ctx, options)
	if err != nil {
		return nil, err
	}
	noteEnd := sync.OnceFunc(func() { s.lost(ctx) })
	s.noteEnd = noteEnd

	// A watch that stands in for a list is of no use until it has sent all that there is.
	if !ptr.Deref(options.SendInitialEvents, false) {
		s.regained()
	}
	events := make(chan watch.Event)
	outer := watch.NewProxyWatcher(events)
	go func() {
		defer close(events)
		defer noteEnd()
		defer inner.Stop()
		for {
			select {
			case event, open := <-inner.ResultChan():
				if !open {
					return
				}
				if endsInitialEvents(event) {
					s.regained()
				}
				select {
				case events <- event:
				case <-outer.StopChan():
				}
			case <-outer.StopChan():
				return
			}
		}
	}()
	return outer, nil
}

func endsInitialEvents(event watch.Event) bool {
	object, ok := event.Object.(metav1.Object)
	return ok && event.Type == watch.Bookmark && object.GetAnnotations()[metav1.InitialEventsAnnotationKey] == "true"
}

func (s *source) lost(lifetime context.Context) {
	s.sight.mu.Lock()
	defer s.sight.mu.Unlock()
	// A watch that fails at once, as an expired one does, has not ended the outage.
	if last, now := s.sight.gaps[s], s.sight.clock.Now(); last != nil && (last.ended.IsZero() || now.Sub(last.ended) < CatchUp) {
		last.ended = time.Time{}
	} else {
		s.sight.gaps[s] = &gap{began: now, lifetime: lifetime}
	}
}

func (s *source) regained() {
	s.sight.mu.Lock()
	defer s.sight.mu.Unlock()
	if last := s.sight.gaps[s]; last != nil {
		last.ended = s.sight.clock.Now()
	}
}
