package patch

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/kustomize/kyaml/yaml/merge2"

	"capstan.dev/capstan/pkg/manifest"
)

// schemaLock guards Kustomize's schema, which is global. The first merge loads it, and looking up a scope does not wait for that.
var schemaLock sync.RWMutex

// isClusterScoped knows only Kubernetes's own kinds.
func isClusterScoped(object *unstructured.Unstructured) bool {
	schemaLock.Lock()
	defer schemaLock.Unlock()
	return openapi.IsCertainlyClusterScoped(yaml.TypeMeta{APIVersion: object.GetAPIVersion(), Kind: object.GetKind()})
}

// merge is a strategic merge patch, without the fields that say which object it is for.
type merge map[string]any

func parseMerge(document map[string]any) (merge, error) {
	if document["op"] != nil && document["path"] != nil {
		return nil, errors.New(`a JSON patch is a list: begin each operation with "- "`)
	}
	m := merge(maps.Clone(document))
	delete(m, "apiVersion")
	delete(m, "kind")
	if metadata, present := m["metadata"]; present {
		fields, ok := metadata.(map[string]any)
		if !ok {
			return nil, errors.New("metadata is not a map")
		}
		// Only an object that was read from a cluster has a UID, and its status was not meant as a change.
		if fields["uid"] != nil {
			delete(m, "status")
		}
		fields = maps.Clone(fields)
		delete(fields, "name")
		delete(fields, "namespace")
		manifest.DropServerMetadata(fields)
		m["metadata"] = fields
	}
	return m, nil
}

func (m merge) values() []any { return []any{map[string]any(m)} }

// errMismatch stands in for the library's errors, which print both documents.
var errMismatch = errors.New("the patch does not fit the object: a field has another type, an item of a list lacks its key, or a $patch is unknown")

func (m merge) applyTo(object *unstructured.Unstructured) (changed *unstructured.Unstructured, err error) {
	schemaLock.RLock()
	defer schemaLock.RUnlock()
	defer func() {
		if recover() != nil {
			changed, err = nil, errMismatch
		}
	}()
	// The type is what finds the schema, which says how each list is merged.
	typed := maps.Clone(m)
	typed["apiVersion"], typed["kind"] = object.GetAPIVersion(), object.GetKind()
	merged, err := merge2.Merge(yaml.NewRNode(toNode(map[string]any(typed))), yaml.NewRNode(toNode(object.Object)),
		yaml.MergeOptions{ListIncreaseDirection: yaml.MergeOptionsListPrepend})
	if err != nil {
		return nil, errMismatch
	}
	if merged.IsNilOrEmpty() {
		return nil, nil
	}
	fields, _ := fromNode(merged.YNode()).(map[string]any)
	return &unstructured.Unstructured{Object: fields}, nil
}

// toNode and fromNode go by tags. Through text, a merged scalar would take the
// quoting of the one that it replaces, and with that its type.
func toNode(value any) *yaml.Node {
	scalar := func(tag string) *yaml.Node {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: tag, Value: fmt.Sprint(value)}
	}
	switch value := value.(type) {
	case map[string]any:
		node := &yaml.Node{Kind: yaml.MappingNode, Tag: yaml.NodeTagMap}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			node.Content = append(node.Content, toNode(key), toNode(value[key]))
		}
		return node
	case []any:
		node := &yaml.Node{Kind: yaml.SequenceNode, Tag: yaml.NodeTagSeq}
		for _, item := range value {
			node.Content = append(node.Content, toNode(item))
		}
		return node
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: yaml.NodeTagNull, Value: "null"}
	case string:
		return scalar(yaml.NodeTagString)
	case bool:
		return scalar(yaml.NodeTagBool)
	case float64:
		return scalar(yaml.NodeTagFloat)
	default:
		return scalar(yaml.NodeTagInt)
	}
}

func fromNode(node *yaml.Node) any {
	switch {
	case node.Kind == yaml.MappingNode:
		fields := make(map[string]any, len(node.Content)/2)
		for pair := range slices.Chunk(node.Content, 2) {
			fields[pair[0].Value] = fromNode(pair[1])
		}
		return fields
	case node.Kind == yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			items[i] = fromNode(item)
		}
		return items
	case node.Tag == yaml.NodeTagNull:
		return nil
	case node.Tag == yaml.NodeTagBool:
		return node.Value == "true"
	case node.Tag == yaml.NodeTagFloat:
		number, _ := strconv.ParseFloat(node.Value, 64)
		return number
	case node.Tag == yaml.NodeTagInt:
		if number, err := strconv.ParseInt(node.Value, 10, 64); err == nil {
			return number
		}
		return json.Number(node.Value)
	default:
		return node.Value
	}
}
