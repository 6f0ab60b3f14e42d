package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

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

const defaultNamespace = "default"

// object is one manifest of the Resources or Kustomize feature.
type object struct {
	// Handle is set once the kind is resolved.
	apply.Handle
	manifest *unstructured.Unstructured

	origin       string
	position     int
	confidential []string

	options      plan.ObjectOptions
	subresources apply.Subresources
	retrigger    string

	// unavailable is why the object could not be applied yet.
	unavailable error
}

// fail names the object and where it came from.
func (o *object) fail(err error) error {
	return fmt.Errorf("%s: %s: %w", o.origin, inventory.IDOf(o.manifest), redact.Values(err, o.confidential))
}

// digest changes when the object must be written again.
func (o *object) digest() string {
	var written any = o.manifest.Object
	if o.retrigger != "" || len(o.subresources.Names) > 0 {
		written = []any{written, o.retrigger, o.subresources}
	}
	return content.DigestOf(written)[:24]
}

// isForced reports whether the object may be deleted and made anew to change an immutable field.
func (o *object) isForced() bool {
	_, annotated := o.manifest.GetAnnotations()[configv1.ForceRecreateAnnotation]
	return annotated || o.options.Force
}

// loadObjects returns all of a feature's objects in the order of applying, or none.
func (e *Engine) loadObjects(ctx context.Context, feature *plan.Feature) ([]*object, error) {
	var objects []*object
	for _, part := range feature.Parts {
		decoded, err := decodePart[plan.Objects](ctx, e.contents, part)
		if err != nil {
			return nil, err
		}
		for _, item := range decoded.Items {
			o := &object{manifest: item.Manifest, origin: part.Source, options: decoded.Options, retrigger: feature.Settings.Retrigger}
			if item.Origin != "" {
				o.origin += ", " + item.Origin
			}
			o.confidential = slices.Concat(confidentialValues(o.manifest, decoded.Confidential), decoded.Secrets)
			o.subresources = apply.SubresourcesOf(o.manifest, decoded.Options.Subresources)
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

// objectExclusions are in force only under drift detection. Otherwise an edit to an excluded field would never arrive.
func objectExclusions(settings plan.Settings) (drift.Exclusions, error) {
	if !settings.DetectsDrift() {
		return nil, nil
	}
	return drift.ParseExclusions(settings.Exclusions)
}

// clashError means that references of equal tier disagree about an object.
type clashError struct{ error }

// resolve addresses the objects whose kinds are served, and returns the rest. Of several
// for one address, the first of the lowest tier prevails; with a *clashError it still returns those.
func (e *Engine) resolve(objects []*object) (served, unserved []*object, err error) {
	for _, o := range objects {
		switch resource, err := e.view.Resolve(o.manifest.GroupVersionKind()); {
		case is[*discovery.UnavailableError](err):
			o.unavailable, unserved = err, append(unserved, o)
		case err != nil:
			return nil, nil, err
		default:
			o.Handle, o.unavailable, served = apply.Place(o.manifest, resource, defaultNamespace), nil, append(served, o)
		}
	}
	served, err = prevailing(served)
	return served, unserved, err
}

func prevailing(objects []*object) (winners []*object, err error) {
	best := map[inventory.ID]*object{}
	for _, o := range objects {
		if best[o.ID] == nil || orDefault(o.options.Tier) < orDefault(best[o.ID].options.Tier) {
			best[o.ID] = o
		}
	}
	var clashes []error
	for _, o := range objects {
		switch winner := best[o.ID]; {
		case o == winner:
			winners = append(winners, o)
		case orDefault(o.options.Tier) == orDefault(winner.options.Tier) && o.digest() != winner.digest():
			clashes = append(clashes, o.fail(fmt.Errorf("it is also in %s, with other content and the same tier", winner.origin)))
		}
	}
	if len(clashes) > 0 {
		return winners, &clashError{joinSome(clashes)}
	}
	return winners, nil
}
