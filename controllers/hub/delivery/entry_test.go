package delivery

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/selection"
)

func edited(render *Render, edit func(*Render)) *Render {
	edit(render)
	return render
}

func dryRun(revision, text string) share {
	s := wanted(cni, edited(rendered(revision, text), func(r *Render) { r.DryRun = true }))
	s.dryRun = true
	return s
}

func TestEntryIsIncompleteUntilAllOfItsRevisionHasRendered(t *testing.T) {
	g := NewWithT(t)
	failed := after(running(), wanted(cni, edited(rendered("r2", ""), func(r *Render) { r.Incomplete = true })))
	g.Expect(failed.Entry(cni)).To(And(HaveField("Incomplete", true), HaveField("Features", HaveLen(3))))

	retrying := wanted(cni, edited(rendered("r2", ""), func(r *Render) { r.Pending = true }))
	retrying.pending = true
	g.Expect(after(failed, retrying)).To(BeNil(), "a restart of the hub should not take the failure back")
	g.Expect(after(failed, wanted(cni, rendered("r2", "two"))).Entry(cni).Incomplete).To(BeFalse())
	g.Expect(after(running(), share{profile: successor, verdict: selection.Wanted}).Entry(successor).Incomplete).To(BeTrue())
}

func TestDryRunOrdersNothingAndForgetsNothing(t *testing.T) {
	g := NewWithT(t)
	live := running()
	dry := after(live, dryRun("r2", "two"))
	g.Expect(dry.Entry(cni)).To(And(HaveField("DryRun", true), HaveField("Features", BeEmpty()), HaveField("Proposed", HaveLen(3))))
	g.Expect(after(dry, dryRun("r2", "two"))).To(BeNil())

	broken := after(dry, dryRun("r3", ""))
	g.Expect(broken.Entry(cni).Proposal(configv1.FeatureResources)).To(BeNil(), "an old proposal should not be predicted for a new revision")
	for _, text := range []string{"one", ""} {
		g.Expect(after(broken, wanted(cni, rendered("r4", text))).Entry(cni)).To(And(
			HaveField("DryRun", false), HaveField("Features", live.Entry(cni).Features), HaveField("Proposed", BeEmpty()), HaveField("Kept", BeEmpty())))
	}
}

func TestDryRunHoldsUpNoRemoval(t *testing.T) {
	leaving, newcomer := withdrawn(successor), dryRun("r1", "one")
	newcomer.pending, newcomer.render.Reserved = true, []plan.ReleaseName{{Name: "cni"}}
	composed := after(&plan.Plan{}, leaving, newcomer)
	g := NewWithT(t)
	g.Expect(composed.Entry(cni)).To(And(HaveField("Pending", false), HaveField("Reserved", BeEmpty())))
}

func TestProfileThatWaitsForItsTurnReservesOnlyWhatIsUpcoming(t *testing.T) {
	g := NewWithT(t)
	waiting := share{profile: successor, verdict: selection.Wanted, hasSummary: true, waiting: true}
	g.Expect(after(running(), wanted(cni, rendered("r1", "one")), waiting)).To(BeNil(), "waiting alone is no news")

	waiting.upcoming = []plan.ObjectName{{Kind: "DaemonSet", Name: "cni"}}
	reserved := after(running(), withdrawn(cni), waiting)
	g.Expect(reserved.Entry(successor)).To(And(HaveField("Pending", false), HaveField("Upcoming", waiting.upcoming)))
	g.Expect(after(reserved, withdrawn(cni), wanted(successor, rendered("s1", "one"))).Entry(successor).Upcoming).To(BeEmpty())
}

func TestPauseReachesEntryAndWithdrawal(t *testing.T) {
	g := NewWithT(t)
	paused := after(running(), share{profile: cni, verdict: selection.Wanted, hasSummary: true, paused: true})
	g.Expect(paused.Pauses(cni)).To(BeTrue())
	g.Expect(paused.Pauses(successor)).To(BeFalse())
	g.Expect(paused.Entry(cni).Features).To(Equal(running().Entry(cni).Features))

	removing := withdrawn(cni)
	ordered := after(running(), removing)
	removing.paused = true
	g.Expect(after(ordered, removing).Pauses(cni)).To(BeTrue())
}

