package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/discovery"
	"capstan.dev/capstan/pkg/drift"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/manifest"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/redact"
)

const (
	defaultNamespace = "default"

	// kindTimeout is how long an object waits for a kind that its own profile may be about to bring.
	kindTimeout = time.Minute
)

// object is one manifest of the Resources or Kustomize feature.
type object struct {
	// Handle is set once the kind is resolved.
	apply.Handle
	manifest *unstructured.Unstructured

	origin       string
	position     int
	confidential []string

	// unavailable is why the object could not be applied yet.
	unavailable error
}

// fail names the object and where it came from.
func (o *object) fail(err error) error {
	return fmt.Errorf("%s: %s: %w", o.origin, inventory.IDOf(o.manifest), redact.Values(err, o.confidential))
}

func (o *object) digest() string { return content.DigestOf(o.manifest.Object)[:24] }

// loadObjects returns all of a feature's objects in the order of applying, or none.
func (e *Engine) loadObjects(ctx context.Context, feature *plan.Feature) ([]*object, error) {
	var objects []*object
	for _, part := range feature.Parts {
		decoded, err := decodePart[plan.Objects](ctx, e.contents, part)
		if err != nil {
			return nil, err
		}
		for _, item := range decoded.Items {
			o := &object{manifest: item.Manifest, origin: part.Source}
			if item.Origin != "" {
				o.origin += ", " + item.Origin
			}
			o.confidential = confidentialValues(o.manifest, decoded.Confidential)
			apply.Normalize(o.manifest)
			labels := map[string]string{capstanv1.ManagedLabel: "true"}
			for key, value := range o.manifest.GetLabels() {
				labels[key] = cmp.Or(labels[key], value)
			}
			o.manifest.SetLabels(labels)
			objects = append(objects, o)
		}
	}
	slices.SortStableFunc(objects, func(a, b *object) int {
		return manifest.Rank(a.manifest.GroupVersionKind().GroupKind()) - manifest.Rank(b.manifest.GroupVersionKind().GroupKind())
	})
	for i, o := range objects {
		o.position = i
	}
	return objects, nil
}

// confidentialValues lists what errors about an object may not show. Its name is never among them.
func confidentialValues(object *unstructured.Unstructured, fromSecret bool) []string {
	if !fromSecret {
		return apply.SecretValues(object)
	}
	public := []string{object.GetAPIVersion(), object.GetKind(), object.GetNamespace(), object.GetName()}
	return slices.DeleteFunc(redact.Leaves(object.Object), func(value string) bool { return slices.Contains(public, value) })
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
	e.declare(r, wanted)
	exclusions, err := objectExclusions(r.order.feature.Settings)
	if err != nil {
		return err
	}

	d := &deployment{worker: &worker{Engine: e, owner: r.owner}, run: r, exclusions: exclusions, namespaces: sets.New("")}
	return d.work(ctx, func() error {
		unserved, err := d.applyServed(ctx, objects)
		if err == nil && len(unserved) > 0 {
			if err = d.awaitKinds(ctx, unserved, objects); err == nil {
				unserved, err = d.applyServed(ctx, unserved)
			}
		}
		if err != nil {
			return err
		}
		var errs []error
		for _, o := range unserved[:min(len(unserved), plan.MaxListed)] {
			errs = append(errs, o.fail(o.unavailable))
		}
		if len(errs) > 0 {
			return joinErrors(errs)
		}
		return d.removeObjects(ctx, shelf{owner: r.owner}, func(id inventory.ID) bool { return wanted[id] }, true)
	})
}

// objectExclusions are in force only under drift detection. Otherwise an edit to an excluded field would never arrive.
func objectExclusions(settings plan.Settings) (drift.Exclusions, error) {
	if !settings.DetectsDrift() {
		return nil, nil
	}
	return drift.ParseExclusions(settings.Exclusions)
}

// deployment is one attempt at applying a feature's objects.
type deployment struct {
	*worker
	run        *run
	exclusions drift.Exclusions

	// namespaces are those known to exist.
	namespaces sets.Set[string]
}

