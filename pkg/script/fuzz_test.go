package script

import (
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
)

// unsteady matches what differs from run to run, and the table arg, which is turned off.
var unsteady = regexp.MustCompile(`random|\bos\b|\barg\b|0x[0-9a-f]{6}|` + chunkName + `:\d`)

// Instrumenting a script does not change its result.
func FuzzInstrumenting(f *testing.F) {
	for _, seed := range []string{
		`local function f(...) return ... end return 1 .. f("a", "b") .. f(2, 3)`,
		`local t, k = {f = 1, [2] = 3, unpack({4, 5})}, "f" t[k], k = 6, "g" return t.f, k, #t`,
		`local function n(i) if i > 0 then return n(i - 1) .. i end return "" end return n(3)`,
		`local t = setmetatable({}, {__concat = function(a, b) return "m" end, __newindex = function(t, k, v) rawset(t, k, v + 1) end}) t[1] = 1 return "a" .. "b" .. t, t[1]`,
		`local s = "" for k, v in ipairs(resources.pod.spec.ports) do s = s .. k .. v end return s, (function(...) return select("#", ...) end)(nil, nil)`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		text := show + "local function body()\n" + body + "\nend function evaluate() return {resources = show(body())} end"
		instrumented, err := CompileLua(text)
		if err != nil {
			return
		}
		// The plain script has no limit on memory, so it runs only if the other has stayed within it.
		got, err := instrumented.Content(t.Context(), map[string]any{"pod": pod()})
		if err != nil || unsteady.MatchString(body+" "+got) {
			return
		}
		g := NewWithT(t)
		statements, err := parse.Parse(strings.NewReader(text), chunkName)
		g.Expect(err).NotTo(HaveOccurred())
		chunk, err := lua.Compile(statements, chunkName)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect((&Lua{chunk: chunk}).Content(t.Context(), map[string]any{"pod": pod()})).To(Equal(got))
	})
}

// The four functions that take a pattern agree with each other, and a bad pattern is Lua's error and not Go's.
func FuzzPatterns(f *testing.F) {
	f.Add("key = (a(b))", "^(%w+)%s*=%s*(%b())()$")
	f.Add("THE (quick) fox", "%f[%a]%a-[^%u%]-]")
	f.Add("abab", "(a?b*)%1")
	f.Add("a", "[%")
	compiled, err := CompileLua(`function evaluate()
		local text, pattern = obj.text, obj.pattern
		local from, to, capture = text:find(pattern)
		local same, count = text:gsub(pattern, "%0")
		local first, found = text:match(pattern), 0
		for _ in text:gmatch(pattern) do found = found + 1 end
		return {healthy = same == text and found == count and (count > 0) == (from ~= nil) and first == (from and (capture or text:sub(from, to)))}
	end`)
	NewWithT(f).Expect(err).NotTo(HaveOccurred())
	f.Fuzz(func(t *testing.T, text, pattern string) {
		verdict, err := compiled.Health(t.Context(), map[string]any{"text": text, "pattern": pattern})
		if err != nil {
			NewWithT(t).Expect(err.Error()).NotTo(ContainSubstring("runtime error"))
		} else {
			NewWithT(t).Expect(verdict.Passed).To(BeTrue())
		}
	})
}
