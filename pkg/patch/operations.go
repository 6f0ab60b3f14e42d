package patch

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"capstan.dev/capstan/pkg/manifest"
)

const (
	maxOperations = 1000
	// maxObjectBytes stops a patch that copies an object into itself again and again.
	maxObjectBytes = 8 << 20
)

// operations are a JSON patch, as in RFC 6902.
type operations []operation

type operation struct {
	verb, path string
	value      any
	patch      jsonpatch.Patch
}

func parseOperations(items []any) (operations, error) {
	if len(items) > maxOperations {
		return nil, fmt.Errorf("it has %d operations, and the limit is %d", len(items), maxOperations)
	}
	parsed := make(operations, len(items))
	for i, item := range items {
		var err error
		if parsed[i], err = parseOperation(item); err != nil {
			return nil, fmt.Errorf("operation %d: %w", i+1, err)
		}
	}
	return parsed, nil
}

func parseOperation(item any) (o operation, err error) {
	fields, _ := item.(map[string]any)
	o.verb, _ = fields["op"].(string)
	o.path, _ = fields["path"].(string)
	from, _ := fields["from"].(string)
	value, hasValue := fields["value"]
	takesValue := slices.Contains([]string{"add", "replace", "test"}, o.verb)
	takesFrom := o.verb == "move" || o.verb == "copy"
	switch {
	case !takesValue && !takesFrom && o.verb != "remove":
		return o, errors.New("op must be add, remove, replace, move, copy or test")
	case !strings.HasPrefix(o.path, "/"):
		return o, errors.New("path must be a JSON pointer, such as /spec/replicas")
	case takesFrom && !strings.HasPrefix(from, "/"):
		return o, errors.New("from must be a JSON pointer, such as /spec/replicas")
	case takesValue && !hasValue:
		return o, errors.New("value is missing")
	}
	o.value = value
	encoded, err := json.Marshal([]any{fields})
	if err == nil {
		o.patch, err = jsonpatch.DecodePatch(encoded)
	}
	return o, err
}

func (all operations) values() []any {
	values := make([]any, len(all))
	for i, o := range all {
		values[i] = o.value
	}
	return values
}

func (all operations) applyTo(object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	document, err := json.Marshal(object.Object)
	if err != nil {
		return nil, err
	}
	for i, o := range all {
		if document, err = o.applyTo(document); err != nil {
			return nil, fmt.Errorf("operation %d, %s %.200s: %w", i+1, o.verb, o.path, err)
		}
	}
	fragments, err := manifest.ParseFragments(document)
	if err != nil {
		return nil, err
	}
	fields, _ := fragments[0].(map[string]any)
	return &unstructured.Unstructured{Object: fields}, nil
}

var errUnfit = errors.New("the path does not fit the object")

func (o operation) applyTo(document []byte) (changed []byte, err error) {
	defer func() {
		if recover() != nil { // The library trips over some nulls.
			changed, err = nil, errUnfit
		}
	}()
	changed, err = o.patch.Apply(document)
	absent := errors.Is(err, jsonpatch.ErrMissing) || errors.Is(err, jsonpatch.ErrInvalidIndex)
	switch {
	case absent && o.verb == "remove":
		return document, nil
	case absent:
		return nil, errors.New("the object has no such path")
	case errors.Is(err, jsonpatch.ErrTestFailed):
		return nil, errors.New("the object has another value")
	case err != nil:
		return nil, errUnfit
	case len(changed) > maxObjectBytes:
		return nil, fmt.Errorf("the object grows over the limit of %d bytes", maxObjectBytes)
	}
	return changed, nil
}
