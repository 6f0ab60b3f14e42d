// Package drift notices when a deployed object stops being what was deployed,
// and repairs it.
//
// A watch keeps one fingerprint per object. When that changes, the fields that
// Capstan set are hashed and compared with the baseline, which was taken from
// the server's own answer and so allows for defaults and canonical forms. Only
// if those differ is the server asked, by dry run, whether applying would
// change anything; and only then is it drift.
package drift

import (
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/content"
)

const hashLength = 24

// Baseline hashes the live values of the fields that a manifest sets, but for the excluded ones.
func Baseline(desired, live *unstructured.Unstructured, excluded []string) string {
	if len(excluded) > 0 {
		desired, live = desired.DeepCopy(), live.DeepCopy()
		apply.Blank(desired, excluded)
		apply.Blank(live, excluded)
	}
	return content.DigestOf(project(live.Object, desired.Object))[:hashLength]
}

// project returns the part of live that has the shape of desired.
func project(live, desired any) any {
	switch desired := desired.(type) {
	case map[string]any:
		live, _ := live.(map[string]any)
		projected := map[string]any{}
		for key, value := range desired {
			if value != nil {
				projected[key] = project(live[key], value)
			}
		}
		return projected
	case []any:
		items, _ := live.([]any)
		if len(items) != len(desired) {
			return live
		}
		projected := make([]any, len(items))
		for i := range items {
			projected[i] = project(items[i], desired[i])
		}
		return projected
	default:
		return live
	}
}

// Fingerprint hashes all of an object that a manifest could have set.
func Fingerprint(live *unstructured.Unstructured) string {
	return content.DigestOf(settable(live))[:hashLength]
}

// settable returns a view of an object without the fields that the server keeps.
func settable(object *unstructured.Unstructured) map[string]any {
	view := maps.Clone(object.Object)
	delete(view, "status")
	if metadata, ok := view["metadata"].(map[string]any); ok {
		metadata = maps.Clone(metadata)
		for _, field := range []string{"resourceVersion", "generation", "managedFields"} {
			delete(metadata, field)
		}
		view["metadata"] = metadata
	}
	return view
}
