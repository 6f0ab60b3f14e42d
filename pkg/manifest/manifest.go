// Package manifest reads Kubernetes objects and Helm values from files as people save them,
// and says in which order objects are applied.
//
// The input may come from a Secret, so errors name lines, objects and keys, but never a value.
package manifest

import (
	"fmt"
	"iter"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	maxTextBytes     = 64 << 20
	maxDocumentBytes = 16 << 20
	maxValues        = 1_000_000 // in one document
	maxAliasBytes    = 16 << 20  // what aliases may add to one text
	maxDepth         = 500
	maxObjects       = 50_000
)

// Document is one object and where it was found.
type Document struct {
	// Index counts from 1 and leaves out empty documents. The items of a List share its index.
	Index  int
	Object *unstructured.Unstructured
	// Status is what was dropped from Object, for whoever applies to that subresource.
	Status any
}

// Parse reads the objects in a stream of YAML or JSON documents, in the order written.
// Lists are flattened, and fields that only an API server sets are dropped.
// Integers are int64, or json.Number when they do not fit.
func Parse(data []byte) ([]Document, error) {
	text, err := DecodeText(data)
	if err != nil {
		return nil, err
	}
	var (
		documents []Document
		converter converter
		index     int
	)
	for node, err := range nodes(text) {
		index++
		var objects []Document
		if err == nil {
			objects, err = readDocument(&converter, node)
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", index, err)
		}
		for _, object := range objects {
			object.Index = index
			documents = append(documents, object)
		}
		if len(documents) > maxObjects {
			return nil, fmt.Errorf("document %d: %w", index, errorAt(node, "there are more objects than the limit of %d", maxObjects))
		}
	}
	return documents, nil
}

// ParseFragments is Parse for documents that need not be objects, such as patches. Programs write
// some of those, so it takes look-alike characters as they are: Proofread finds them.
func ParseFragments(data []byte) ([]any, error) {
	text, err := DecodeText(data)
	if err != nil {
		return nil, err
	}
	var (
		fragments []any
		converter converter
	)
	for node, err := range nodes(text) {
		if err != nil {
			return nil, err
		}
		fragment, err := converter.convert(node)
		if err != nil {
			return nil, err
		}
		fragments = append(fragments, fragment)
	}
	return fragments, nil
}

// Objects returns the object that a fragment is, or those that it lists, as Parse would.
func Objects(fragment any) ([]Document, error) { return objectsIn(fragment, &yaml.Node{}) }

// Check says whether an object that was changed after parsing would still pass Parse.
func Check(object *unstructured.Unstructured) error {
	return candidate{Unstructured: object, node: &yaml.Node{}}.validate()
}

func readDocument(c *converter, node *yaml.Node) ([]Document, error) {
	value, err := c.convertTyped(node)
	if err != nil {
		return nil, err
	}
	return objectsIn(value, node)
}

// nodes yields the syntax tree of each document that is not empty. It ends after an error.
func nodes(text []byte) iter.Seq2[*yaml.Node, error] {
	return func(yield func(*yaml.Node, error) bool) {
		for section := range sections(text) {
			found, err := section.parse()
			for _, node := range found {
				if !yield(node, nil) {
					return
				}
			}
			if err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

func errorAt(node *yaml.Node, format string, args ...any) error {
	if node.Line == 0 {
		return fmt.Errorf(format, args...)
	}
	return fmt.Errorf("line %d: %s", node.Line, fmt.Sprintf(format, args...))
}
