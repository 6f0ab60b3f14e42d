// Package plan defines what hub and agent say to each other: the Plan, the
// content that it names, and the Report. All of it is stored, so a field may be
// added but never renamed, and a new field that is unset must encode to nothing,
// or every hash changes.
package plan

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

// Format is the version of the layouts in this package. It is raised for a
// change that an older reader must not ignore.
const Format = 1

// FeatureIDs lists the features in the order in which they are shown.
var FeatureIDs = []configv1.FeatureID{configv1.FeatureResources, configv1.FeatureHelm, configv1.FeatureKustomize}

// Plan is one cluster's whole desired state. What it does not mention stays as it is.
type Plan struct {
	// Epoch changes when a Plan is begun afresh, and Sequence counts the writes since.
	Epoch    string `json:"epoch"`
	Sequence int64  `json:"sequence"`

	// Lineage lists the latest writers, oldest first.
	Lineage []Writer `json:"lineage,omitempty"`

	// Paused has the agent begin nothing, and repair nothing.
	Paused bool `json:"paused,omitempty"`

	Steering Steering `json:"steering,omitzero"`

	// Labels are those of the cluster that the entries were judged against.
	Labels map[string]string `json:"labels,omitempty"`

	// Checks are the cluster's own, which decide whether it is ready.
	Checks ClusterChecks `json:"checks,omitzero"`

	Entries     []Entry      `json:"entries,omitempty"`
	Withdrawals []Withdrawal `json:"withdrawals,omitempty"`
}

// Profile names a profile. A namespaced one is in the cluster's own namespace.
type Profile struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

func (p Profile) String() string { return p.Kind + "/" + p.Name }

// Compare orders profiles by kind and name.
func (p Profile) Compare(other Profile) int {
	return cmp.Or(cmp.Compare(p.Kind, other.Kind), cmp.Compare(p.Name, other.Name))
}

// Entry is one profile's share of a Plan.
type Entry struct {
	Profile Profile `json:"profile"`

	// Identity is the one that the profile names now, whether or not anything has been rendered with it.
	Identity Identity `json:"identity,omitzero"`

	// Revision is the last one that the hub tried to render. A feature that
	// failed to render is still that of an earlier one, or absent.
	Revision string    `json:"revision,omitempty"`
	Features []Feature `json:"features,omitempty"`

	// Pending is set while a render is on its way. All removal waits for it,
	// since the profile may be about to take over what another gives up.
	Pending bool `json:"pending,omitempty"`

	// Leaving is set for a profile with an identity whose withdrawal is on its way, and will need that identity's rights.
	Leaving bool `json:"leaving,omitempty"`

	// Departure is set once the Plan's labels are no longer those that the profile matched, and its withdrawal has yet to come.
	Departure *Departure `json:"departure,omitempty"`

	// Protected keeps other profiles from taking what this one holds, if they could then remove it without a confirmation.
	Protected bool `json:"protected,omitempty"`

	// Reserved lists the releases that the profile names but could not render.
	Reserved []ReleaseName `json:"reserved,omitempty"`
	// Upcoming lists what the profile is about to deploy, once its turn has come or its Local items are provisioned. Removing any of it waits.
	Upcoming []ObjectName `json:"upcoming,omitempty"`

	// Incomplete is set while Features is not all of Revision, as when a feature has failed on the hub.
	Incomplete bool `json:"incomplete,omitempty"`

	// Paused is the Plan's Paused, for this profile alone.
	Paused bool `json:"paused,omitempty"`

	// DependsOn lists the profiles that are provisioned before this one, and removed after it.
	DependsOn []Profile `json:"dependsOn,omitempty"`

	// DryRun has the agent leave alone what the profile has deployed, and say what
	// Proposed would change. Features is empty then, so no agent can mistake one for the other.
	DryRun   bool      `json:"dryRun,omitempty"`
	Proposed []Feature `json:"proposed,omitempty"`

	// Refresh has the dry run made afresh when it changes. It outlasts the dry run, so that the hub does not take it for a Retrigger.
	Refresh string `json:"refresh,omitempty"`

	// Kept is what Features held when the dry run began, for the hub to return to.
	Kept []Feature `json:"kept,omitempty"`
}

