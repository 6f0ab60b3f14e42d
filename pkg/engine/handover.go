package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/discovery"
	"capstan.dev/capstan/pkg/helm"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

// preview is what a Helm run's charts will render. Only a chart can say which
// objects it wants, so it is rendered early when an object is about to change hands or be removed.
type preview struct {
	rendering sync.Mutex

	// The rest is guarded by Engine.mu.
	releases []release

	// interrupt ends the rendering that is under way, if any.
	interrupt func()

	// objects is nil until the charts are rendered, and then holds nil for one that could not be.
	objects map[inventory.ID]claims
}

// previewReleases renders the charts of the Helm runs that are not done.
func (e *Engine) previewReleases(ctx context.Context) {
	var unfinished []*run
	e.locked(func() {
		for _, r := range e.runs {
			if r.preview.releases != nil && r.preview.objects == nil {
				unfinished = append(unfinished, r)
			}
		}
	})
	for _, r := range unfinished {
		e.renderPreview(ctx, r)
	}
}

// renderPreview leaves the preview unmade if the cluster does not answer: that says nothing about what the charts want.
func (e *Engine) renderPreview(ctx context.Context, r *run) {
	p := &r.preview
	p.rendering.Lock()
	defer p.rendering.Unlock()
	rendering, interrupt := context.WithCancel(ctx)
	defer interrupt()
	var releases []release
	if e.locked(func() {
		if p.objects == nil && e.runs[r.owner] == r {
			releases, p.interrupt = p.releases, interrupt
		}
	}); releases == nil {
		return
	}
	objects := map[inventory.ID]claims{}
	w := e.workerFor(r)
	permit := e.newPermit(r.owner.Profile, w.identity)
	for _, release := range releases {
		ids, err := w.cluster().releases.Preview(rendering, helm.Request{Release: *release.Release, Archive: release.archive})
		switch {
		case errors.Is(err, helm.ErrUnanswered):
			return
		case err != nil: // The release's own attempt reports it.
			objects[release.id] = nil
		default:
			if objects[release.id], err = permittedClaims(ctx, permit, ids, release.Namespace); err != nil {
				return
			}
		}
	}
	e.locked(func() {
		// The run may have ended meanwhile.
		if ctx.Err() == nil && len(p.releases) == len(releases) {
			p.objects = objects
		}
	})
}

// permittedClaims leaves out what a tenant has no right to, or its chart could keep anything from being removed.
func permittedClaims(ctx context.Context, permit *permit, ids []inventory.ID, namespace string) (claims, error) {
	wanted := claims{}
	for _, id := range ids {
		id.Namespace = cmp.Or(id.Namespace, namespace)
		if err := permit.check(ctx, id); err == nil {
			wanted.addManifest(id, namespace)
		} else if !isRefusal(err) && !is[*discovery.UnavailableError](err) {
			return nil, err
		}
	}
	return wanted, nil
}

// takers lists the releases, not deployed yet, that will take an object over, with their runs.
// A chart of the giver's own profile that cannot be rendered may be one: an edit often moves objects into a chart.
func (e *Engine) takers(s shelf, id inventory.ID) map[inventory.ID]*run {
	_, giver := e.itemsOn(s)
	takers := map[inventory.ID]*run{}
	for _, r := range e.runs {
		for release, objects := range r.preview.objects {
			listed, _ := e.itemsOn(shelf{release: &release})
			if r.deployed.Has(release) || listed[id] != nil {
				continue
			}
			if objects[id] || objects == nil && s.release == nil && r.owner.Profile == giver.Profile {
				takers[release] = r
			}
		}
	}
	return takers
}

// Claim takes over, for a release, the objects that other features and releases give up.
func (h *releaseHost) Claim(ctx context.Context, objects []apply.Handle) (inUse bool, err error) {
	// Before any conflict is looked for, which would tell a tenant who owns what it may not touch.
	for _, object := range objects {
		if err := h.permit.check(ctx, object.ID); err != nil {
			return false, fmt.Errorf("%s: %w", object.ID, err)
		}
	}
	var contested []apply.Handle
	h.locked(func() {
		listed, owner := h.itemsOn(shelf{release: &h.id})
		if r := h.runs[owner]; r != nil && r.state == configv1.FeatureProvisioned {
			r.state = configv1.FeatureProvisioning // The served APIs have changed, or someone has removed the release.
			h.stirred.Notify()
		}
		// Helm's records may be lost, and the inventory still knows that the release has run.
		if release, _ := h.inventory.Release(h.id); release != nil {
			inUse = release.Release.Revision > 0
		}
		for _, object := range objects {
			if item := listed[object.ID]; item != nil {
				inUse = inUse || item.Inherited
			} else if len(h.inventory.Holdings(object.ID)) > 0 {
				contested = append(contested, object)
			}
		}
	})
	if len(contested) == 0 {
		return inUse, nil
	}

	h.previewReleases(ctx)
	h.locked(func() {
		for _, object := range contested {
			if i := slices.IndexFunc(h.inventory.Holdings(object.ID), func(holding inventory.Holding) bool { return h.defends(holding, object.ID) }); i >= 0 && err == nil {
				err = &conflictError{id: object.ID, winner: h.inventory.Holdings(object.ID)[i]}
			}
		}
	})
	for _, object := range contested {
		if err == nil {
			err = h.inherit(ctx, object)
		}
	}
	return true, err
}

// inherit gives an object Helm's marks of this release, without which Helm refuses it, and lists it here.
func (h *releaseHost) inherit(ctx context.Context, object apply.Handle) error {
	defer h.locks.lock(object.ID)()
	var holdings []inventory.Holding
	h.locked(func() { holdings = h.inventory.Holdings(object.ID) })
	for _, holding := range holdings {
		h.detector.Forget(object.ID, managerOf(holding.Owner, object.ID))
	}
	if err := h.cluster().objects.MarkForRelease(ctx, object, h.id.ReleaseName()); err != nil {
		return fmt.Errorf("taking over %s: %w", object.ID, err)
	}

	h.editRelease(func(release *inventory.Item) {
		for _, holding := range h.inventory.Holdings(object.ID) {
			holding.MoveTo(release.Release.Objects, object.ID)
			holding.Item.Inherited = true
			h.clearFinding(holding.Owner, object.ID)
			h.inventory.Record(holding.Owner).Complete = false
		}
		h.changed.Notify()
	})
	return nil
}

// errPromised leaves an object listed where it is, for a later release of the same feature to take.
var errPromised = errors.New("another release will take it over")

// awaitedTakers lists the releases of other features that objects are left in place for.
func (e *Engine) awaitedTakers(s shelf, ids []inventory.ID) (obstacles []string) {
	_, giver := e.itemsOn(s)
	for _, id := range ids {
		for release, r := range e.takers(s, id) {
			if r.owner != giver {
				obstacles = append(obstacles, awaitingTaker(release, r.owner.Profile))
			}
		}
	}
	return obstacles
}

func awaitingTaker(release inventory.ID, profile plan.Profile) string {
	return fmt.Sprintf("%s of %s, which may take over what is being removed", release, profile)
}

// handOverUninstalled interrupts an uninstall if a profile that wants the release has arrived since it began.
func (e *Engine) handOverUninstalled(s shelf) {
	if s.release == nil {
		return
	}
	id := *s.release
	if j, holdings := e.jobs[id], e.inventory.Holdings(id); j != nil && j.digest == uninstallDigest && len(holdings) == 1 {
		if heir := e.heir(id, holdings[0].Owner); heir != nil {
			e.transfer(id, holdings[0], heir.owner)
		}
	}
}
