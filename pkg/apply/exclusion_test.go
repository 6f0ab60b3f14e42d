package apply

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestExcludedFields(t *testing.T) {
	for name, test := range map[string]struct{ pointer, desired, live, kept, blanked string }{
		"a field":               {"/a/b", "a: {b: 1, c: 1}", "a: {b: 2, c: 2}", "a: {b: 2, c: 1}", "a: {c: 1}"},
		"one no longer desired": {"/a/b", "a: {}", "a: {b: 2}", "a: {b: 2}", "a: {}"},
		"one no longer live":    {"/a/b", "a: {b: 1}", "a: {}", "a: {}", "a: {}"},
		"an escaped key":        {"/a~1b~01", "a/b~1: 1", "a/b~1: 2", "a/b~1: 2", ""},
		"an item":               {"/a/0", "a: [1, 1]", "a: [2, 2]", "a: [2, 1]", "a: [null, 1]"},
		"a field of an item":    {"/a/1/b", "a: [{b: 1}, {b: 1}]", "a: [{b: 2}, {b: 2}]", "a: [{b: 1}, {b: 2}]", "a: [{b: 1}, {}]"},
		"past the end":          {"/a/1", "a: [1]", "a: [2, 2]", "a: [1]", "a: [1]"},
		"before the start":      {"/a/-1", "a: [1]", "a: [2]", "a: [1]", "a: [1]"},
		"below a scalar":        {"/a/b", "a: 1", "a: 2", "a: 1", "a: 1"},
		"without a parent":      {"/a/b", "c: 1", "a: {b: 2}", "c: 1", "c: 1"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			kept, blanked := parsed(g, test.desired), parsed(g, test.desired)
			KeepLive(kept, parsed(g, test.live), []string{test.pointer})
			Blank(blanked, []string{test.pointer})
			g.Expect(kept).To(Equal(parsed(g, test.kept)))
			g.Expect(blanked).To(Equal(parsed(g, test.blanked)))
		})
	}
}
