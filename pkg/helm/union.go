package helm

import (
	"maps"
	"reflect"
	"slices"
)

// union returns a manifest with every field that either has. Helm removes only
// what its one earlier manifest had, and so would leave behind the very field
// with which an attempt has failed.
func union(a, b map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, a)
	for key, value := range b {
		merged[key] = unionValues(merged[key], value)
	}
	return merged
}

func unionValues(a, b any) any {
	aMap, aIsMap := a.(map[string]any)
	if bMap, bIsMap := b.(map[string]any); aIsMap && bIsMap {
		return union(aMap, bMap)
	}
	aList, _ := a.([]any)
	bList, _ := b.([]any)
	if b == nil {
		return a
	}
	if len(aList) == 0 {
		return b
	}

	// Items are matched by name, as containers, variables and volumes are. Others are kept if they are new.
	merged := append([]any{}, aList...)
	for _, item := range bList {
		i := slices.IndexFunc(merged, func(known any) bool {
			return reflect.DeepEqual(known, item) || nameOf(item) != "" && nameOf(known) == nameOf(item)
		})
		if i < 0 {
			merged = append(merged, item)
		} else {
			merged[i] = unionValues(merged[i], item)
		}
	}
	return merged
}

func nameOf(item any) string {
	fields, _ := item.(map[string]any)
	name, _ := fields["name"].(string)
	return name
}
