package golden

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

const (
	module = "capstan.dev/capstan/"

	instant        = `"2026-01-02T03:04:05Z"`
	deploymentSpec = `{"selector": {"matchLabels": {"app": "a"}}, "template": {"spec": {"containers": [{"name": "a", "image": "registry.example.com/a:1"}]}}}`
)

// foreign holds a value for each type of another module, whose fields are that module's to keep.
var foreign = map[string]string{
	"time.Time":                 instant,
	"v1.Time":                   instant,
	"v1.Duration":               `"1m30s"`,
	"intstr.IntOrString":        `"25%"`,
	"v1.LabelSelector":          `{"matchLabels": {"env": "prod"}, "matchExpressions": [{"key": "region", "operator": "In", "values": ["eu"]}]}`,
	"v1.ObjectReference":        `{"apiVersion": "v1", "kind": "ConfigMap", "namespace": "a", "name": "b"}`,
	"v1.SecretReference":        `{"namespace": "a", "name": "b"}`,
	"v1.Secret":                 `{"metadata": {"name": "a"}, "type": "Opaque", "data": {"key": "dmFsdWU="}}`,
	"v1.DeploymentSpec":         deploymentSpec,
	"v1.Deployment":             `{"metadata": {"name": "a"}, "spec": ` + deploymentSpec + `}`,
	"unstructured.Unstructured": `{"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "a"}, "spec": {"size": 9007199254740993}}`,
}

// field is one of a struct of this module, wherever that is used.
type field struct {
	owner reflect.Type
	name  string
}

type fields map[field]bool

func (f fields) String() string {
	var names []string
	for field := range f {
		names = append(names, field.owner.String()+"."+field.name)
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}

// storedFields returns none for a type that is not a struct of this module.
func storedFields(t reflect.Type) (stored []reflect.StructField) {
	if t.Kind() == reflect.Struct && strings.HasPrefix(t.PkgPath(), module) {
		for declared := range t.Fields() {
			if (declared.IsExported() || declared.Anonymous) && declared.Tag.Get("json") != "-" {
				stored = append(stored, declared)
			}
		}
	}
	return stored
}

// fieldsOf returns the fields that a type's JSON can hold, at any depth.
func fieldsOf(root reflect.Type) fields {
	found := fields{}
	var walk func(reflect.Type)
	walk = func(t reflect.Type) {
		for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
			t = t.Elem()
		}
		for _, declared := range storedFields(t) {
			if f := (field{t, declared.Name}); !found[f] {
				found[f] = true
				walk(declared.Type)
			}
		}
	}
	walk(root)
	return found
}

// strike removes the fields that are set anywhere in a value.
func (f fields) strike(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		f.strike(v.Elem())
	case reflect.Slice, reflect.Map:
		for _, element := range v.Seq2() {
			f.strike(element)
		}
	case reflect.Struct:
		for _, declared := range storedFields(v.Type()) {
			if value := v.FieldByIndex(declared.Index); !isEmpty(value) {
				delete(f, field{v.Type(), declared.Name})
				f.strike(value)
			}
		}
	}
}

func isEmpty(v reflect.Value) bool {
	return v.IsZero() || (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.Len() == 0
}

func (f fields) occurIn(t reflect.Type) bool {
	for field := range fieldsOf(t) {
		if f[field] {
			return true
		}
	}
	return false
}

// fill gives each of the fields a value at the first place that v has for it, and strikes
// it out. It keeps the values that are there. If needed is set, v itself is not left empty.
func (f fields) fill(v reflect.Value, name string, needed bool) error {
	t := v.Type()
	if needed = needed && isEmpty(v); !needed && !f.occurIn(t) {
		return nil
	}
	if t == reflect.TypeFor[json.RawMessage]() {
		v.SetBytes([]byte(`{"key":"value"}`))
		return nil
	}
	switch t.Kind() {
	case reflect.Bool:
		v.SetBool(true)
	case reflect.String:
		v.SetString(name)
	case reflect.Int, reflect.Int32, reflect.Int64, reflect.Uint8:
		v.Set(reflect.ValueOf(len(name)).Convert(t))
	case reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(t.Elem()))
		}
		return f.fill(v.Elem(), name, needed)
	case reflect.Slice:
		if v.Len() == 0 {
			v.Set(reflect.MakeSlice(t, 1, 1))
		}
		return f.fill(v.Index(0), name, needed)
	case reflect.Map:
		return f.fillMap(v, name, needed)
	default:
		return f.fillStruct(v, needed)
	}
	return nil
}

func (f fields) fillMap(v reflect.Value, name string, needed bool) error {
	key, element := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
	if v.Len() > 0 {
		key = v.MapKeys()[0]
		element.Set(v.MapIndex(key))
	} else {
		v.Set(reflect.MakeMap(v.Type()))
		if err := f.fill(key, "key", true); err != nil {
			return err
		}
	}
	err := f.fill(element, name, needed)
	v.SetMapIndex(key, element)
	return err
}

func (f fields) fillStruct(v reflect.Value, needed bool) error {
	stored := storedFields(v.Type())
	if len(stored) == 0 {
		text, known := foreign[v.Type().String()]
		if !known {
			return fmt.Errorf("package golden has no value of type %s", v.Type())
		}
		return json.Unmarshal([]byte(text), v.Addr().Interface())
	}
	for i, declared := range stored {
		own := field{v.Type(), declared.Name}
		wanted := f[own] || needed && i == 0
		delete(f, own)
		if err := f.fill(v.FieldByIndex(declared.Index), declared.Name, wanted); err != nil {
			return err
		}
	}
	return nil
}
