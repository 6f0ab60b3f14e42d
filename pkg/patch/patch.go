// Package patch makes a profile's patches, extra labels and extra annotations to objects.
//
// Patches mean what they mean to Kustomize, but each object is patched on its own, so a patch
// that matches nothing is no error. Errors name objects and paths, and never a value.
package patch

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/manifest"
)

// Edits are a profile's changes to the objects of all its features, with templates expanded.
// They are stored in Plans, so a field may be added but never renamed.
type Edits struct {
	Patches     []Patch           `json:"patches,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Patch is a patch and where it came from.
type Patch struct {
	configv1.Patch
	// Origin is such as "patches[0]".
	Origin string `json:"origin"`
}

// IsZero reports whether there is nothing to do.
func (e Edits) IsZero() bool { return len(e.Patches)+len(e.Labels)+len(e.Annotations) == 0 }

// Validate finds what is wrong with the edits whatever they are made to.
func (e Edits) Validate() error {
	for _, patch := range e.Patches {
		if err := manifest.Proofread([]byte(patch.Patch.Patch)); err != nil {
			return fmt.Errorf("%s: %w", patch.Origin, err)
		}
	}
	_, err := e.compile()
	return err
}

// Apply returns the objects as edited, each in its place, and changes none that it is given.
// One that stays the same is returned itself, and one that a patch deletes is nil.
// Targets take an object that names no namespace to be in the one given.
func (e Edits) Apply(objects []*unstructured.Unstructured, namespace string) ([]*unstructured.Unstructured, error) {
	steps, err := e.compile()
	if err != nil {
		return nil, err
	}
	edited := make([]*unstructured.Unstructured, len(objects))
	for i, object := range objects {
		result, err := applySteps(steps, object, namespace)
		if err != nil {
			return nil, err
		}
		if result == nil {
			continue
		}
		if edited[i] = e.Mark(result); reflect.DeepEqual(edited[i].Object, object.Object) {
			edited[i] = object
		}
	}
	return edited, nil
}

// Mark is the last step of Apply: it returns an object with the extra labels and annotations.
func (e Edits) Mark(object *unstructured.Unstructured) *unstructured.Unstructured {
	return withMetadata(withMetadata(object, "labels", e.Labels), "annotations", e.Annotations)
}

// step is one document of a patch, and the objects that it is for.
type step struct {
	origin string
	target Selector
	change
}

// change returns a changed copy of an object, or nil to delete it.
type change interface {
	applyTo(object *unstructured.Unstructured) (*unstructured.Unstructured, error)
	values() []any
}

func (e Edits) compile() ([]step, error) {
	for _, key := range slices.Sorted(maps.Keys(e.Labels)) {
		if problems := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(e.Labels[key])...); len(problems) > 0 {
			return nil, fmt.Errorf("extraLabels[%q]: %s", key, problems[0])
		}
	}
	for _, key := range slices.Sorted(maps.Keys(e.Annotations)) {
		if problems := validation.IsQualifiedName(strings.ToLower(key)); len(problems) > 0 {
			return nil, fmt.Errorf("extraAnnotations[%q]: %s", key, problems[0])
		}
	}
	var steps []step
	for _, patch := range e.Patches {
		compiled, err := patch.compile()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", patch.Origin, err)
		}
		steps = append(steps, compiled...)
	}
	return steps, nil
}

// Values returns what the patch writes into objects.
func (p Patch) Values() []any {
	var values []any
	steps, _ := p.compile()
	for _, step := range steps {
		values = append(values, step.values()...)
	}
	return values
}

// compile returns no step for an empty patch, which is what a template gives for the clusters that need none.
func (p Patch) compile() ([]step, error) {
	target, err := CompileSelector(p.Target)
	if err != nil {
		return nil, err
	}
	documents, err := manifest.ParseFragments([]byte(p.Patch.Patch))
	if err != nil {
		return nil, err
	}
	documents = withoutLists(documents)
	steps := make([]step, len(documents))
	for i, document := range documents {
		steps[i] = step{origin: p.Origin, target: target}
		switch document := document.(type) {
		case []any:
			if steps[i].change, err = parseOperations(document); err == nil && p.Target == nil {
				err = errors.New("a JSON patch needs a target")
			}
		case map[string]any:
			if steps[i].change, err = parseMerge(document); err == nil && p.Target == nil {
				steps[i].target, err = selectorOfNamed(&unstructured.Unstructured{Object: document})
			}
		default:
			err = errors.New("it is neither a JSON patch, which is a list, nor a strategic merge patch, which is a map")
		}
		if err != nil {
			return nil, err
		}
	}
	return steps, nil
}

// withoutLists puts the items of a List in its place.
func withoutLists(documents []any) (flat []any) {
	for _, document := range documents {
		fields, _ := document.(map[string]any)
		if items, isList := fields["items"].([]any); isList && fields["kind"] == "List" {
			flat = append(flat, withoutLists(items)...)
		} else {
			flat = append(flat, document)
		}
	}
	return flat
}

func applySteps(steps []step, object *unstructured.Unstructured, namespace string) (*unstructured.Unstructured, error) {
	for _, step := range steps {
		if !step.target.matchesIn(object, namespace) {
			continue
		}
		changed, err := step.applyTo(object)
		if err != nil {
			return nil, fmt.Errorf("%s, on %s %s: %w", step.origin, object.GetKind(), object.GetName(), err)
		}
		if changed == nil {
			return nil, nil
		}
		// What a chart renders need not have been sound to begin with.
		if err := manifest.Check(changed); err != nil && manifest.Check(object) == nil {
			return nil, fmt.Errorf("%s leaves a bad object: %w", step.origin, err)
		}
		object = changed
	}
	return object, nil
}

// withMetadata copies only the maps that it changes.
func withMetadata(object *unstructured.Unstructured, field string, extra map[string]string) *unstructured.Unstructured {
	if len(extra) == 0 {
		return object
	}
	cloneField := func(parent map[string]any, key string) map[string]any {
		old, _ := parent[key].(map[string]any)
		clone := map[string]any{}
		maps.Copy(clone, old)
		parent[key] = clone
		return clone
	}
	fields := maps.Clone(object.Object)
	entries := cloneField(cloneField(fields, "metadata"), field)
	for key, value := range extra {
		entries[key] = value
	}
	return &unstructured.Unstructured{Object: fields}
}
