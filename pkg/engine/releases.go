package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/discovery"
	"capstan.dev/capstan/pkg/drift"
	"capstan.dev/capstan/pkg/helm"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/redact"
)

// release is one part of the Helm feature, with all of its inputs.
type release struct {
	*plan.Release
	id      inventory.ID
	part    plan.Part
	archive []byte
}

// loadReleases returns all of a feature's releases, or none.
func (e *Engine) loadReleases(ctx context.Context, feature *plan.Feature) ([]release, error) {
	var releases []release
	for _, part := range feature.Parts {
		if part.Chart == nil {
			return nil, &deliveryError{source: part.Source, cause: errors.New("the plan names no chart")}
		}
		decoded, err := decodePart[plan.Release](ctx, e.contents, part)
		if err != nil {
			return nil, err
		}
		archive, err := e.contents.get(ctx, part.Chart.Archive)
		if err != nil {
			return nil, &deliveryError{source: "the chart of " + part.Source, cause: err}
		}
		releases = append(releases, release{Release: decoded, id: inventory.ReleaseID(decoded.ReleaseName), part: part, archive: archive})
	}
	return releases, nil
}

// deployReleases deploys the Helm feature, and uninstalls what it dropped if all of it went well.
func (e *Engine) deployReleases(ctx context.Context, r *run) error {
	releases, err := e.loadReleases(ctx, r.order.feature)
	if err != nil {
		return err
	}
	wanted, ids := claims{}, make([]inventory.ID, len(releases))
	for i, release := range releases {
		wanted[release.id], ids[i] = true, release.id
	}
	e.locked(func() { r.preview.releases = releases })
	e.declare(r, wanted)

	w := &worker{Engine: e, owner: r.owner}
	err = w.work(ctx, func() error {
		err := w.acquire(ctx, r, ids, func(i int) (*inventory.Item, error) {
			adopted, err := e.releases.Predates(ctx, releases[i].ReleaseName)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", ids[i], err)
			}
			return &inventory.Item{Adopted: adopted, Release: &inventory.Release{Objects: inventory.Items{}}}, nil
		})
		if err != nil {
			return err
		}
		for i, release := range releases {
			e.editItem(shelf{owner: r.owner}, release.id, func(item *inventory.Item) {
				item.Position, item.Release.Timeout, item.Release.NoHooks = i, release.Options.Timeout, release.Options.NoUninstallHooks
			})
		}
		return nil
	})
	if conflict, ok := errors.AsType[*conflictError](err); ok {
		e.locked(func() { r.releaseErrors = map[inventory.ID]error{conflict.id: conflict} })
	}
	if err != nil {
		return err
	}
	storeErr := e.commit(e.lifetime)

	err = forEachRelease(releases, r.order.feature.Settings.Parallel, func(release release) error {
		if !e.isStored(r.owner, release.id) {
			return fmt.Errorf("%s cannot be installed until it is recorded: %w", release.id, storeErr)
		}
		return e.deployRelease(ctx, r, release)
	})
	if err != nil {
		return err
	}
	return e.removeReleases(ctx, r)
}

// forEachRelease stops a sequence at its first failure, unless that is of an API, which holds up nothing else.
func forEachRelease[T any](releases []T, parallel bool, act func(T) error) error {
	errs := make([]error, len(releases))
	var acting sync.WaitGroup
	for i, release := range releases {
		if parallel {
			acting.Go(func() { errs[i] = act(release) })
		} else if errs[i] = act(release); errs[i] != nil && !is[*discovery.UnavailableError](errs[i]) {
			break
		}
	}
	acting.Wait()
	errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	return joinErrors(errs[:min(len(errs), plan.MaxListed)])
}

