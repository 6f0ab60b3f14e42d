package script

import (
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"
)

// stringFunctions are those of Go's package strings, so positions count bytes from 0.
func (s *sandbox) stringFunctions() map[string]any {
	replace := func(text, old, replacement string, limit int) string {
		s.spend(float64(strings.Count(text, old)) * float64(len(replacement)))
		return strings.Replace(text, old, replacement, limit)
	}
	return map[string]any{
		"Compare": strings.Compare, "EqualFold": strings.EqualFold, "Count": strings.Count,
		"Contains": strings.Contains, "ContainsAny": strings.ContainsAny, "ContainsRune": strings.ContainsRune,
		"HasPrefix": strings.HasPrefix, "HasSuffix": strings.HasSuffix,
		"Index": strings.Index, "IndexAny": strings.IndexAny, "IndexByte": strings.IndexByte,
		"IndexFunc": strings.IndexFunc, "IndexRune": strings.IndexRune,
		"LastIndex": strings.LastIndex, "LastIndexAny": strings.LastIndexAny,
		"LastIndexByte": strings.LastIndexByte, "LastIndexFunc": strings.LastIndexFunc,
		"Fields": strings.Fields, "FieldsFunc": strings.FieldsFunc, "Map": strings.Map,
		"Split": strings.Split, "SplitN": strings.SplitN, "SplitAfter": strings.SplitAfter, "SplitAfterN": strings.SplitAfterN,
		"ToLower": strings.ToLower, "ToUpper": strings.ToUpper, "ToTitle": strings.ToTitle,
		"Title": strings.Title, //nolint:staticcheck // Scripts call it by this name.
		"Trim":  strings.Trim, "TrimSpace": strings.TrimSpace, "TrimFunc": strings.TrimFunc,
		"TrimLeft": strings.TrimLeft, "TrimLeftFunc": strings.TrimLeftFunc, "TrimPrefix": strings.TrimPrefix,
		"TrimRight": strings.TrimRight, "TrimRightFunc": strings.TrimRightFunc, "TrimSuffix": strings.TrimSuffix,
		"Join": s.join, "Replace": replace,
		"ReplaceAll": func(text, old, replacement string) string { return replace(text, old, replacement, -1) },
		"Repeat": func(text string, count int) string {
			s.spend(float64(len(text)) * float64(count))
			return strings.Repeat(text, max(count, 0))
		},
	}
}

// runeFunctions work on code points, which are numbers. Positions count them from 1.
func runeFunctions() map[string]any {
	return map[string]any{
		"IsControl": unicode.IsControl, "IsDigit": unicode.IsDigit, "IsLetter": unicode.IsLetter, "IsLower": unicode.IsLower,
		"IsNumber": unicode.IsNumber, "IsPrint": unicode.IsPrint, "IsPunct": unicode.IsPunct, "IsSpace": unicode.IsSpace,
		"IsSymbol": unicode.IsSymbol, "IsTitle": unicode.IsTitle, "IsUpper": unicode.IsUpper,
		"ToLower": unicode.ToLower, "ToTitle": unicode.ToTitle, "ToUpper": unicode.ToUpper,
		"IsValidUTF8": utf8.ValidString, "RuneCount": utf8.RuneCountInString, "RuneWidth": utf8.RuneLen,
		"ContainsRune":  strings.ContainsRune,
		"BytesToString": func(bytes []byte) string { return string(bytes) },
		"StringToBytes": func(text string) []byte { return []byte(text) },
		"RuneToBytes":   func(r rune) []byte { return utf8.AppendRune(nil, r) },
		"RuneSplit":     func(text string, separator rune) []string { return strings.Split(text, string(separator)) },
		"ReverseRunes": func(text string) string {
			runes := []rune(text)
			slices.Reverse(runes)
			return string(runes)
		},
		"RuneAt": func(text string, position int) any {
			if runes := []rune(text); position >= 1 && position <= len(runes) {
				return runes[position-1]
			}
			return nil
		},
		"RuneIndex": func(text string, r rune) any {
			if i := slices.Index([]rune(text), r); i >= 0 {
				return i + 1
			}
			return nil
		},
	}
}

// bindAll makes a module of Go functions that have one result.
func (s *sandbox) bindAll(functions map[string]any) *lua.LTable {
	module := s.CreateTable(0, len(functions))
	for name, function := range functions {
		impl := reflect.ValueOf(function)
		module.RawSetString(name, s.NewFunction(func(*lua.LState) int {
			args := make([]reflect.Value, impl.Type().NumIn())
			for i := range args {
				args[i] = s.argument(i+1, s.Get(i+1), impl.Type().In(i))
			}
			// A text can be split into as many items as it has bytes.
			if impl.Type().Out(0).Kind() == reflect.Slice {
				s.spend(float64(len(lua.LVAsString(s.Get(1))) * 2 * slotBytes))
			}
			return s.results(s.made(plain(impl.Call(args)[0])))
		}))
	}
	return module
}

func (s *sandbox) argument(position int, value lua.LValue, wanted reflect.Type) reflect.Value {
	switch value := value.(type) {
	case *lua.LTable:
		if wanted.Kind() == reflect.Slice {
			s.spend(float64(value.Len() * slotBytes))
			items := reflect.MakeSlice(wanted, value.Len(), value.Len())
			for i := range items.Len() {
				items.Index(i).Set(s.argument(position, value.RawGetInt(i+1), wanted.Elem()))
			}
			return items
		}
	case *lua.LFunction:
		if wanted.Kind() == reflect.Func {
			return reflect.MakeFunc(wanted, func(args []reflect.Value) []reflect.Value {
				s.step()
				return []reflect.Value{s.argument(position, s.call(value, lua.LNumber(args[0].Int())), wanted.Out(0))}
			})
		}
	case lua.LNumber:
		if zero := reflect.Zero(wanted); zero.CanInt() || zero.CanUint() {
			return reflect.ValueOf(int64(value)).Convert(wanted)
		}
	}
	switch {
	case wanted.Kind() == reflect.Bool:
		return reflect.ValueOf(lua.LVAsBool(value))
	case wanted.Kind() != reflect.String || !lua.LVCanConvToString(value):
		s.ArgError(position, wanted.Kind().String()+" expected, got "+value.Type().String())
	}
	return reflect.ValueOf(lua.LVAsString(value))
}

// plain returns a result as a JSON value.
func plain(value reflect.Value) any {
	switch {
	case value.CanInt():
		return value.Int()
	case value.CanUint():
		return int64(value.Uint())
	case value.Kind() == reflect.Slice:
		items := make([]any, value.Len())
		for i := range items {
			items[i] = plain(value.Index(i))
		}
		return items
	}
	return value.Interface()
}
