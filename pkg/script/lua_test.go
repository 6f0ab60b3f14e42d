package script

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	lua "github.com/yuin/gopher-lua"
)

func pod() map[string]any {
	return map[string]any{
		"metadata": map[string]any{"name": "web", "labels": map[string]any{"b": "2", "a": "1", "c": "3"}, "annotations": map[string]any{"note": "hi"}},
		"spec":     map[string]any{"volume": map[string]any{}, "ports": []any{int64(80), int64(443)}, "account": json.Number("123456789012"), "none": nil},
		"status":   map[string]any{"ready": int64(2), "ratio": 0.5},
	}
}

func contentOf(ctx context.Context, body string) (string, error) {
	compiled, err := CompileLua("function evaluate(given)\n" + body + "\nend")
	if err != nil {
		return "", err
	}
	return compiled.Content(ctx, map[string]any{"pod": pod()})
}

// show prints all results of an expression.
const show = `local function show(...) local out = "" for i = 1, select("#", ...) do out = out .. tostring((select(i, ...))) .. " " end return out:sub(1, -2) end `

func TestVerdicts(t *testing.T) {
	g := NewWithT(t)
	compiled, err := CompileLua(`function evaluate(given)
		if resources then return {result = #given == 2 and resources[2].metadata.name == "web"} end
		return {healthy = obj.status.ready > 2, matching = given == obj, message = obj.status.ready .. " ready"}
	end`)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(compiled.Health(t.Context(), pod())).To(Equal(Verdict{Message: "2 ready"}))
	g.Expect(compiled.Matches(t.Context(), pod())).To(Equal(Verdict{Passed: true, Message: "2 ready"}))
	g.Expect(compiled.Condition(t.Context(), []map[string]any{pod(), pod()})).To(Equal(Verdict{Passed: true}))
	g.Expect(compiled.Condition(t.Context(), nil)).To(Equal(Verdict{}))
}

func TestRunsShareNothing(t *testing.T) {
	g := NewWithT(t)
	compiled, err := CompileLua(`function evaluate()
		local fresh = seen == nil and string.seen == nil and obj.status.ready == 2
		seen, string.seen, obj.status.ready = true, true, 0
		return {healthy = fresh}
	end`)
	g.Expect(err).NotTo(HaveOccurred())
	object, verdicts := pod(), make([]Verdict, 8)
	var runs sync.WaitGroup
	for i := range verdicts {
		runs.Go(func() { verdicts[i], _ = compiled.Health(t.Context(), object) })
	}
	runs.Wait()
	g.Expect(verdicts).To(HaveEach(Verdict{Passed: true}))
	g.Expect(object).To(Equal(pod()))
}

func TestWhatScriptsAreOffered(t *testing.T) {
	for expression, want := range map[string]string{
		`given == resources, resources.pod.spec.account, resources.pod.spec.none`:                              "true 123456789012 nil",
		`getLabel(given.pod, "a"), getLabel(given.pod, "z"), getLabel(nil, "a")`:                               "1 nil nil",
		`getAnnotation(getResource(given, "pod"), "note"), getResource(given, "other")`:                        "hi nil",
		`base64Encode("hi"), base64Decode("aGk=")`:                                                             "aGk= hi",
		`(function() local s = "" for k in pairs(given.pod.metadata.labels) do s = s .. k end return s end)()`: "abc",

		`require("json").encode(given.pod.spec)`:                             `{"account":123456789012,"ports":[80,443],"volume":{}}`,
		`require("json").decode('{"a": [1, "b"]}').a[2]`:                     "b",
		`(require("json").decode("{"))`:                                      "nil",
		`require("strings").Split("a,b", ",")[2]`:                            "b",
		`require("strings").Join({"a", 1}, "-")`:                             "a-1",
		`require("strings").Replace("aaa", "a", "b", 2)`:                     "bba",
		`require("strings").HasPrefix("v1.2", "v")`:                          "true",
		`require("strings").TrimFunc("1a1", function(r) return r == 49 end)`: "a",
		`require("runes").RuneCount("né"), require("runes").RuneAt("né", 2)`: "2 233",
		`require("runes").BytesToString({104, 105})`:                         "hi",
		`require("sprig").upper("a"), require("sprig").add(1, 2)`:            "A 3",
		`require("sprig").toYaml({a = {1}})`:                                 "a:\n- 1",
		`require("sprig").semverCompare(">1.2", "1.10.0")`:                   "true",
		`require("sprig").nothing`:                                           "nil",

		`os.time() > 1e9, os.date("!%Y", 86400), math.max(1, 2), print("unseen")`:                                     "true 1970 2",
		`io, debug, package, coroutine, channel, dofile, loadfile, load, loadstring, module, setfenv, collectgarbage`: strings.TrimSpace(strings.Repeat("nil ", 12)),
		`os.getenv, os.execute, os.exit, os.remove, os.rename, os.setenv, os.tmpname`:                                 strings.TrimSpace(strings.Repeat("nil ", 7)),

		`("a b"):gsub("%f[%w]%w", "<%0>")`: "<a> <b> 2",
		`("abc"):find("", 10)`:             "4 3",
		`("abc"):match("x")`:               "nil",
	} {
		t.Run(expression, func(t *testing.T) {
			NewWithT(t).Expect(contentOf(t.Context(), show+"return {resources = show("+expression+")}")).To(Equal(want))
		})
	}
}

