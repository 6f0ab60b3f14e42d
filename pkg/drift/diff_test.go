package drift

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestCompare(t *testing.T) {
	entry := func(manager, hour, fields string) string {
		return "{manager: " + manager + ", time: '2030-01-02T" + hour + ":00:00Z', fieldsV1: {" + fields + "}}"
	}
	const ownsA, ownsB = "'f:a': {}", "'f:b': {}"
	ownsImage := func(name string) string { return `'f:items': {'k:{"name":"` + name + `"}': {'f:image': {}}}` }

	for name, test := range map[string]struct {
		live, repaired string
		entries        []string
		want           change
	}{
		"only status": {"a: 1, status: 1", "a: 1, status: 2", nil, change{}},
		"the field's writer, not the last writer": {
			"a: 2, b: 1", "a: 1, b: 1", []string{entry("editor", "10", ownsA), entry("bystander", "11", ownsB)}, change{[]string{"/a"}, "editor"},
		},
		"the later of two": {
			"a: 2, b: 2", "a: 1, b: 1", []string{entry("later", "11", ownsA), entry("earlier", "10", ownsB)}, change{[]string{"/a", "/b"}, "later"},
		},
		"never ourselves":  {"a: 2", "a: 1", []string{entry("editor", "10", ownsA), entry("capstan-0a1b", "11", ownsA)}, change{[]string{"/a"}, "editor"}},
		"with no time":     {"a: 2", "a: 1", []string{"{manager: scaler, fieldsV1: {" + ownsA + "}}"}, change{[]string{"/a"}, "scaler"}},
		"a removed field":  {"b: 1", "a: 1, b: 1", []string{entry("bystander", "10", ownsB)}, change{fields: []string{"/a"}}},
		"an escaped key":   {"a: {x/y~: 2}", "a: {x/y~: 1}", nil, change{fields: []string{"/a/x~1y~0"}}},
		"a list that grew": {"a: [1, 2]", "a: [1]", []string{entry("editor", "10", ownsA)}, change{[]string{"/a"}, "editor"}},
		"an item, by its key": {
			"items: [{name: main, image: a}, {name: side, image: edited}]", "items: [{name: main, image: a}, {name: side, image: a}]",
			[]string{entry("editor", "10", ownsImage("side")), entry("bystander", "11", ownsImage("main"))}, change{[]string{"/items/1/image"}, "editor"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			live := parsed(g, test.live+", metadata: {managedFields: ["+strings.Join(test.entries, ", ")+"]}")
			g.Expect(compare(live, parsed(g, test.repaired+", metadata: {}"))).To(Equal(test.want))
		})
	}
}
