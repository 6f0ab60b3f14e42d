package engine

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/discovery"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

// leftovers owns the namespaces that were withdrawn but cannot be deleted yet:
// another profile has objects in them, or a broken API group may have. This
// lets the withdrawal end without leaking them. It has no run.
var leftovers = inventory.Owner{Profile: plan.Profile{Kind: "-", Name: "leftovers"}, Feature: configv1.FeatureResources}

var errStillInUse = errors.New("the namespace cannot be judged yet")

// namespaceFate decides about a namespace that may go only if it is empty, or defers that.
func (w *worker) namespaceFate(ctx context.Context, s shelf, id inventory.ID) (_ apply.Fate, deferred bool, err error) {
	var inUse, empty bool
	if w.locked(func() { inUse = w.inventory.Occupies(id.Name) }); !inUse {
		empty, err = w.cluster().objects.IsEmpty(ctx, id.Name)
	}
	if !w.identity.IsZero() && apierrors.IsForbidden(err) {
		return apply.Keep, false, nil // What a tenant may not list may be there.
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if listed, _ := w.itemsOn(s); listed[id] == nil {
		return apply.Keep, true, nil
	}
	// Looking into a namespace takes a while, in which a profile can move in.
	if inUse || w.inventory.Occupies(id.Name) || is[*discovery.UnavailableError](err) {
		if !w.identity.IsZero() {
			return apply.Keep, false, nil // Leftovers are deleted with the engine's own rights.
		}
		if s.owner == leftovers {
			return apply.Keep, false, errStillInUse
		}
		if holdings := w.inventory.Holdings(id); len(holdings) == 1 {
			w.transfer(id, holdings[0], leftovers)
		}
		return apply.Keep, true, nil
	}
	if len(w.inventory.Holdings(id)) > 1 {
		return apply.Keep, true, nil
	}
	if empty {
		return apply.Delete, false, err
	}
	return apply.Keep, false, err
}

// sweepLeftovers finishes with each leftover namespace once it can be judged.
func (e *Engine) sweepLeftovers(ctx context.Context) {
	w := &worker{Engine: e, owner: leftovers}
	for e.awaitUnpaused(ctx) {
		apisChanged, engineChanged := e.view.Changed(), e.changed.Next()
		var retry <-chan time.Time
		if apis, err := e.view.Current(); err == nil && len(apis.Broken()) == 0 {
			// keep is called with the engine locked.
			inUse := func(id inventory.ID) bool { return e.inventory.Occupies(id.Name) }
			if w.work(ctx, func() error { return w.removeObjects(ctx, shelf{owner: leftovers}, inUse, true) }) != nil {
				retry, engineChanged = time.After(time.Minute), nil
			}
		}
		select {
		case <-ctx.Done():
		case <-apisChanged:
		case <-engineChanged:
		case <-retry:
		}
	}
}
