package checker_test

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"capstan.dev/capstan/test/chaos/checker"
)

const spoke = "alpha"

// story is a history that begins with the profile "old" settled on the spoke, with the
// object "policy" and the release "cni", and the profile "new" there with nothing.
type story struct {
	*checker.Checker
	clock time.Time
	// gap is the time between two edits.
	gap   time.Duration
	edits int

	specs, manifests, values map[string]int
	revisions                int
}

func begin() *story {
	s := &story{Checker: checker.New(), gap: 2 * checker.Skew, specs: map[string]int{}, manifests: map[string]int{}, values: map[string]int{}}
	s.label("a")
	s.list("old", "policy")
	s.list("new")
	s.setValues("old")
	s.setValues("new")
	s.spec(checker.Profile{Name: "old", Releases: []string{"cni"}})
	s.spec(checker.Profile{Name: "new"})
	s.applyOld()
	s.deploy(s.oldStamp(), "cni-a", "cni-b")
	for _, place := range []checker.Place{at("old"), at("new"), {Name: "old"}, {Name: "new"}} {
		s.Report(place, checker.Status{Ready: true})
	}
	s.Settle()
	return s
}

func at(name string) checker.Place { return checker.Place{Cluster: spoke, Name: name} }

func (s *story) edit(edit checker.Edit) int {
	s.Now++
	s.edits++
	s.clock = s.clock.Add(s.gap)
	edit.Number, edit.Began, edit.Ended = s.edits, s.clock, s.clock
	s.Edit(edit)
	return s.edits
}

func (s *story) label(zone string) {
	s.edit(checker.Edit{Cluster: &checker.Cluster{Name: spoke, Labels: map[string]string{"zone": zone}}})
}

func (s *story) spec(profile checker.Profile) {
	if profile.Label, profile.Chart = "zone", "1.0.0"; profile.Values == nil {
		profile.Values = []string{"a"}
	}
	s.specs[profile.Name] = s.edit(checker.Edit{Profile: &profile})
}

func (s *story) list(profile string, objects ...string) {
	s.manifests[profile] = s.edit(checker.Edit{Source: &checker.Source{Profile: profile, Feature: checker.Resources, Objects: objects}})
}

func (s *story) spoil(profile string) {
	s.manifests[profile] = s.edit(checker.Edit{Source: &checker.Source{Profile: profile, Feature: checker.Resources, Objects: []string{"policy"}, Broken: true}})
}

func (s *story) setValues(profile string) {
	s.values[profile] = s.edit(checker.Edit{Source: &checker.Source{Profile: profile, Feature: checker.Helm}})
}

func (s *story) applyOld() {
	s.Write(checker.Object{Place: at("policy"), Stamp: checker.Stamp{Spec: s.specs["old"], Source: s.manifests["old"]}})
}

func (s *story) oldStamp() checker.Stamp {
	return checker.Stamp{Spec: s.specs["old"], Values: s.specs["old"], Source: s.values["old"], Chart: "1.0.0"}
}

// record returns the release's next revision, stored as pending.
func (s *story) record(stamp checker.Stamp, objects ...string) checker.Record {
	s.revisions++
	record := checker.Record{Place: at("cni"), Revision: s.revisions, Status: "pending-upgrade", Stamp: stamp}
	for _, name := range objects {
		record.Manifest = append(record.Manifest, checker.Part{Name: name, Stamp: stamp})
	}
	s.Store(record)
	return record
}

func (s *story) conclude(record checker.Record, written ...string) {
	for _, name := range written {
		s.Write(checker.Object{Place: at(name), Stamp: record.Stamp, Release: "cni"})
	}
	record.Status = checker.Deployed
	s.Store(record)
}

func (s *story) deploy(stamp checker.Stamp, objects ...string) {
	s.conclude(s.record(stamp, objects...), objects...)
}

func (s *story) remove(name string) { s.Delete(at(name)) }

func (s *story) claim(feature checker.Feature, since int64) {
	source := s.manifests["old"]
	if feature == checker.Helm {
		source = s.values["old"]
	}
	s.Claim(checker.Claim{Cluster: spoke, Feature: feature, Spec: s.specs["old"], Source: source, Since: since})
}

type tales map[string]struct {
	tell     func(*story)
	violates bool
}

