// Package explain says why a profile is, or is not, on a cluster. It walks the
// path from the one to the other, and stops at the first thing in the way.
package explain

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/fleetview"
)

const maxNamedReleases = 5

// State is how a step, or a whole path, stands.
type State string

// The values of State.
const (
	Passed State = "Passed"
	// Noted steps are passed, with something that may not be expected.
	Noted State = "Noted"
	// Waiting steps go on by themselves.
	Waiting State = "Waiting"
	// Blocked steps need someone to act.
	Blocked    State = "Blocked"
	NotReached State = "NotReached"
)

// Explanation is what "explain" prints.
type Explanation struct {
	Profile string `json:"profile"`
	Cluster string `json:"cluster"`

	// State is that of the step at which the walk stopped, or else Noted if any step is, or else Passed.
	State     State  `json:"state"`
	StoppedAt string `json:"stoppedAt,omitempty"`
	Steps     []Step `json:"steps"`

	// WaitsFor is the chain of prerequisites that the walk followed. Cause and Next are about the last.
	WaitsFor []Prerequisite `json:"waitsFor,omitempty"`

	Cause string   `json:"cause,omitempty"`
	Notes []string `json:"notes,omitempty"`
	Next  []Advice `json:"next,omitempty"`
}

// Step is one question on the path, and its answer.
type Step struct {
	Name   string `json:"name"`
	State  State  `json:"state"`
	Detail string `json:"detail,omitempty"`
}

// Prerequisite is a profile that is waited for, and the step at which it stands itself.
type Prerequisite struct {
	Profile   string `json:"profile"`
	StoppedAt string `json:"stoppedAt"`
}

// Advice is something to do, and perhaps the command that does it, on the hub.
type Advice struct {
	Text    string `json:"text"`
	Command string `json:"command,omitempty"`
}

// Facts are what the hub knows about one cluster.
type Facts struct {
	Cluster *fleet.Cluster

	// Profiles and Sets are those that the user may read.
	Profiles []configv1.AnyProfile
	Sets     []libv1.AnySet

	Summaries []configv1.ClusterSummary
	Deployed  fleetview.Deployed
}

// answer is what a step found.
type answer struct {
	state State
	// detail is a few words, and cause is all that there is to say.
	detail, cause string
	next          []Advice
	waitsFor      []Prerequisite
}

func passed(detail string) answer { return answer{state: Passed, detail: detail} }

// walk is one profile's path.
type walk struct {
	*Facts
	id fleet.ProfileID

	// Either may be nil: a tenant cannot read a ClusterProfile, but can read its summary.
	profile configv1.AnyProfile
	summary *configv1.ClusterSummary

	// dependants are the profiles whose walks led here.
	dependants []fleet.ProfileID
}

// Explain walks a profile's path to the cluster.
func (f *Facts) Explain(profile fleet.ProfileID) Explanation {
	return f.newWalk(profile, nil).explain()
}

func (f *Facts) newWalk(id fleet.ProfileID, dependants []fleet.ProfileID) *walk {
	w := &walk{Facts: f, id: id, dependants: dependants}
	if i := slices.IndexFunc(f.Profiles, func(profile configv1.AnyProfile) bool { return fleet.ProfileIDOf(profile) == id }); i >= 0 {
		w.profile = f.Profiles[i]
	}
	for i := range f.Summaries {
		if profile, _, _ := fleet.PairOf(&f.Summaries[i]); profile == id {
			w.summary = &f.Summaries[i]
		}
	}
	return w
}

func (w *walk) explain() Explanation {
	e := Explanation{Profile: w.id.String(), Cluster: w.Cluster.ID.String(), State: Passed}
	// Each step may count on those before it: from Rendered on, there is a summary.
	for _, step := range []struct {
		name string
		ask  func() answer
	}{
		{"Accepted", w.accepted}, {"Selected", w.selected}, {"Unpaused", w.unpaused}, {"Dependencies", w.dependencies}, {"Turn", w.turn},
		{"Rendered", w.rendered}, {"Pulled", w.pulled}, {"Ownership", w.ownership}, {"Applied", w.applied}, {"Healthy", w.healthy},
	} {
		if e.StoppedAt != "" {
			e.Steps = append(e.Steps, Step{Name: step.name, State: NotReached})
			continue
		}
		a := step.ask()
		e.Steps = append(e.Steps, Step{Name: step.name, State: a.state, Detail: a.detail})
		switch a.state {
		case Waiting, Blocked:
			e.State, e.StoppedAt, e.Cause, e.Next, e.WaitsFor = a.state, step.name, a.cause, a.next, a.waitsFor
		case Noted:
			e.State, e.Next = Noted, append(e.Next, a.next...)
		default:
		}
	}
	e.Notes = append(w.otherFailures(e.Cause), w.holdings()...)
	return e
}

// otherFailures are those that lie behind the first thing in the way.
func (w *walk) otherFailures(cause string) (notes []string) {
	for _, feature := range w.features(configv1.FeatureFailed) {
		if !strings.Contains(cause, feature.FailureMessage) {
			notes = append(notes, fmt.Sprintf("%s has failed too: %s", feature.FeatureID, feature.FailureMessage))
		}
	}
	return notes
}

// holdings says what of the profile the cluster has now, if that is known.
func (w *walk) holdings() []string {
	if w.Deployed == nil {
		return nil
	}
	var releases, parts []string
	objects := 0
	for _, feature := range w.Deployed[w.id] {
		objects += len(feature.Resources)
		for _, chart := range feature.Charts {
			release := "release " + path.Join(chart.Namespace, chart.ReleaseName)
			releases = append(releases, release+" ("+cmp.Or(strings.TrimSpace(chart.ChartName+" "+chart.ChartVersion), "never deployed")+")")
		}
	}
	if len(releases) > 0 {
		parts = append(parts, fleetview.Sample(releases, maxNamedReleases, len(releases)))
	}
	if objects > 0 {
		parts = append(parts, fleetview.Counted(objects, "object"))
	}
	if len(parts) == 0 {
		return []string{"The cluster holds nothing of this profile."}
	}
	return []string{"The cluster holds " + strings.Join(parts, " and ") + " of this profile."}
}

// features returns those of the summary that are in a state.
func (w *walk) features(status configv1.FeatureStatus) (features []configv1.FeatureSummary) {
	if w.summary == nil {
		return nil
	}
	for _, feature := range w.summary.Status.FeatureSummaries {
		if feature.Status == status {
			features = append(features, feature)
		}
	}
	return features
}

// onCluster returns the flags that name the cluster.
func (w *walk) onCluster() string {
	return fmt.Sprintf("--cluster %s -n %s", w.Cluster.ID.Name, w.Cluster.ID.Namespace)
}
