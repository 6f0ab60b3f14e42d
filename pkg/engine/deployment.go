package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/discovery"
	"capstan.dev/capstan/pkg/drift"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

// kindTimeout is how long an object waits for a kind that its own profile may be about to bring.
const kindTimeout = time.Minute

// deployment is one attempt at applying a feature's objects.
type deployment struct {
	*worker
	run        *run
	settings   plan.Settings
	exclusions drift.Exclusions

	// permitted is what a restricted profile has been found to have a right to.
	permitted claims

	// namespaces are those known to exist.
	namespaces sets.Set[string]

	// failures are those that the profile asks to go on after. They still fail the attempt.
	failures []error
}

// deployObjects applies the Resources or Kustomize feature, and prunes if all of it went well.
func (e *Engine) deployObjects(ctx context.Context, r *run) error {
	objects, err := e.loadObjects(ctx, r.order.feature)
	if err != nil {
		return err
	}
	wanted := claims{}
	for _, o := range objects {
		wanted.addManifest(inventory.IDOf(o.manifest), defaultNamespace)
	}
	d := &deployment{worker: e.workerFor(r), run: r, settings: r.order.feature.Settings, permitted: claims{}, namespaces: sets.New("")}
	if err := d.claim(ctx, objects, wanted); err != nil {
		return err
	}
	if err := e.awaitClearance(ctx, r); err != nil {
		return err
	}
	if d.exclusions, err = objectExclusions(d.settings); err != nil {
		return err
	}

	return d.work(ctx, func() error {
		if err := d.applyAll(ctx, objects); err != nil {
			d.failures = append(d.failures, err)
		}
		if len(d.failures) > 0 {
			return joinSome(d.failures)
		}
		return d.removeObjects(ctx, shelf{owner: r.owner}, func(id inventory.ID) bool { return wanted[id] }, true)
	})
}

func (d *deployment) isRestricted() bool { return !d.identity.IsZero() || d.confine != nil }

// claim declares what the run wants. Refusals count only later, since a prerequisite may bring the rights.
func (d *deployment) claim(ctx context.Context, objects []*object, wanted claims) error {
	if !d.isRestricted() {
		d.declare(d.run, wanted)
		return nil
	}
	served, unserved, err := d.resolve(objects)
	if err != nil && !is[*clashError](err) {
		return err
	}
	// While its API is down, nobody can be asked about an object. One that is held already stays defended.
	var held claims
	d.locked(func() { held = claimsOn(d.inventory.Items(d.run.owner)) })
	for _, o := range unserved {
		candidates := claims{}
		candidates.addManifest(inventory.IDOf(o.manifest), defaultNamespace)
		maps.DeleteFunc(candidates, func(id inventory.ID, _ bool) bool { return !held[id] })
		maps.Copy(d.permitted, candidates)
	}
	_, _, err = d.admit(ctx, served)
	return err
}

// admit sorts out the objects that the profile has no right to, and claims the rest.
func (d *deployment) admit(ctx context.Context, objects []*object) (admitted []*object, refusals []error, err error) {
	if !d.isRestricted() {
		return objects, nil, nil
	}
	permit := d.newPermit(d.run.owner.Profile, d.identity)
	for _, o := range objects {
		switch err := permit.check(ctx, o.ID); {
		case err == nil:
			d.permitted[o.ID], admitted = true, append(admitted, o)
		case is[*refusedError](err):
			delete(d.permitted, o.ID)
			if !errors.Is(err, permit.accountErr) {
				refusals = append(refusals, o.fail(err))
			}
		default:
			return nil, nil, o.fail(err)
		}
	}
	if permit.accountErr != nil {
		refusals = append(refusals, permit.accountErr)
	}
	d.declare(d.run, maps.Clone(d.permitted))
	return admitted, refusals, nil
}

// tolerate returns the failures, unless the profile asks to go on after them.
func (d *deployment) tolerate(goOn bool, failures ...error) error {
	if !goOn {
		return joinSome(failures)
	}
	d.failures = append(d.failures, failures...)
	return nil
}

func (d *deployment) applyAll(ctx context.Context, objects []*object) error {
	unserved, err := d.applyServed(ctx, objects)
	if err == nil && len(unserved) > 0 {
		if err = d.awaitKinds(ctx, unserved, objects); err == nil {
			unserved, err = d.applyServed(ctx, unserved)
		}
	}
	for _, o := range unserved {
		d.failures = append(d.failures, o.fail(o.unavailable))
	}
	return err
}

