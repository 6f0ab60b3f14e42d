package inputs

import (
	"errors"
	"time"

	"capstan.dev/capstan/pkg/metrics"
	"capstan.dev/capstan/pkg/source"
)

// FetchObserver is told of each fetch and each poll.
type FetchObserver func(from metrics.Source, took time.Duration, err error)

// OnFetch must be called before the first read, if at all.
func (l *Live) OnFetch(observer FetchObserver) {
	l.charts.observer, l.trees.observer = observer, observer
}

func (o FetchObserver) chart(began time.Time, err error) {
	if o != nil {
		o(metrics.Chart, time.Since(began), err)
	}
}

func (o FetchObserver) tree(origin source.Origin, began time.Time, err error) {
	from := metrics.Artifact
	if origin.Git != nil {
		from = metrics.Git
	}
	if errors.Is(err, source.ErrUnchanged) {
		err = nil
	}
	if o != nil {
		o(from, time.Since(began), err)
	}
}
