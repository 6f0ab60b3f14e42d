package inputs

import (
	"context"
	"fmt"
	"sync"
	"time"

	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/render"
	"capstan.dev/capstan/pkg/source"
	"capstan.dev/capstan/pkg/task"
)

const (
	// An answer is kept this long, for all who ask together. After that it lives in their revisions.
	exactVersionLife = 10 * time.Minute
	rangeLife        = 10 * time.Second

	firstRetryDelay = 500 * time.Millisecond
	maxRetryDelay   = 20 * time.Second
)

// chartFetcher fetches in the background, so that a slow repository holds no worker.
type chartFetcher struct {
	lifetime     context.Context //nolint:containedctx // A fetch outlives the reconcile that asked for it.
	repositories *source.Charts
	depot        *content.Depot
	key          content.Key
	tracker      *tracker
	turns        *turns
	observer     FetchObserver

	mu      sync.Mutex
	fetches map[string]*chartFetch
}

// chartFetch holds the latest answer to one request. While a failure is retried, it is still the answer.
type chartFetch struct {
	chart plan.Chart
	err   error
}

// Chart implements render.Inputs.
func (r *Reader) Chart(ctx context.Context, request source.ChartRequest, known []plan.Chart) (plan.Chart, error) {
	f := r.live.charts
	r.live.confine(&request.Access)
	id := f.idOf(request)
	for _, chart := range known {
		if chart.Request != id {
			continue
		}
		if stored, err := f.depot.Has(ctx, mailbox.ContentNamespace, chart.Archive); stored || err != nil {
			return chart, err
		}
	}

	id += request.Resolved
	r.Note(chartKey(id))
	fetch, answer := f.answer(id, request)
	if answer.err != nil {
		return plan.Chart{}, answer.err
	}
	if stored, err := f.depot.Has(ctx, mailbox.ContentNamespace, answer.chart.Archive); stored || err != nil {
		return answer.chart, err
	}
	f.forget(id, fetch)
	_, answer = f.answer(id, request)
	return answer.chart, answer.err
}

// idOf is keyed, since agents see it and it covers a password.
func (f *chartFetcher) idOf(request source.ChartRequest) string {
	return f.key.Name(content.DigestOf(request))
}

func chartKey(id string) render.SourceKey { return render.SourceKey{Kind: "chart", Name: id} }

func (f *chartFetcher) answer(id string, request source.ChartRequest) (*chartFetch, chartFetch) {
	f.mu.Lock()
	defer f.mu.Unlock()
	fetch := f.fetches[id]
	if fetch == nil {
		fetch = &chartFetch{err: render.ErrPending}
		f.fetches[id] = fetch
		go f.pursue(id, request, fetch)
	}
	return fetch, *fetch
}

func (f *chartFetcher) forget(id string, fetch *chartFetch) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.fetches[id] == fetch {
		delete(f.fetches, id)
	}
}

// pursue fetches until it succeeds, or nobody wants the chart any more.
func (f *chartFetcher) pursue(id string, request source.ChartRequest, fetch *chartFetch) {
	delays := task.Delays(firstRetryDelay, maxRetryDelay)
	for {
		chart, err := f.fetch(request)
		if f.lifetime.Err() != nil {
			return
		}
		f.mu.Lock()
		changed := err == nil || err.Error() != fetch.err.Error()
		fetch.chart, fetch.err = chart, err
		f.mu.Unlock()
		if changed {
			f.tracker.changed(chartKey(id))
		}
		if err == nil {
			life := rangeLife
			if source.IsExactVersion(request.Version) {
				life = exactVersionLife
			}
			time.AfterFunc(life, func() { f.forget(id, fetch) })
			return
		}

		if !task.Pause(f.lifetime, delays.Step()) {
			return
		}
		if !f.tracker.isRead(chartKey(id)) {
			f.forget(id, fetch)
			// For a reader that came between the check and now, and got the old failure.
			f.tracker.changed(chartKey(id))
			return
		}
	}
}

func (f *chartFetcher) fetch(request source.ChartRequest) (plan.Chart, error) {
	defer f.turns.take(source.Origin{URL: request.RepositoryURL})()
	began := time.Now()
	fetched, err := f.repositories.Fetch(f.lifetime, request)
	f.observer.chart(began, err)
	if err != nil {
		return plan.Chart{}, &render.Error{Reason: plan.ReasonFetchFailed, Cause: err}
	}
	archive, err := f.depot.Put(f.lifetime, mailbox.ContentNamespace, fetched.Archive)
	if err != nil {
		return plan.Chart{}, &render.Error{Reason: plan.ReasonFetchFailed, Cause: fmt.Errorf("chart %s %s: %w", fetched.Name, fetched.Version, err)}
	}
	archive.Shared = true
	return plan.Chart{Request: f.idOf(request), Name: fetched.Name, Version: fetched.Version, Archive: archive}, nil
}
