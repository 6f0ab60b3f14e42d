package script

import (
	"encoding/base64"
	"encoding/json"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"capstan.dev/capstan/pkg/template"
)

// require returns the function that offers the modules, and nothing from a file.
func (s *sandbox) require() lua.LGFunction {
	loaded := map[string]lua.LValue{}
	return func(*lua.LState) int {
		name := s.CheckString(1)
		if loaded[name] == nil {
			loaded[name] = s.module(name)
		}
		return s.results(loaded[name])
	}
}

func (s *sandbox) module(name string) lua.LValue {
	switch name {
	case "json":
		return s.SetFuncs(s.NewTable(), map[string]lua.LGFunction{"encode": s.encodeJSON, "decode": s.decodeJSON})
	case "strings":
		return s.bindAll(s.stringFunctions())
	case "runes":
		return s.bindAll(runeFunctions())
	case "sprig":
		return s.sprig()
	}
	if slices.Contains([]string{lua.StringLibName, lua.TabLibName, lua.MathLibName, lua.OsLibName}, name) {
		return s.GetGlobal(name)
	}
	s.RaiseError("there is no module %q; there are json, strings, runes and sprig", shorten(name))
	return lua.LNil
}

func (s *sandbox) encodeJSON(*lua.LState) int {
	encoded, err := json.Marshal(s.fromLua(s.CheckAny(1), 0))
	if err != nil {
		return s.results(lua.LNil, lua.LString(err.Error()))
	}
	return s.results(s.made(string(encoded)))
}

func (s *sandbox) decodeJSON(*lua.LState) int {
	text := s.CheckString(1)
	s.spend(float64(len(text) * slotBytes))
	var value any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return s.results(lua.LNil, lua.LString(err.Error()))
	}
	return s.results(s.made(value))
}

// sprig offers the functions of templates, with their limits and refusals. Each is made when first asked for.
func (s *sandbox) sprig() *lua.LTable {
	library := template.NewLibrary()
	module := s.NewTable()
	module.Metatable = s.SetFuncs(s.NewTable(), map[string]lua.LGFunction{"__index": func(*lua.LState) int {
		name := s.CheckString(2)
		if !library.Has(name) {
			return 0
		}
		function := s.NewFunction(func(*lua.LState) int {
			args := make([]any, s.GetTop())
			for i := range args {
				args[i] = s.fromLua(s.Get(i+1), 0)
			}
			result, err := library.Call(name, args...)
			if err != nil {
				s.RaiseError("sprig.%s", err)
			}
			return s.results(s.made(result))
		})
		module.RawSetString(name, function)
		return s.results(function)
	}})
	return module
}

func (s *sandbox) globals() map[string]lua.LGFunction {
	metadata := func(field string) lua.LGFunction {
		return func(*lua.LState) int { return s.results(lookUp(s.Get(1), "metadata", field, s.CheckString(2))) }
	}
	return map[string]lua.LGFunction{
		"getLabel":      metadata("labels"),
		"getAnnotation": metadata("annotations"),
		"getResource":   func(*lua.LState) int { return s.results(lookUp(s.Get(1), s.CheckString(2))) },
		"base64Encode": func(*lua.LState) int {
			return s.results(s.made(base64.StdEncoding.EncodeToString([]byte(s.CheckString(1)))))
		},
		"base64Decode": func(*lua.LState) int {
			decoded, err := base64.StdEncoding.DecodeString(s.CheckString(1))
			if err != nil {
				s.ArgError(1, "not base64")
			}
			return s.results(s.made(string(decoded)))
		},
	}
}

func lookUp(value lua.LValue, keys ...string) lua.LValue {
	for _, key := range keys {
		table, ok := value.(*lua.LTable)
		if !ok {
			return lua.LNil
		}
		value = table.RawGetString(key)
	}
	return value
}
