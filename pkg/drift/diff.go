package drift

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"capstan.dev/capstan/pkg/apply"
)

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// change is how a live object differs from what applying would make it. It holds no values.
type change struct {
	fields  []string
	manager string
}

func compare(live, repaired *unstructured.Unstructured) change {
	paths := differences(settable(live), settable(repaired), nil)
	var result change
	for _, path := range paths {
		var pointer strings.Builder
		for _, key := range path {
			pointer.WriteString("/" + pointerEscapes.Replace(key))
		}
		result.fields = append(result.fields, pointer.String())
	}
	result.manager = lastWriter(live, paths)
	return result
}

func differences(a, b any, path []string) [][]string {
	var paths [][]string
	aMap, aIsMap := a.(map[string]any)
	bMap, bIsMap := b.(map[string]any)
	aList, _ := a.([]any)
	bList, _ := b.([]any)
	switch {
	case reflect.DeepEqual(a, b):
	case aIsMap && bIsMap:
		keys := sets.KeySet(aMap).Union(sets.KeySet(bMap))
		for _, key := range slices.Sorted(maps.Keys(keys)) {
			paths = append(paths, differences(aMap[key], bMap[key], append(slices.Clip(path), key))...)
		}
	case len(aList) > 0 && len(aList) == len(bList):
		for i := range aList {
			paths = append(paths, differences(aList[i], bList[i], append(slices.Clip(path), strconv.Itoa(i)))...)
		}
	default:
		paths = append(paths, path)
	}
	return paths
}

// lastWriter names the field manager that most recently set one of the paths.
// A field that was removed belongs to nobody, so who removed it is unknown.
func lastWriter(live *unstructured.Unstructured, paths [][]string) string {
	var manager string
	var latest time.Time
	for _, entry := range live.GetManagedFields() {
		var fields fieldSet
		if strings.HasPrefix(entry.Manager, apply.FieldManager) || entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil {
			continue
		}
		var written time.Time // Writes to the scale subresource carry no time.
		if entry.Time != nil {
			written = entry.Time.Time
		}
		if !written.Before(latest) && slices.ContainsFunc(paths, func(path []string) bool { return fields.covers(live.Object, path) }) {
			manager, latest = entry.Manager, written
		}
	}
	return manager
}

// fieldSet is the FieldsV1 encoding: "f:name" for a field, `k:{"key":...}` for an item of a list.
type fieldSet map[string]fieldSet

func (f fieldSet) covers(value any, path []string) bool {
	if len(path) == 0 || len(f) == 0 { // An empty set is a field that is owned whole.
		return true
	}
	switch value := value.(type) {
	case map[string]any:
		child, owned := f["f:"+path[0]]
		return owned && child.covers(value[path[0]], path[1:])
	case []any:
		i, _ := strconv.Atoi(path[0])
		for key, child := range f {
			if selectsItem(key, value[i]) && child.covers(value[i], path[1:]) {
				return true
			}
		}
	}
	return false
}

func selectsItem(key string, item any) bool {
	if encoded, isValue := strings.CutPrefix(key, "v:"); isValue {
		return encoded == encode(item)
	}
	var keyFields map[string]json.RawMessage
	fields, _ := item.(map[string]any)
	if json.Unmarshal([]byte(strings.TrimPrefix(key, "k:")), &keyFields) != nil {
		return false
	}
	for name, value := range keyFields {
		if string(value) != encode(fields[name]) {
			return false
		}
	}
	return true
}

func encode(value any) string {
	data, _ := json.Marshal(value) // It was decoded from JSON.
	return string(data)
}
