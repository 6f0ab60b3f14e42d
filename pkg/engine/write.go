package engine

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/drift"
	"capstan.dev/capstan/pkg/inventory"
)

// apply makes one object as its manifest says. If it is being recreated, that waits for the old one's finalizers.
func (d *deployment) apply(ctx context.Context, o *object) error {
	err := d.applyLocked(ctx, o)
	if !errors.Is(err, apply.ErrTerminating) || !o.isForced() {
		return err
	}
	if d.awaitDeletion(ctx, []apply.Handle{o.Handle}); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return d.applyLocked(ctx, o)
}

func (d *deployment) applyLocked(ctx context.Context, o *object) error {
	defer d.locks.lock(o.ID)()

	var item inventory.Item
	var owned, retried bool
	d.locked(func() {
		if listed := d.inventory.Items(d.run.owner)[o.ID]; listed != nil {
			listed.Position = o.position
			item, owned, retried = *listed, true, d.run.deployed.Has(o.ID)
		}
	})
	if !owned || retried {
		return context.Cause(ctx) // A run that has lost an object is being replaced.
	}
	s, digest := shelf{owner: d.run.owner}, o.digest()
	target := d.objectTarget(d.run.owner, o, item, d.settings, d.exclusions)

	// An unchanged object is left to drift detection, which knows about holds and policies.
	if !d.settings.DetectsDrift() || item.Digest != digest {
		d.detector.Forget(o.ID, target.Options.Manager)
		// From here the live object may be either version, until the answer is recorded.
		d.editItem(s, o.ID, func(item *inventory.Item) { item.Digest = "" })
		if err := d.prepare(ctx, item, target); err != nil {
			return err
		}
		live, err := d.write(ctx, o, target.Options)
		if err != nil {
			return err
		}
		target.Baseline, target.Fingerprint = drift.Baseline(o.manifest, live, target.Options.Excluded), drift.Fingerprint(live)
		target.Finished = item.Finished && item.UID == live.GetUID()
		d.editItem(s, o.ID, func(item *inventory.Item) {
			item.Digest, item.Version, item.UID = digest, o.Resource.Version, live.GetUID()
			item.Baseline, item.Finished, item.FromSveltos = target.Baseline, target.Finished, false
			d.clearFinding(d.run.owner, o.ID)
			d.run.acted = true
		})
	}
	d.locked(func() { d.run.deployed.Insert(o.ID) })
	if !d.settings.DetectsDrift() {
		return nil
	}
	return d.detector.Watch(target)
}

// prepare makes an object's namespace and, before the first write to one that may exist, settles whose it was.
func (d *deployment) prepare(ctx context.Context, item inventory.Item, target drift.Target) error {
	objects, namespace := d.cluster().objects, target.ID.Namespace
	if !target.SkipNamespace && !d.namespaces.Has(namespace) {
		if err := objects.EnsureNamespace(ctx, namespace, nil); err != nil {
			return err
		}
		d.namespaces.Insert(namespace)
	}
	if item.UID != "" || !item.Adopted && !item.FromSveltos {
		return nil
	}
	live, err := objects.Inherit(ctx, target.Handle, target.Options)
	if err == nil && (live == nil || !apply.Predates(live)) {
		d.editItem(shelf{owner: d.run.owner}, target.ID, func(item *inventory.Item) { item.Adopted = false })
	}
	return err
}

func (d *deployment) write(ctx context.Context, o *object, options apply.Options) (*unstructured.Unstructured, error) {
	objects := d.cluster().objects
	live, err := objects.Apply(ctx, o.Handle, o.manifest, options)
	if err == nil || !o.isForced() {
		return live, err
	}
	if live, err = objects.CheckRecreation(ctx, o.Handle, o.manifest, err); err != nil {
		return nil, err
	}
	if live.GetDeletionTimestamp() == nil {
		d.log.Info("Recreating an object to change an immutable field",
			"profile", d.run.owner.Profile.String(), "feature", d.run.owner.Feature, "object", o.ID.String())
	}
	return objects.Recreate(ctx, o.Handle, live, o.manifest, options)
}
