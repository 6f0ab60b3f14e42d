package delivery

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"capstan.dev/capstan/pkg/plan"
)

func TestAFullClusterRefusesOnlyNewProfiles(t *testing.T) {
	g := NewWithT(t)
	named := func(n int) plan.Profile { return plan.Profile{Name: fmt.Sprintf("p%04d", n)} }
	box := &Box{wake: func() {}}
	box.published = &plan.Plan{}
	for n := range maxProfiles - 1 {
		box.published.Entries = append(box.published.Entries, plan.Entry{Profile: named(n), Features: make([]plan.Feature, 1)})
	}
	last, surplus := named(maxProfiles), named(maxProfiles+1)
	box.published.Entries = append(box.published.Entries, plan.Entry{Profile: surplus, Incomplete: true})

	g.Expect(box.Admit(last)).To(Succeed())
	g.Expect(box.Admit(surplus)).To(MatchError("the cluster would have 501 profiles, over the limit of 500"))
	for n := range maxProfiles - 1 {
		g.Expect(box.Admit(named(n))).To(Succeed())
	}
	g.Expect(box.Admit(last)).To(Succeed())

	box.Stage(last, nil)
	g.Expect(box.Admit(surplus)).To(Succeed())
}
