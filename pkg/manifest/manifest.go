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
}

// Parse reads the objects in a stream of YAML or JSON documents, in the order written.
// Lists are flattened, and fields that only an API server sets are dropped.
// Integers are int64, or json.Number when they do not fit.
func Parse(data []byte) ([]Document, error) {
	text, err := decodeText(data)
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
		var objects []*unstructured.Unstructured
		if err == nil {
			objects, err = readDocument(&converter, node)
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", index, err)
		}
		for _, object := range objects {
			documents = append(documents, Document{Index: index, Object: object})
		}
		if len(documents) > maxObjects {
			return nil, fmt.Errorf("document %d: %w", index, errorAt(node, "there are more objects than the limit of %d", maxObjects))
		}
	}
	return documents, nil
}

func readDocument(c *converter, node *yaml.Node) ([]*unstructured.Unstructured, error) {
	value, err := c.convert(node)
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
	return fmt.Errorf("line %d: %s", node.Line, fmt.Sprintf(format, args...))
}
