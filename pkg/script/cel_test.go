package script

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestCEL(t *testing.T) {
	const ten = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]"
	for rule, want := range map[string]any{
		`resource.status.ready == 2 && resource.status.ratio < 1`:  true,
		`resource.spec.ports.exists(p, p == 8080)`:                 false,
		`has(resource.status.phase) && resource.status.phase == 1`: false,
		`resource.metadata.name.matches("^w")`:                     true,

		`resource.status.phase == "Running"`: "no such key: phase",
		`resource.status.ready`:              "gives int, not a boolean",
		`"text"`:                             "gives string, not a boolean",
		"true &&\nobj.ready":                 "line 2: undeclared reference to 'obj'",
		strings.Repeat(ten+".all(x, ", 8) + "true" + strings.Repeat(")", 8): "cost limit exceeded",
	} {
		t.Run(rule[:min(len(rule), 60)], func(t *testing.T) {
			g := NewWithT(t)
			var holds bool
			compiled, err := CompileCEL(rule)
			if err == nil {
				holds, err = compiled.Holds(t.Context(), pod())
			}
			if cause, fails := want.(string); fails {
				g.Expect(err).To(MatchError(ContainSubstring(cause)))
			} else {
				g.Expect(holds, err).To(Equal(want))
			}
		})
	}
}
