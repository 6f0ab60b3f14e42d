package template

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
)

// access says how much of its arguments a function looks at, and so whether they may be absent.
type access int

const (
	// consumes reads all of each argument, none of which may be absent.
	consumes access = iota
	// examines reads all of each argument, but prints none.
	examines
	// rearranges goes through the top level of its arguments.
	rearranges
	// selects takes the same time whatever the size of its arguments.
	selects
	// classifies is like selects, and sees an absent value as nil.
	classifies
)

// function is something that a template can call.
type function struct {
	impl reflect.Value
	// ofRun marks an impl that takes the run as its first argument.
	ofRun    bool
	access   access
	estimate estimate
	// volatile marks one that gives another result each time.
	volatile bool
}

var refusals = map[string]problem{
	"env":           "templates cannot read the environment",
	"expandenv":     "templates cannot read the environment",
	"getHostByName": "templates cannot resolve host names",
}

var volatileName = regexp.MustCompile(`^(?:rand|gen)[A-Z]|^(?:now|ago|uuidv4|shuffle|bcrypt|htpasswd|encryptAES)$`)

// functions is built once and never changed. It lacks and, or and not, which text/template runs itself.
var functions = sync.OnceValue(func() map[string]function {
	impls := sprig.TxtFuncMap()
	maps.Copy(impls, builtins())
	maps.Copy(impls, encodings())
	maps.Copy(impls, resourceFunctions())
	maps.Copy(impls, sprigReplacements(impls))
	for name, reason := range refusals {
		impls[name] = func(...any) (string, error) { return "", reason }
	}

	accesses := map[string]access{}
	for level, names := range map[access]string{
		examines: "has mustHas deepCopy mustDeepCopy merge mustMerge mergeOverwrite mustMergeOverwrite",
		rearranges: "list tuple dict keys values pick omit pluck compact mustCompact concat append push mustAppend mustPush " +
			"prepend mustPrepend",
		selects:    "index get dig hasKey set unset len default empty coalesce all any ternary eq ne first mustFirst last mustLast getResource getField",
		classifies: "kindOf kindIs typeOf typeIs typeIsLike",
	} {
		for name := range strings.FieldsSeq(names) {
			accesses[name] = level
		}
	}

	costs := estimates()
	table := make(map[string]function, len(impls))
	for name, impl := range impls {
		t := reflect.TypeOf(impl)
		table[name] = function{
			impl:     reflect.ValueOf(impl),
			ofRun:    t.NumIn() > 0 && t.In(0) == reflect.TypeFor[*run](),
			access:   accesses[name],
			estimate: costs[name],
			volatile: volatileName.MatchString(name),
		}
	}
	return table
})

// builtins are those of text/template, which does not export all of them, and whose errors quote values.
func builtins() template.FuncMap {
	return template.FuncMap{
		"index":    (*run).index,
		"len":      length,
		"eq":       (*run).equalsAny,
		"ne":       (*run).differs,
		"lt":       ordering(func(order int) bool { return order < 0 }),
		"le":       ordering(func(order int) bool { return order <= 0 }),
		"gt":       ordering(func(order int) bool { return order > 0 }),
		"ge":       ordering(func(order int) bool { return order >= 0 }),
		"print":    fmt.Sprint,
		"printf":   fmt.Sprintf,
		"println":  fmt.Sprintln,
		"html":     template.HTMLEscaper,
		"js":       template.JSEscaper,
		"urlquery": template.URLQueryEscaper,
	}
}

func sprigReplacements(original template.FuncMap) template.FuncMap {
	replacements := template.FuncMap{
		"fail":         func(message string) (string, error) { return "", &FailError{Message: message} },
		"get":          (*run).get,
		"dig":          (*run).dig,
		"dict":         (*run).dict,
		"keys":         sortedKeys,
		"values":       sortedValues,
		"deepCopy":     copyValue,
		"mustDeepCopy": copyValue,
	}
	for name, strict := range map[string]string{
		"merge": "mustMerge", "mustMerge": "mustMerge",
		"mergeOverwrite": "mustMergeOverwrite", "mustMergeOverwrite": "mustMergeOverwrite",
	} {
		replacements[name] = mergingCopies(original[strict].(mergeFunc))
	}
	return replacements
}

type mergeFunc = func(map[string]any, ...map[string]any) (any, error)

// mergingCopies keeps a merge from recursing for ever when a source holds the destination.
func mergingCopies(merge mergeFunc) mergeFunc {
	return func(destination map[string]any, sources ...map[string]any) (any, error) {
		for i, source := range sources {
			sources[i], _ = copyValue(source).(map[string]any)
		}
		return merge(destination, sources...)
	}
}

// dict is Sprig's, except that the keys, which are printed, must be complete.
func (r *run) dict(pairs ...any) (map[string]any, error) {
	fields := make(map[string]any, len(pairs)/2)
	for pair := range slices.Chunk(pairs, 2) {
		if err := r.inspect(pair[0], true, 0); err != nil {
			return nil, err
		}
		var value any = ""
		if len(pair) == 2 {
			value = pair[1]
		}
		fields[fmt.Sprint(pair[0])] = value
	}
	return fields, nil
}

func length(value any) (int, error) {
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.String, reflect.Slice, reflect.Map:
		return v.Len(), nil
	default:
		return 0, problemf("%s has no length", describe(value))
	}
}

// sortedKeys and sortedValues replace Sprig's, whose order changes from run to run.
func sortedKeys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

func sortedValues(dict map[string]any) []any {
	values := make([]any, 0, len(dict))
	for _, key := range sortedKeys(dict) {
		values = append(values, dict[key])
	}
	return values
}
