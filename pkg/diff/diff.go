// Package diff shows how an object would change, without showing a secret.
package diff

import (
	"reflect"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"capstan.dev/capstan/pkg/manifest"
)

const contextLines = 3

// Objects returns the hunks of a unified diff, without the two lines that name
// files, or "" if there is no difference. Either object may be nil, and neither is changed.
func Objects(before, after *unstructured.Unstructured, mask Mask) string {
	from, to := essence(before), essence(after)
	if reflect.DeepEqual(from, to) {
		return ""
	}
	if reflect.DeepEqual(from["status"], to["status"]) {
		delete(from, "status")
		delete(to, "status")
	}
	mask.hide(from, to)
	// Writing to memory cannot fail.
	hunks, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: lines(from), B: lines(to), Context: contextLines})
	return hunks
}

// essence returns a copy without the API server's bookkeeping.
func essence(object *unstructured.Unstructured) map[string]any {
	if object == nil {
		return nil
	}
	fields := object.DeepCopy().Object
	for _, field := range []string{"managedFields", "resourceVersion", "uid", "generation", "creationTimestamp"} {
		unstructured.RemoveNestedField(fields, "metadata", field)
	}
	dropLastApplied(fields)
	return fields
}

// dropLastApplied removes kubectl's copy of an object, which holds all of a Secret's data.
func dropLastApplied(fields map[string]any) {
	metadata, _ := fields["metadata"].(map[string]any)
	if annotations, ok := metadata["annotations"].(map[string]any); ok {
		if delete(annotations, corev1.LastAppliedConfigAnnotation); len(annotations) == 0 {
			delete(metadata, "annotations")
		}
	}
}

func lines(fields map[string]any) []string {
	if fields == nil {
		return nil
	}
	text, err := manifest.ToYAML(fields)
	if err != nil {
		// The error could quote a value.
		return []string{"# The object cannot be written as YAML.\n"}
	}
	return slices.Collect(strings.Lines(string(text)))
}
