package delivery

import (
	"testing"

	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/selection"
)

var (
	cni       = plan.Profile{Kind: configv1.ClusterProfileKind, Name: "cni"}
	successor = plan.Profile{Kind: configv1.ClusterProfileKind, Name: "successor"}
)

// rendered has text for its Resources, which have failed to render if it is empty.
func rendered(revision, text string) *Render {
	render := &Render{Revision: revision, Features: map[configv1.FeatureID]*plan.Feature{}}
	for _, id := range plan.FeatureIDs {
		render.Features[id] = new(plan.NewFeature(id, plan.Settings{}, nil))
	}
	render.Features[configv1.FeatureResources] = new(plan.NewFeature(configv1.FeatureResources, plan.Settings{}, []plan.Part{{Content: content.Inline([]byte(text))}}))
	if text == "" {
		delete(render.Features, configv1.FeatureResources)
	}
	return render
}

func wanted(profile plan.Profile, render *Render) share {
	return share{profile: profile, verdict: selection.Wanted, hasSummary: true, render: render}
}

func withdrawn(profile plan.Profile) share {
	return share{profile: profile, verdict: selection.Unwanted, hasSummary: true, withdrawal: &plan.Withdrawal{ID: "first", Profile: profile}}
}

func after(old *plan.Plan, shares ...share) *plan.Plan {
	return compose(old, orders{shares: shares}, &plan.Report{})
}

func running() *plan.Plan { return after(&plan.Plan{Epoch: "e"}, wanted(cni, rendered("r1", "one"))) }

func TestPlanIsNotWritten(t *testing.T) {
	for name, shares := range map[string][]share{
		"for the same render":                {wanted(cni, rendered("r1", "one"))},
		"while renders are on their way":     {{profile: cni, verdict: selection.Wanted, pending: true}, {profile: successor, verdict: selection.Wanted, pending: true}},
		"for a selector that cannot be read": {{profile: cni, verdict: selection.Undecided, hasSummary: true}},
		"until the summary is deleted":       {{profile: cni, verdict: selection.Unwanted, hasSummary: true}},
	} {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(after(running(), shares...)).To(BeNil()) })
	}
}

func TestAbsenceOrdersNothing(t *testing.T) {
	g := NewWithT(t)
	for _, shares := range [][]share{nil, {{profile: cni, verdict: selection.Unwanted}}} {
		composed := after(running(), shares...)
		g.Expect(composed.Entries).To(BeEmpty())
		g.Expect(composed.Withdrawals).To(BeEmpty())
	}
}

func TestFeatureChangesOnlyWithACompleteRender(t *testing.T) {
	g := NewWithT(t)
	old := running()
	resources := func(p *plan.Plan) *plan.Feature { return p.Entry(cni).Feature(configv1.FeatureResources) }

	g.Expect(resources(after(old, wanted(cni, rendered("r2", ""))))).To(Equal(resources(old)))
	g.Expect(resources(after(old, wanted(cni, rendered("r2", "one"))))).To(Equal(resources(old)))
	g.Expect(resources(after(old, wanted(cni, rendered("r2", "two"))))).To(And(HaveField("Revision", "r2"), HaveField("Since", old.Sequence+1)))
}

func TestWithdrawalLastsUntilAnsweredOrCancelled(t *testing.T) {
	g := NewWithT(t)
	ordered, answer := after(running(), withdrawn(cni)), &plan.Report{Withdrawn: []string{"first"}}
	g.Expect(ordered.Entries).To(BeEmpty())

	g.Expect(after(ordered)).To(BeNil(), "it outlives its profile")
	g.Expect(compose(ordered, orders{shares: []share{withdrawn(cni)}}, answer)).To(BeNil(), "the summary has yet to see the answer")
	g.Expect(compose(ordered, orders{}, answer).Withdrawals).To(BeEmpty())

	returned := after(ordered, share{profile: cni, verdict: selection.Wanted, pending: true})
	g.Expect(returned.Withdrawals).To(BeEmpty())
	g.Expect(returned.Entry(cni)).NotTo(BeNil())
}

func TestWithdrawalsThatEndOneByOneAreForgottenTogether(t *testing.T) {
	g, other := NewWithT(t), withdrawn(successor)
	other.withdrawal.ID = "second"
	ordered, answer := after(running(), withdrawn(cni), other), &plan.Report{Withdrawn: []string{"first", "second"}}

	g.Expect(compose(ordered, orders{shares: []share{other}}, answer)).To(BeNil())
	g.Expect(compose(ordered, orders{}, answer).Withdrawals).To(BeEmpty())
	returned := compose(ordered, orders{shares: []share{other, wanted(cni, rendered("r1", "one"))}}, answer)
	g.Expect(returned.Withdrawals).To(ConsistOf(HaveField("ID", "second")))

	ordered.Withdrawal(cni).DependsOn = []plan.Profile{successor}
	g.Expect(compose(ordered, orders{shares: []share{other}}, answer).Withdrawals).To(ConsistOf(HaveField("ID", "second")))
}

func TestFrozenPlanOnlySaysSo(t *testing.T) {
	g := NewWithT(t)
	old, frozen := running(), orders{frozen: true, shares: []share{withdrawn(cni)}}
	paused := compose(old, frozen, &plan.Report{})
	g.Expect(paused).To(And(HaveField("Paused", true), HaveField("Entries", old.Entries), HaveField("Withdrawals", BeEmpty())))
	g.Expect(compose(paused, frozen, &plan.Report{})).To(BeNil())
	g.Expect(after(paused, wanted(cni, rendered("r1", "one"))).Paused).To(BeFalse())
}
