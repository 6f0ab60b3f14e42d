package drift

import (
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

// Exclusions are a profile's driftExclusions, ready to match.
type Exclusions []exclusion

type exclusion struct {
	paths []string

	// patterns are for group, version, kind, namespace and name.
	patterns            [5]*regexp.Regexp
	labels, annotations labels.Selector
}

// ParseExclusions checks and compiles driftExclusions.
func ParseExclusions(specs []configv1.DriftExclusion) (Exclusions, error) {
	var exclusions Exclusions
	for i, spec := range specs {
		parsed, err := parseExclusion(spec)
		if err != nil {
			return nil, fmt.Errorf("spec.driftExclusions[%d].%w", i, err)
		}
		exclusions = append(exclusions, parsed)
	}
	return exclusions, nil
}

func parseExclusion(spec configv1.DriftExclusion) (parsed exclusion, err error) {
	for _, path := range spec.Paths {
		if !strings.HasPrefix(path, "/") {
			return parsed, fmt.Errorf("paths: %q is not a JSON pointer, such as /spec/replicas", path)
		}
	}
	parsed.paths = spec.Paths

	var target configv1.PatchSelector
	if spec.Target != nil {
		target = *spec.Target
	}
	for i, pattern := range []string{target.Group, target.Version, target.Kind, target.Namespace, target.Name} {
		if pattern == "" {
			continue
		}
		if parsed.patterns[i], err = regexp.Compile("^(?:" + pattern + ")$"); err != nil {
			return parsed, fmt.Errorf("target: %w", err)
		}
	}
	if parsed.labels, err = labels.Parse(target.LabelSelector); err != nil {
		return parsed, fmt.Errorf("target.labelSelector: %w", err)
	}
	if parsed.annotations, err = labels.Parse(target.AnnotationSelector); err != nil {
		return parsed, fmt.Errorf("target.annotationSelector: %w", err)
	}
	return parsed, nil
}

// For returns the JSON pointers that are excluded in an object.
func (e Exclusions) For(object *unstructured.Unstructured) []string {
	var paths []string
	for _, exclusion := range e {
		if exclusion.selects(object) {
			paths = append(paths, exclusion.paths...)
		}
	}
	return paths
}

func (e exclusion) selects(object *unstructured.Unstructured) bool {
	gvk := object.GroupVersionKind()
	for i, value := range []string{gvk.Group, gvk.Version, gvk.Kind, object.GetNamespace(), object.GetName()} {
		if e.patterns[i] != nil && !e.patterns[i].MatchString(value) {
			return false
		}
	}
	return e.labels.Matches(labels.Set(object.GetLabels())) && e.annotations.Matches(labels.Set(object.GetAnnotations()))
}
