package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/drift"
	"capstan.dev/capstan/pkg/helm"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/task"
)

const releaseCheckDelay = 2 * time.Second

// managerOf returns the field manager for an owner's object, or "" for the usual
// one. Profiles share a namespace, and under one name each would undo the other's labels.
func managerOf(owner inventory.Owner, id inventory.ID) string {
	if !id.IsNamespace() || owner.Feature == configv1.FeatureHelm {
		return ""
	}
	return apply.FieldManager + "-" + content.Digest([]byte(owner.String()))[:8]
}

// newTarget returns what the targets of all features have in common.
func (e *Engine) newTarget(owner inventory.Owner, handle apply.Handle, item inventory.Item, settings plan.Settings) drift.Target {
	cluster := e.as(settings.Identity)
	return drift.Target{
		Handle: handle, Owner: owner, Leave: settings.LeaveDrift, Baseline: item.Baseline, Finished: item.Finished,
		Access:    drift.Access{Dynamic: cluster.dynamic, Objects: cluster.objects, ByNamespace: !cluster.identity.IsZero()},
		MayRepair: func(ctx context.Context) error { return e.checkAccount(ctx, cluster.identity) },
	}
}

func (e *Engine) objectTarget(owner inventory.Owner, o *object, item inventory.Item, settings plan.Settings, exclusions drift.Exclusions) drift.Target {
	target := e.newTarget(owner, o.Handle, item, settings)
	target.Selector, target.Desired, target.Confidential = capstanv1.ManagedLabel, o.manifest, o.confidential
	target.Options = apply.Options{Manager: managerOf(owner, o.ID), Excluded: exclusions.For(o.manifest), Subresources: o.subresources}
	target.SkipNamespace = o.options.SkipNamespaceCreation || e.confined(owner.Profile, inventory.NamespaceID(o.ID.Namespace)) != nil
	return target
}

// resumeWatching watches what was deployed before the engine started. It needs no hub.
func (e *Engine) resumeWatching(ctx context.Context, r *run) error {
	deployed := e.deployedFeature(r.owner)
	if r.watching || !deployed.Settings.DetectsDrift() {
		r.watching = true
		return nil
	}
	resume := e.resumeObjects
	if r.owner.Feature == configv1.FeatureHelm {
		resume = e.resumeReleases
	}
	if err := resume(ctx, r.owner, &deployed); err != nil {
		return fmt.Errorf("watching for drift: %w", err)
	}
	r.watching = true
	return nil
}

func (e *Engine) resumeObjects(ctx context.Context, owner inventory.Owner, deployed *plan.Feature) error {
	objects, err := e.loadObjects(ctx, deployed)
	if err != nil {
		return err
	}
	exclusions, err := objectExclusions(deployed.Settings)
	if err != nil {
		return err
	}
	served, unserved, err := e.resolve(objects)
	if err != nil && !is[*clashError](err) {
		return err
	}
	for _, o := range served {
		if item, listed := e.itemOn(shelf{owner: owner}, o.ID); listed && item.Digest == o.digest() {
			if err := e.watch(shelf{owner: owner}, e.objectTarget(owner, o, item, deployed.Settings, exclusions)); err != nil {
				return err
			}
		}
	}
	if len(unserved) > 0 {
		return unserved[0].fail(unserved[0].unavailable)
	}
	return nil
}

func (e *Engine) resumeReleases(ctx context.Context, owner inventory.Owner, deployed *plan.Feature) error {
	var errs []error
	for _, part := range deployed.Parts {
		decoded, err := decodePart[plan.Release](ctx, e.contents, part)
		if err != nil {
			return err
		}
		id := inventory.ReleaseID(decoded.ReleaseName)
		if _, listed := e.itemOn(shelf{owner: owner}, id); !listed {
			continue
		}
		revision, err := e.watchRelease(ctx, owner, release{Release: decoded, id: id}, deployed.Settings)
		errs = append(errs, err)
		e.locked(func() {
			// Someone has upgraded or uninstalled it meanwhile, so what is stored is no longer what to repair to.
			if item := e.inventory.Items(owner)[id]; err == nil && item != nil && item.Release.Revision != revision && !deployed.Settings.LeaveDrift {
				e.inventory.Record(owner).Complete = false
			}
		})
	}
	return joinErrors(errs)
}

// watchRelease watches the objects of a release's stored manifest, so that a
// chart's random values are never rendered again. It returns the revision.
func (e *Engine) watchRelease(ctx context.Context, owner inventory.Owner, release release, settings plan.Settings) (int, error) {
	exclusions, err := drift.ParseExclusions(settings.Exclusions)
	if err != nil {
		return 0, err
	}
	revision, contents, err := e.as(settings.Identity).releases.Deployed(ctx, release.ReleaseName)
	if err != nil {
		return 0, err
	}
	for _, object := range contents.Objects {
		item, listed := e.itemOn(shelf{release: &release.id}, object.ID)
		if !listed {
			continue
		}
		target := e.newTarget(owner, object.Handle, item, settings)
		target.Confidential = slices.Concat(release.Confidential, apply.SecretValues(object.Manifest))
		apply.Normalize(object.Manifest)
		target.Selector, target.Desired = helm.Selector, object.Manifest
		target.Options = apply.Options{Lenient: true, Excluded: exclusions.For(object.Manifest)}
		if err := e.watch(shelf{release: &release.id}, target); err != nil {
			return 0, err
		}
	}
	return revision, contents.Err()
}

// watch starts to keep an object, unless it has changed hands, or Helm is at work on it, since the target was made.
func (e *Engine) watch(s shelf, target drift.Target) error {
	defer e.locks.lock(target.ID)()
	var ours bool
	e.locked(func() {
		items, owner := e.itemsOn(s)
		ours = items[target.ID] != nil && owner == target.Owner && (s.release == nil || e.jobs[*s.release] == nil)
	})
	if !ours {
		return nil
	}
	return e.detector.Watch(target)
}

// checkReleases deploys a Helm feature again if someone has upgraded or uninstalled
// one of its releases by hand. Repairing the objects alone would leave Helm's record untrue.
func (e *Engine) checkReleases(ctx context.Context, r *run) {
	// The helm command changes its record last.
	if !task.Pause(ctx, releaseCheckDelay) {
		return
	}
	revisions := map[inventory.ID]int{}
	e.locked(func() {
		r.checking = false
		for id, item := range e.inventory.Items(r.owner) {
			revisions[id] = item.Release.Revision
		}
	})
	releases := e.workerFor(r).cluster().releases
	for id, deployed := range revisions {
		if revision, _, err := releases.Deployed(ctx, id.ReleaseName()); err != nil || revision == deployed {
			continue
		}
		e.locked(func() {
			if e.runs[r.owner] == r && r.state == configv1.FeatureProvisioned && ctx.Err() == nil {
				e.inventory.Record(r.owner).Complete = false
				e.start(r.owner, r.order)
			}
		})
		return
	}
}