func TestMeteringChangesNoResult(t *testing.T) {
	for _, body := range []string{
		`local function two() return "a", "b" end return 1 .. two() .. "-" .. 2.5 .. two()`,
		`return (function(...) return "x" .. ..., #{...} end)("y", "z")`,
		`local t = setmetatable({}, {__concat = function(a, b) return type(a) .. type(b) end}) return "a" .. "b" .. t .. "c" .. 1`,
		`local t, k = {[1 + 1] = "b", "a"}, "key" t[k], t[3] = 1, "c" t[1], t[2] = t[2], t[1] return table.concat(t, ","), t.key`,
		`local log = {} local t = setmetatable({}, {__newindex = log}) t[1] = "x" return t[1], log[1]`,
		`local function fact(n) if n == 0 then return 1 end return n * fact(n - 1) end return fact(5)`,
		`local o = {n = 0} function o:add(k) self.n = self.n + k return self end return o:add(2):add(3).n`,
		`local t = {3, 1, 2} table.insert(t, 1, 9) table.sort(t, function(a, b) return a > b end) return unpack(t)`,
		`return xpcall(function() error("x", 0) end, function(m) return m .. "!" end)`,
		`return ("%5.1f|%-3s|%d%%"):format(1.25, "a", 7), ("ab"):rep(2), ("Ab"):upper()`,
		`return ("v1.30.2-eks"):match("^v(%d+)%.(%d+)%.(%d+)%-?(.*)$")`,
		`return ("  a b  "):match("^%s*(.-)%s*$")`,
		`return ("key = value"):find("(%w+)%s*=()")`,
		`return ("a.b"):find(".", 1, true), ("a+b"):find("b", -1)`,
		`return ("f(a(b)c)d"):match("%b()"), ("say 'x' now"):match("(['\"])(.-)%1")`,
		`return ("a]-9Z"):gsub("[]%d-]", "_")`,
		`return ("hello world"):gsub("(%w+) (%w+)", "%2 %1 %%")`,
		`return ("abc"):gsub("[^b]", {a = "1"}), ("abc"):gsub(".", string.upper, 2)`,
		`return ("abc"):gsub("x*", "-"), ("aaa"):gsub("^a", "b"), ("A1 ."):gsub("%W", "")`,
		`local s = "" for k, v in ("a=1, b=2"):gmatch("(%a)=(%x+)") do s = s .. v .. k end return s`,
	} {
		t.Run(body, func(t *testing.T) {
			g := NewWithT(t)
			call := "show((function() " + body + " end)())"
			plain := lua.NewState()
			defer plain.Close()
			g.Expect(plain.DoString(show + "return " + call)).To(Succeed())
			g.Expect(contentOf(t.Context(), show+"return {resources = "+call+"}")).To(Equal(plain.Get(-1).String()))
		})
	}
}

