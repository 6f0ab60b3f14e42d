package wire

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

// Watcher watches ClusterSummaries. The usual decoder goes over each event ten times, and this one twice.
type Watcher struct{ client rest.Interface }

// NewWatcher returns a Watcher.
func NewWatcher(config *rest.Config) (Watcher, error) {
	restClient, err := rest.UnversionedRESTClientFor(metadata.ConfigFor(config))
	return Watcher{restClient}, err
}

// NewInformer is the function of that name in a cache's options.
type NewInformer = func(toolscache.ListerWatcher, runtime.Object, time.Duration, toolscache.Indexers) toolscache.SharedIndexInformer

// Serving wraps a NewInformer, to take over the watch of ClusterSummaries.
// That watch is of all of them, so the options must not narrow the kind by selector or namespace.
func (w Watcher) Serving(newInformer NewInformer) NewInformer {
	return func(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
		if _, ok := kind.(*configv1.ClusterSummary); ok {
			source = &toolscache.ListWatch{ListWithContextFunc: toolscache.ToListerWithContext(source).ListWithContext, WatchFuncWithContext: w.watch}
		}
		return newInformer(source, kind, resync, indexers)
	}
}

func (w Watcher) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch, options.AllowWatchBookmarks = true, true
	var stream io.ReadCloser
	err := wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (opened bool, err error) {
		stream, err = w.client.Get().AbsPath("/apis", configv1.GroupVersion.String(), "clustersummaries").
			SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).
			SetHeader("Accept", runtime.ContentTypeJSON).Stream(ctx)
		// An informer that was told of a lost connection would read every summary again.
		if net.IsProbableEOF(err) || net.IsTimeout(err) {
			return false, nil
		}
		return true, err
	})
	if err != nil {
		return nil, err
	}
	reporter := apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")
	return watch.NewStreamWatcher(decoder{stream, bufio.NewReaderSize(stream, 64<<10)}, reporter), nil
}

type event[T any] struct {
	Type   watch.EventType `json:"type"`
	Object T               `json:"object"`
}

// decoder is a watch.Decoder for a stream in which each event is a line.
type decoder struct {
	stream io.Closer
	lines  *bufio.Reader
}

func (d decoder) Decode() (watch.EventType, runtime.Object, error) {
	line, err := d.lines.ReadBytes('\n')
	if err != nil {
		return "", nil, err
	}
	var change event[configv1.ClusterSummary]
	if err := json.Unmarshal(line, &change); change.Type != watch.Error {
		return change.Type, &change.Object, err
	}
	var failure event[metav1.Status]
	err = json.Unmarshal(line, &failure)
	return watch.Error, &failure.Object, err
}

func (d decoder) Close() { _ = d.stream.Close() }
