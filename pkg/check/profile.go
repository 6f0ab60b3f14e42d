package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/discovery"
	"capstan.dev/capstan/pkg/health"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/script"
)

// OnDeployment compiles the checks of a profile's field, which do not pass without an object.
func OnDeployment(field string, specs []configv1.Check) (checks []*Check) {
	for _, spec := range specs {
		checks = append(checks, ofProfile(field, spec, false))
	}
	return checks
}

// OnRemoval compiles the checks of a profile's field, which pass without an object.
// So does one on a kind that ServedKinds gave before the removal, and that has gone with it.
func OnRemoval(field string, specs []configv1.Check, servedBefore []string) (checks []*Check) {
	for _, spec := range specs {
		check := ofProfile(field, spec, true)
		check.selectors[0].mayVanish = slices.Contains(servedBefore, kindOf(spec).GroupKind().String())
		checks = append(checks, check)
	}
	return checks
}

// ServedKinds lists those of the checks' kinds that are served.
func ServedKinds(specs []configv1.Check, apis *discovery.APIs) (kinds []string) {
	for _, spec := range specs {
		kind := kindOf(spec).GroupKind()
		if _, served := apis.Preferred(kind); served {
			kinds = append(kinds, kind.String())
		}
	}
	return kinds
}

func kindOf(spec configv1.Check) schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: spec.Group, Version: spec.Version, Kind: spec.Kind}
}

func ofProfile(field string, spec configv1.Check, noneIsEnough bool) *Check {
	labels, labelsErr := labelSelector(spec.LabelFilters)
	test, testErr := newObjectTest(spec.Script, (*script.Lua).Health, spec.EvaluateCEL)
	selected := selector{kind: kindOf(spec), namespace: spec.Namespace, labels: labels}
	return &Check{
		title:     fmt.Sprintf("%s %q", field, spec.Name),
		invalid:   errors.Join(unsupported(spec), labelsErr, testErr),
		selectors: []selector{selected},
		judge: func(ctx context.Context, objects [][]*unstructured.Unstructured) Finding {
			if len(objects[0]) == 0 && !noneIsEnough {
				return Finding{Text: "there is no " + selected.String()}
			}
			return firstFailure(ctx, test, objects[0])
		},
	}
}

// unsupported matters for a withdrawal, whose checks come from a profile that may be stalled.
func unsupported(spec configv1.Check) error {
	if spec.JobCheck != nil || spec.MetricSource != nil || len(spec.MetricQueries) > 0 {
		return errors.New("this release does not support checks on metrics or Jobs")
	}
	return nil
}

// firstFailure looks no further, so that the others' changes cause no work and no new status.
func firstFailure(ctx context.Context, test *objectTest, objects []*unstructured.Unstructured) Finding {
	test.nextRound()
	for _, object := range objects {
		switch verdict, err := test.verdictOn(ctx, object); {
		case err != nil:
			// Scripts often read a field of status that is absent until the object has settled.
			lacking, _ := health.Ready(object)
			return Finding{Text: fmt.Sprintf("%s: %v", inventory.IDOf(object), err), Broken: lacking == ""}
		case !verdict.Passed:
			return Finding{Text: fmt.Sprintf("%s: %s", inventory.IDOf(object), verdict.Message)}
		}
	}
	return Finding{}
}
