package engine

import (
	"context"
	"sync"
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

// eventfulContext has something happen when it is first asked for its error.
type eventfulContext struct {
	context.Context //nolint:containedctx // It is one.
	happen          func()
}

func (c eventfulContext) Err() error {
	c.happen()
	return c.Context.Err()
}

func TestRemovalPreviewsChartsThatArriveDuringAPreview(t *testing.T) {
	g := NewWithT(t)
	e := &Engine{plan: &plan.Plan{}, inventory: &inventory.Inventory{}, runs: map[inventory.Owner]*run{}}
	add := func(name string) *run {
		r := newRun(inventory.Owner{Profile: plan.Profile{Name: name}}, order{})
		r.claims, e.runs[r.owner] = claims{}, r
		return r
	}
	early, late := add("early"), add("late")
	early.preview.releases = []release{}
	ctx := eventfulContext{t.Context(), sync.OnceFunc(func() { late.preview.releases = []release{} })}

	w := &worker{Engine: e}
	g.Expect(w.clearTheWay(ctx, shelf{}, []inventory.ID{{Kind: "ConfigMap", Name: "web"}}, false)).To(BeTrue())
	g.Expect(late.preview.objects).NotTo(BeNil())
}

func TestATenantHoldsUpOnlyItsOwnRemovals(t *testing.T) {
	tenant, other := plan.Identity{Namespace: "a", Name: "deployer"}, plan.Identity{Namespace: "b", Name: "deployer"}
	cni := plan.ReleaseName{Namespace: "kube-system", Name: "cni"}
	for name, test := range map[string]struct {
		leaving, broken plan.Identity
		waits           bool
	}{
		"an administrator's profile, for another": {waits: true},
		"a tenant's, for an administrator's":      {leaving: tenant, waits: true},
		"a tenant's, for its own":                 {leaving: tenant, broken: tenant, waits: true},
		"an administrator's, for a tenant's":      {broken: tenant},
		"a tenant's, for another tenant's":        {leaving: other, broken: tenant},
	} {
		leaving := inventory.Owner{Profile: plan.Profile{Name: "old"}}
		e := &Engine{inventory: &inventory.Inventory{}, plan: &plan.Plan{Entries: []plan.Entry{
			{Profile: plan.Profile{Name: "broken"}, Identity: test.broken, Reserved: []plan.ReleaseName{cni}},
		}}}
		e.inventory.Record(leaving).Feature.Settings.Identity = test.leaving
		waits := len(e.undecided(leaving, []inventory.ID{inventory.ReleaseID(cni)})) > 0
		NewWithT(t).Expect(waits).To(Equal(test.waits), name)
	}
}