func (tales tales) judge(t *testing.T, invariant checker.Invariant) {
	for name, tale := range tales {
		t.Run(name, func(t *testing.T) {
			s := begin()
			tale.tell(s)
			found := s.Violations
			if invariant == checker.Converges {
				found = slices.Concat(found, s.Outstanding())
			}
			if g := NewWithT(t); tale.violates {
				g.Expect(found).To(And(Not(BeEmpty()), HaveEach(HaveField("Invariant", invariant))))
			} else {
				g.Expect(found).To(BeEmpty())
			}
		})
	}
}

func TestDeletions(t *testing.T) {
	widen := func(s *story) { s.spec(checker.Profile{Name: "old", Values: []string{"a", "b"}}) }
	tales{
		"for no reason":               {func(s *story) { s.remove("policy") }, true},
		"of a release's object":       {func(s *story) { s.remove("cni-a") }, true},
		"though it is made again":     {func(s *story) { s.remove("policy"); s.applyOld() }, true},
		"before it is dropped":        {func(s *story) { s.remove("policy"); s.list("old") }, true},
		"once it is dropped":          {func(s *story) { s.list("old"); s.remove("policy") }, false},
		"once the cluster has left":   {func(s *story) { s.label("b"); s.remove("policy"); s.remove("cni-a") }, false},
		"once the profile is deleted": {func(s *story) { s.spec(checker.Profile{Name: "old", Deleted: true}); s.remove("policy") }, false},
		"once the chart drops it":     {func(s *story) { s.setValues("old"); s.deploy(s.oldStamp(), "cni-a"); s.remove("cni-b") }, false},

		"late, after a lapse": {func(s *story) { s.label("b"); s.label("a"); s.remove("policy") }, false},
		"twice for one lapse": {func(s *story) { s.label("b"); s.label("a"); s.remove("policy"); s.applyOld(); s.remove("policy") }, true},
		"twice for two lapses": {func(s *story) {
			for range 2 {
				s.label("b")
				s.label("a")
			}
			s.remove("policy")
			s.applyOld()
			s.remove("policy")
		}, false},
		"for a lapse that a later write has overtaken": {func(s *story) { s.list("old"); s.list("old", "policy"); s.applyOld(); s.remove("policy") }, true},
		"for a lapse before the fleet settled":         {func(s *story) { s.label("b"); s.label("a"); s.Settle(); s.remove("policy") }, true},

		"in a handover":                       {func(s *story) { s.list("new", "policy"); s.list("old"); s.remove("policy") }, true},
		"in a handover the wrong way round":   {func(s *story) { s.list("old"); s.list("new", "policy"); s.remove("policy") }, false},
		"in a handover to a broken successor": {func(s *story) { s.list("new", "policy"); s.spoil("new"); s.list("old"); s.remove("policy") }, false},
		"in a handover by labels": {func(s *story) {
			s.spec(checker.Profile{Name: "new", Values: []string{"b"}, Releases: []string{"cni"}})
			s.label("b")
			s.remove("cni-a")
		}, true},
		"in an instant handover of a release": {func(s *story) {
			s.gap = 0
			s.spec(checker.Profile{Name: "new", Releases: []string{"cni"}})
			s.spec(checker.Profile{Name: "old"})
			s.remove("cni-a")
		}, true},

		"for a broken source": {func(s *story) { s.spoil("old"); s.remove("policy") }, true},
		"for a missing chart": {func(s *story) {
			s.spec(checker.Profile{Name: "old", Releases: []string{"cni"}, ChartMissing: true})
			s.remove("cni-a")
		}, true},
		"by a stalled profile": {func(s *story) { s.spec(checker.Profile{Name: "old", Stalled: true}); s.label("b"); s.remove("policy") }, true},

		"by new labels and an old selector":    {func(s *story) { widen(s); s.label("b"); s.remove("policy") }, true},
		"by the same, changed within the skew": {func(s *story) { s.gap = checker.Skew / 2; widen(s); s.label("b"); s.remove("policy") }, false},
	}.judge(t, checker.NothingLost)
}

