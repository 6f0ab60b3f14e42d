package script

import (
	"encoding/json"
	"maps"
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"
)

// toLua converts a JSON value, and anything else by way of JSON. Keys are entered
// in order, which is the order of pairs, so that a script's output holds still.
func (s *sandbox) toLua(value any) lua.LValue {
	switch value := value.(type) {
	case nil:
		return lua.LNil
	case bool:
		return lua.LBool(value)
	case string:
		return lua.LString(value)
	case int64:
		return lua.LNumber(value)
	case float64:
		return lua.LNumber(value)
	case []any:
		table := s.CreateTable(len(value), 0)
		for i, item := range value {
			table.RawSetInt(i+1, s.toLua(item))
		}
		return table
	case map[string]any:
		table := s.CreateTable(0, len(value))
		if len(value) == 0 {
			s.emptyMaps[table] = true
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			table.RawSetString(key, s.toLua(value[key]))
		}
		return table
	}
	var plain any
	if encoded, err := json.Marshal(value); err != nil || json.Unmarshal(encoded, &plain) != nil {
		return lua.LNil
	}
	return s.toLua(plain)
}

// made is toLua for what a function has made on the script's behalf.
func (s *sandbox) made(value any) lua.LValue {
	s.spend(weigh(value))
	return s.toLua(value)
}

func weigh(value any) float64 {
	bytes := float64(2 * slotBytes)
	switch value := value.(type) {
	case string:
		bytes += float64(len(value))
	case []any:
		bytes += entryBytes
		for _, item := range value {
			bytes += weigh(item)
		}
	case map[string]any:
		bytes += tableBytes / 2
		for key, field := range value {
			bytes += entryBytes + float64(len(key)) + weigh(field)
		}
	}
	return bytes
}

// fromLua converts to a JSON value, and pays for it: a table may hold another many times.
func (s *sandbox) fromLua(value lua.LValue, depth int) any {
	if depth > maxDepth {
		s.RaiseError("a table contains itself, or is nested deeper than the limit of %d", maxDepth)
	}
	s.spend(float64(2*slotBytes + len(lua.LVAsString(value))))
	switch value := value.(type) {
	case *lua.LNilType:
		return nil
	case lua.LBool:
		return bool(value)
	case lua.LString:
		return string(value)
	case lua.LNumber:
		if number := float64(value); number != math.Trunc(number) || math.Abs(number) >= math.MaxInt64 {
			return number
		}
		return int64(value)
	case *lua.LTable:
		return s.fromTable(value, depth)
	}
	s.RaiseError("cannot convert a %s", value.Type())
	return nil
}

func (s *sandbox) fromTable(table *lua.LTable, depth int) any {
	s.spend(entryBytes + float64(table.Len()*slotBytes))
	items, fields := make([]any, table.Len()), map[string]any{}
	table.ForEach(func(key, value lua.LValue) {
		index, _ := key.(lua.LNumber)
		switch name, isName := key.(lua.LString); {
		case isName:
			s.spend(float64(len(name)))
			fields[string(name)] = s.fromLua(value, depth+1)
		case index >= 1 && index <= lua.LNumber(len(items)) && index == lua.LNumber(int(index)):
			items[int(index)-1] = s.fromLua(value, depth+1)
		default:
			s.RaiseError("cannot convert a table whose keys are neither strings nor positions")
		}
	})
	switch {
	case len(items) > 0 && len(fields) > 0:
		s.RaiseError("cannot convert a table that is both a list and a map")
	case len(items) == 0 && (len(fields) > 0 || s.emptyMaps[table]):
		return fields
	}
	return items
}
