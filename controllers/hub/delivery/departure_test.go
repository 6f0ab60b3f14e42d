package delivery

import (
	"testing"

	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/selection"
)

// on has a share's profile select the clusters of one colour.
func on(colour string, s share) share {
	s.selects = func(labels map[string]string) bool { return labels["colour"] == colour }
	return s
}

func painted(colour string, old *plan.Plan, shares ...share) *plan.Plan {
	return compose(old, orders{labels: map[string]string{"colour": colour}, shares: shares}, &plan.Report{})
}

func runningBlue() *plan.Plan {
	return painted("blue", &plan.Plan{}, on("blue", wanted(cni, rendered("r1", "one"))))
}

func held(profile plan.Profile) share {
	return share{profile: profile, verdict: selection.Held, hasSummary: true}
}

func broken() share { return wanted(successor, rendered("s1", "")) }

func TestWithdrawalWaitsForASuccessor(t *testing.T) {
	g, leaving := NewWithT(t), on("blue", withdrawn(cni))
	g.Expect(after(running(), leaving, share{profile: successor, verdict: selection.Wanted, pending: true}).Entry(successor).Pending).To(BeTrue())

	waiting := painted("green", runningBlue(), leaving, on("green", broken()))
	g.Expect(waiting.Withdrawal(cni).WaitsFor).To(ConsistOf(successor))
	g.Expect(painted("green", waiting, leaving, on("green", broken()))).To(BeNil())
	g.Expect(painted("green", waiting, leaving, on("green", wanted(successor, rendered("s2", "mended")))).Withdrawal(cni).WaitsFor).To(BeEmpty())
}

func TestWithdrawalWaitsForNoOtherProfile(t *testing.T) {
	everywhere := broken()
	everywhere.selects = func(map[string]string) bool { return true }
	for name, test := range map[string]struct {
		colour string
		other  share
	}{
		"a broken bystander":                       {"green", everywhere},
		"a broken prerequisite that goes after it": {"green", on("blue", broken())},
		"any, if the labels still match":           {"blue", on("blue", broken())},
		"a dry run":                                {"green", on("green", share{profile: successor, verdict: selection.Wanted, dryRun: true})},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(painted(test.colour, runningBlue(), on("blue", withdrawn(cni)), test.other).Withdrawal(cni).WaitsFor).To(BeEmpty())
		})
	}
}

func TestHeldWithdrawalWaitsForASuccessorThatComesLater(t *testing.T) {
	g, other := NewWithT(t), wanted(plan.Profile{Kind: configv1.ClusterProfileKind, Name: "other"}, rendered("o1", "one"))
	g.Expect(painted("green", runningBlue(), on("blue", held(cni)))).To(BeNil(), "the old labels still tell")

	written := painted("green", runningBlue(), on("blue", held(cni)), other)
	g.Expect(painted("green", written, on("blue", held(cni)), other)).To(BeNil())
	g.Expect(painted("green", written, on("blue", withdrawn(cni)), other, on("green", broken())).Withdrawal(cni).WaitsFor).To(ConsistOf(successor))
	g.Expect(painted("blue", written, on("blue", wanted(cni, rendered("r1", "one"))), other).Entry(cni).Departure).To(BeNil())
}

func TestHeldWithdrawalHidesNoLaterHandover(t *testing.T) {
	guarded := plan.Profile{Kind: configv1.ClusterProfileKind, Name: "guarded"}
	red := painted("red", &plan.Plan{}, on("red", wanted(guarded, rendered("g1", "one"))))
	blue := painted("blue", red, on("red", held(guarded)), on("blue", wanted(cni, rendered("r1", "one"))))
	green := painted("green", blue, on("red", held(guarded)), on("blue", withdrawn(cni)), on("green", broken()))
	NewWithT(t).Expect(green.Withdrawal(cni).WaitsFor).To(ConsistOf(successor))
}

func TestHandoverFollowsAnEditedSelector(t *testing.T) {
	g, edited := NewWithT(t), on("navy", wanted(cni, rendered("r1", "one")))
	navy := painted("navy", runningBlue(), edited)
	g.Expect(navy).NotTo(BeNil())
	g.Expect(painted("navy", navy, edited)).To(BeNil())
	g.Expect(painted("green", navy, on("navy", withdrawn(cni)), on("green", broken())).Withdrawal(cni).WaitsFor).To(ConsistOf(successor))
}
