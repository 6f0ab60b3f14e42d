package delivery

import (
	"testing"

	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
)

func TestAFirstRenderWakesItsClusterUnlessThePlanSaysTheSame(t *testing.T) {
	cni := plan.Profile{Kind: configv1.ClusterProfileKind, Name: "cni"}
	for name, c := range map[string]struct {
		edit  func(*plan.Entry, *Render)
		wakes bool
	}{
		"the same":            {func(*plan.Entry, *Render) {}, false},
		"not published":       {func(e *plan.Entry, _ *Render) { e.Profile.Name = "other" }, true},
		"awaited":             {func(e *plan.Entry, _ *Render) { e.Pending = true }, true},
		"failed until now":    {func(e *plan.Entry, _ *Render) { e.Incomplete = true }, true},
		"another hash":        {func(_ *plan.Entry, r *Render) { r.Features[configv1.FeatureHelm].Hash = "new" }, true},
		"another revision":    {func(_ *plan.Entry, r *Render) { r.Revision = "r2" }, true},
		"a dry run":           {func(_ *plan.Entry, r *Render) { r.DryRun = true }, true},
		"failing":             {func(_ *plan.Entry, r *Render) { r.Incomplete = true }, true},
		"still on its way":    {func(_ *plan.Entry, r *Render) { r.Pending = true }, true},
		"waiting for the hub": {func(_ *plan.Entry, r *Render) { r.Withheld = true }, true},
		"leaving":             {func(_ *plan.Entry, r *Render) { r.Leaving = true }, true},
		"with prerequisites": {func(e *plan.Entry, r *Render) {
			e.DependsOn, r.DependsOn = []plan.Profile{{Name: "crds"}}, []plan.Profile{{Name: "crds"}}
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			entry, render := plan.Entry{Profile: cni, Revision: "r1"}, &Render{Revision: "r1", Features: map[configv1.FeatureID]*plan.Feature{}}
			for _, id := range plan.FeatureIDs {
				entry.Features = append(entry.Features, plan.Feature{ID: id, Hash: "old", Revision: "r1", Since: 3})
				render.Features[id] = &plan.Feature{ID: id, Hash: "old"}
			}
			c.edit(&entry, render)

			woken := false
			box := &Box{wake: func() { woken = true }, view: view{published: &plan.Plan{Entries: []plan.Entry{entry}}, renders: map[plan.Profile]*Render{}}}
			box.Stage(cni, render)
			NewWithT(t).Expect(woken).To(Equal(c.wakes))
		})
	}
}
