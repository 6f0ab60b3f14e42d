package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/discovery"
	"capstan.dev/capstan/pkg/health"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/manifest"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/task"
)

// namespaceGrace bounds the wait for a namespace. It is empty, so nothing is
// lost by moving on, and any broken API group would hold it for ever.
const namespaceGrace = 15 * time.Second

// phase orders removal, also across the features of a profile, so that an
// operator outlives its custom resources whichever feature brought it.
func phase(id inventory.ID) int {
	switch {
	case id.IsRelease():
		return 1
	case id.IsNamespace(), id.IsCRD():
		return 3
	case manifest.IsCustom(id.GroupKind()):
		return 0
	default:
		return 2
	}
}

// compareStages orders items for removal. Those that compare equal are removed together.
func compareStages(a, b inventory.ID) int {
	return cmp.Or(phase(a)-phase(b), manifest.Rank(b.GroupKind())-manifest.Rank(a.GroupKind()))
}

// unwanted lists what is on a shelf and not to be kept, in the order of removal.
func (e *Engine) unwanted(s shelf, keep func(inventory.ID) bool) (ids []inventory.ID) {
	e.locked(func() {
		items, _ := e.itemsOn(s)
		ids = slices.DeleteFunc(items.InOrder(), keep)
	})
	slices.Reverse(ids)
	slices.SortStableFunc(ids, compareStages)
	return ids
}

// removalObstacles lists what must happen before a stage of items is removed.
func (e *Engine) removalObstacles(s shelf, stage []inventory.ID) []string {
	_, owner := e.itemsOn(s)
	if e.plan.Pauses(owner.Profile) {
		return []string{"the end of the pause"}
	}
	if s.release != nil {
		return append(e.undecided(owner, []inventory.ID{*s.release}), e.awaitedTakers(s, stage)...)
	}
	obstacles := append(e.undecided(owner, stage), e.awaitedTakers(s, stage)...)
	for _, feature := range plan.FeatureIDs {
		sibling := e.runs[inventory.Owner{Profile: owner.Profile, Feature: feature}]
		if feature == owner.Feature || sibling == nil || !sibling.order.removesAll() || sibling.failure.reason == plan.ReasonAPIUnavailable {
			continue
		}
		for id := range e.inventory.Items(sibling.owner) {
			if phase(id) < phase(stage[0]) && !sibling.unreachable.Has(id) {
				obstacles = append(obstacles, fmt.Sprintf("the %s feature, which is removed first", feature))
				break
			}
		}
	}
	return obstacles
}

// removeObjects removes what is not to be kept, a stage at a time. Without
// await, it stops where it would have to wait.
func (w *worker) removeObjects(ctx context.Context, s shelf, keep func(inventory.ID) bool, await bool) error {
	var unavailable []error
	for ids := w.unwanted(s, keep); len(ids) > 0; {
		end := slices.IndexFunc(ids, func(id inventory.ID) bool { return compareStages(ids[0], id) != 0 })
		if end < 0 {
			end = len(ids)
		}
		stage := ids[:end]
		ids = ids[end:]

		if free, err := w.clearTheWay(ctx, s, stage, await); !free {
			return err
		}

		var terminating []apply.Handle
		for _, id := range stage {
			handle, gone, err := w.dispose(ctx, s, id)
			switch {
			case is[*discovery.UnavailableError](err):
				unavailable = append(unavailable, fmt.Errorf("removing %s: %w", id, err))
				w.noteUnreachable(id)
			case errors.Is(err, errPromised):
			case err != nil && w.abandonsForbidden(ctx, s, id, err):
			case err != nil:
				return fmt.Errorf("removing %s: %w", id, err)
			case gone:
				w.locked(func() { w.drop(s, id) })
			default:
				terminating = append(terminating, handle)
			}
		}
		if len(terminating) > 0 && !await {
			return nil
		}
		if err := w.awaitGone(ctx, s, terminating); err != nil {
			return err
		}
	}
	return joinSome(unavailable)
}

// clearTheWay reports whether nothing stands in the way of removing a stage, and waits for that if told to.
func (w *worker) clearTheWay(ctx context.Context, s shelf, stage []inventory.ID, await bool) (free bool, err error) {
	if await {
		w.yieldToTenants(ctx, s, stage)
	}
	obstacles := func() []string { return w.removalObstacles(s, stage) }
	delays := task.Delays(retryDelay, 10*time.Second)
	for previewedAgain := false; ; {
		w.previewReleases(ctx)
		var blocked bool
		var unknown []string
		w.locked(func() { blocked, unknown = len(obstacles()) > 0, w.awaitedPreviews() })
		switch {
		case ctx.Err() != nil:
			return false, context.Cause(ctx)
		case !blocked && len(unknown) == 0:
			return true, nil
		case !blocked && !previewedAgain:
			// A run has got its charts since the preview.
			previewedAgain = true
		case !await:
			return false, nil
		case blocked:
			previewedAgain = false
			if err := w.awaitOthers(ctx, obstacles); err != nil {
				return false, err
			}
		default:
			// The preview fails for a reason that will pass.
			_ = w.Idle(func(progress func([]string)) error {
				progress(unknown)
				task.Pause(ctx, delays.Step())
				return nil
			})
		}
	}
}