func TestFaults(t *testing.T) {
	for body, want := range map[string]string{
		"\nreturn return":                    `line 3: syntax error near "return"`,
		"if true then":                       "line 3: syntax error at the end of the script",
		"\nreturn given.pod.nothing.below":   "line 3: attempt to index a non-table object(nil) with key 'below'",
		"\nreturn 'a' .. nil":                "line 3: cannot concatenate string and nil",
		"error('on purpose')":                "line 2: on purpose",
		"error({})":                          "the script raised a table as an error",
		"return":                             "evaluate returned nil, not a table",
		"return {resource = 'misspelt'}":     "without the string resources",
		"end evaluate = nil do":              "does not define the function evaluate",
		"require('io')":                      `there is no module "io"`,
		"require('sprig').env('HOME')":       "cannot read the environment",
		"require('strings').Join('a', 'b')":  "bad argument #1",
		"base64Decode('!')":                  "not base64",
		"('a'):find('[a')":                   "malformed pattern",
		"('%999999d'):format(1)":             "invalid format",
		"require('json').encode({1, a = 2})": "both a list and a map",
	} {
		t.Run(body, func(t *testing.T) {
			NewWithT(t).Expect(contentOf(t.Context(), body)).Error().To(MatchError(ContainSubstring(want)))
		})
	}
}

func TestLimits(t *testing.T) {
	const steps, memory = "limit of 5000000 steps", "bytes of strings and tables"
	const big = "local big = ('x'):rep(1e6) "
	for body, want := range map[string]string{
		"while true do end": steps,
		"while true do pcall(function() while true do end end) end": steps,
		"return pcall(function() while true do end end)":            steps,
		"('a'):rep(200):find('.-.-.-.-.-.-b')":                      steps,

		"local s = 'x' while true do s = s .. s end": memory,
		"('x'):rep(1e12)":                                                                 memory,
		"local t = {} t[6e7] = 1":                                                         memory,
		"local t = {[6e7] = 1}":                                                           memory,
		"rawset({}, 6e7, 1)":                                                              memory,
		"table.insert({}, 6e7, 1)":                                                        memory,
		"setmetatable({}, {__newindex = {}})[6e7] = 1":                                    memory,
		"local t while true do t = {next = t} end":                                        memory,
		big + "big:gsub('.', big)":                                                        memory,
		big + "while true do big:upper() end":                                             memory,
		big + "while true do pcall(error, big) end":                                       memory,
		big + "require('strings').ReplaceAll(big, 'x', big)":                              memory,
		big + "local t = {} for i = 1, 1e3 do t[i] = big end table.concat(t)":             memory,
		big + "local t = {big} for i = 1, 60 do t = {t, t} end require('json').encode(t)": memory,

		"require('sprig').repeat_ = require('sprig')['repeat'](1e12, 'x')": "over the limit",
		"local t = {} t[1] = t require('json').encode(t)":                  "contains itself",
		"local function f() return 1 + f() end f()":                        "overflow",
		"return {resources = ('x'):rep(17 * 2^20)}":                        "the output has 17825792 bytes, over the limit of 16777216",
		"return {" + strings.Repeat("1,", maxTerms) + "}":                  "terms, over the limit of 50000",
		"return " + strings.Repeat("{", 600) + strings.Repeat("}", 600):    "nested deeper",
	} {
		t.Run(body[:min(len(body), 80)], func(t *testing.T) {
			NewWithT(t).Expect(contentOf(t.Context(), body)).Error().To(MatchError(ContainSubstring(want)))
		})
	}
}

func TestCancellingStopsAScript(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	NewWithT(t).Expect(contentOf(ctx, "while true do end")).Error().To(MatchError(context.Canceled))
}

func TestOnlyAnErrorQuotesWhatAScriptWasGiven(t *testing.T) {
	_, err := contentOf(t.Context(), "error(given.pod.metadata.name)")
	fault, _ := errors.AsType[*Error](err)
	NewWithT(t).Expect(fault).To(Equal(&Error{Line: 2, Message: "web"}))
}

func BenchmarkHealth(b *testing.B) {
	compiled, err := CompileLua(`function evaluate() return {healthy = obj.status.ready > 0} end`)
	for object := pod(); err == nil && b.Loop(); {
		_, err = compiled.Health(b.Context(), object)
	}
	NewWithT(b).Expect(err).NotTo(HaveOccurred())
}
