package sight

import (
	"context"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"capstan.dev/capstan/pkg/task"
)

const redial = time.Second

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
	inner, err := s.dial(ctx, options)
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

// dial waits out an API server that is down. An informer would back off to a minute
// meanwhile, and then wait as long again when the restarted server asks it to list anew.
func (s *source) dial(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	for {
		watcher, err := s.inner.WatchWithContext(ctx, options)
		if !utilnet.IsConnectionRefused(err) || !task.Pause(ctx, redial) {
			return watcher, err
		}
	}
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
