package engine

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/task"
)

const (
	// holdingsDelay is how long the inventory must have been still. Each account costs the hub two large writes.
	holdingsDelay = time.Second

	// annexPatience is how long an annex is held back for work that is under way.
	annexPatience = 5 * time.Second
)

// Annexes takes the accounts that travel apart from the Report. Its methods must not block.
type Annexes interface {
	SetHoldings(*plan.Holdings)
	SetPredictions(*plan.Predictions)
}

// KeepAnnexes tells what the cluster holds, and carries out the Plan's dry runs, until ctx ends. It is called beside Run.
func (e *Engine) KeepAnnexes(ctx context.Context, annexes Annexes) {
	// Before the hub's Plan is known, an annex could only take back what the last one said.
	for informed := false; ; {
		stirred := e.stirred.Next()
		if e.locked(func() { informed = e.informed && e.plan != nil }); informed {
			break
		}
		select {
		case <-stirred:
		case <-ctx.Done():
			return
		}
	}
	var keeping sync.WaitGroup
	keeping.Go(func() { e.tellHoldings(ctx, annexes) })
	keeping.Go(func() { e.followDryRuns(ctx, annexes) })
	keeping.Wait()
}

func (e *Engine) tellHoldings(ctx context.Context, annexes Annexes) {
	var told *plan.Holdings
	for e.awaitLull(ctx) {
		stirred := e.stirred.Next()
		if holdings := e.Holdings(); !reflect.DeepEqual(holdings, told) {
			told = holdings
			annexes.SetHoldings(holdings)
		}
		select {
		case <-stirred:
		case <-ctx.Done():
		}
	}
}

// awaitLull waits, though not for long, until the inventory is still. It returns false if ctx ends first.
func (e *Engine) awaitLull(ctx context.Context) bool {
	for began, left := time.Now(), time.Duration(0); task.Pause(ctx, left); {
		var lastEdit time.Time
		e.locked(func() { lastEdit = e.edits.last })
		if left = min(holdingsDelay-time.Since(lastEdit), annexPatience-time.Since(began)); left <= 0 {
			return true
		}
	}
	return false
}

// Holdings returns what each feature has deployed and still owns.
func (e *Engine) Holdings() *plan.Holdings {
	e.mu.Lock()
	defer e.mu.Unlock()
	holdings := &plan.Holdings{}
	for owner, record := range e.inventory.Records {
		if items := deployedItems(record.Items); len(items) > 0 && owner != leftovers {
			holdings.Features = append(holdings.Features, plan.Holding{Profile: owner.Profile, ID: owner.Feature, AppliedAt: record.AppliedAt, Items: items})
		}
	}
	slices.SortFunc(holdings.Features, func(a, b plan.Holding) int {
		return cmp.Or(a.Profile.Compare(b.Profile), cmp.Compare(a.ID, b.ID))
	})
	return holdings
}

// deployedItems leaves out what is listed only because it is about to be made.
func deployedItems(items inventory.Items) (held []plan.Held) {
	for _, id := range items.InOrder() {
		switch item := items[id]; {
		case item.Release != nil && item.Release.ChartName != "":
			held = append(held, plan.Held{
				ObjectName: plan.ObjectName{Namespace: id.Namespace, Name: id.Name}, Version: item.Release.ChartVersion, Chart: item.Release.ChartName,
			})
		case item.Release == nil && item.UID != "":
			held = append(held, plan.Held{ObjectName: plan.ObjectName(id), Version: item.Version})
		}
	}
	return held
}
