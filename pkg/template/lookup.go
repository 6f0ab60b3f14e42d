package template

import (
	"encoding/json"
	"reflect"
	"slices"
)

// field evaluates receiver.a.b, where the last name may be a method that takes args.
func (r *run) field(receiver any, names []string, args []any) (any, error) {
	for i, name := range names {
		last := i == len(names)-1
		if g := r.gapOf(receiver); g != nil {
			return nil, r.beyond(g, keysOf(names[i:]))
		}
		if receiver == nil {
			return nil, &gap{pos: r.pos, keys: keysOf(names[i:])}
		}
		var err error
		switch {
		case reflect.TypeOf(receiver).Kind() != reflect.Map && last:
			return r.member(receiver, names[i:], args)
		case reflect.TypeOf(receiver).Kind() != reflect.Map:
			receiver, err = r.member(receiver, names[i:], nil)
		case last && len(args) > 0:
			err = problemf("%s is a key, and takes no arguments", pathSegment(name))
		default:
			receiver, err = r.mapField(receiver, names, i)
		}
		if err != nil {
			return nil, err
		}
	}
	return receiver, nil
}

func (r *run) mapField(fields any, names []string, i int) (any, error) {
	value, found, err := element(fields, names[i])
	if value != nil || err != nil {
		return value, err
	}
	g := gap{pos: r.pos, root: r.root, container: fields, keys: keysOf(names[i : i+1])}
	g.omitted = i > 0 && names[i-1] == "metadata" && (names[i] == "labels" || names[i] == "annotations")
	if !found && !g.omitted {
		return nil, r.beyond(&g, keysOf(names[i+1:]))
	}
	return r.absentAt(g), nil
}

// member reads a field or calls a method of what a function such as genCA or now returned.
func (r *run) member(receiver any, names []string, args []any) (any, error) {
	v := reflect.ValueOf(receiver)
	if _, isNumber := receiver.(json.Number); !isNumber {
		if method := v.MethodByName(names[0]); method.IsValid() {
			return r.call(names[0], function{impl: method}, args)
		}
	}
	if v = reflect.Indirect(v); v.Kind() == reflect.Struct && len(args) == 0 {
		if field := v.FieldByName(names[0]); field.IsValid() && field.CanInterface() {
			return field.Interface(), nil
		}
	}
	return nil, problemf("%s has no key %s", describe(receiver), pathSegment(names[0]))
}

// beyond describes reading keys from a value that is already absent.
func (r *run) beyond(g *gap, keys []any) *gap {
	further := *g
	further.pos, further.keys = r.pos, slices.Concat(g.keys, keys)
	if g.omitted && len(keys) > 0 {
		further.at, further.omitted = len(g.keys), false
	}
	return &further
}

func (r *run) index(container any, keys ...any) (any, error) {
	for _, key := range keys {
		if g := r.gapOf(key); g != nil {
			return nil, g
		}
		if !isKey(key) {
			return nil, problemf("a key cannot be %s", describe(key))
		}
	}
	for i, key := range keys {
		if g := r.gapOf(container); g != nil {
			if len(g.keys) > maxDepth {
				return container, nil
			}
			return r.absentAt(*r.beyond(g, keys[i:])), nil
		}
		value, _, err := element(container, key)
		if err != nil {
			return nil, err
		}
		if value == nil {
			value = r.absentAt(gap{pos: r.pos, container: container, keys: []any{key}})
		}
		container = value
	}
	return container, nil
}

func (r *run) get(fields any, key string) (any, error) {
	value, err := r.index(fields, key)
	if g := r.gapOf(value); g != nil {
		blank := *g
		blank.blank = true
		return r.absentAt(blank), nil
	}
	return value, err
}

// dig takes keys, a default and a map. Unlike Sprig's, it also gives the default for a null on the way.
func (r *run) dig(args ...any) (any, error) {
	if len(args) < 3 {
		return nil, problem("needs at least a key, a default and a map")
	}
	keys, fallback, fields := args[:len(args)-2], args[len(args)-2], args[len(args)-1]
	value, err := r.index(fields, keys...)
	if r.gapOf(value) != nil {
		return fallback, nil
	}
	return value, err
}

// iterable checks what range was given, and makes its nulls absent so that they can say where they are.
func (r *run) iterable(value any) (any, error) {
	switch v := value.(type) {
	case nil:
		return nil, nil
	case []any:
		items := slices.Clone(v)
		for i := range items {
			if items[i] == nil {
				items[i] = r.absentAt(gap{pos: r.pos, container: v, keys: []any{i}})
			}
		}
		return items, r.budget.step(len(v))
	case map[string]any:
		fields := make(map[string]any, len(v))
		for key, field := range v {
			if fields[key] = field; field == nil {
				fields[key] = r.absentAt(gap{pos: r.pos, container: v, keys: []any{key}})
			}
		}
		return fields, r.budget.step(len(v))
	}
	if v := reflect.ValueOf(value); v.Kind() != reflect.Map && v.Kind() != reflect.Slice && !v.CanInt() && !v.CanUint() {
		return nil, problemf("range cannot go over %s", describe(value))
	}
	return value, nil
}

func element(container, key any) (value any, found bool, err error) {
	c, k := reflect.ValueOf(container), reflect.ValueOf(key)
	switch {
	case container == nil:
		return nil, false, nil
	case c.Kind() == reflect.Map && k.Type() == c.Type().Key():
		if v := c.MapIndex(k); v.IsValid() {
			return v.Interface(), true, nil
		}
		return nil, false, nil
	case (c.Kind() == reflect.Slice || c.Kind() == reflect.String) && k.CanInt():
		if k.Int() < 0 || k.Int() >= int64(c.Len()) {
			return nil, false, nil
		}
		return c.Index(int(k.Int())).Interface(), true, nil
	}
	return nil, false, problemf("%s cannot be indexed by %s", describe(container), describe(key))
}

func isKey(value any) bool {
	_, isString := value.(string)
	return isString || reflect.ValueOf(value).CanInt()
}

func keysOf(names []string) []any {
	keys := make([]any, len(names))
	for i, name := range names {
		keys[i] = name
	}
	return keys
}
