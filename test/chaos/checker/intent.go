package checker

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// Feature is one of the ways in which a profile delivers objects.
type Feature string

// The features.
const (
	Resources Feature = "Resources"
	Kustomize Feature = "Kustomize"
	Helm      Feature = "Helm"
)

// Features lists them all.
func Features() []Feature { return []Feature{Resources, Kustomize, Helm} }

// Profile is what matters of a profile's spec.
type Profile struct {
	Name string
	// Label must have one of the Values on a cluster that the profile selects.
	Label  string
	Values []string
	// Releases are all of one version of the chart.
	Releases []string
	Chart    string

	Deleted bool
	// Stalled is set if the selector cannot be read, and ChartMissing if the chart does not exist.
	Stalled, ChartMissing bool
}

// Source is what one feature of one profile reads: manifests, a kustomization or values.
type Source struct {
	Profile string
	Feature Feature
	// Objects are those that it lists, or did before it broke.
	Objects []string
	Broken  bool
}

// Cluster is a spoke's labels.
type Cluster struct {
	Name   string
	Labels map[string]string
}

// Edit is one write by the user, to one of the three.
type Edit struct {
	// Number is above zero, and shows in all that is deployed from the edit.
	Number int
	// The write took place between Began and Ended.
	Began, Ended time.Time

	Profile *Profile
	Source  *Source
	Cluster *Cluster
}

func (e Edit) isOfKind(other Edit) bool {
	return (e.Profile == nil) == (other.Profile == nil) && (e.Source == nil) == (other.Source == nil)
}

// Stamp says which edits an object was made from. Zero stands for an input that is missing.
type Stamp struct {
	// Spec comes by the profile's extra annotations, and Source by the source.
	Spec, Source int
	// Values comes by a release's inline values, and Chart by the chart itself.
	Values int
	Chart  string
}

func (s Stamp) String() string {
	if s.Chart == "" {
		return fmt.Sprintf("spec #%d and source #%d", s.Spec, s.Source)
	}
	return fmt.Sprintf("spec #%d, values #%d, source #%d and chart %s", s.Spec, s.Values, s.Source, s.Chart)
}

// owner is one feature of one profile.
type owner struct {
	profile string
	feature Feature
}

// order is what an owner asks for.
type order struct {
	owner
	stamp Stamp
	// items are objects, or for Helm releases.
	items []string
	// broken is set if it cannot be rendered. It then keeps what it has, and asks for nothing more.
	broken bool
}

func orderOf(feature Feature, spec, source Edit) order {
	profile := spec.Profile
	o := order{
		owner: owner{profile.Name, feature}, stamp: Stamp{Spec: spec.Number, Source: source.Number},
		broken: profile.Stalled || source.Source == nil || source.Source.Broken,
	}
	if feature == Helm {
		o.items, o.broken = profile.Releases, o.broken || profile.ChartMissing
		o.stamp.Values, o.stamp.Chart = spec.Number, profile.Chart
	} else if source.Source != nil {
		o.items = source.Source.Objects
	}
	return o
}

// intent is the latest edit of each thing, at one moment.
type intent struct {
	// cause is the edit that brought it about.
	cause Edit

	profiles map[string]Edit
	sources  map[owner]Edit
	labels   map[string]map[string]string
}

func noIntent() intent {
	return intent{profiles: map[string]Edit{}, sources: map[owner]Edit{}, labels: map[string]map[string]string{}}
}

func (i intent) after(edit Edit) intent {
	next := intent{cause: edit, profiles: maps.Clone(i.profiles), sources: maps.Clone(i.sources), labels: maps.Clone(i.labels)}
	switch {
	case edit.Source != nil:
		next.sources[owner{edit.Source.Profile, edit.Source.Feature}] = edit
	case edit.Cluster != nil:
		next.labels[edit.Cluster.Name] = edit.Cluster.Labels
	case edit.Profile.Deleted:
		delete(next.profiles, edit.Profile.Name)
	default:
		next.profiles[edit.Profile.Name] = edit
	}
	return next
}

func (i intent) orders() (orders []order) {
	for name, spec := range i.profiles {
		for _, feature := range Features() {
			orders = append(orders, orderOf(feature, spec, i.sources[owner{name, feature}]))
		}
	}
	return orders
}

// ordersFor includes those of stalled profiles, which withdraw from nowhere.
func (i intent) ordersFor(cluster string) []order {
	return slices.DeleteFunc(i.orders(), func(o order) bool {
		profile := i.profiles[o.profile].Profile
		return !profile.Stalled && !slices.Contains(profile.Values, i.labels[cluster][profile.Label])
	})
}

// demand says whether a sound order asks for an item on a cluster, and whether the holder's lists it, sound or not.
func (i intent) demand(cluster, item string, holder owner) (asked, listed bool) {
	for _, o := range i.ordersFor(cluster) {
		if slices.Contains(o.items, item) {
			asked, listed = asked || !o.broken, listed || o.owner == holder
		}
	}
	return asked, listed
}
