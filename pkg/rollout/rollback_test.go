package rollout

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

const guarded = "maxUpdate: 1, rollout: {rollback: {deadline: 5m}}"

func TestWhatRollsARevisionBack(t *testing.T) {
	const budgeted = "maxUpdate: 3, rollout: {rollback: {failureBudget: 30%}}"
	for name, test := range map[string]struct {
		spec         string
		before, then func(*testFleet)
		want         bool
	}{
		"a failure":                  {spec: guarded, then: func(f *testFleet) { f.report(Broken, "a") }, want: true},
		"a failure, with no policy":  {spec: "maxUpdate: 1", then: func(f *testFleet) { f.report(Broken, "a") }},
		"a failure, with no pacing":  {spec: "rollout: {rollback: {}}", then: func(f *testFleet) { f.report(Broken, "c") }, want: true},
		"failures within the budget": {spec: budgeted, then: func(f *testFleet) { f.report(Broken, "a") }},
		"failures beyond it":         {spec: budgeted, then: func(f *testFleet) { f.report(Broken, "ab") }, want: true},
		"slowness":                   {spec: guarded, then: func(f *testFleet) { f.wait(4 * time.Minute) }},
		"the deadline":               {spec: guarded, then: func(f *testFleet) { f.wait(5 * time.Minute) }, want: true},
		"silence until the deadline": {spec: guarded, want: true, then: func(f *testFleet) {
			f.member("a").Silent = true
			f.wait(5 * time.Minute)
		}},
		"time in which the hub was down": {spec: guarded, then: func(f *testFleet) {
			f.started = f.now.Add(time.Hour)
			f.wait(time.Hour)
		}},
		"time in which the cluster was paused": {spec: guarded, then: func(f *testFleet) {
			f.member("a").Paused = true
			f.wait(time.Hour)
			f.member("a").Paused = false
			f.wait(time.Hour)
		}},
		"a failure while the profile is paused": {spec: guarded, then: func(f *testFleet) {
			f.annotate(configv1.ProfilePausedAnnotation, "")
			f.report(Broken, "a")
		}},
		"breaking soon after the end": {spec: guarded, want: true, then: func(f *testFleet) {
			f.finish()
			f.report(Broken, "b")
		}},
		"breaking long after the end": {spec: guarded, then: func(f *testFleet) {
			f.finish()
			f.wait(5 * time.Minute)
			f.report(Broken, "b")
		}},
		"breaking late in a long rollout": {spec: guarded, want: true, then: func(f *testFleet) {
			f.report(Good, "a")
			f.wait(4 * time.Minute)
			f.report(Good, "b")
			f.wait(4 * time.Minute)
			f.report(Broken, "a")
		}},
		"a newcomer's failure after the end": {spec: guarded, then: func(f *testFleet) {
			f.finish()
			f.join("e")
			f.step()
			f.report(Broken, "e")
		}},
		"a cluster that was broken before": {
			spec: guarded, before: func(f *testFleet) { f.report(Broken, "c") }, then: func(f *testFleet) { f.report(Broken, "c") },
		},
		"a failure with nothing to return to": {
			spec: guarded, before: func(f *testFleet) { f.lost = []string{"r1"} }, then: func(f *testFleet) { f.report(Broken, "a") },
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(NewWithT(t), "abcd", test.spec)
			if test.before != nil {
				test.before(f)
			}
			f.push("r2")
			test.then(f)
			f.step()
			rolledBack := f.last.Running == "r1"
			f.Expect(rolledBack).To(Equal(test.want))
		})
	}
}

func TestARollbackReturnsTheBrokenAtOnceAndTheRestInTurn(t *testing.T) {
	f := newFleet(NewWithT(t), "abcd", guarded)
	f.push("r2")
	f.Expect(f.last.Recheck).To(Equal(5 * time.Minute))
	f.report(Good, "a")
	f.report(Good, "b")
	f.report(Broken, "c")
	f.Expect(f.on("r2")).To(Equal("b"))
	f.Expect(f.last.Rollout.Rollback.Cause).To(ContainSubstring("fleet/c"))

	f.report(Broken, "c")
	f.report(Good, "a")
	f.Expect(f.on("r1")).To(Equal("abcd"), "one that stays broken holds up nobody's return")
	f.Expect(f.outcomes()).To(Equal([]string{"r1 Deployed", "r2 RolledBack"}))
}

