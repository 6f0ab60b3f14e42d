package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/script"
)

// OfCluster compiles the checks of a SveltosCluster's field.
func OfCluster(field string, specs []libv1.ClusterCheck) (checks []*Check) {
	for _, spec := range specs {
		check := &Check{title: fmt.Sprintf("%s %q", field, spec.Name)}
		c := &condition{}
		check.invalid = c.compile(spec)
		check.selectors, check.judge = c.selectors, c.judge
		checks = append(checks, check)
	}
	return checks
}

// condition judges together the objects that its selectors pick and their filters keep.
type condition struct {
	selectors []selector
	filters   []*objectTest

	// lua is nil if any object is enough.
	lua *script.Lua
}

func (c *condition) compile(spec libv1.ClusterCheck) (err error) {
	for i, written := range spec.ResourceSelectors {
		labels, labelsErr := labelSelector(written.LabelFilters)
		filter, filterErr := newObjectTest(written.Evaluate, (*script.Lua).Matches, written.EvaluateCEL)
		if err := cmp.Or(labelsErr, filterErr); err != nil {
			return fmt.Errorf("resourceSelectors[%d]: %w", i, err)
		}
		kind := schema.GroupVersionKind{Group: written.Group, Version: written.Version, Kind: written.Kind}
		c.selectors = append(c.selectors, selector{kind: kind, namespace: written.Namespace, name: written.Name, labels: labels})
		c.filters = append(c.filters, filter)
	}
	switch {
	case strings.TrimSpace(spec.Condition) != "":
		if c.lua, err = script.CompileLua(spec.Condition); err != nil {
			return fmt.Errorf("its condition: %w", err)
		}
	case len(c.selectors) == 0:
		return errors.New("it has neither resourceSelectors nor a condition")
	}
	return nil
}

func (c *condition) judge(ctx context.Context, selected [][]*unstructured.Unstructured) Finding {
	var kept []*unstructured.Unstructured
	var resources []map[string]any
	for i, objects := range selected {
		c.filters[i].nextRound()
		for _, object := range objects {
			verdict, err := c.filters[i].verdictOn(ctx, object)
			if err != nil {
				return broken(fmt.Errorf("resourceSelectors[%d]: %s: %w", i, inventory.IDOf(object), err))
			}
			if verdict.Passed {
				kept, resources = append(kept, object), append(resources, object.Object)
			}
		}
	}

	verdict, err := script.Verdict{Passed: len(kept) > 0, Message: "its resourceSelectors select nothing"}, error(nil)
	if c.lua != nil {
		verdict, err = c.lua.Condition(ctx, resources)
	}
	switch verdict, err = masked(verdict, err, kept...); {
	case err != nil:
		return broken(err)
	case verdict.Passed:
		return Finding{}
	default:
		return Finding{Text: cmp.Or(verdict.Message, "its condition is false")}
	}
}
