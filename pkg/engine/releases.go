package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/discovery"
	"capstan.dev/capstan/pkg/drift"
	"capstan.dev/capstan/pkg/helm"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/redact"
)

// absenceLife is how long a release that was seen to have no history is taken to have none still.
const absenceLife = 10 * time.Second

// release is one part of the Helm feature, with all of its inputs.
type release struct {
	*plan.Release
	id      inventory.ID
	part    plan.Part
	archive []byte

	// absentAt is when the release was seen to have no history, if it is new to the inventory.
	absentAt time.Time
}

// fail names the release and what was being done.
func (r release) fail(err error) error {
	if r.Uninstall {
		return fmt.Errorf("uninstalling %s: %w", r.id, err)
	}
	return fmt.Errorf("%s, chart %s %s: %w", r.id, r.part.Chart.Name, r.part.Chart.Version, err)
}

// loadReleases returns all of a feature's releases, or none.
func (e *Engine) loadReleases(ctx context.Context, feature *plan.Feature) ([]release, error) {
	var releases []release
	for _, part := range feature.Parts {
		decoded, err := decodePart[plan.Release](ctx, e.contents, part)
		if err != nil {
			return nil, err
		}
		loaded := release{Release: decoded, id: inventory.ReleaseID(decoded.ReleaseName), part: part}
		switch {
		case decoded.Uninstall:
		case part.Chart == nil:
			return nil, &deliveryError{source: part.Source, cause: errors.New("the plan names no chart")}
		default:
			if loaded.archive, err = e.contents.get(ctx, part.Chart.Archive); err != nil {
				return nil, &deliveryError{source: "the chart of " + part.Source, cause: err}
			}
		}
		releases = append(releases, loaded)
	}
	return releases, nil
}

// deployReleases deploys the Helm feature, and uninstalls what it dropped if all of it went well.
func (e *Engine) deployReleases(ctx context.Context, r *run) error {
	releases, err := e.loadReleases(ctx, r.order.feature)
	if err != nil {
		return err
	}
	settings, w := r.order.feature.Settings, e.workerFor(r)
	permitted, errs, err := w.declareReleases(ctx, r, releases)
	if err == nil {
		err = e.awaitClearance(ctx, r)
	}
	if err == nil && len(errs) > 0 {
		// A prerequisite may have granted the rights meanwhile.
		permitted, errs, err = w.declareReleases(ctx, r, releases)
	}
	if err != nil {
		return err
	}
	if len(errs) > 0 && !settings.ContinueOnError {
		return joinReleaseErrors(errs)
	}

	won, conflicts, err := w.takeReleases(ctx, r, permitted)
	if err != nil {
		return err
	}
	if errs = append(errs, conflicts...); len(conflicts) > 0 && !settings.ContinueOnConflict {
		return joinReleaseErrors(errs)
	}
	storeErr := e.commit(e.lifetime)
	errs = append(errs, forEachRelease(won, settings, func(release release) error {
		if !e.isStored(r.owner, release.id) {
			return fmt.Errorf("%s cannot be acted on until it is recorded: %w", release.id, storeErr)
		}
		return e.deployRelease(ctx, r, release)
	})...)
	if len(errs) > 0 {
		return joinReleaseErrors(errs)
	}
	return e.removeReleases(ctx, r)
}

// forEachRelease stops a sequence at the first failure that the settings do not let it pass.
func forEachRelease[T any](releases []T, settings plan.Settings, act func(T) error) []error {
	errs := make([]error, len(releases))
	var acting sync.WaitGroup
	for i, release := range releases {
		if settings.Parallel {
			acting.Go(func() { errs[i] = act(release) })
		} else if errs[i] = act(release); !letsPass(settings, errs[i]) {
			break
		}
	}
	acting.Wait()
	return slices.DeleteFunc(errs, func(err error) bool { return err == nil })
}

func letsPass(settings plan.Settings, err error) bool {
	switch {
	case err == nil, is[*discovery.UnavailableError](err): // An API that is missing holds up nothing else.
		return true
	case is[*conflictError](err):
		return settings.ContinueOnConflict
	default:
		return settings.ContinueOnError
	}
}

