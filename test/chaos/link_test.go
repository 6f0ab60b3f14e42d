package chaos

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"capstan.dev/capstan/test/sandbox"
)

// meddler answers a request in the API server's place, or passes it on.
type meddler func(w http.ResponseWriter, r *http.Request, next http.Handler)

// link is a route on which faults come and go, and may overlap.
type link struct {
	front *sandbox.Front

	// latency is in nanoseconds, and delays counts the times that it was felt.
	latency, delays atomic.Int64

	mu       sync.Mutex
	cuts     int
	meddlers []*meddler
	watches  map[*http.Request]context.CancelFunc
}

func newLink(front *sandbox.Front) *link {
	l := &link{front: front, watches: map[*http.Request]context.CancelFunc{}}
	front.Intercept(func(server http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { l.serve(slowWriter{w, l}, r, server) })
	})
	return l
}

func (l *link) serve(w http.ResponseWriter, r *http.Request, handler http.Handler) {
	l.delay()
	l.mu.Lock()
	for _, meddle := range l.meddlers {
		next := handler
		handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*meddle)(w, r, next) })
	}
	l.mu.Unlock()
	if !isWatch(r) {
		handler.ServeHTTP(w, r)
		return
	}

	ctx, end := context.WithCancel(r.Context())
	l.mu.Lock()
	l.watches[r] = end
	l.mu.Unlock()
	defer func() {
		if ctx.Err() != nil {
			_ = recover() // The proxy would reset the stream, where a server ends it in good order.
		}
		end()
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.watches, r)
	}()
	handler.ServeHTTP(w, r.WithContext(ctx))
}

// meddle has a meddler see each request until the returned function is called.
func (l *link) meddle(m meddler) (stop func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.meddlers = append(l.meddlers, &m)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.meddlers = slices.DeleteFunc(l.meddlers, func(other *meddler) bool { return other == &m })
	}
}

func (l *link) cut() (mend func()) {
	l.mu.Lock()
	l.cuts++
	l.mu.Unlock()
	l.front.Cut()
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.cuts--; l.cuts == 0 {
			l.front.Mend()
		}
	}
}

func (l *link) endWatches(which func(*http.Request) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for request, end := range l.watches {
		if which(request) {
			end()
		}
	}
}

func (l *link) delay() {
	if latency := time.Duration(l.latency.Load()); latency > 0 {
		l.delays.Add(1)
		time.Sleep(latency)
	}
}

// slowWriter delays answers, and the events of watches that are open already.
type slowWriter struct {
	http.ResponseWriter
	link *link
}

func (w slowWriter) Write(data []byte) (int, error) {
	w.link.delay()
	return w.ResponseWriter.Write(data)
}

func (w slowWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func isWatch(r *http.Request) bool { return r.URL.Query().Get("watch") == "true" }

// isWork tells writes from reads, and from the heartbeats that would use up a fault meant for them.
func isWork(r *http.Request) bool {
	return r.Method != http.MethodGet && !strings.Contains(r.URL.Path, "/leases")
}
