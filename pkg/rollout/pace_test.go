package rollout

import (
	"testing"

	. "github.com/onsi/gomega"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

func TestWhoGoesFirst(t *testing.T) {
	label := func(values ...string) func(*testFleet) {
		return func(f *testFleet) {
			for i, value := range values {
				if value != "" {
					f.members[i].Labels = map[string]string{"ring": value}
				}
			}
		}
	}
	silent := func(f *testFleet) { f.member("a").Silent = true }
	for name, test := range map[string]struct {
		spec         string
		edit         func(*testFleet)
		want, passed string
	}{
		"no limit":                      {spec: "", want: "abcd"},
		"a limit of zero":               {spec: "maxUpdate: 0", want: "abcd"},
		"zero percent":                  {spec: "maxUpdate: 0%", want: "abcd"},
		"a number":                      {spec: "maxUpdate: 1", want: "a"},
		"a quoted number":               {spec: `maxUpdate: "3"`, want: "abc"},
		"a number that overflows":       {spec: `maxUpdate: "99999999999999999999"`, want: "abcd"},
		"a percentage, rounded up":      {spec: "maxUpdate: 30%", want: "ab"},
		"numbers by size":               {spec: "maxUpdate: 2, rollout: {orderBy: ring}", edit: label("10", "canary", "9", "2"), want: "cd"},
		"then text, then no label":      {spec: "maxUpdate: 2, rollout: {orderBy: ring}", edit: label("", "prod", "canary", "1"), want: "cd"},
		"the broken, whatever its ring": {spec: "maxUpdate: 1", edit: func(f *testFleet) { f.member("c").Health = Broken }, want: "c"},
		"not the paused":                {spec: "maxUpdate: 1", edit: func(f *testFleet) { f.member("a").Paused = true }, want: "b", passed: "a"},
		"not the silent":                {spec: "maxUpdate: 1", edit: silent, want: "b", passed: "a"},
		"nobody behind the silent":      {spec: "maxUpdate: 3, rollout: {silentClusters: Halt}", edit: silent},
		"the silent, if none is paced":  {spec: "", edit: silent, want: "abcd"},
		"not one that keeps its first":  {spec: "maxUpdate: 1", edit: func(f *testFleet) { f.member("a").Final = true }, want: "b"},
		"nobody past one still reading": {spec: "maxUpdate: 1", edit: func(f *testFleet) { f.content["a"] = unknown }},
		"nobody during a pause":         {spec: "", edit: func(f *testFleet) { f.annotate(configv1.ProfilePausedAnnotation, "") }},
		"all, in a dry run":             {spec: "maxUpdate: 1", edit: func(f *testFleet) { f.dryRun = true }, want: "abcd"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(NewWithT(t), "abcd", test.spec)
			if test.edit != nil {
				test.edit(f)
			}
			f.push("r2")
			f.step()
			f.Expect(f.on("r2")).To(Equal(test.want))
			f.Expect(f.in(Skipped)).To(Equal(test.passed))
		})
	}
}

func TestASlotFreesOnlyWhenItsClusterIsGood(t *testing.T) {
	for name, test := range map[string]struct {
		edit func(*Member)
		want string
	}{
		"good":                      {func(m *Member) { m.Health = Good }, "ab"},
		"on its way":                {func(*Member) {}, "a"},
		"broken":                    {func(m *Member) { m.Health = Broken }, "a"},
		"fallen silent":             {func(m *Member) { m.Silent = true }, "a"},
		"outside its window":        {func(m *Member) { m.Health, m.Paused = Broken, true }, "a"},
		"paused to let the rest by": {func(m *Member) { m.Health, m.Paused, m.SetAside = Broken, true, true }, "ab"},
	} {
		f := newFleet(NewWithT(t), "abc", "maxUpdate: 1")
		f.push("r2")
		test.edit(f.member("a"))
		f.step()
		f.Expect(f.on("r2")).To(Equal(test.want), name)
	}
}

func TestAClusterThatBreaksAfterItsTurnStopsThatRolloutOnly(t *testing.T) {
	f := newFleet(NewWithT(t), "abc", "maxUpdate: 1")
	f.push("r2")
	f.report(Good, "a")
	f.report(Broken, "a")
	f.report(Good, "b")
	f.Expect(f.on("r2")).To(Equal("ab"))

	f.finish()
	f.report(Broken, "a")
	f.join("d")
	f.step()
	f.Expect(f.on("r2")).To(Equal("abcd"), "a newcomer does not wait for it")
}

func TestAFixGoesToTheStuckClusterFirst(t *testing.T) {
	f := newFleet(NewWithT(t), "abcd", "maxUpdate: 1")
	f.push("r2")
	f.report(Good, "a")
	f.report(Good, "b")
	f.push("r3")
	f.Expect([]string{f.on("r1"), f.on("r2"), f.on("r3")}).To(Equal([]string{"d", "ab", "c"}))
	f.finish()
	f.Expect(f.outcomes()).To(Equal([]string{"r1 Deployed", "r2 Superseded", "r3 Deployed"}))
}

func TestASkippedClusterGetsItsTurnWhenItIsBack(t *testing.T) {
	f := newFleet(NewWithT(t), "abc", "maxUpdate: 1")
	f.member("a").Silent = true
	f.push("r2")
	f.finish()
	f.Expect(f.on("r2")).To(Equal("bc"))
	f.Expect(f.last.Rollout.FinishedAt).NotTo(BeNil())

	f.member("a").Silent = false
	f.step()
	f.Expect(f.in(Updating)).To(Equal("a"))
}

func TestContentOfOneClusterIsPacedToo(t *testing.T) {
	f := newFleet(NewWithT(t), "abc", "maxUpdate: 1")
	f.setContent("one", "abc")
	f.Expect(f.on("one")).To(Equal("abc"), "freezing what was read live is no change")
	f.finish()

	f.setContent("two", "bc")
	f.Expect(f.on("two")).To(Equal("b"))
	f.report(Good, "b")
	f.Expect(f.on("two")).To(Equal("bc"))
}

func TestAPinnedProfileKeepsTheContentOfItsLastPromotion(t *testing.T) {
	f := newFleet(NewWithT(t), "ab", "maxUpdate: 1")
	f.annotate(capstanv1.PinnedRevisionAnnotation, "theirs")
	f.setContent("one", "ab")
	f.finish()
	f.Expect(f.last.HeldContent).To(BeEmpty())

	f.setContent("two", "ab")
	f.Expect(f.on("one")).To(Equal("ab"))
	f.Expect(f.last.HeldContent).NotTo(BeEmpty())

	f.annotate(capstanv1.PromotedAnnotation, "2")
	f.step()
	f.setContent("three", "ab")
	f.finish()
	f.Expect(f.on("two")).To(Equal("ab"), "an edit during the rollout was not promoted")
}

func TestAProfileThatIsNotPacedKeepsNoRecords(t *testing.T) {
	f := newFleet(NewWithT(t), "ab", "")
	f.push("r2")
	f.finish()
	f.Expect(f.members).To(HaveEach(HaveField("Record", BeZero())))
}
