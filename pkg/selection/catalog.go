package selection

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/rollout"
)

// Rules are a hub's settings for selection.
type Rules struct {
	// ManualDependencies keeps prerequisites to the clusters that they select themselves.
	ManualDependencies bool

	// Stalled tells the profiles that must change nothing. It may be nil.
	Stalled func(configv1.AnyProfile) bool

	// Memo spares parsing a profile for each Catalog. It may be nil.
	Memo *Memo
}

// Catalog holds the profiles and sets that bear on one another. It never changes, and is safe for concurrent use.
type Catalog struct {
	rules    Rules
	profiles []configv1.AnyProfile
	entries  map[fleet.ProfileID]*entry
	sets     map[client.ObjectKey]picks

	// dependants is keyed by prerequisite, even one that does not exist.
	dependants map[fleet.ProfileID][]fleet.ProfileID
}

// entry is a profile, parsed.
type entry struct {
	profile configv1.AnyProfile

	// targets is nil if they cannot be read.
	targets *Targets

	// inert is set for a dependant that is to bring its prerequisites to no new cluster.
	inert bool
}

// picks is what a set has chosen.
type picks struct {
	clusters sets.Set[fleet.ClusterID]

	// doubt says why it may yet choose others, if that is so.
	doubt string
}

// NewCatalog returns a Catalog that shares memory with its arguments.
func NewCatalog(profiles []configv1.AnyProfile, clusterSets []libv1.AnySet, rules Rules) *Catalog {
	c := &Catalog{
		rules: rules, profiles: profiles, entries: make(map[fleet.ProfileID]*entry, len(profiles)),
		sets: map[client.ObjectKey]picks{}, dependants: map[fleet.ProfileID][]fleet.ProfileID{},
	}
	for _, profile := range profiles {
		id := fleet.ProfileIDOf(profile)
		c.entries[id] = c.parse(profile)
		for _, prerequisite := range prerequisitesOf(profile) {
			c.dependants[prerequisite] = append(c.dependants[prerequisite], id)
		}
	}
	for _, set := range clusterSets {
		c.sets[client.ObjectKeyFromObject(set)] = picksOf(set)
	}
	return c
}

// Profiles returns the profiles that the Catalog was made from.
func (c *Catalog) Profiles() []configv1.AnyProfile { return c.profiles }

// entryOf prefers the caller's reading of a profile to the Catalog's.
func (c *Catalog) entryOf(profile configv1.AnyProfile) *entry {
	if known := c.entries[fleet.ProfileIDOf(profile)]; known != nil && known.profile == profile {
		return known
	}
	return c.parse(profile)
}

func (c *Catalog) parse(profile configv1.AnyProfile) *entry {
	targets := c.rules.Memo.targetsOf(profile)
	spec := profile.GetSpec()
	inert := len(spec.DependsOn) > 0 && (spec.SyncMode == configv1.SyncModeDryRun || rollout.IsPaused(profile) || c.isStalled(profile))
	return &entry{profile: profile, targets: targets, inert: inert}
}

func (c *Catalog) isStalled(profile configv1.AnyProfile) bool {
	return c.rules.Stalled != nil && c.rules.Stalled(profile)
}

func picksOf(set libv1.AnySet) picks {
	status, result := set.GetStatus(), picks{clusters: sets.New[fleet.ClusterID]()}
	for _, ref := range status.SelectedClusterRefs {
		result.clusters.Insert(fleet.IDOfReference(ref))
	}
	switch ready := meta.FindStatusCondition(status.Conditions, configv1.ReadyCondition); {
	case status.ObservedGeneration != set.GetGeneration():
		result.doubt = "has not picked its clusters yet"
	case ready != nil && ready.Reason == configv1.InvalidSpecReason:
		result.doubt = "is invalid"
	}
	return result
}

func (c *Catalog) picksFor(profile configv1.AnyProfile, name string) picks {
	if set, found := c.sets[client.ObjectKey{Namespace: profile.GetNamespace(), Name: name}]; found {
		return set
	}
	return picks{doubt: "does not exist"}
}

// CheckSets returns what is wrong with the first of a profile's sets that cannot say which clusters it picks.
func (c *Catalog) CheckSets(profile configv1.AnyProfile) error {
	kind := "Set"
	if profile.GetNamespace() == "" {
		kind = "ClusterSet"
	}
	for i, name := range profile.GetSpec().SetRefs {
		if doubt := c.picksFor(profile, name).doubt; doubt != "" {
			return fmt.Errorf("spec.setRefs[%d]: %s %s %s", i, kind, name, doubt)
		}
	}
	return nil
}