// joinReleaseErrors is a conflict only if all of them are. A conflict is tried again at every
// change in the engine, and a failed Helm action, with its hooks and its revision, must not be.
func joinReleaseErrors(errs []error) error {
	joined := joinErrors(errs[:min(len(errs), plan.MaxListed)])
	failed := func(err error) bool { return !is[*conflictError](err) }
	if is[*conflictError](joined) && slices.ContainsFunc(errs, failed) {
		return errors.New(joined.Error())
	}
	return joined
}

func (e *Engine) deployRelease(ctx context.Context, r *run, release release) error {
	var done bool
	if e.locked(func() { done = r.deployed.Has(release.id) && !e.hasStaleAPIs(r.owner, release.id) }); done {
		return nil
	}
	if !e.awaitUnpaused(ctx) {
		return context.Cause(ctx)
	}
	err := e.actOn(ctx, r, release)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// After a failure too: the release may have been rolled back, or never touched.
	if settings := r.order.feature.Settings; settings.DetectsDrift() && !release.Uninstall {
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
		return release.fail(r.releaseErrors[release.id])
	}
	if !r.deployed.Has(release.id) {
		r.deployed.Insert(release.id)
		e.changed.Notify()
	}
	delete(r.releaseErrors, release.id)
	return nil
}

func (e *Engine) actOn(ctx context.Context, r *run, release release) error {
	if release.Uninstall {
		if err := e.awaitWayToUninstall(ctx, r, release.id); err != nil {
			return err
		}
		return e.runJob(ctx, r, release.id, release.part.Digest(), func(ctx context.Context, h *releaseHost) error { return h.ensureAbsent(ctx, release) })
	}
	settings := r.order.feature.Settings
	exclusions, err := drift.ParseExclusions(settings.Exclusions)
	if err != nil {
		return err
	}
	return e.runJob(ctx, r, release.id, release.part.Digest(), func(ctx context.Context, h *releaseHost) error {
		h.exclusions = exclusions
		return h.deploy(ctx, release, settings)
	})
}

// requestFor returns what to ask of Helm, with what the inventory remembers. The engine must not be locked.
func (e *Engine) requestFor(release release, settings plan.Settings) helm.Request {
	request := helm.Request{Release: *release.Release, Archive: release.archive, Retrigger: settings.Retrigger}
	request.Absent = time.Since(release.absentAt) < absenceLife
	e.mu.Lock()
	defer e.mu.Unlock()
	if item, _ := e.inventory.Release(release.id); item != nil && !release.Uninstall {
		last, chart := item.Release, release.part.Chart
		request.ChartChanged = last.ChartName == chart.Name && last.ChartVersion == chart.Version && last.ChartDigest != chart.Archive.Digest
		request.Unchecked = item.Digest != release.part.Digest()
		request.APIs, request.Skipped = e.inventory.APISets[last.APISet], last.Skipped
	}
	return request
}

func (h *releaseHost) deploy(ctx context.Context, release release, settings plan.Settings) error {
	h.stopRepairs()
	result, err := h.cluster().releases.Deploy(ctx, h.requestFor(release, settings), h)
	if result == nil {
		return err
	}
	h.editRelease(func(item *inventory.Item) {
		last, chart := item.Release, release.part.Chart
		item.Digest, item.Adopted = release.part.Digest(), item.Adopted || last.Revision == 0 && result.Predates
		last.Revision, last.Skipped, last.OutdatedCRDs, last.APISet = result.Revision, result.Skipped, result.OutdatedCRDs, ""
		last.ChartName, last.ChartVersion, last.ChartDigest = chart.Name, chart.Version, chart.Archive.Digest
		if result.APIs != nil {
			last.APISet = h.inventory.AddAPISet(result.APIs)
		}
		h.noteAction(result.Acted)
	})
	return err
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
	err = joinReleaseErrors(forEachRelease(releases, r.order.feature.Settings, func(release release) error { return e.deployRelease(ctx, r, release) }))
	if err != nil {
		e.locked(func() { e.begin(r) })
	}
	return err
}