func TestABadRevisionIsTriedAgainOnlyForAReason(t *testing.T) {
	for name, test := range map[string]struct {
		then func(*testFleet)
		want string
	}{
		"time":                 {func(f *testFleet) { f.wait(24 * time.Hour) }, "r1"},
		"a new cluster":        {func(f *testFleet) { f.content["e"] = "own"; f.join("e") }, "r1"},
		"an old request":       {func(f *testFleet) { f.annotate(capstanv1.RetryAnnotation, "earlier") }, "r1"},
		"a request":            {func(f *testFleet) { f.annotate(capstanv1.RetryAnnotation, f.last.Rollout.Rollback.ID) }, "r2"},
		"a new revision":       {func(f *testFleet) { f.latest = "r3" }, "r3"},
		"a cluster's new data": {func(f *testFleet) { f.content["a"] = "three" }, "r2"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(NewWithT(t), "abcd", guarded)
			f.setContent("one", "abcd")
			f.finish()
			f.latest = "r2"
			f.setContent("two", "abcd")
			f.report(Broken, "a")
			f.finish()
			f.Expect(f.on("one")).To(Equal("abcd"), "content returns with its revision")

			test.then(f)
			f.step()
			f.Expect(f.member("a").Revision).To(Equal(test.want))
			if test.want != "r1" {
				f.report(Broken, "a")
				f.step()
				f.Expect(f.on("r1")).To(Equal("abcd"), "and a second failure is rolled back too")
			}
		})
	}
}

func TestBadContentIsRolledBackByItself(t *testing.T) {
	f := newFleet(NewWithT(t), "abcd", guarded)
	f.setContent("one", "abcd")
	f.finish()
	f.setContent("earlier", "d")
	f.finish()

	f.setContent("bad", "abc")
	f.report(Good, "a")
	f.report(Broken, "b")
	f.finish()
	f.Expect([]string{f.on("one"), f.on("earlier")}).To(Equal([]string{"abc", "d"}))
	f.Expect(f.last.Rollout.Rollback).To(And(HaveField("Revision", "r1"), HaveField("To", "r1")))

	f.setContent("mended", "c")
	f.finish()
	f.Expect([]string{f.on("one"), f.on("mended")}).To(Equal([]string{"ab", "c"}))
	f.setContent("mended", "ab")
	f.finish()
	f.Expect(f.on("mended")).To(Equal("abc"))
	f.Expect(f.last.Rollout.Rollback).To(BeNil())
}

func TestOneBrokenClusterDoesNotMakeTheLastGoodRevisionAncient(t *testing.T) {
	f := newFleet(NewWithT(t), "abc", "")
	for _, revision := range []string{"r2", "r3"} {
		f.push(revision)
		f.report(Good, "ab")
		f.report(Broken, "c")
	}
	f.profile.Spec.Rollout.Rollback = &configv1.RollbackPolicy{}
	f.push("r4")
	f.report(Broken, "a")
	f.Expect(f.last.Running).To(Equal("r3"))
}

func TestUndoHoldsOnlyForTheChangeThatItNames(t *testing.T) {
	f := newFleet(NewWithT(t), "ab", "maxUpdate: 1")
	f.push("r2")
	f.finish()
	f.annotate(capstanv1.UndoAnnotation, UndoRequest(f.last.History[1], "r0"))
	f.step()
	f.Expect(f.last).To(And(HaveField("Running", "r2"), HaveField("Ignored", ContainSubstring(`no revision "r0"`))))

	f.annotate(capstanv1.UndoAnnotation, UndoRequest(f.last.History[1], "r1"))
	f.step()
	f.Expect(f.on("r1")).To(Equal("a"))
	f.finish()
	f.Expect(f.outcomes()).To(Equal([]string{"r1 Deployed", "r2 Undone"}))

	f.push("r3")
	f.Expect(f.last.Rollout.LastGoodRevision).To(Equal("r1"))
	f.push("r2")
	f.finish()
	f.Expect(f.on("r2")).To(Equal("ab"), "the same revision, pushed again, is another change")
}

func TestHistoryIsBounded(t *testing.T) {
	f := newFleet(NewWithT(t), "a", "rollout: {historyLimit: 3}")
	for i := range 20 {
		f.push(fmt.Sprint("n", i))
	}
	f.Expect(f.last.History).To(HaveExactElements(HaveField("Number", int64(19)), HaveField("Number", int64(20)), HaveField("Number", int64(21))))
	f.Expect(f.last.Rollout.LastGoodRevision).To(Equal("r1"))
	f.Expect(capped(make([]string, 100))).To(And(HaveLen(maxItems+1), ContainElement("and 80 more")))
}
