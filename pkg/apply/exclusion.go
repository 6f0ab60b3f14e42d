package apply

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// KeepLive gives the fields at the JSON pointers their live values. Leaving
// them out instead would have the server delete those that only Capstan has set.
func KeepLive(desired, live *unstructured.Unstructured, pointers []string) {
	for _, pointer := range pointers {
		path := splitPointer(pointer)
		value, found := lookUp(live.Object, path)
		replace(desired.Object, path, runtime.DeepCopyJSONValue(value), found)
	}
}

// Blank removes the fields at the JSON pointers. An item of a list becomes null, so that the rest keep their places.
func Blank(object *unstructured.Unstructured, pointers []string) {
	for _, pointer := range pointers {
		path := splitPointer(pointer)
		parent, _ := lookUp(object.Object, path[:len(path)-1])
		_, isItem := parent.([]any)
		replace(object.Object, path, nil, isItem)
	}
}

func splitPointer(pointer string) []string {
	path := strings.Split(strings.TrimPrefix(pointer, "/"), "/")
	for i := range path {
		path[i] = pointerEscapes.Replace(path[i])
	}
	return path
}

func lookUp(value any, path []string) (_ any, found bool) {
	for _, key := range path {
		switch parent := value.(type) {
		case map[string]any:
			value, found = parent[key]
		case []any:
			var i int
			if i, found = index(parent, key); found {
				value = parent[i]
			}
		default:
			found = false
		}
		if !found {
			return nil, false
		}
	}
	return value, true
}

// replace sets a field, or deletes it if present is false. It makes no parent that is missing.
func replace(root any, path []string, value any, present bool) {
	key := path[len(path)-1]
	switch parent, _ := lookUp(root, path[:len(path)-1]); parent := parent.(type) {
	case map[string]any:
		if parent[key] = value; !present {
			delete(parent, key)
		}
	case []any:
		if i, found := index(parent, key); found && present {
			parent[i] = value
		}
	}
}

func index(list []any, key string) (int, bool) {
	i, err := strconv.Atoi(key)
	return i, err == nil && i >= 0 && i < len(list)
}