func TestFrozenPlanStillCarriesTheHubAndConfirmations(t *testing.T) {
	g := NewWithT(t)
	paused := compose(running(), orders{frozen: true}, &plan.Report{})
	given := orders{
		frozen: true, checks: plan.ClusterChecks{Readiness: []libv1.ClusterCheck{{Name: "nodes"}}},
		steering: plan.Steering{Hub: &plan.Endpoint{URL: "https://hub.example.com"}, ConfirmedAt: 7, Agent: &plan.Workload{Hash: "new"}},
	}
	steered := compose(paused, given, &plan.Report{})
	g.Expect(steered).To(And(
		HaveField("Paused", true), HaveField("Entries", paused.Entries), HaveField("Checks", given.checks),
		HaveField("Steering", plan.Steering{Hub: given.steering.Hub, ConfirmedAt: 7})))
	g.Expect(compose(steered, given, &plan.Report{})).To(BeNil())
}

func TestWithdrawalKeepsItsOrderAndFollowsItsChecks(t *testing.T) {
	g := NewWithT(t)
	base := plan.Profile{Kind: configv1.ClusterProfileKind, Name: "base"}
	profile := &configv1.ClusterProfile{ObjectMeta: metav1.ObjectMeta{Name: cni.Name}}
	profile.Spec.PreDeleteChecks, profile.Spec.PostDeleteChecks = []configv1.Check{{Name: "drained"}}, []configv1.Check{}
	summary := &configv1.ClusterSummary{ObjectMeta: metav1.ObjectMeta{UID: "first"}}
	withdrawing := func(old *plan.Plan) *plan.Plan {
		s := withdrawn(cni)
		s.withdrawal = withdrawalOf(profile, summary, old)
		return after(old, s)
	}

	ordered := withdrawing(after(&plan.Plan{}, wanted(cni, edited(rendered("r1", "one"), func(r *Render) { r.DependsOn = []plan.Profile{base} }))))
	g.Expect(ordered.Withdrawal(cni)).To(And(HaveField("DependsOn", ConsistOf(base)), HaveField("Checks.PreDelete", HaveLen(1))))

	var stored plan.Plan
	data, _ := json.Marshal(ordered)
	g.Expect(json.Unmarshal(data, &stored)).To(Succeed())
	g.Expect(withdrawing(&stored)).To(BeNil(), "reading the Plan back should change nothing")

	profile.Spec.PreDeleteChecks = nil
	g.Expect(withdrawing(ordered).Withdrawal(cni)).To(And(HaveField("DependsOn", ConsistOf(base)), HaveField("Checks.PreDelete", BeEmpty())))
}

func TestPrerequisiteIsMetOnlyWithItsOwn(t *testing.T) {
	g := NewWithT(t)
	published := after(&plan.Plan{},
		wanted(cni, rendered("r1", "one")),
		wanted(successor, edited(rendered("s1", "one"), func(r *Render) { r.DependsOn = []plan.Profile{cni} })))
	box := &Box{view: view{published: published, report: &plan.Report{Sequence: published.Sequence}}}
	provision := func(profile plan.Profile) {
		for _, feature := range published.Entry(profile).Features {
			box.report.Features = append(box.report.Features, plan.FeatureReport{Profile: profile, ID: feature.ID, Hash: feature.Hash, Status: configv1.FeatureProvisioned})
		}
	}
	absent := plan.Profile{Kind: configv1.ProfileKind, Name: cni.Name}

	provision(successor)
	g.Expect(box.Unmet([]plan.Profile{successor})).To(ConsistOf(successor))
	provision(cni)
	g.Expect(box.Unmet([]plan.Profile{successor, absent})).To(ConsistOf(absent))
	box.renders = map[plan.Profile]*Render{cni: rendered("r2", "two")}
	g.Expect(box.Unmet([]plan.Profile{successor})).To(ConsistOf(successor), "a render that is not published yet is not provisioned")
}
