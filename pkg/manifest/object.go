package manifest

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// objectsIn returns the object that value is, or those it lists. The node is only for line numbers.
func objectsIn(value any, node *yaml.Node) ([]Document, error) {
	fields, ok := value.(map[string]any)
	if !ok {
		return nil, errorAt(node, "found %s, not a Kubernetes object", describe(value))
	}
	object := candidate{Unstructured: &unstructured.Unstructured{Object: fields}, node: node}
	if object.isList() {
		return object.items()
	}
	if err := object.validate(); err != nil && isKustomization(fields) {
		return nil, errorAt(node, "this is a kustomization, not a Kubernetes object; only kustomizationRefs builds one")
	} else if err != nil {
		return nil, err
	}
	document := Document{Object: object.Unstructured, Status: fields["status"]}
	object.dropServerFields()
	return []Document{document}, nil
}

func isKustomization(fields map[string]any) bool {
	apiVersion, _ := fields["apiVersion"].(string)
	_, hasResources := fields["resources"].([]any)
	return strings.HasPrefix(apiVersion, "kustomize.config.k8s.io/") || hasResources && apiVersion == "" && fields["kind"] == nil
}

// candidate is a map that has yet to prove itself an object.
type candidate struct {
	*unstructured.Unstructured
	node *yaml.Node
}

// isList tells a list from a custom resource whose kind happens to end in List.
func (c candidate) isList() bool {
	_, hasItems := c.Object["items"]
	return c.GetKind() == "List" || strings.HasSuffix(c.GetKind(), "List") && hasItems && c.GetName() == ""
}

func (c candidate) items() ([]Document, error) {
	itemsNode := locate(c.node, "items")
	items, ok := c.Object["items"].([]any)
	if _, present := c.Object["items"]; !present {
		// Reading a misspelt key as an empty list would prune everything that the list held.
		return nil, errorAt(c.node, "the List has no items key")
	}
	if !ok && c.Object["items"] != nil {
		return nil, errorAt(itemsNode, "items is %s, not a list", describe(c.Object["items"]))
	}
	var objects []Document
	for i, item := range items {
		// An API server leaves the type off the items of a typed list.
		if fields, ok := item.(map[string]any); ok && c.GetKind() != "List" && fields["kind"] == nil && fields["apiVersion"] == nil {
			fields["apiVersion"], fields["kind"] = c.GetAPIVersion(), strings.TrimSuffix(c.GetKind(), "List")
		}
		node := itemsNode
		if node.Kind == yaml.SequenceNode && i < len(node.Content) {
			node = node.Content[i]
		}
		found, err := objectsIn(item, node)
		if err != nil {
			return nil, fmt.Errorf("item %d: %w", i+1, err)
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

func (c candidate) validate() error {
	for _, path := range [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}} {
		if value := c.field(path...); value == nil || value == "" {
			return c.errorAt(path, "%s is missing", strings.Join(path, "."))
		}
		if err := c.checkString(path...); err != nil {
			return err
		}
	}
	if version, err := schema.ParseGroupVersion(c.GetAPIVersion()); err != nil || version.Version == "" {
		return c.errorAt([]string{"apiVersion"}, "apiVersion is neither VERSION nor GROUP/VERSION")
	}
	if err := c.checkString("metadata", "namespace"); err != nil {
		return err
	}
	stringMaps := [][]string{{"metadata", "labels"}, {"metadata", "annotations"}}
	isSecret := c.GetAPIVersion() == "v1" && c.GetKind() == "Secret"
	if isSecret {
		stringMaps = append(stringMaps, []string{"data"}, []string{"stringData"})
	}
	for _, path := range stringMaps {
		if err := c.checkStringMap(path); err != nil {
			return err
		}
	}
	if isSecret {
		return c.checkBase64()
	}
	return nil
}

func (c candidate) checkString(path ...string) error {
	value := c.field(path...)
	if _, ok := value.(string); !ok && value != nil {
		return c.errorAt(path, "%s is %s, not a string; quote it", strings.Join(path, "."), describe(value))
	}
	return nil
}

func (c candidate) checkStringMap(path []string) error {
	value, name := c.field(path...), strings.Join(path, ".")
	entries, ok := value.(map[string]any)
	if !ok && value != nil {
		return c.errorAt(path, "%s is %s, not a map", name, describe(value))
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if _, ok := entries[key].(string); !ok {
			return c.errorAt(append(path, key), "%s[%.317q] is %s, not a string; quote it", name, key, describe(entries[key]))
		}
	}
	return nil
}

func (c candidate) checkBase64() error {
	data, _, _ := unstructured.NestedStringMap(c.Object, "data")
	for _, key := range slices.Sorted(maps.Keys(data)) {
		if _, err := base64.StdEncoding.DecodeString(data[key]); err != nil {
			return c.errorAt([]string{"data", key}, "data[%.253q] is not base64; plain text belongs in stringData", key)
		}
	}
	return nil
}

// DropServerMetadata removes from an object's metadata what only an API server and its controllers set.
func DropServerMetadata(metadata map[string]any) {
	// An object with a UID was read from a cluster. In any other its owners are unknown, so it would be collected as garbage.
	if uid, _ := metadata["uid"].(string); uid != "" {
		delete(metadata, "ownerReferences")
	}
	for _, key := range []string{
		"uid", "resourceVersion", "generation", "selfLink", "managedFields",
		"creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds",
	} {
		delete(metadata, key)
	}
	annotations, _ := metadata["annotations"].(map[string]any)
	for _, key := range []string{"kubectl.kubernetes.io/last-applied-configuration", "deployment.kubernetes.io/revision"} {
		if annotations[key] != nil {
			if delete(annotations, key); len(annotations) == 0 {
				delete(metadata, "annotations")
			}
		}
	}
}

func (c candidate) dropServerFields() {
	delete(c.Object, "status")
	metadata, _ := c.Object["metadata"].(map[string]any)
	DropServerMetadata(metadata)
	if annotations, _ := metadata["annotations"].(map[string]any); len(annotations) == 0 {
		delete(metadata, "annotations")
	}
	for _, key := range []string{"labels", "namespace"} {
		if metadata[key] == nil {
			delete(metadata, key)
		}
	}
}

func (c candidate) field(path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(c.Object, path...)
	return value
}

// errorAt names as much of the object as is known.
func (c candidate) errorAt(path []string, format string, args ...any) error {
	problem := fmt.Sprintf(format, args...)
	name := c.GetName()
	if name != "" && c.GetNamespace() != "" {
		name = c.GetNamespace() + "/" + name
	}
	if subject := strings.TrimSpace(c.GetKind() + " " + name); subject != "" {
		quoted := strconv.Quote(fmt.Sprintf("%.400s", subject))
		problem = quoted[1:len(quoted)-1] + ": " + problem
	}
	return errorAt(locate(c.node, path...), "%s", problem)
}

// locate follows path as far as it is written out under node.
func locate(node *yaml.Node, path ...string) *yaml.Node {
	if len(path) == 0 || node.Kind != yaml.MappingNode {
		return node
	}
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].Value == path[0] {
			return locate(pair[1], path[1:]...)
		}
	}
	return node
}
