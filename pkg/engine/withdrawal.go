package engine

import (
	"context"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/inventory"
)

// withdraw gives up all that a feature holds, and forgets the feature.
func (e *Engine) withdraw(ctx context.Context, r *run) error {
	var held bool
	e.locked(func() {
		if record := e.inventory.Records[r.owner]; record != nil {
			held, record.Complete = true, false
			e.edited()
		}
	})
	if !held {
		return nil
	}
	// Best stored, so that a profile that returns after a crash is applied again; but never worth blocking removal.
	_ = e.commit(e.lifetime)

	if err := e.workerFor(r).vacate(ctx, r); err != nil {
		return err
	}
	e.locked(func() {
		if ctx.Err() == nil {
			delete(e.inventory.Records, r.owner)
			e.edited()
		}
	})
	_ = e.commit(e.lifetime)
	return nil
}

// vacate removes, leaves or abandons all that a run holds.
func (w *worker) vacate(ctx context.Context, r *run) error {
	if !r.order.removesAll() {
		return w.work(ctx, func() error { return w.leave(ctx, r) })
	}
	err := w.checkAccount(ctx, w.identity)
	switch {
	case is[*refusedError](err) && r.order.withdrawal != nil:
		return w.work(ctx, func() error { return w.abandonAll(ctx, r) })
	case err != nil:
	case r.owner.Feature == configv1.FeatureHelm:
		if err = w.abandonForbiddenReleases(ctx, r); err == nil {
			err = w.removeReleases(ctx, r)
		}
	default:
		err = w.work(ctx, func() error { return w.removeObjects(ctx, shelf{owner: r.owner}, keepNothing, true) })
	}
	if err != nil {
		return err
	}
	return w.awaitRemoved(ctx, r)
}

func keepNothing(inventory.ID) bool { return false }

// leave gives up ownership and removes nothing. It cannot fail, since it is also how a stuck removal is abandoned.
func (w *worker) leave(ctx context.Context, r *run) error {
	s, mayWrite := shelf{owner: r.owner}, w.checkAccount(ctx, w.identity) == nil
	for _, id := range w.unwanted(s, keepNothing) {
		item, ours := w.giveUp(s, id)
		if ours && mayWrite && !id.IsRelease() {
			if handle, live, err := w.find(ctx, id, item); err == nil && live != nil {
				_ = w.cluster().objects.Unmark(ctx, handle) // The label alone gives no ownership.
			}
		}
		w.locked(func() { w.drop(s, id) })
	}
	return context.Cause(ctx)
}