// Departure is what the hub remembers of a change of labels that took a profile away.
type Departure struct {
	// Labels are the last that the profile matched.
	Labels map[string]string `json:"labels,omitempty"`
}

// ObjectName identifies an object or a release, as the inventory does.
type ObjectName struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// Expects reports whether an object is among the upcoming ones. Those have their
// namespaces as written, since the hub does not know which kinds have one.
func (e *Entry) Expects(object ObjectName) bool {
	return slices.ContainsFunc(e.Upcoming, func(upcoming ObjectName) bool {
		if upcoming.Namespace = cmp.Or(upcoming.Namespace, metav1.NamespaceDefault); object.Namespace == "" {
			upcoming.Namespace = ""
		}
		return upcoming == object
	})
}

// HoldsUp reports whether the removal of what an identity deployed waits for the entry, which is a successor if it is likely to want any of that.
// Nothing says that a tenant has a right to what it names, so as a successor it holds up only its own.
func (e *Entry) HoldsUp(identity Identity, successor bool) bool {
	return e.Pending || successor && (e.Identity.IsZero() || e.Identity == identity)
}

// AwaitingRender is what a removal says of a profile that holds it up.
func AwaitingRender(profile Profile) string {
	return profile.String() + ": not rendered yet, and it may take over what is being removed"
}

// Withdrawal orders the removal of all that a profile deployed.
type Withdrawal struct {
	ID      string  `json:"id"`
	Profile Profile `json:"profile"`

	// Leave has the agent give up ownership and remove nothing.
	Leave bool `json:"leave,omitempty"`

	// Paused is the Plan's Paused, for this profile alone.
	Paused bool `json:"paused,omitempty"`

	// WaitsFor lists the profiles that the cluster has joined since its labels last
	// matched this one, and that have failed to render. They are likely to be successors.
	WaitsFor []Profile `json:"waitsFor,omitempty"`
	// DependsOn lists the profiles whose own removal waits for this one.
	DependsOn []Profile `json:"dependsOn,omitempty"`
	// Checks holds the checks on removal, of every feature, as the profile has them now.
	Checks Checks `json:"checks,omitzero"`
}

// Entry returns a profile's entry, or nil.
func (p *Plan) Entry(profile Profile) *Entry {
	return find(p.Entries, func(e *Entry) bool { return e.Profile == profile })
}

// Withdrawal returns the withdrawal of a profile, or nil.
func (p *Plan) Withdrawal(profile Profile) *Withdrawal {
	return find(p.Withdrawals, func(w *Withdrawal) bool { return w.Profile == profile })
}

// Pauses reports whether nothing may be begun or repaired for a profile.
func (p *Plan) Pauses(profile Profile) bool {
	entry, withdrawal := p.Entry(profile), p.Withdrawal(profile)
	return p.Paused || entry != nil && entry.Paused || withdrawal != nil && withdrawal.Paused
}

// Feature returns one of the entry's features, or nil. The entry may be nil.
func (e *Entry) Feature(id configv1.FeatureID) *Feature {
	if e == nil {
		return nil
	}
	return featureIn(e.Features, id)
}

// Proposal returns one of a dry run's features, or nil. The entry may be nil.
func (e *Entry) Proposal(id configv1.FeatureID) *Feature {
	if e == nil {
		return nil
	}
	return featureIn(e.Proposed, id)
}

// LastOrdered returns a feature as the agent was last told to deploy it, also during a dry run, or nil. The entry may be nil.
func (e *Entry) LastOrdered(id configv1.FeatureID) *Feature {
	if e != nil && e.DryRun {
		return featureIn(e.Kept, id)
	}
	return e.Feature(id)
}

func featureIn(features []Feature, id configv1.FeatureID) *Feature {
	return find(features, func(f *Feature) bool { return f.ID == id })
}

func find[T any](items []T, matches func(*T) bool) *T {
	for i := range items {
		if matches(&items[i]) {
			return &items[i]
		}
	}
	return nil
}
