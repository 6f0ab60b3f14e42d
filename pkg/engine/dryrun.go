package engine

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"capstan.dev/capstan/pkg/broadcast"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/task"
)

const (
	// dryRunRefresh is how often a dry run is repeated, for the changes that others make to the cluster.
	dryRunRefresh = time.Minute

	// dryRunSpacing is the least time between two that follow from changes in ownership or in the served APIs.
	dryRunSpacing = time.Second
)

// dryRun keeps predicting what one entry's proposed features would change. It is
// no run: it claims nothing, and writes neither to the cluster nor to the inventory.
type dryRun struct {
	profile  plan.Profile
	proposed []plan.Feature
	refresh  string
	cancel   func()
	began    time.Time

	// renders belongs to its goroutine.
	renders map[inventory.ID]chartRender

	// predictions is guarded by Engine.mu, and nil until the first has been made.
	predictions []plan.Prediction
}

// followDryRuns has a dryRun for each entry that asks for one, until ctx ends.
func (e *Engine) followDryRuns(ctx context.Context, annexes Annexes) {
	var running sync.WaitGroup
	defer running.Wait()
	var predicted broadcast.Signal
	var told *plan.Predictions
	var followed *plan.Plan
	for dryRuns := map[plan.Profile]*dryRun{}; ; {
		changed, news := e.changed.Next(), predicted.Next()
		var current *plan.Plan
		if e.locked(func() { current = e.plan }); current != followed {
			followed = current
			for _, d := range renew(dryRuns, current) {
				ctx, cancel := context.WithCancel(ctx)
				d.cancel = cancel
				running.Go(func() { e.keepPredicting(ctx, d, predicted.Notify) })
			}
		}

		var overdue <-chan time.Time
		if all, awaited := e.gatherPredictions(dryRuns); awaited > 0 {
			overdue = time.After(awaited)
		} else if !reflect.DeepEqual(all, told) {
			told = all
			annexes.SetPredictions(all)
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-news:
		case <-overdue:
		}
	}
}

// renew ends the dry runs that a Plan no longer asks for, and adds and returns those that are new.
func renew(dryRuns map[plan.Profile]*dryRun, p *plan.Plan) (added []*dryRun) {
	for profile, d := range dryRuns {
		if entry := p.Entry(profile); entry == nil || !entry.DryRun || entry.Refresh != d.refresh || !reflect.DeepEqual(entry.Proposed, d.proposed) {
			d.cancel()
			delete(dryRuns, profile)
		}
	}
	for _, entry := range p.Entries {
		if entry.DryRun && len(entry.Proposed) > 0 && dryRuns[entry.Profile] == nil {
			d := &dryRun{profile: entry.Profile, proposed: entry.Proposed, refresh: entry.Refresh, began: time.Now(), renders: map[inventory.ID]chartRender{}}
			dryRuns[entry.Profile], added = d, append(added, d)
		}
	}
	return added
}

// gatherPredictions also says how much longer a missing one is worth waiting for, so that a restart takes nothing back.
func (e *Engine) gatherPredictions(dryRuns map[plan.Profile]*dryRun) (all *plan.Predictions, awaited time.Duration) {
	e.mu.Lock()
	defer e.mu.Unlock()
	all = &plan.Predictions{}
	for _, profile := range slices.SortedFunc(maps.Keys(dryRuns), plan.Profile.Compare) {
		d := dryRuns[profile]
		if all.Features = append(all.Features, d.predictions...); d.predictions == nil {
			awaited = max(awaited, annexPatience-time.Since(d.began))
		}
	}
	return all, awaited
}

func (e *Engine) keepPredicting(ctx context.Context, d *dryRun, notify func()) {
	for retries := task.Delays(dryRunSpacing, dryRunRefresh); ; {
		apisChanged, f := e.view.Changed(), e.newForecast(d)
		predictions := f.predict(ctx)
		if ctx.Err() != nil {
			return
		}
		e.locked(func() { d.predictions = predictions })
		notify()

		refresh := dryRunRefresh
		if slices.ContainsFunc(predictions, func(p plan.Prediction) bool { return p.Error != "" }) {
			refresh = retries.Step()
		}
		if !e.awaitOutdated(ctx, f, apisChanged, time.After(refresh)) {
			return
		}
	}
}

// awaitOutdated returns true when a forecast is to be made again, and false if ctx ends first.
func (e *Engine) awaitOutdated(ctx context.Context, f *forecast, apisChanged <-chan struct{}, refresh <-chan time.Time) bool {
	for task.Pause(ctx, dryRunSpacing) {
		changed, outdated := e.changed.Next(), false
		e.locked(func() {
			for id, standing := range f.standings {
				outdated = outdated || e.standingOf(id) != standing
			}
		})
		if outdated {
			return true
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-apisChanged:
			return true
		case <-refresh:
			return true
		}
	}
	return false
}

// standingOf changes when an item is deployed or changes hands, or its holder gives it up. The engine must be locked.
func (e *Engine) standingOf(id inventory.ID) string {
	var standings []string
	for _, holding := range e.inventory.Holdings(id) {
		record := e.inventory.Records[holding.Owner]
		standings = append(standings, fmt.Sprint(holding.Owner, record.Feature.Hash, record.Complete, e.defends(holding, id)))
	}
	slices.Sort(standings)
	return fmt.Sprint(standings)
}
