package v1beta1

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	strictjson "sigs.k8s.io/json"
)

// ClusterSelector is a label selector, written as an object or as a string.
//
// The API server cannot check a field that has two shapes, and one object that
// fails to decode would stop a whole list or watch. So decoding accepts
// anything, and Parse is where mistakes are found.
type ClusterSelector struct {
	metav1.LabelSelector `json:",inline"`

	// Raw is the JSON that was decoded, when it was not a well-formed
	// LabelSelector: the string form, or a mistake. If set, it is the whole
	// selector. It is exported because equality.Semantic panics otherwise.
	Raw string `json:"-"`
}

// UnmarshalJSON never fails.
func (s *ClusterSelector) UnmarshalJSON(data []byte) error {
	if selector, err := decodeLabelSelector(data); err == nil {
		*s = ClusterSelector{LabelSelector: selector}
	} else {
		*s = ClusterSelector{Raw: string(data)}
	}
	return nil
}

// MarshalJSON writes the selector in the form in which it was given.
func (s ClusterSelector) MarshalJSON() ([]byte, error) {
	if s.Raw != "" {
		return []byte(s.Raw), nil
	}
	return json.Marshal(s.LabelSelector)
}

// Parse returns the selector, which matches nothing if it is empty. An unknown
// key, a wrong type or a bad expression is an error.
func (s ClusterSelector) Parse() (labels.Selector, error) {
	selector, err := s.parse()
	if err != nil {
		return nil, err
	}
	if selector.Empty() {
		return labels.Nothing(), nil
	}
	return selector, nil
}

func (s ClusterSelector) parse() (labels.Selector, error) {
	if s.Raw == "" {
		return metav1.LabelSelectorAsSelector(&s.LabelSelector)
	}
	var expression string
	if json.Unmarshal([]byte(s.Raw), &expression) == nil {
		return labels.Parse(expression)
	}
	selector, err := decodeLabelSelector([]byte(s.Raw))
	if err != nil {
		return nil, err
	}
	return metav1.LabelSelectorAsSelector(&selector)
}

func decodeLabelSelector(data []byte) (metav1.LabelSelector, error) {
	var selector metav1.LabelSelector
	unknown, err := strictjson.UnmarshalStrict(data, &selector, strictjson.DisallowUnknownFields)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return selector, explainMismatch(mismatch)
	}
	if err == nil && len(unknown) > 0 {
		err = fmt.Errorf("%w: a selector has matchLabels and matchExpressions (key, operator, values)", unknown[0])
	}
	return selector, err
}

// explainMismatch speaks of the user's YAML rather than of Go's types.
func explainMismatch(mismatch *json.UnmarshalTypeError) error {
	found := strings.NewReplacer("array", "list", "object", "map").Replace(mismatch.Value)
	if mismatch.Field == "" {
		return fmt.Errorf("found a %s, want a map or a string", found)
	}
	want := "map"
	switch mismatch.Type.Kind() {
	case reflect.String:
		want = "quoted string"
	case reflect.Slice:
		want = "list"
	}
	return fmt.Errorf("%s: found a %s, want a %s", mismatch.Field, found, want)
}