// applyServed applies the objects whose kinds are served, and returns the rest.
func (d *deployment) applyServed(ctx context.Context, objects []*object) (unserved []*object, err error) {
	served, unserved, err := d.resolve(objects)
	if is[*clashError](err) {
		err = d.tolerate(d.settings.ContinueOnConflict, err)
	}
	if err == nil {
		served, err = d.obtain(ctx, served)
	}
	if err != nil {
		return nil, err
	}

	// While the inventory cannot be written, what it already lists is still applied.
	storeErr, unlisted := d.record(), false
	for _, o := range served {
		if !d.isStored(d.run.owner, o.ID) {
			unlisted = true
		} else if err := d.apply(ctx, o); is[*discovery.UnavailableError](err) {
			o.unavailable, unserved = err, append(unserved, o)
		} else if err != nil {
			if err := d.tolerate(d.settings.ContinueOnError && ctx.Err() == nil, o.fail(err)); err != nil {
				return nil, err
			}
		}
	}
	if unlisted {
		return nil, fmt.Errorf("new objects cannot be created until they are recorded: %w", storeErr)
	}
	return unserved, nil
}

// obtain lists objects in the inventory as the run's, and returns those that it has got.
func (d *deployment) obtain(ctx context.Context, objects []*object) ([]*object, error) {
	objects, refusals, err := d.admit(ctx, objects)
	if err == nil {
		err = d.tolerate(d.settings.ContinueOnError, refusals...)
	}
	if err != nil {
		return nil, err
	}

	ids := make([]inventory.ID, len(objects))
	d.tiers = make(map[inventory.ID]int32, len(objects))
	for i, o := range objects {
		ids[i], d.tiers[o.ID] = o.ID, o.options.Tier
	}
	lost, err := d.takeAvailable(ctx, d.run, ids, func(i int) (*inventory.Item, error) { return d.describe(ctx, objects[i]) })
	if err != nil {
		return nil, err
	}
	conflicts, isLost := make([]error, len(lost)), claims{}
	for i, conflict := range lost {
		conflicts[i], isLost[conflict.id] = conflict, true
	}
	var obtained []*object
	for _, o := range objects {
		if !isLost[o.ID] {
			obtained = append(obtained, o)
		}
	}
	return obtained, d.tolerate(d.settings.ContinueOnConflict, conflicts...)
}

// describe returns the item for an object that is new to the inventory.
func (d *deployment) describe(ctx context.Context, o *object) (*inventory.Item, error) {
	item := &inventory.Item{Version: o.Resource.Version}
	switch live, err := d.cluster().objects.Get(ctx, o.Handle); {
	case err != nil && !is[*discovery.UnavailableError](err) && !d.settings.ContinueOnError:
		return nil, o.fail(err)
	case err != nil:
		item.Adopted = true // What cannot be read may exist, and is taken to until it is seen not to.
	case live != nil:
		item.Adopted, item.FromSveltos = apply.Predates(live), apply.WrittenBySveltos(live)
	}
	return item, nil
}

// awaitKinds gives kinds time to appear, if the feature defines them or another
// feature of the profile is still being deployed. Otherwise waiting would only hide a mistake.
func (d *deployment) awaitKinds(ctx context.Context, unserved, all []*object) error {
	defined := sets.New[schema.GroupKind]()
	for _, o := range all {
		if inventory.IDOf(o.manifest).IsCRD() {
			defined.Insert(discovery.DefinedKind(o.manifest))
		}
	}
	return d.Idle(func(progress func([]string)) error {
		timeout := time.After(kindTimeout)
		for {
			apisChanged, engineChanged := d.view.Changed(), d.changed.Next()
			var awaited []string
			for _, o := range unserved {
				gvk := o.manifest.GroupVersionKind()
				_, err := d.view.Resolve(gvk)
				if unavailable, ok := errors.AsType[*discovery.UnavailableError](err); ok && !unavailable.Broken &&
					(defined.Has(gvk.GroupKind()) || d.siblingMayBringKinds()) {
					awaited = append(awaited, inventory.IDOf(o.manifest).String()+": its kind is not served yet")
				}
			}
			if len(awaited) == 0 {
				return nil
			}
			progress(awaited)
			select {
			case <-apisChanged:
			case <-engineChanged:
			case <-timeout:
				return nil
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
	})
}

func (d *deployment) siblingMayBringKinds() (may bool) {
	d.locked(func() {
		for _, id := range plan.FeatureIDs {
			sibling := d.runs[inventory.Owner{Profile: d.run.owner.Profile, Feature: id}]
			may = may || sibling != nil && sibling != d.run && sibling.state == configv1.FeatureProvisioning
		}
	})
	return may
}
