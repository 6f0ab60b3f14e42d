package template

import (
	"encoding/json"
	"math"
	"reflect"
	"strconv"
	"strings"
)

// copyValue returns a deep copy in which maps are map[string]any, lists []any, and whole numbers int64.
func copyValue(value any) any {
	switch v := value.(type) {
	case nil, string, bool, int64, absent, []byte:
		return v
	case int:
		return int64(v)
	case float64:
		return wholeNumber(v)
	case json.Number:
		if n, err := v.Int64(); err == nil {
			return n
		}
		if f, err := v.Float64(); err == nil && strings.ContainsAny(string(v), ".eE") {
			return wholeNumber(f)
		}
		return v
	case map[string]any:
		fields := make(map[string]any, len(v))
		for key, field := range v {
			fields[key] = copyValue(field)
		}
		return fields
	}
	switch v := reflect.ValueOf(value); {
	case v.Kind() == reflect.Slice:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = copyValue(v.Index(i).Interface())
		}
		return items
	case v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String:
		fields := make(map[string]any, v.Len())
		for key, field := range v.Seq2() {
			fields[key.String()] = copyValue(field.Interface())
		}
		return fields
	}
	return value
}

// wholeNumber keeps a million from printing as 1e+06.
func wholeNumber(f float64) any {
	switch {
	case f != math.Trunc(f) || math.Abs(f) >= 1e21:
		return f
	case math.Abs(f) < math.MaxInt64:
		return int64(f)
	default:
		return json.Number(strconv.FormatFloat(f, 'f', -1, 64))
	}
}

// describe names the type of a value, so that an error need not show it.
func describe(value any) string {
	if value == nil {
		return "null"
	}
	if _, isBig := value.(json.Number); isBig {
		return "a number"
	}
	return describeType(reflect.TypeOf(value))
}

func describeType(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.String:
		return "a string"
	case t.Kind() == reflect.Bool:
		return "a boolean"
	case t.Kind() == reflect.Map:
		return "a map"
	case t.Kind() == reflect.Slice:
		return "a list"
	case zero.CanInt() || zero.CanUint():
		return "an integer"
	case zero.CanFloat():
		return "a number"
	default:
		return "a " + t.String()
	}
}