// applyServed applies the objects whose kinds are served, and returns the rest.
func (d *deployment) applyServed(ctx context.Context, objects []*object) (unserved []*object, err error) {
	served, unserved, err := d.resolve(objects)
	if err != nil {
		return nil, err
	}
	ids := make([]inventory.ID, len(served))
	for i, o := range served {
		ids[i] = o.ID
	}
	err = d.acquire(ctx, d.run, ids, func(i int) (*inventory.Item, error) {
		live, err := d.objects.Get(ctx, served[i].Handle)
		if err != nil && !is[*discovery.UnavailableError](err) {
			return nil, served[i].fail(err)
		}
		// What cannot be read may exist, and is taken to until it is seen not to.
		return &inventory.Item{Version: served[i].Resource.Version, Adopted: err != nil || live != nil && apply.Predates(live)}, nil
	})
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
			return nil, o.fail(err)
		}
	}
	if unlisted {
		return nil, fmt.Errorf("new objects cannot be created until they are recorded: %w", storeErr)
	}
	return unserved, nil
}

func (e *Engine) resolve(objects []*object) (served, unserved []*object, err error) {
	seen := map[inventory.ID]*object{}
	for _, o := range objects {
		o.Handle, o.unavailable = e.objects.Resolve(o.manifest, defaultNamespace)
		switch first := seen[o.ID]; {
		case is[*discovery.UnavailableError](o.unavailable):
			unserved = append(unserved, o)
		case o.unavailable != nil:
			return nil, nil, o.unavailable
		case first == nil:
			seen[o.ID], served = o, append(served, o)
		case first.digest() != o.digest():
			return nil, nil, o.fail(fmt.Errorf("it is also in %s, with other content", first.origin))
		}
	}
	return served, unserved, nil
}

func (d *deployment) apply(ctx context.Context, o *object) error {
	defer d.locks.lock(o.ID)()
	settings, digest := d.run.order.feature.Settings, o.digest()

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
	target := objectTarget(d.run.owner, o, item, settings, d.exclusions)

	// An unchanged object is left to drift detection, which knows about holds and policies.
	if !settings.DetectsDrift() || item.Digest != digest {
		d.detector.Forget(o.ID, target.Options.Manager)
		// From here the live object may be either version, until the answer is recorded.
		d.editItem(shelf{owner: d.run.owner}, o.ID, func(item *inventory.Item) { item.Digest = "" })
		live, created, err := d.write(ctx, o, item, target.Options)
		if err != nil {
			return err
		}
		target.Baseline, target.Fingerprint = drift.Baseline(o.manifest, live, target.Options.Excluded), drift.Fingerprint(live)
		target.Finished = item.Finished && item.UID == live.GetUID()
		d.editItem(shelf{owner: d.run.owner}, o.ID, func(item *inventory.Item) {
			item.Digest, item.Version, item.UID = digest, o.Resource.Version, live.GetUID()
			item.Baseline, item.Finished, item.Adopted = target.Baseline, target.Finished, item.Adopted && !created
			d.clearFinding(d.run.owner, o.ID)
			d.run.acted = true
		})
	}
	d.locked(func() { d.run.deployed.Insert(o.ID) })
	if !settings.DetectsDrift() {
		return nil
	}
	return d.detector.Watch(target)
}

// write also reports whether an object that was listed as adopted has turned out not to exist.
func (d *deployment) write(ctx context.Context, o *object, item inventory.Item, options apply.Options) (live *unstructured.Unstructured, created bool, err error) {
	if !d.namespaces.Has(o.ID.Namespace) {
		if err := d.objects.EnsureNamespace(ctx, o.ID.Namespace, nil); err != nil {
			return nil, false, err
		}
		d.namespaces.Insert(o.ID.Namespace)
	}
	if item.Adopted && item.UID == "" {
		if live, err = d.objects.Get(ctx, o.Handle); err != nil {
			return nil, false, err
		}
		created = live == nil
	}
	live, err = d.objects.Apply(ctx, o.Handle, o.manifest, options)
	return live, created, err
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

// joinErrors is errors.Join for a message that is shown on one line.
func joinErrors(errs []error) error {
	var joined error
	for _, err := range errs {
		if joined == nil {
			joined = err
		} else if err != nil {
			joined = fmt.Errorf("%w; %w", joined, err)
		}
	}
	return joined
}
