package engine

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"capstan.dev/capstan/pkg/helm"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

var propagations = map[string]metav1.DeletionPropagation{
	"foreground": metav1.DeletePropagationForeground,
	"orphan":     metav1.DeletePropagationOrphan,
}

// rememberForUninstall records the options that are needed when the profile may be gone.
func rememberForUninstall(record *inventory.Release, options plan.ReleaseOptions) {
	record.Timeout, record.NoHooks = options.Timeout, options.NoUninstallHooks
	record.KeepHistory, record.Propagation = options.KeepHistory, propagations[options.DeletionPropagation]
}

// removeReleases uninstalls the releases that a run holds and does not want, last first.
// A failure ends a sequence whatever continueOnError says: the earlier charts may be what the failed one needs.
func (e *Engine) removeReleases(ctx context.Context, r *run) error {
	s := shelf{owner: r.owner}
	var settings plan.Settings
	e.locked(func() { settings.Parallel = e.inventory.Record(r.owner).Feature.Settings.Parallel })
	unwanted := e.unwanted(s, func(id inventory.ID) bool { return r.claims[id] })
	return joinReleaseErrors(forEachRelease(unwanted, settings, func(id inventory.ID) error {
		if err := e.awaitWayToUninstall(ctx, r, id); err != nil {
			return err
		}
		if abandoned, err := e.workerFor(r).abandonsForHooks(ctx, r, id); abandoned || err != nil {
			return err
		}
		item, ours := e.giveUp(s, id)
		if !ours {
			return nil
		}
		var err error
		if !item.Adopted {
			err = e.runJob(ctx, r, id, uninstallDigest, func(ctx context.Context, h *releaseHost) error { return h.uninstallOwn(ctx) })
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		if err != nil && e.inventory.Items(r.owner)[id] != nil {
			return fmt.Errorf("uninstalling %s: %w", id, err)
		}
		e.drop(s, id)
		return nil
	}))
}

func (e *Engine) awaitWayToUninstall(ctx context.Context, r *run, id inventory.ID) error {
	w := e.workerFor(r)
	return w.work(ctx, func() error {
		_, err := w.clearTheWay(ctx, shelf{owner: r.owner}, []inventory.ID{id}, true)
		return err
	})
}

// abandonsForHooks leaves behind a release whose pre-delete hooks a withdrawn tenant may not run.
// Its uninstall could never end, and without them it might destroy what they would have saved.
func (w *worker) abandonsForHooks(ctx context.Context, r *run, id inventory.ID) (bool, error) {
	s := shelf{owner: r.owner}
	item, listed := w.itemOn(s, id)
	if w.identity.IsZero() || r.order.withdrawal == nil || !listed || item.Adopted || item.Release.NoHooks {
		return false, nil
	}
	hooks, err := w.cluster().releases.PreDeleteHooks(ctx, id.ReleaseName())
	permit := w.newPermit(r.owner.Profile, w.identity)
	for _, hook := range hooks {
		if err = permit.checkVerbs(ctx, hook.ID, "get", "create", "delete"); err != nil {
			break
		}
	}
	if is[*refusedError](err) {
		w.abandon(s, id, r.order.withdrawal.ID)
		return true, nil
	}
	if err != nil {
		return false, fmt.Errorf("uninstalling %s: %w", id, err)
	}
	return false, nil
}

// uninstallOwn uninstalls a release that is no longer wanted, if Capstan installed it.
func (h *releaseHost) uninstallOwn(ctx context.Context) error {
	if h.recorded().Revision == 0 {
		// It was listed but never deployed, so a release of that name may be someone else's.
		if _, foreign, err := h.cluster().releases.Find(ctx, h.id.ReleaseName()); foreign || err != nil {
			return err
		}
	}
	_, err := h.uninstall(ctx)
	return err
}

// ensureAbsent uninstalls a release whoever installed it. It stays listed, so that
// a profile which wants it installed meets a conflict, and the two do not take turns.
func (h *releaseHost) ensureAbsent(ctx context.Context, release release) error {
	h.stopRepairs()
	found, err := h.uninstall(ctx)
	if err != nil {
		return err
	}
	h.editRelease(func(item *inventory.Item) {
		item.Digest, item.Adopted = release.part.Digest(), false
		// Objects that are still listed await a later chart, which takes them over.
		item.Release = &inventory.Release{Objects: item.Release.Objects}
		rememberForUninstall(item.Release, release.Options)
		h.noteAction(found)
	})
	return nil
}

func (h *releaseHost) uninstall(ctx context.Context) (found bool, _ error) {
	last := h.recorded()
	h.propagation = last.Propagation
	options := helm.UninstallOptions{Timeout: last.Timeout, NoHooks: last.NoHooks, KeepHistory: last.KeepHistory}
	return h.cluster().releases.Uninstall(ctx, h.id.ReleaseName(), options, h)
}

func (h *releaseHost) recorded() (last inventory.Release) {
	h.locked(func() {
		if item, _ := h.inventory.Release(h.id); item != nil {
			last = *item.Release
		}
	})
	return last
}
