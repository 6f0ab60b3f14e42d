package rollout

import (
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
)

// testFleet plays hub and clusters around Decide. It keeps only what the API server would.
type testFleet struct {
	Gomega
	profile *configv1.ClusterProfile
	members []Member
	latest  string
	dryRun  bool

	// content is by cluster, and items are by revision.
	content map[string]string
	items   map[string][]string
	lost    []string

	now, started time.Time
	last         Decision
}

// newFleet returns clusters that are named by one letter each, and have settled on revision r1.
func newFleet(g Gomega, names, spec string) *testFleet {
	f := &testFleet{Gomega: g, profile: &configv1.ClusterProfile{}, latest: "r1", content: map[string]string{}, now: time.Unix(1e9, 0)}
	f.profile.Name = "cni"
	g.Expect(yaml.UnmarshalStrict([]byte("{"+spec+"}"), &f.profile.Spec)).To(Succeed())
	for name := range strings.SplitSeq(names, "") {
		f.join(name)
	}
	f.finish()
	f.now = f.now.Add(time.Hour)
	return f
}

func (f *testFleet) Content(cluster fleet.ClusterID, _ string) (string, bool) {
	return f.content[cluster.Name], f.content[cluster.Name] != unknown
}

func (f *testFleet) Drops(_ fleet.ClusterID, from, to Version) ([]string, bool) {
	return slices.DeleteFunc(slices.Clone(f.items[from.Revision]), func(item string) bool { return slices.Contains(f.items[to.Revision], item) }), true
}

func (f *testFleet) Check(revision string) error {
	if slices.Contains(f.lost, revision) {
		return content.ErrMissing
	}
	return nil
}

func (f *testFleet) join(name string) {
	f.members = append(f.members, Member{ID: fleet.ClusterID{Namespace: "fleet", Name: name}, Joined: f.now})
}

func (f *testFleet) member(name string) *Member {
	return &f.members[slices.IndexFunc(f.members, func(m Member) bool { return m.ID.Name == name })]
}

func (f *testFleet) annotate(key, value string) {
	metav1.SetMetaDataAnnotation(&f.profile.ObjectMeta, key, value)
}

func (f *testFleet) decide() Decision {
	return Decide(Input{Profile: f.profile, Latest: f.latest, DryRun: f.dryRun, Members: f.members, Facts: f, Now: f.now, Started: f.started})
}

// crashAfter decides, and is killed once it has written the status and so many summaries.
func (f *testFleet) crashAfter(writes int) {
	f.now = f.now.Add(time.Second)
	f.last = f.decide()
	status := &f.profile.Status
	status.Revision, status.RunningRevision, status.Rollout, status.History = f.latest, f.last.Running, f.last.Rollout, f.last.History
	if status.HeldRemovals = nil; f.last.Held != nil {
		status.HeldRemovals = []configv1.HeldRemoval{*f.last.Held}
	}
	for _, takingSlots := range []bool{false, true} {
		for i, place := range f.last.Places {
			m := &f.members[i]
			if m.Version == place.Version && m.Record == place.Record || takingSlots != (place.Record.Turn == configv1.TurnUpdating) {
				continue
			}
			if writes--; writes < 0 {
				return
			}
			if m.Version != place.Version {
				m.Health, m.DryRun = Unsettled, f.dryRun
			}
			m.Version, m.Record = place.Version, place.Record
		}
	}
}

func (f *testFleet) step() { f.crashAfter(len(f.members)) }

// push makes a new revision.
func (f *testFleet) push(revision string) {
	f.latest = revision
	f.step()
}

// report has clusters say how they are doing.
func (f *testFleet) report(health Health, names string) {
	for name := range strings.SplitSeq(names, "") {
		f.member(name).Health = health
	}
	f.step()
}

func (f *testFleet) wait(d time.Duration) {
	f.now = f.now.Add(d)
	f.step()
}

// finish has every cluster that can be reached do well from now on.
func (f *testFleet) finish() {
	for range len(f.members) + 2 {
		for i := range f.members {
			if m := &f.members[i]; m.Revision != "" && !m.Silent && !m.Paused {
				m.Health = Good
			}
		}
		f.step()
	}
}

// on names the clusters that have a revision, or some content.
func (f *testFleet) on(id string) (names string) {
	for _, m := range f.members {
		if m.Revision == id || m.Content == id {
			names += m.ID.Name
		}
	}
	return names
}

func (f *testFleet) in(state State) (names string) {
	for i, place := range f.last.Places {
		if place.State == state {
			names += f.members[i].ID.Name
		}
	}
	return names
}

// setContent gives each of the clusters the same new content.
func (f *testFleet) setContent(content, names string) {
	for name := range strings.SplitSeq(names, "") {
		f.content[name] = content
	}
	f.step()
}

// outcomes is the history, each entry as "r1 Deployed".
func (f *testFleet) outcomes() (outcomes []string) {
	for _, record := range f.last.History {
		outcomes = append(outcomes, record.Revision+" "+string(record.Outcome))
	}
	return outcomes
}
