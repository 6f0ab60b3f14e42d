package fleetview

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestSuggest(t *testing.T) {
	known := []client.ObjectKey{{Name: "ingress"}, {Namespace: "fleet", Name: "edge-2"}, {Namespace: "fleet", Name: "edge-1"}}
	for name, want := range map[string]string{
		"ingres":     `did you mean "ingress"?`,
		"ignress":    `did you mean "ingress"?`,
		"INGRESS":    `did you mean "ingress"?`,
		"edge-1":     `did you mean "edge-1 -n fleet"?`,
		"edge-3":     `did you mean "edge-1 -n fleet" or "edge-2 -n fleet"?`,
		"monitoring": `"list" lists them`,
	} {
		NewWithT(t).Expect(suggest(name, known, "list")).To(Equal(want), name)
	}
}
