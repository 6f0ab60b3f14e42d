// Package fields_test holds that no field which a user can write is silently ignored.
package fields_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
)

var specs = []reflect.Type{
	reflect.TypeFor[configv1.ProfileSpec](), reflect.TypeFor[configv1.ClusterPromotionSpec](),
	reflect.TypeFor[libv1.SveltosClusterSpec](), reflect.TypeFor[libv1.SetSpec](),
}

// unsupported fields are refused by name, with all that is below them.
var unsupported = []string{
	"HelmChart.signatureVerification", "Check.metricSource", "Check.metricQueries", "Check.jobCheck", "SveltosClusterSpec.workloadIdentity",
}

// unread gives the reason for each field that no code reads by name.
var unread = map[string]string{
	"HelmUpgradeOptions.recreate":          "Sveltos ignores it too",
	"HelmOptions.disableOpenAPIValidation": "validation is always left to the API server",
	"SveltosClusterSpec.data":              "it is for templates",
}

func TestEveryFieldIsReadAndTestedOrUnsupported(t *testing.T) {
	g := NewWithT(t)
	fields := fieldsOf(specs...)
	for _, listed := range slices.Concat(unsupported, slices.Collect(maps.Keys(unread))) {
		g.Expect(fields).To(HaveKey(listed))
	}
	g.Expect(fields).To(HaveKey("HelmUpgradeOptions.maxHistory"), "the walk should reach the leaves")
	g.Expect(strings.Join(faults(fields, gather(t)), "\n")).To(BeEmpty())
}

func TestAnIgnoredFieldIsFound(t *testing.T) {
	type Knobs struct {
		Sound     bool `json:"sound"`
		Unread    bool `json:"unread"`
		Untested  bool `json:"untested"`
		Misplaced bool `json:"misplaced"`
	}
	type Spec struct {
		Knobs []*Knobs `json:"knobs"`
	}
	seen := evidence{
		read:  map[string]bool{"Spec.Knobs": true, "Knobs.Sound": true, "Knobs.Untested": true, "Knobs.Misplaced": true},
		tests: []string{"knobs: [{sound: true, unread: true}] is untested", "dials: {misplaced: true}"},
	}
	NewWithT(t).Expect(faults(fieldsOf(reflect.TypeFor[Spec]()), seen)).To(ConsistOf(
		"Knobs.unread is read by no code", "Knobs.untested is set by no test", "Knobs.misplaced is set by no test"))
}

// field is one of a struct, wherever that is used.
type field struct {
	owner, goName, key string
	// parents are the keys under which the struct is written. An empty one is a spec.
	parents []string
}

// fieldsOf is keyed by the struct's name and the key, as in "HelmChart.values".
func fieldsOf(roots ...reflect.Type) map[string]*field {
	fields := map[string]*field{}
	var walk func(t reflect.Type, parent string)
	walk = func(t reflect.Type, parent string) {
		for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
			t = t.Elem()
		}
		if t.Kind() != reflect.Struct || !strings.HasPrefix(t.PkgPath(), module) {
			return
		}
		for declared := range t.Fields() {
			key, _, _ := strings.Cut(declared.Tag.Get("json"), ",")
			if declared.Anonymous && key == "" {
				walk(declared.Type, parent)
			}
			if key == "" || key == "-" {
				continue
			}
			name := t.Name() + "." + key
			if fields[name] == nil {
				fields[name] = &field{owner: t.Name(), goName: declared.Name, key: key}
			}
			if fields[name].parents = append(fields[name].parents, parent); !slices.Contains(unsupported, name) {
				walk(declared.Type, key)
			}
		}
	}
	for _, root := range roots {
		walk(root, "")
	}
	return fields
}

func faults(fields map[string]*field, seen evidence) (found []string) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		f := fields[name]
		switch read, excused := seen.read[f.owner+"."+f.goName], unread[name] != ""; {
		case !read && !excused && !slices.Contains(unsupported, name):
			found = append(found, fmt.Sprintf("%s is read by no code", name))
		case read && excused:
			found = append(found, fmt.Sprintf("%s is listed as unread, and is read", name))
		case !seen.sets(f):
			found = append(found, fmt.Sprintf("%s is set by no test", name))
		}
	}
	return found
}
