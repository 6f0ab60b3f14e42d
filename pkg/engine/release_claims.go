package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"capstan.dev/capstan/pkg/inventory"
)

// declareReleases publishes which releases a run wants, and returns those that its identity may have.
// A release that is refused is not claimed, so that a tenant can neither inherit it nor keep it from being removed.
func (w *worker) declareReleases(ctx context.Context, r *run, releases []release) (permitted []release, refusals []error, _ error) {
	permit, refused := w.newPermit(r.owner.Profile, w.identity), map[inventory.ID]error{}
	for _, release := range releases {
		switch err := permit.check(ctx, release.id); {
		case isRefusal(err):
			refused[release.id], refusals = err, append(refusals, release.fail(err))
		case err != nil:
			return nil, nil, release.fail(err)
		default:
			permitted = append(permitted, release)
		}
	}

	wanted := claims{}
	w.locked(func() {
		for _, release := range releases {
			// What it holds already, it goes on wanting through a loss of rights.
			if refused[release.id] == nil || w.inventory.Items(r.owner)[release.id] != nil {
				wanted[release.id] = true
			}
		}
		maps.DeleteFunc(r.releaseErrors, func(_ inventory.ID, err error) bool { return is[*refusedError](err) })
		maps.Copy(r.releaseErrors, refused)
		if len(permitted) != len(r.preview.releases) {
			r.preview.objects = nil
		}
		if r.preview.releases = permitted; r.claims != nil {
			maps.Copy(r.claims, wanted) // Rights may have come since an earlier attempt.
		}
	})
	w.declare(r, wanted)
	return permitted, refusals, nil
}

// takeReleases lists releases as the run's, and returns those that no other profile keeps from it.
func (w *worker) takeReleases(ctx context.Context, r *run, releases []release) (won []release, conflicts []error, err error) {
	ids := make([]inventory.ID, len(releases))
	for i, release := range releases {
		ids[i] = release.id
	}
	var lost []*conflictError
	absentAt := make([]time.Time, len(releases))
	err = w.work(ctx, func() (err error) {
		lost, err = w.takeAvailable(ctx, r, ids, func(i int) (*inventory.Item, error) {
			found, adopted, err := w.cluster().releases.Find(ctx, releases[i].ReleaseName)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", ids[i], err)
			}
			if !found {
				absentAt[i] = time.Now()
			}
			return &inventory.Item{Adopted: adopted, Release: &inventory.Release{Objects: inventory.Items{}}}, nil
		})
		return err
	})
	if err != nil {
		return nil, nil, err
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	for i, release := range releases {
		if j := slices.IndexFunc(lost, func(conflict *conflictError) bool { return conflict.id == release.id }); j >= 0 {
			r.releaseErrors[release.id], conflicts = lost[j], append(conflicts, lost[j])
			continue
		}
		if conflict, ok := errors.AsType[*conflictError](r.releaseErrors[release.id]); ok && conflict.id == release.id {
			delete(r.releaseErrors, release.id)
		}
		release.absentAt = absentAt[i]
		won = append(won, release)
		if item := w.inventory.Items(r.owner)[release.id]; item != nil && (len(lost) == 0 || r.order.feature.Settings.ContinueOnConflict) {
			item.Position = i
			rememberForUninstall(item.Release, release.Options)
			w.edited()
		}
	}
	return won, conflicts, nil
}
