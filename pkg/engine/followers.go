package engine

import (
	"context"

	"k8s.io/apimachinery/pkg/util/sets"

	"capstan.dev/capstan/pkg/task"
)

// keepFollowers runs follow for each key that wanted returns, for as long as it
// does. wanted is called with the engine locked, whenever the inventory or an order may have changed.
func keepFollowers[K comparable](ctx context.Context, e *Engine, wanted func() sets.Set[K], follow func(context.Context, K)) {
	stops := map[K]func(){}
	for ctx.Err() == nil {
		stirred := e.stirred.Next()
		var keys sets.Set[K]
		e.locked(func() { keys = wanted() })
		for key, stop := range stops {
			if !keys.Has(key) {
				stop()
				delete(stops, key)
			}
		}
		for key := range keys {
			if stops[key] == nil {
				stops[key] = task.Start(ctx, func(ctx context.Context) { follow(ctx, key) })
			}
		}
		select {
		case <-stirred:
		case <-ctx.Done():
		}
	}
	for _, stop := range stops {
		stop()
	}
}
