package helm

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// decode reads rendered manifests as leniently as Helm does.
func decode(text io.Reader) ([]*unstructured.Unstructured, error) {
	documents, err := toJSON(text)
	if err != nil {
		return nil, err
	}
	return fromJSON(documents)
}

// decode parses a manifest's YAML once, where an upgrade would do so six times. The objects are the caller's to edit.
func (s *session) decode(manifest string) (_ []*unstructured.Unstructured, err error) {
	documents, known := s.parsed[manifest]
	if !known {
		if documents, err = toJSON(strings.NewReader(manifest)); err != nil {
			return nil, err
		}
		s.parsed[manifest] = documents
	}
	return fromJSON(documents)
}

// toJSON leaves out the documents that are empty.
func toJSON(text io.Reader) (documents [][]byte, _ error) {
	decoder := yaml.NewYAMLOrJSONDecoder(text, 4096)
	for {
		var document runtime.RawExtension
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		if raw := bytes.TrimSpace(document.Raw); len(raw) > 0 && string(raw) != "null" {
			documents = append(documents, raw)
		}
	}
}

func fromJSON(documents [][]byte) (objects []*unstructured.Unstructured, _ error) {
	for _, document := range documents {
		decoded, _, err := unstructured.UnstructuredJSONScheme.Decode(document, nil, nil)
		if err != nil {
			// The decoder's own error quotes the whole document.
			return nil, fmt.Errorf("the document after object %d has no valid apiVersion and kind", len(objects))
		}
		switch decoded := decoded.(type) {
		case *unstructured.Unstructured:
			objects = append(objects, decoded)
		case *unstructured.UnstructuredList:
			for i := range decoded.Items {
				objects = append(objects, &decoded.Items[i])
			}
		}
	}
	return objects, nil
}