func TestMixtures(t *testing.T) {
	deployWith := func(spoil func(stamp *checker.Stamp, before checker.Stamp)) func(*story) {
		return func(s *story) {
			before := s.oldStamp()
			s.setValues("old")
			s.spec(checker.Profile{Name: "old", Releases: []string{"cni"}})
			stamp := s.oldStamp()
			spoil(&stamp, before)
			s.deploy(stamp, "cni-a", "cni-b")
		}
	}
	tales{
		"the latest inputs":          {deployWith(func(*checker.Stamp, checker.Stamp) {}), false},
		"earlier inputs":             {deployWith(func(stamp *checker.Stamp, before checker.Stamp) { *stamp = before }), false},
		"a new spec and old values":  {deployWith(func(stamp *checker.Stamp, before checker.Stamp) { stamp.Source = before.Source }), true},
		"an old post-renderer":       {deployWith(func(stamp *checker.Stamp, before checker.Stamp) { stamp.Spec = before.Spec }), true},
		"the chart's default values": {deployWith(func(stamp *checker.Stamp, _ checker.Stamp) { stamp.Source = 0 }), true},
		"another chart":              {deployWith(func(stamp *checker.Stamp, _ checker.Stamp) { stamp.Chart = "2.0.0" }), true},
		"an upgrade under way":       {func(s *story) { s.setValues("old"); s.record(s.oldStamp(), "cni-a", "cni-b") }, false},
		"half an upgrade called deployed": {func(s *story) {
			s.setValues("old")
			s.conclude(s.record(s.oldStamp(), "cni-a", "cni-b"), "cni-a")
		}, true},
	}.judge(t, checker.NothingMixed)
}

func TestClaims(t *testing.T) {
	tales{
		"of what is applied":               {func(s *story) { s.claim(checker.Resources, 0); s.claim(checker.Helm, 0) }, false},
		"of an edit that is not applied":   {func(s *story) { s.list("old", "policy"); s.claim(checker.Resources, 0) }, true},
		"of an edit that is applied later": {func(s *story) { s.list("old", "policy"); s.claim(checker.Resources, 0); s.applyOld() }, true},
		"of an edit that is half applied":  {func(s *story) { s.list("old", "policy", "quota"); s.applyOld(); s.claim(checker.Resources, 0) }, true},
		"of a broken edit":                 {func(s *story) { s.spoil("old"); s.claim(checker.Resources, 0) }, true},
		"of a pending release":             {func(s *story) { s.setValues("old"); s.record(s.oldStamp(), "cni-a"); s.claim(checker.Helm, 0) }, true},
		"of a release with an object left out": {func(s *story) {
			s.setValues("old")
			record := s.record(s.oldStamp(), "cni-a", "cni-b")
			record.Manifest[1].MayLag = true
			s.conclude(record, "cni-a")
			s.claim(checker.Helm, 0)
		}, true},
		"that is merely out of date":       {func(s *story) { s.label("b"); s.remove("policy"); s.claim(checker.Resources, 0) }, false},
		"by a new summary, from old times": {func(s *story) { s.label("b"); s.remove("policy"); s.label("a"); s.claim(checker.Resources, s.Now) }, true},
	}.judge(t, checker.StatusTrue)
}

func TestConvergence(t *testing.T) {
	dropRelease := func(s *story) {
		s.spec(checker.Profile{Name: "old"})
		s.applyOld()
		s.remove("cni-a")
		s.remove("cni-b")
	}
	tales{
		"with all in place":         {func(*story) {}, false},
		"with an edit not applied":  {func(s *story) { s.list("old", "policy") }, true},
		"with an orphaned object":   {func(s *story) { s.list("old") }, true},
		"with a stuck release":      {func(s *story) { s.record(s.oldStamp(), "cni-a", "cni-b") }, true},
		"with an unpruned object":   {func(s *story) { s.deploy(s.oldStamp(), "cni-a") }, true},
		"with a release's records":  {dropRelease, true},
		"with a release gone whole": {func(s *story) { dropRelease(s); s.Purge(at("cni"), 1) }, false},
		"with a summary not ready":  {func(s *story) { s.Report(at("old"), checker.Status{}) }, true},
		"with a summary missing":    {func(s *story) { s.Forget(at("old")) }, true},
		"with a profile that stays": {func(s *story) { s.spec(checker.Profile{Name: "new", Deleted: true}); s.Forget(at("new")) }, true},
	}.judge(t, checker.Converges)
}
