// Package check runs the checks of profiles and of clusters against live objects, by watch.
package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"

	libv1 "capstan.dev/capstan/api/lib/v1beta1"
)

// Check is a compiled check. It remembers its verdicts, and so serves one Follow at a time.
type Check struct {
	// title is as status has it: `validateHealths "ready"`.
	title string

	// invalid is why the check can never be run.
	invalid error

	selectors []selector

	// judge is given each selector's objects, in the order of their names.
	judge func(context.Context, [][]*unstructured.Unstructured) Finding
}

// Finding says why a check does not pass. It is zero for one that does.
type Finding struct {
	Text string

	// Broken is set if the check could not be run, so that waiting alone is unlikely to help.
	Broken bool
}

func broken(err error) Finding { return Finding{Text: err.Error(), Broken: true} }

// Findings are those of the checks that do not pass.
type Findings []Finding

// Texts returns a line for each.
func (f Findings) Texts() (texts []string) {
	for _, finding := range f {
		texts = append(texts, finding.Text)
	}
	return texts
}

func (f Findings) String() string { return strings.Join(f.Texts(), "; ") }

// AnyBroken reports whether some check could not be run.
func (f Findings) AnyBroken() bool {
	return slices.ContainsFunc(f, func(finding Finding) bool { return finding.Broken })
}

// selector picks objects of one kind. Without a version, the preferred one is read.
type selector struct {
	kind                    schema.GroupVersionKind
	namespace, name, labels string

	// mayVanish has a kind that no longer exists count as having no objects.
	mayVanish bool
}

func (s selector) String() string {
	text := s.kind.Kind
	if s.name != "" {
		text += " named " + s.name
	}
	if s.labels != "" {
		text += " with labels " + s.labels
	}
	if s.namespace != "" {
		text += " in namespace " + s.namespace
	}
	return text
}

func labelSelector(filters []libv1.LabelFilter) (string, error) {
	all := labels.NewSelector()
	for i, filter := range filters {
		operator, values := selection.Operator(filter.Operation), []string{filter.Value}
		switch filter.Operation {
		case libv1.LabelEqual:
			operator = selection.Equals
		case libv1.LabelDifferent:
			operator = selection.NotEquals
		case libv1.LabelHas:
			operator, values = selection.Exists, nil
		case libv1.LabelDoesNotHave:
			operator, values = selection.DoesNotExist, nil
		}
		requirement, err := labels.NewRequirement(filter.Key, operator, values)
		if err != nil {
			return "", fmt.Errorf("labelFilters[%d]: %w", i, err)
		}
		all = all.Add(*requirement)
	}
	return all.String(), nil
}