// awaitedPreviews lists the runs that have charts, and have yet to say which objects those want.
func (e *Engine) awaitedPreviews() (obstacles []string) {
	for _, r := range e.runs {
		if r.preview.releases != nil && r.preview.objects == nil {
			obstacles = append(obstacles, r.owner.String()+": its charts are not rendered yet, and may take over what is being removed")
		}
	}
	slices.Sort(obstacles)
	return obstacles
}

func (w *worker) noteUnreachable(id inventory.ID) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if r := w.runs[w.owner]; r != nil && !r.unreachable.Has(id) {
		r.unreachable.Insert(id)
		w.changed.Notify()
	}
}

func (w *worker) awaitGone(ctx context.Context, s shelf, objects []apply.Handle) error {
	if len(objects) == 0 {
		return nil
	}
	waitCtx := ctx
	if !slices.ContainsFunc(objects, func(h apply.Handle) bool { return !h.ID.IsNamespace() }) {
		var cancel context.CancelFunc
		waitCtx, cancel = context.WithTimeout(ctx, namespaceGrace)
		defer cancel()
	}
	w.awaitDeletion(waitCtx, objects)
	w.mu.Lock()
	defer w.mu.Unlock()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	for _, object := range objects {
		w.drop(s, object.ID)
	}
	return nil
}

// awaitDeletion returns once the objects are gone, ctx ends, or a tenant has lost the right to look.
func (w *worker) awaitDeletion(ctx context.Context, objects []apply.Handle) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if !w.identity.IsZero() {
		w.tasks.Go(func() {
			defer cancel()
			for task.Pause(ctx, rightsInterval) && w.canSeeAny(ctx, objects) {
			}
		})
	}
	// Only the end of a context can fail a wait for deletion.
	_ = w.Idle(func(progress func([]string)) error {
		return health.Await(ctx, w.cluster().objects, objects, health.Gone, progress)
	})
}

// giveUp stops keeping an item, and hands it over if another run wants it. It
// reports whether the item is still this shelf's alone, to release or delete.
func (e *Engine) giveUp(s shelf, id inventory.ID) (item inventory.Item, ours bool) {
	var watched []inventory.ID
	var owner inventory.Owner
	e.locked(func() {
		var items inventory.Items
		if items, owner = e.itemsOn(s); items[id] == nil {
			return
		}
		items[id].Digest = ""
		item, watched = *items[id], []inventory.ID{id}
		if item.Release != nil {
			watched = item.Release.Objects.InOrder()
		}
		holdings := e.inventory.Holdings(id)
		if heir := e.heir(id, owner); heir != nil && len(holdings) == 1 {
			e.transfer(id, holdings[0], heir.owner)
		} else if ours = len(holdings) == 1; !ours {
			// At once, or two who leave together would each leave it to the other.
			if e.drop(s, id); !id.IsNamespace() {
				watched = nil // It is watched for its other holder.
			}
		}
	})
	for _, id := range watched {
		e.detector.Forget(id, managerOf(owner, id))
	}
	return item, ours
}

// dispose does with one object what its fate is, and reports whether that is the end of it.
func (w *worker) dispose(ctx context.Context, s shelf, id inventory.ID) (_ apply.Handle, gone bool, _ error) {
	defer w.locks.lock(id)()
	var promised bool
	w.locked(func() {
		w.handOverUninstalled(s)
		promised = len(w.takers(s, id)) > 0
	})
	if ctx.Err() != nil {
		return apply.Handle{}, false, context.Cause(ctx)
	}
	if promised && s.release != nil {
		return apply.Handle{}, false, errPromised
	}
	item, ours := w.giveUp(s, id)
	if !ours {
		return apply.Handle{}, true, nil
	}
	handle, live, err := w.find(ctx, id, item)
	if live == nil {
		return handle, err == nil, err
	}

	fate := apply.FateOf(live, item, s.release)
	if fate == apply.DeleteIfEmpty && live.GetDeletionTimestamp() == nil {
		var deferred bool
		if fate, deferred, err = w.namespaceFate(ctx, s, id); deferred || err != nil {
			return handle, deferred, err
		}
	}
	if fate == apply.Keep {
		if apply.IsMarked(live) {
			err = w.cluster().objects.Unmark(ctx, handle)
		}
		return handle, true, err
	}
	gone, err = w.cluster().objects.Delete(ctx, handle, live, s.propagation)
	return handle, gone, err
}

// find returns a listed object as it is now, or nil if it or its kind is gone.
func (w *worker) find(ctx context.Context, id inventory.ID, item inventory.Item) (apply.Handle, *unstructured.Unstructured, error) {
	resource, err := w.view.Locate(ctx, id.GroupKind().WithVersion(item.Version))
	if errors.Is(err, discovery.ErrKindGone) {
		return apply.Handle{}, nil, nil
	}
	if err != nil {
		return apply.Handle{}, nil, err
	}
	handle := apply.Handle{ID: id, Resource: resource}
	live, err := w.cluster().objects.Get(ctx, handle)
	return handle, live, err
}
