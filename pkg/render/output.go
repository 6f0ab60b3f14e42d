package render

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/patch"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/redact"
)

// output describes the objects of a policyRef or a kustomizationRef, before they are made.
type output struct {
	origin       string
	confidential bool
	options      plan.ObjectOptions

	// sameFor lists all that decides the objects, so that clusters can share the work. It is nil if templates or scripts have a say.
	sameFor []string
}

func objectOptions(tier int32, force, skipNamespaceCreation bool) plan.ObjectOptions {
	return plan.ObjectOptions{Tier: unlessDefault(tier, configv1.DefaultTier), Force: force, SkipNamespaceCreation: skipNamespaceCreation}
}

// finishObjects is finish for objects, to which it makes the profile's edits.
func (r *reading) finishObjects(ctx context.Context, shared *memo, out output, produce func() ([]plan.Object, error)) (plan.Part, error) {
	edits, err := r.readEdits(ctx)
	if err != nil {
		return plan.Part{}, err
	}
	if !reflect.ValueOf(out.options).IsZero() {
		r.note(content.DigestOf(out.options))
	}
	build := func() ([]byte, error) {
		items, err := produce()
		if err != nil {
			return nil, err
		}
		objects, err := r.edited(items, edits)
		if err != nil {
			return nil, invalid("%s: %w", out.origin, err)
		}
		objects.Confidential, objects.Options = out.confidential, out.options
		return json.Marshal(objects)
	}
	if out.sameFor == nil || edits.private || len(r.secrets) > 0 {
		return r.finish(ctx, out.origin, out.confidential, build)
	}
	return r.finish(ctx, out.origin, out.confidential, func() ([]byte, error) {
		key := []string{out.origin, content.DigestOf(out.options), content.DigestOf(edits.Edits)}
		return shared.get(slices.Concat(key, out.sameFor), build)
	})
}

// edited makes the part private only if a private patch touches it, so that a large one is not stored once for each cluster.
func (r *reading) edited(items []plan.Object, edits *edits) (objects plan.Objects, err error) {
	manifests := make([]*unstructured.Unstructured, len(items))
	for i, item := range items {
		manifests[i] = item.Manifest
	}
	patched, err := patch.Edits{Patches: edits.Patches}.Apply(manifests, metav1.NamespaceDefault)
	if err != nil {
		return objects, err
	}
	var written []any
	for i, manifest := range patched {
		if manifest != nil {
			manifest = edits.Mark(manifest)
			objects.Items, written = append(objects.Items, plan.Object{Origin: items[i].Origin, Manifest: manifest}), append(written, manifest.Object)
		}
	}
	objects.Secrets = redact.Found(written, r.secrets)
	r.private = r.private || len(objects.Secrets) > 0 || edits.private && !slices.Equal(patched, manifests)
	return objects, nil
}

// finishEmpty renders an optional source that does not exist.
func (r *reading) finishEmpty(ctx context.Context, source string) (plan.Part, error) {
	return r.finish(ctx, source, true, func() ([]byte, error) { return json.Marshal(plan.Objects{}) })
}
