package property

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"
)

func key() *rapid.Generator[string] {
	return rapid.SampledFrom([]string{"a", "b", "A", "a.b", "a/b", "~", "on", "1", "01", "é"})
}

// scalar has neighbours that a careless encoding would merge.
func scalar() *rapid.Generator[any] {
	return rapid.SampledFrom([]any{
		"a", "A", "a ", "a\n", "a\r\n", "", "1", "true", "yes", "null", "é", "e\u0301", "<",
		int64(0), int64(1), int64(-1), int64(1 << 53), int64(1<<53 + 1), 0.5, 0.5000000001, true, false, nil,
	})
}

func value(depth int) *rapid.Generator[any] {
	if depth == 0 {
		return scalar()
	}
	inner := value(depth - 1)
	return rapid.OneOf(scalar(), rapid.MapOfN(key(), inner, 0, 3).AsAny(), rapid.SliceOfN(inner, 0, 3).AsAny())
}

// Fields draws a map of JSON values that has several keys.
func Fields(t *rapid.T) map[string]any {
	return rapid.MapOfN(key(), value(3), 2, 4).Draw(t, "fields")
}

// Edit returns fields with one small change at any depth, and leaves the original alone.
func Edit(t *rapid.T, fields map[string]any) map[string]any {
	return rapid.Custom(func(t *rapid.T) map[string]any { return editMap(t, fields) }).
		Filter(func(edited map[string]any) bool { return !reflect.DeepEqual(edited, fields) }).Draw(t, "edited")
}

func edit(t *rapid.T, old any) any {
	switch old := old.(type) {
	case map[string]any:
		return editMap(t, old)
	case []any:
		return editList(t, old)
	}
	return value(1).Draw(t, "value")
}

func editMap(t *rapid.T, old map[string]any) map[string]any {
	fields, other := maps.Clone(old), key().Draw(t, "other")
	if len(old) == 0 {
		return map[string]any{other: nil}
	}
	switch name := rapid.SampledFrom(slices.Sorted(maps.Keys(old))).Draw(t, "key"); rapid.IntRange(0, 5).Draw(t, "edit") {
	case 3:
		fields[other] = value(1).Draw(t, "value")
	case 4:
		delete(fields, name)
	case 5:
		delete(fields, name)
		fields[other] = old[name]
	default:
		fields[name] = edit(t, old[name])
	}
	return fields
}

func editList(t *rapid.T, old []any) []any {
	items := slices.Clone(old)
	if len(old) == 0 {
		return []any{nil}
	}
	switch i := rapid.IntRange(0, len(old)-1).Draw(t, "item"); rapid.IntRange(0, 3).Draw(t, "edit") {
	case 1:
		slices.Reverse(items)
	case 2:
		return slices.Delete(items, i, i+1)
	case 3:
		return append(items, old[i])
	default:
		items[i] = edit(t, old[i])
	}
	return items
}

// Write returns fields as YAML, with the keys of each map in a drawn order, and in a drawn mix of block and flow style.
func Write(t *rapid.T, fields map[string]any) string {
	text, err := yaml.Marshal(nodeOf(t, fields))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func nodeOf(t *rapid.T, value any) *yaml.Node {
	style := rapid.SampledFrom([]yaml.Style{0, 0, yaml.FlowStyle})
	switch value := value.(type) {
	case map[string]any:
		node := &yaml.Node{Kind: yaml.MappingNode, Style: style.Draw(t, "style")}
		for _, name := range rapid.Permutation(slices.Sorted(maps.Keys(value))).Draw(t, "order") {
			node.Content = append(node.Content, nodeOf(t, name), nodeOf(t, value[name]))
		}
		return node
	case []any:
		node := &yaml.Node{Kind: yaml.SequenceNode, Style: style.Draw(t, "style")}
		for _, item := range value {
			node.Content = append(node.Content, nodeOf(t, item))
		}
		return node
	case string:
		return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: value}
	}
	text, _ := json.Marshal(value) // It is a number, a boolean or null.
	return &yaml.Node{Kind: yaml.ScalarNode, Value: string(text)}
}
