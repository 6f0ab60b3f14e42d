package drift

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/patch"
)

// Exclusions are a profile's driftExclusions, ready to match.
type Exclusions []exclusion

type exclusion struct {
	paths  []string
	target patch.Selector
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
	parsed.target, err = patch.CompileSelector(spec.Target)
	return parsed, err
}

// For returns the JSON pointers that are excluded in an object.
func (e Exclusions) For(object *unstructured.Unstructured) []string {
	var paths []string
	for _, exclusion := range e {
		if exclusion.target.Matches(object) {
			paths = append(paths, exclusion.paths...)
		}
	}
	return paths
}
