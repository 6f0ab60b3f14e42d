package engine

import (
	"testing"

	. "github.com/onsi/gomega"

	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

func TestRemovalStages(t *testing.T) {
	g := NewWithT(t)
	operator := inventory.ID{Group: "apps", Kind: "Deployment", Name: "operator"}
	inOrder := []inventory.ID{
		{Group: "example.com", Kind: "Widget"},
		inventory.ReleaseID(plan.ReleaseName{Name: "operator"}),
		operator,
		{Kind: "ServiceAccount"},
		{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"},
	}
	for i, earlier := range inOrder {
		for _, later := range inOrder[i+1:] {
			g.Expect(compareStages(earlier, later)).To(BeNumerically("<", 0), "%s should go before %s", earlier, later)
			g.Expect(compareStages(later, earlier)).To(BeNumerically(">", 0))
		}
	}
	g.Expect(compareStages(operator, inventory.ID{Group: "apps", Kind: "Deployment", Name: "other"})).To(BeZero())
}
