package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/inventory"
)

// A tenant's withdrawal must end though its rights are gone, and the engine's
// own may not stand in for them. What it cannot remove is left, and listed.

const (
	// rightsInterval is how often a tenant's wait for a deletion makes sure that it could still see its end.
	rightsInterval = 10 * time.Second

	// tenantGrace is how long the removal of accounts and roles waits for tenants who are leaving too.
	tenantGrace = 30 * time.Second
)

// abandonAll ends the withdrawal of a tenant whose account is gone.
func (w *worker) abandonAll(ctx context.Context, r *run) error {
	s := shelf{owner: r.owner}
	for _, id := range w.unwanted(s, keepNothing) {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		w.abandon(s, id, r.order.withdrawal.ID)
	}
	return nil
}

// abandonForbiddenReleases gives up the releases whose records a withdrawn tenant may no longer read, write and delete.
func (w *worker) abandonForbiddenReleases(ctx context.Context, r *run) error {
	if w.identity.IsZero() || r.order.withdrawal == nil {
		return nil
	}
	s, permit := shelf{owner: r.owner}, w.newPermit(r.owner.Profile, w.identity)
	for _, id := range w.unwanted(s, keepNothing) {
		if err := permit.checkVerbs(ctx, id, "list", "update", "delete"); is[*refusedError](err) {
			w.abandon(s, id, r.order.withdrawal.ID)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// abandonsForbidden gives up an object that could not be removed, if that is for a withdrawn tenant's lack of rights.
func (w *worker) abandonsForbidden(ctx context.Context, s shelf, id inventory.ID, failure error) bool {
	var r *run
	w.locked(func() { r = w.runs[w.owner] })
	if w.identity.IsZero() || !apierrors.IsForbidden(failure) || r == nil || r.order.withdrawal == nil {
		return false
	}
	// An admission webhook forbids too, and its reasons are for the user to see.
	if !is[*refusedError](w.newPermit(r.owner.Profile, w.identity).checkVerbs(ctx, id, "get", "patch", "delete")) {
		return false
	}
	w.abandon(s, id, r.order.withdrawal.ID)
	return true
}

func (w *worker) abandon(s shelf, id inventory.ID, withdrawal string) {
	item, ours := w.giveUp(s, id)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.drop(s, id); !ours || item.Adopted {
		return
	}
	w.log.Info("Left behind, for lack of rights", "profile", w.owner.Profile.String(), "object", id.String(), "identity", w.identity.User())
	if w.inventory.LeftBehind == nil {
		w.inventory.LeftBehind = map[string][]string{}
	}
	w.inventory.LeftBehind[withdrawal] = append(w.inventory.LeftBehind[withdrawal], id.String())
}

// forgetAnswered drops the lists of withdrawals that the hub has seen the end of. The engine must be locked.
func (e *Engine) forgetAnswered() {
	open := map[string]bool{}
	for _, withdrawal := range e.plan.Withdrawals {
		open[withdrawal.ID] = true
	}
	maps.DeleteFunc(e.inventory.LeftBehind, func(id string, _ []string) bool { return !open[id] })
}

// canSeeAny reports whether a wait for the deletion of objects can still get anywhere.
func (w *worker) canSeeAny(ctx context.Context, objects []apply.Handle) bool {
	return slices.ContainsFunc(objects, func(h apply.Handle) bool {
		live, err := w.cluster().objects.Get(ctx, h)
		return live != nil || err != nil && !apierrors.IsForbidden(err)
	})
}

// yieldToTenants lets tenants that are being withdrawn finish before what may be their rights is removed.
// A cluster often leaves both profiles at once. The wait is bounded, so a tenant cannot keep its rights by it.
func (w *worker) yieldToTenants(ctx context.Context, s shelf, stage []inventory.ID) {
	grantsRights := func(id inventory.ID) bool {
		return id.Group == rbacv1.GroupName || id.Group == "" && id.Kind == "ServiceAccount"
	}
	if !w.identity.IsZero() || !slices.ContainsFunc(stage, grantsRights) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, tenantGrace)
	defer cancel()
	// Only the end of a context can fail the wait, and the caller looks at its own.
	_ = w.awaitOthers(ctx, func() (obstacles []string) {
		_, leaving := w.itemsOn(s)
		for owner, r := range w.runs {
			entry := w.plan.Entry(owner.Profile)
			removing := r.order.removesAll() && r.state == configv1.FeatureRemoving || entry != nil && entry.Leaving
			if removing && owner.Profile != leaving.Profile && !w.deployedIdentity(owner).IsZero() {
				obstacles = append(obstacles, owner.String()+": it may need these rights to remove its own objects")
			}
		}
		return obstacles
	})
}