func (e *Engine) deployRelease(ctx context.Context, r *run, release release) error {
	var done bool
	if e.locked(func() { done = r.deployed.Has(release.id) && !e.hasStaleAPIs(r.owner, release.id) }); done {
		return nil
	}
	settings := r.order.feature.Settings
	exclusions, err := drift.ParseExclusions(settings.Exclusions)
	if err != nil {
		return err
	}
	err = e.runJob(ctx, r, release.id, release.part.Digest(), func(ctx context.Context, w *worker) error {
		return (&releaseHost{worker: w, id: release.id, exclusions: exclusions}).deploy(ctx, release)
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// After a failure too: the release may have been rolled back, or never touched.
	if settings.DetectsDrift() {
		if _, watchErr := e.watchRelease(ctx, r.owner, release, settings); err == nil {
			err = watchErr
		}
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	e.stirred.Notify()
	if err != nil {
		r.deployed.Delete(release.id)
		r.releaseErrors[release.id] = redact.Values(err, release.Confidential)
		return fmt.Errorf("%s, chart %s %s: %w", release.id, release.part.Chart.Name, release.part.Chart.Version, r.releaseErrors[release.id])
	}
	if !r.deployed.Has(release.id) {
		r.deployed.Insert(release.id)
		e.changed.Notify()
	}
	delete(r.releaseErrors, release.id)
	return nil
}

func (h *releaseHost) deploy(ctx context.Context, release release) error {
	chart := release.part.Chart
	request := helm.Request{Release: *release.Release, Archive: release.archive}
	var objects []inventory.ID
	h.editRelease(func(item *inventory.Item) {
		last := item.Release
		request.ChartChanged = last.ChartName == chart.Name && last.ChartVersion == chart.Version && last.ChartDigest != chart.Archive.Digest
		request.Unchecked = item.Digest != release.part.Digest()
		request.APIs, request.Skipped, objects = h.inventory.APISets[last.APISet], last.Skipped, last.Objects.InOrder()
	})
	for _, id := range objects {
		unlock := h.locks.lock(id)
		h.detector.Forget(id, "")
		unlock()
	}

	result, err := h.releases.Deploy(ctx, request, h)
	if result == nil {
		return err
	}
	h.editRelease(func(item *inventory.Item) {
		last := item.Release
		item.Digest, last.Revision, last.Skipped, last.APISet = release.part.Digest(), result.Revision, result.Skipped, ""
		last.ChartName, last.ChartVersion, last.ChartDigest = chart.Name, chart.Version, chart.Archive.Digest
		if result.APIs != nil {
			last.APISet = h.inventory.AddAPISet(result.APIs)
		}
		if r := h.runs[h.owner]; r != nil && result.Acted {
			r.acted = true
		}
	})
	return err
}

// removeReleases uninstalls the releases that a run holds and does not want, last first.
func (e *Engine) removeReleases(ctx context.Context, r *run) error {
	s := shelf{owner: r.owner}
	var parallel bool
	e.locked(func() { parallel = e.inventory.Record(r.owner).Feature.Settings.Parallel })
	return forEachRelease(e.unwanted(s, func(id inventory.ID) bool { return r.claims[id] }), parallel, func(id inventory.ID) error {
		w := &worker{Engine: e, owner: r.owner}
		err := w.work(ctx, func() error {
			return w.awaitOthers(ctx, func() []string { return e.removalObstacles(s, []inventory.ID{id}) })
		})
		if err != nil {
			return err
		}
		item, ours := e.giveUp(s, id)
		if !ours {
			return nil
		}
		if !item.Adopted {
			err = e.runJob(ctx, r, id, uninstallDigest, func(ctx context.Context, w *worker) error {
				return (&releaseHost{worker: w, id: id}).uninstall(ctx)
			})
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		if err != nil && e.inventory.Items(r.owner)[id] != nil {
			return fmt.Errorf("uninstalling %s: %w", id, err)
		}
		e.drop(s, id)
		return nil
	})
}

func (h *releaseHost) uninstall(ctx context.Context) error {
	var last inventory.Release
	h.editRelease(func(item *inventory.Item) { last = *item.Release })
	if last.Revision == 0 {
		// It was listed but never deployed, so a release of that name may be someone else's.
		if foreign, err := h.releases.Predates(ctx, h.id.ReleaseName()); foreign || err != nil {
			return err
		}
	}
	return h.releases.Uninstall(ctx, h.id.ReleaseName(), last.Timeout, last.NoHooks, h)
}

// followsAPIs reports whether a run has a release whose chart asks which APIs are served.
func (e *Engine) followsAPIs(r *run) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if r.order.feature == nil || r.order.feature.Settings.Mode == configv1.SyncModeOneTime {
		return false
	}
	for _, item := range e.inventory.Items(r.owner) {
		if item.Release != nil && item.Release.APISet != "" {
			return true
		}
	}
	return false
}

func (e *Engine) hasStaleAPIs(owner inventory.Owner, id inventory.ID) bool {
	item := e.inventory.Items(owner)[id]
	if item == nil || item.Release.APISet == "" {
		return false
	}
	// The view was read when the engine started, so this makes no request.
	apis, err := e.view.Current()
	rendered := e.inventory.APISets[item.Release.APISet]
	return err == nil && !slices.Equal(apis.Names(rendered), rendered)
}

// followAPIs deploys again, in a feature that is complete, the releases that were rendered for other APIs than today's.
func (e *Engine) followAPIs(ctx context.Context, r *run) error {
	if !e.followsAPIs(r) {
		return nil
	}
	var stale bool
	e.locked(func() {
		for id := range e.inventory.Items(r.owner) {
			r.deployed.Insert(id)
			stale = stale || e.hasStaleAPIs(r.owner, id)
		}
	})
	if !stale {
		return nil
	}
	releases, err := e.loadReleases(ctx, r.order.feature)
	if err != nil {
		return err
	}
	err = forEachRelease(releases, r.order.feature.Settings.Parallel, func(release release) error { return e.deployRelease(ctx, r, release) })
	if err != nil {
		e.locked(func() { e.begin(r) })
	}
	return err
}
