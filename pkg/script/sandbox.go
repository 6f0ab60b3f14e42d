package script

import (
	"context"
	"regexp"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"
)

// sandbox is the interpreter of one run.
type sandbox struct {
	*lua.LState
	budget budget

	// emptyMaps are tables that would otherwise pass for empty lists.
	emptyMaps map[*lua.LTable]bool
}

// offered lists what stays of the standard library. The rest reaches outside, or runs code that is not instrumented.
var offered = []struct {
	library, names string
	open           lua.LGFunction
}{
	{"_G", "_G _VERSION assert error getmetatable ipairs next pairs pcall rawequal rawget rawset select setmetatable tonumber tostring type unpack", lua.OpenBase},
	{lua.StringLibName, "__index byte char format len lower rep reverse sub upper", lua.OpenString},
	{lua.TabLibName, "getn insert maxn remove sort", lua.OpenTable},
	{lua.OsLibName, "clock date difftime time", lua.OpenOs},
	{lua.MathLibName, "abs acos asin atan atan2 ceil cos cosh deg exp floor fmod frexp huge ldexp log log10 max min mod modf pi pow rad random sin sinh sqrt tan tanh", lua.OpenMath},
}

func newSandbox(ctx context.Context) *sandbox {
	s := &sandbox{
		LState: lua.NewState(lua.Options{
			SkipOpenLibs: true, CallStackSize: 200, MinimizeStackMemory: true, RegistrySize: 256, RegistryGrowStep: 1024, RegistryMaxSize: 64 << 10,
		}),
		budget:    budget{Context: ctx, deadline: time.Now().Add(maxDuration)},
		emptyMaps: map[*lua.LTable]bool{},
	}
	for _, standard := range offered {
		standard.open(s.LState)
		s.SetTop(0)
		keepOnly(s.library(standard.library), standard.names)
	}
	s.meterLibrary()

	ignore := func(*lua.LState) int { return 0 }
	s.SetFuncs(s.G.Global, map[string]lua.LGFunction{"print": ignore, "xpcall": s.xpcall, "require": s.require()})
	s.SetFuncs(s.G.Global, s.globals())
	s.SetFuncs(s.library(lua.MathLibName), map[string]lua.LGFunction{"randomseed": ignore})
	s.SetFuncs(s.library(lua.TabLibName), map[string]lua.LGFunction{"concat": s.concatTable})
	s.SetFuncs(s.library(lua.StringLibName), map[string]lua.LGFunction{"find": s.find, "match": s.match, "gmatch": s.gmatch, "gsub": s.gsub})
	s.SetContext(&s.budget)
	return s
}

func (s *sandbox) library(name string) *lua.LTable { return s.GetGlobal(name).(*lua.LTable) }

func keepOnly(table *lua.LTable, names string) {
	names = " " + names + " "
	table.ForEach(func(key, _ lua.LValue) {
		if !strings.Contains(names, " "+key.String()+" ") {
			table.RawSet(key, lua.LNil)
		}
	})
}

// meterLibrary has the functions that make strings or entries pay for them.
func (s *sandbox) meterLibrary() {
	nothing := func() {}
	for _, name := range []string{"char", "lower", "reverse", "upper"} {
		s.meter(lua.StringLibName, name, nothing)
	}
	s.meter("_G", "pcall", nothing) // An error's message can be as long as any string.
	s.meter(lua.OsLibName, "date", func() { s.spend(tableBytes + 16*float64(len(s.OptString(1, "")))) })
	s.meter(lua.StringLibName, "rep", func() { s.spend(float64(len(s.CheckString(1))) * float64(s.CheckInt(2))) })
	s.meter(lua.StringLibName, "format", s.checkFormat)
	s.meter(lua.TabLibName, "insert", func() {
		if s.spend(2 * slotBytes); s.GetTop() > 2 {
			s.spendOnKey(s.CheckTable(1), lua.LNumber(s.CheckInt(2)))
		}
	})
	s.meter("_G", "rawset", func() { s.spendOnKey(s.CheckTable(1), s.CheckAny(2)) })
}

// meter has a function pay beforehand what can be foreseen, and afterwards for the strings that it returns.
func (s *sandbox) meter(library, name string, before func()) {
	function := s.library(library).RawGetString(name).(*lua.LFunction)
	original := function.GFunction
	function.GFunction = func(state *lua.LState) int {
		before()
		results := original(state)
		for i := range results {
			if text, ok := s.Get(-1 - i).(lua.LString); ok {
				s.spend(float64(len(text)))
			}
		}
		return results
	}
}

var directive = regexp.MustCompile(`%[-+# 0]*\d{0,2}(?:\.\d{0,2})?[a-zA-Z%]`)

// checkFormat holds string.format to what Lua allows. The interpreter hands it to Go's fmt, which allows far more.
func (s *sandbox) checkFormat() {
	format := s.CheckString(1)
	if s.spend(float64(len(format))); strings.Contains(directive.ReplaceAllString(format, ""), "%") {
		s.ArgError(1, "invalid format")
	}
	for i := 2; i <= s.GetTop(); i++ {
		text := s.ToStringMeta(s.Get(i))
		if s.spend(float64(len(text.String()))); !lua.LVCanConvToString(s.Get(i)) {
			s.Replace(i, lua.LString(text.String()))
		}
	}
}

func (s *sandbox) concatTable(*lua.LState) int {
	table := s.CheckTable(1)
	var texts []string
	for i, last := s.OptInt(3, 1), s.OptInt(4, table.Len()); i <= last; i++ {
		item := table.RawGet(lua.LNumber(i))
		if !lua.LVCanConvToString(item) {
			s.RaiseError("invalid value (%s) at index %d in table for concat", item.Type(), i)
		}
		s.spend(slotBytes)
		texts = append(texts, lua.LVAsString(item))
	}
	return s.results(lua.LString(s.join(texts, s.OptString(2, ""))))
}

// xpcall runs the handler after the call has ended, so that the message is paid for first.
func (s *sandbox) xpcall(*lua.LState) int {
	function, handler := s.CheckFunction(1), s.CheckFunction(2)
	s.SetTop(0)
	s.results(lua.LTrue, function)
	failure, failed := s.PCall(0, lua.MultRet, nil).(*lua.ApiError) //nolint:errorlint // Never wrapped.
	if !failed {
		return s.GetTop()
	}
	s.spend(float64(len(lua.LVAsString(failure.Object))))
	return s.results(lua.LFalse, s.call(handler, failure.Object))
}

func (s *sandbox) spend(bytes float64) {
	if !s.budget.spend(bytes) {
		s.RaiseError("%s", s.budget.spent)
	}
}

func (s *sandbox) step() {
	if !s.budget.step() {
		s.RaiseError("%s", s.budget.spent)
	}
}

// results pushes what a function returns, and counts it.
func (s *sandbox) results(values ...lua.LValue) int {
	for _, value := range values {
		s.Push(value)
	}
	return len(values)
}

// call returns the first result of a script's function.
func (s *sandbox) call(function *lua.LFunction, args ...lua.LValue) lua.LValue {
	s.Push(function)
	s.Call(s.results(args...), 1)
	defer s.Pop(1)
	return s.Get(-1)
}
