package template

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"text/template/parse"
)

// absent stands in for a null or for a key that is not there. It is an empty map so that
// text/template and Sprig take it as false and empty. Its identity leads to its gap.
type absent map[string]any

// gap records where an absent value came from.
type gap struct {
	pos parse.Pos
	// keys lead from container to the value asked for; keys[at] is the one that has no value.
	root, container any
	keys            []any
	at              int
	// omitted marks labels or annotations that Kubernetes left out because there were none.
	omitted bool
	// blank marks a result of get, which Sprig promises to be equal to "".
	blank bool
	// value keeps the identity from being reused.
	value absent
}

func (*gap) Error() string { return "missing key" }

func (g *gap) key() string {
	if g.at >= len(g.keys) {
		return ""
	}
	return fmt.Sprint(g.keys[g.at])
}

// path searches for the container, so that no lookup has to track its path in case it fails.
func (g *gap) path() string {
	path, _ := pathTo(g.container, g.root, map[identity]bool{})
	for _, key := range g.keys {
		path += pathSegment(key)
	}
	if path == "" {
		return "a function's result"
	}
	return path
}

func pathTo(target, from any, seen map[identity]bool) (string, bool) {
	id, ok := identify(from)
	if !ok || seen[id] {
		return "", false
	}
	seen[id] = true
	if wanted, _ := identify(target); id == wanted {
		return "", true
	}
	switch from := from.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(from)) {
			if rest, ok := pathTo(target, from[key], seen); ok {
				return pathSegment(key) + rest, true
			}
		}
	case []any:
		for i, item := range from {
			if rest, ok := pathTo(target, item, seen); ok {
				return pathSegment(i) + rest, true
			}
		}
	}
	return "", false
}

var plainKey = regexp.MustCompile(`^[\w-]{1,63}$`)

func pathSegment(key any) string {
	switch name, isName := key.(string); {
	case !isName:
		return fmt.Sprintf("[%v]", key)
	case plainKey.MatchString(name):
		return "." + name
	default:
		return fmt.Sprintf("[%.317q]", name)
	}
}

// identity tells maps and lists apart. Empty lists have none.
type identity uintptr

func identify(value any) (identity, bool) {
	v := reflect.ValueOf(value)
	if v.Kind() == reflect.Map || v.Kind() == reflect.Slice && v.Len() > 0 {
		return identity(v.Pointer()), true
	}
	return 0, false
}

// absentAt returns a new absent value that leads to g.
func (r *run) absentAt(g gap) absent {
	g.root, g.value = r.root, absent{}
	id, _ := identify(g.value)
	r.gaps[id] = &g
	return g.value
}

// gapOf returns nil unless value is absent.
func (r *run) gapOf(value any) *gap {
	if _, ok := value.(absent); !ok {
		return nil
	}
	id, _ := identify(value)
	if g, ok := r.gaps[id]; ok {
		return g
	}
	return &gap{pos: r.pos}
}
