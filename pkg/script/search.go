package script

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// search finds the matches of a pattern in a text, which are the first two arguments of each of these functions.
type search struct {
	matcher
	anchored bool
	// next is where the search goes on, and found is the last match.
	next  int
	found span
}

func (s *sandbox) newSearch(start int) *search {
	text := s.CheckString(1)
	pattern, anchored := strings.CutPrefix(s.CheckString(2), "^")
	if start < 0 {
		start += len(text) + 1
	}
	return &search{matcher: matcher{sandbox: s, text: text, pattern: pattern}, anchored: anchored, next: min(max(start-1, 0), len(text))}
}

func (s *search) advance() bool {
	for s.next <= len(s.text) {
		s.step()
		s.found = span{s.next, s.at(s.next)}
		if s.next = max(s.found.end, s.next+1); s.anchored {
			s.next = len(s.text) + 1
		}
		if s.found.end != noMatch {
			return true
		}
	}
	return false
}

func (s *search) whole() string { return s.text[s.found.start:s.found.end] }

// captured returns the captures, or the whole match if the pattern has none.
func (s *search) captured() []lua.LValue {
	if len(s.captures) == 0 {
		return []lua.LValue{lua.LString(s.whole())}
	}
	values := make([]lua.LValue, len(s.captures))
	for i := range values {
		values[i] = s.capture(i)
	}
	return values
}

func (s *sandbox) find(*lua.LState) int {
	search := s.newSearch(s.OptInt(3, 1))
	if pattern := s.CheckString(2); lua.LVAsBool(s.Get(4)) || !strings.ContainsAny(pattern, "^$*+?.([%-") {
		i := strings.Index(search.text[search.next:], pattern)
		if i < 0 {
			return s.results(lua.LNil)
		}
		return s.results(lua.LNumber(search.next+i+1), lua.LNumber(search.next+i+len(pattern)))
	}
	if !search.advance() {
		return s.results(lua.LNil)
	}
	bounds := []lua.LValue{lua.LNumber(search.found.start + 1), lua.LNumber(search.found.end)}
	return s.results(append(bounds, search.captured()[:len(search.captures)]...)...)
}

func (s *sandbox) match(*lua.LState) int {
	search := s.newSearch(s.OptInt(3, 1))
	if !search.advance() {
		return s.results(lua.LNil)
	}
	return s.results(search.captured()...)
}

func (s *sandbox) gmatch(*lua.LState) int {
	search := s.newSearch(1)
	s.spend(tableBytes)
	return s.results(s.NewFunction(func(*lua.LState) int {
		if !search.advance() {
			return s.results(lua.LNil)
		}
		return s.results(search.captured()...)
	}))
}

func (s *sandbox) gsub(*lua.LState) int {
	search := s.newSearch(1)
	s.CheckTypes(3, lua.LTString, lua.LTNumber, lua.LTTable, lua.LTFunction)
	with, limit := s.Get(3), s.OptInt(4, len(search.text)+1)
	var out strings.Builder
	write := func(text string) {
		s.spend(float64(len(text)))
		out.WriteString(text)
	}
	copied, count := 0, 0
	for ; count < limit && search.advance(); count++ {
		write(search.text[copied:search.found.start])
		search.replace(with, write)
		copied = search.found.end
	}
	write(search.text[copied:])
	return s.results(lua.LString(out.String()), lua.LNumber(count))
}

func (s *search) replace(with lua.LValue, write func(string)) {
	var value lua.LValue
	switch with := with.(type) {
	case *lua.LFunction:
		value = s.call(with, s.captured()...)
	case *lua.LTable:
		value = s.GetTable(with, s.captured()[0])
	default:
		s.interpolate(lua.LVAsString(with), write)
		return
	}
	switch {
	case lua.LVIsFalse(value):
		write(s.whole())
	case lua.LVCanConvToString(value):
		write(lua.LVAsString(value))
	default:
		s.RaiseError("invalid replacement value (a %s)", value.Type())
	}
}

func (s *search) interpolate(replacement string, write func(string)) {
	for {
		s.step()
		before, after, _ := strings.Cut(replacement, "%")
		if write(before); after == "" {
			return
		}
		switch c := after[0]; {
		case c == '0' || c == '1' && len(s.captures) == 0:
			write(s.whole())
		case isDigit(c):
			write(s.capture(int(c) - '1').String())
		default:
			write(after[:1])
		}
		replacement = after[1:]
	}
}
