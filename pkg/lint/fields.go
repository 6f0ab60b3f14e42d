package lint

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"capstan.dev/capstan/pkg/fleetview"
)

// maxListed is how many known fields are worth listing after an unknown one.
const maxListed = 12

// The CRDs leave these two shapes open.
var (
	metadataShape = shapeOf(reflect.TypeFor[metav1.ObjectMeta]())
	selectorShape = shapeOf(reflect.TypeFor[metav1.LabelSelector]())
)

// shapeOf returns the names of a type's fields, as a schema.
func shapeOf(t reflect.Type) *structural.Structural {
	shape := &structural.Structural{}
	switch t.Kind() {
	case reflect.Slice:
		shape.Items = shapeOf(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
				if shape.Properties == nil {
					shape.Properties = map[string]structural.Structural{}
				}
				shape.Properties[name] = *shapeOf(f.Type)
			}
		}
	}
	return shape
}

// checkFieldNames reports and removes the fields that an object's kind does not have.
func checkFieldNames(d *document, shape *structural.Structural) {
	root := *shape
	root.Properties = maps.Clone(shape.Properties)
	root.Properties["apiVersion"], root.Properties["kind"], root.Properties["metadata"] = structural.Structural{}, structural.Structural{}, *metadataShape
	nameChecker{document: d, root: &root}.walk(nil, d.Object.Object, &root)
}

type nameChecker struct {
	*document
	root *structural.Structural
}

func (c nameChecker) walk(path *field.Path, value any, shape *structural.Structural) {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			if shape.Items != nil {
				c.walk(path.Index(i), item, shape.Items)
			}
		}
	case map[string]any:
		if len(shape.Properties) == 0 || shape.XPreserveUnknownFields {
			return
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if _, known := shape.Properties[key]; !known {
				if key = c.mend(path.Child(key), value, key, shape); key == "" {
					continue
				}
			}
			child := shape.Properties[key]
			if key == "clusterSelector" && len(child.Properties) == 0 {
				child = *selectorShape
			}
			c.walk(path.Child(key), value[key], &child)
		}
	}
}

// mend reports an unknown key. If just one name can have been meant it puts the value there
// and returns that name, so that one slip does not also count as a missing field.
func (c nameChecker) mend(path *field.Path, fields map[string]any, key string, shape *structural.Structural) string {
	value := fields[key]
	delete(fields, key)

	known := slices.Sorted(maps.Keys(shape.Properties))
	near, places := meant(key, known), placesOf(key, "", c.root)
	switch {
	case len(near) > 0:
		c.fail(path.String(), "unknown field; did you mean %s?", alternatives(near, "%q"))
	case len(places) > 0:
		c.fail(path.String(), "unknown field here; did you mean %s?", alternatives(closest(places, path.String()), "%s"))
	case len(known) > maxListed:
		c.fail(path.String(), "unknown field")
	default:
		c.fail(path.String(), "unknown field; the fields here are %s", strings.Join(known, ", "))
	}
	if len(near) != 1 || fields[near[0]] != nil {
		return ""
	}
	fields[near[0]] = value
	return near[0]
}

// meant returns the known names that a key is a misspelling of, or else a part of.
func meant(key string, known []string) []string {
	const short = 4
	word := strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(key))
	// Two slips turn any short word into any other.
	near := slices.DeleteFunc(fleetview.Nearest(word, known), func(name string) bool {
		return len(word) <= short && !strings.HasPrefix(word, name[:1])
	})
	if len(near) > 0 || len(word) < short {
		return near
	}
	return slices.DeleteFunc(slices.Clone(known), func(name string) bool { return !strings.Contains(strings.ToLower(name), word) })
}

// placesOf lists the paths at which a field of this name exists, for one that is indented wrongly.
func placesOf(name, path string, shape *structural.Structural) (places []string) {
	if shape.Items != nil {
		return placesOf(name, path+"[]", shape.Items)
	}
	for key, child := range shape.Properties {
		childPath := strings.TrimPrefix(path+"."+key, ".")
		if key == "clusterSelector" && len(child.Properties) == 0 {
			child = *selectorShape
		}
		if key == name {
			places = append(places, childPath)
		}
		places = append(places, placesOf(name, childPath, &child)...)
	}
	return places
}

// closest returns the places that are the fewest steps up and down from a path.
func closest(places []string, path string) []string {
	steps := func(path string) []string {
		parts := strings.Split(path, ".")
		for i := range parts {
			parts[i], _, _ = strings.Cut(parts[i], "[")
		}
		return parts[:len(parts)-1]
	}
	distance := func(place string) int {
		from, to := steps(path), steps(place)
		for len(from) > 0 && len(to) > 0 && from[0] == to[0] {
			from, to = from[1:], to[1:]
		}
		return len(from) + len(to)
	}
	least := distance(slices.MinFunc(places, func(a, b string) int { return distance(a) - distance(b) }))
	return slices.Sorted(slices.Values(slices.DeleteFunc(places, func(place string) bool { return distance(place) > least })))
}

func alternatives(names []string, format string) string {
	const most = 3
	var shown []string
	for _, name := range names[:min(len(names), most)] {
		shown = append(shown, fmt.Sprintf(format, name))
	}
	return strings.Join(shown, " or ")
}
