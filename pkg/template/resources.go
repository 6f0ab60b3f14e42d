package template

import (
	"slices"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// ResourcesKey is where a Context holds, by identifier, the objects that getResource and its kin work on.
const ResourcesKey = "MgmtResources"

// contextFunctions find a resource in the Context by themselves.
var contextFunctions = []string{"getResource", "getField", "copy", "setField", "removeField"}

// MentionsResources is false for a template that names neither ResourcesKey nor a function that reads it.
func MentionsResources(text string) bool {
	mentioned := func(word string) bool { return strings.Contains(text, word) }
	return mentioned(ResourcesKey) || slices.ContainsFunc(contextFunctions, mentioned)
}

// resourceFunctions edit in place, so later calls in the same template see what earlier ones did.
func resourceFunctions() template.FuncMap {
	return template.FuncMap{
		"getResource":      (*run).getResource,
		"getField":         (*run).getField,
		"chainSetField":    setField,
		"chainRemoveField": removeField,
		"copy": func(r *run, id string) (string, error) {
			return r.editResource(id, func(map[string]any) (map[string]any, error) { return nil, nil })
		},
		"setField": func(r *run, id, path string, value any) (string, error) {
			return r.editResource(id, func(object map[string]any) (map[string]any, error) { return setField(object, path, value) })
		},
		"removeField": func(r *run, id, path string) (string, error) {
			return r.editResource(id, func(object map[string]any) (map[string]any, error) { return removeField(object, path), nil })
		},
	}
}

func (r *run) resources() (map[string]any, error) {
	root, _ := r.root.(map[string]any)
	resources, offered := root[ResourcesKey].(map[string]any)
	if !offered {
		return nil, problem("templateResourceRefs are not available here")
	}
	return resources, nil
}

// getResource leaves out what belongs to the hub's own copy of the object.
func (r *run) getResource(id string) (any, error) {
	resources, err := r.resources()
	if err != nil {
		return nil, err
	}
	if object, ok := resources[id].(map[string]any); ok {
		for _, field := range []string{"uid", "resourceVersion", "managedFields"} {
			unstructured.RemoveNestedField(object, "metadata", field)
		}
	}
	return r.index(resources, id)
}

func (r *run) getField(id, path string) (any, error) {
	resources, err := r.resources()
	if err != nil {
		return nil, err
	}
	if value, _, _ := unstructured.NestedFieldNoCopy(resources, append([]string{id}, splitPath(path)...)...); value != nil {
		return value, nil
	}
	return "", nil
}

// editResource returns the edited object as YAML, or nothing if there is no such object.
func (r *run) editResource(id string, edit func(map[string]any) (map[string]any, error)) (string, error) {
	resource, err := r.getResource(id)
	object, defined := resource.(map[string]any)
	if !defined {
		return "", err
	}
	if _, err := edit(object); err != nil {
		return "", err
	}
	// The template may have put anything into it, itself included.
	if err := r.inspect(object, true, 0); err != nil {
		return "", err
	}
	return toYAML(object), nil
}

// setField fails where it cannot set, since an empty result would have the object removed from the cluster.
func setField(object map[string]any, path string, value any) (map[string]any, error) {
	keys := splitPath(path)
	if len(keys) > maxDepth {
		return nil, problemf("the path is longer than the limit of %d keys", maxDepth)
	}
	parent := object
	for i, key := range keys[:len(keys)-1] {
		if parent[key] == nil {
			parent[key] = map[string]any{}
		}
		child, isMap := parent[key].(map[string]any)
		if !isMap {
			return nil, problemf("key %d of the path holds %s, not a map", i+1, describe(parent[key]))
		}
		parent = child
	}
	parent[keys[len(keys)-1]] = copyValue(value)
	return object, nil
}

func removeField(object map[string]any, path string) map[string]any {
	unstructured.RemoveNestedField(object, splitPath(path)...)
	return object
}

func splitPath(path string) []string { return strings.Split(path, ".") }
