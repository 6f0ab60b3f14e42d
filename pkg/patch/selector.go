package patch

import (
	"errors"
	"fmt"
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

// Selector is a target, ready to match. Get one from CompileSelector.
type Selector struct {
	// patterns are for group, version, kind, namespace and name.
	patterns            [5]*regexp.Regexp
	labels, annotations labels.Selector
}

// CompileSelector checks and compiles a target. Nil matches every object.
func CompileSelector(target *configv1.PatchSelector) (s Selector, err error) {
	if target == nil {
		target = &configv1.PatchSelector{}
	}
	for i, pattern := range []string{target.Group, target.Version, target.Kind, target.Namespace, target.Name} {
		if pattern == "" {
			continue
		}
		if s.patterns[i], err = regexp.Compile("^(?:" + pattern + ")$"); err != nil {
			return s, fmt.Errorf("target: %w", err)
		}
	}
	if s.labels, err = labels.Parse(target.LabelSelector); err != nil {
		return s, fmt.Errorf("target.labelSelector: %w", err)
	}
	if s.annotations, err = labels.Parse(target.AnnotationSelector); err != nil {
		return s, fmt.Errorf("target.annotationSelector: %w", err)
	}
	return s, nil
}

// selectorOfNamed matches the object that a strategic merge patch names, in any version.
func selectorOfNamed(named *unstructured.Unstructured) (Selector, error) {
	if named.GetKind() == "" || named.GetName() == "" {
		return Selector{}, errors.New("a strategic merge patch needs a target, or else kind and metadata.name")
	}
	target := configv1.PatchSelector{
		Kind: regexp.QuoteMeta(named.GetKind()), Namespace: regexp.QuoteMeta(named.GetNamespace()), Name: regexp.QuoteMeta(named.GetName()),
	}
	if named.GetAPIVersion() != "" {
		// The parentheses keep the core group's empty name from matching every group.
		target.Group = "(" + regexp.QuoteMeta(named.GroupVersionKind().Group) + ")"
	}
	return CompileSelector(&target)
}

// Matches reports whether the target picks an object.
func (s Selector) Matches(object *unstructured.Unstructured) bool { return s.matchesIn(object, "") }

func (s Selector) matchesIn(object *unstructured.Unstructured, fallback string) bool {
	gvk, namespace := object.GroupVersionKind(), object.GetNamespace()
	if namespace == "" && fallback != "" && s.patterns[3] != nil && !isClusterScoped(object) {
		namespace = fallback
	}
	for i, value := range []string{gvk.Group, gvk.Version, gvk.Kind, namespace, object.GetName()} {
		if s.patterns[i] != nil && !s.patterns[i].MatchString(value) {
			return false
		}
	}
	return s.labels.Matches(labels.Set(object.GetLabels())) && s.annotations.Matches(labels.Set(object.GetAnnotations()))
}
