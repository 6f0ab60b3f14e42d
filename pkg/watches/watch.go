package watches

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	kubewatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"

	"capstan.dev/capstan/pkg/task"
)

const (
	pageSize = 500

	// soundWatch is how long a watch must last for its end to count as routine.
	soundWatch = 10 * time.Second

	// tooLargeDelay spaces the lists of a query that selects too much, since each reads all that may be held.
	tooLargeDelay = 2 * time.Minute
)

// watch follows one query.
type watch[T any] struct {
	pool   *Pool[T]
	query  Query
	stop   func()
	joined Bell

	views   map[*View[T]]bool
	objects map[cache.ObjectName]T
	err     error
	// bytes is the weight of the objects. It belongs to run.
	bytes int

	// arrivals counts the views. tried and listed are that count as it was at
	// the start of the last list that ended, and of the last that succeeded.
	arrivals, tried, listed int
}

func relistDelays() *wait.Backoff { return task.Delays(250*time.Millisecond, 20*time.Second) }

// run lists for each newcomer and after each break. A kind that can be listed but not watched is thereby polled.
func (w *watch[T]) run(ctx context.Context) {
	for delays := relistDelays(); ctx.Err() == nil; {
		version, err := w.list(ctx)
		for err == nil {
			began := time.Now()
			version = w.follow(ctx, version)
			if time.Since(began) < soundWatch {
				break
			}
			if delays = relistDelays(); version == "" {
				break
			}
		}
		delay := delays.Step()
		if isTooLarge(err) {
			delay = tooLargeDelay
		}
		select {
		case <-ctx.Done():
		case <-w.joined:
		case <-time.After(delay):
		}
	}
}

func (w *watch[T]) endpoint() (dynamic.ResourceInterface, metav1.ListOptions) {
	options := metav1.ListOptions{LabelSelector: w.query.Labels}
	if w.query.Name != "" {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", w.query.Name).String()
	}
	return w.query.Client.Resource(w.query.Resource).Namespace(w.query.Namespace), options
}

// list answers all views that have arrived so far, and returns the version to watch from.
func (w *watch[T]) list(ctx context.Context) (string, error) {
	w.pool.mu.Lock()
	arrivals := w.arrivals
	select {
	case <-w.joined:
	default:
	}
	w.pool.mu.Unlock()

	objects, version, err := w.read(ctx)
	w.change(func() {
		if w.tried, w.err = arrivals, err; err == nil {
			w.listed, w.objects = arrivals, objects
		} else if isTooLarge(err) {
			w.listed, w.objects = 0, nil
		}
	})
	return version, err
}

func (w *watch[T]) read(ctx context.Context) (map[cache.ObjectName]T, string, error) {
	objects := map[cache.ObjectName]T{}
	endpoint, options := w.endpoint()
	for options.Limit, w.bytes = pageSize, 0; ; {
		page, err := endpoint.List(ctx, options)
		if err != nil {
			return nil, "", err
		}
		for i := range page.Items {
			kept := w.pool.keep(&page.Items[i])
			objects[cache.MetaObjectToName(&page.Items[i])] = kept
			if w.bytes += w.pool.weigh(kept); w.bytes > w.pool.maxBytes {
				return nil, "", &tooLargeError{objects: len(objects), bytes: w.bytes, limit: w.pool.maxBytes}
			}
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return objects, page.GetResourceVersion(), nil
		}
	}
}

// follow returns the version to go on from, or "" if a list must come first.
func (w *watch[T]) follow(ctx context.Context, version string) string {
	endpoint, options := w.endpoint()
	options.ResourceVersion, options.AllowWatchBookmarks = version, true
	watcher, err := endpoint.Watch(ctx, options)
	if err != nil {
		return ""
	}
	defer watcher.Stop()
	for {
		select {
		case <-ctx.Done():
			return ""
		case <-w.joined:
			w.joined.ring()
			return ""
		case event, open := <-watcher.ResultChan():
			if !open {
				return version
			}
			live, ok := event.Object.(*unstructured.Unstructured)
			if !ok || event.Type == kubewatch.Error {
				return ""
			}
			version = live.GetResourceVersion()
			if w.note(event.Type, live); w.bytes > w.pool.maxBytes {
				return ""
			}
		}
	}
}

func (w *watch[T]) note(event kubewatch.EventType, live *unstructured.Unstructured) {
	name := cache.MetaObjectToName(live)
	if former, held := w.objects[name]; held {
		w.bytes -= w.pool.weigh(former)
	}
	switch event {
	case kubewatch.Added, kubewatch.Modified:
		kept := w.pool.keep(live)
		w.bytes += w.pool.weigh(kept)
		w.change(func() { w.objects[name] = kept })
	case kubewatch.Deleted:
		w.change(func() { delete(w.objects, name) })
	}
}

func (w *watch[T]) change(edit func()) {
	w.pool.mu.Lock()
	defer w.pool.mu.Unlock()
	edit()
	for view := range w.views {
		view.bell.ring()
	}
}
