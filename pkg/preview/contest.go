package preview

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/inventory"
)

// contest is what a cluster's profiles make of one another's changes.
type contest struct {
	// conflicts holds the new ones, under a profile whose change brings them.
	conflicts map[fleet.ProfileID][]string

	// existing holds what some profile has now, and heirs who would have each thing afterwards.
	existing sets.Set[inventory.ID]
	heirs    map[inventory.ID]fleet.ProfileID

	// unknown holds the profiles of which not all could be rendered.
	unknown sets.Set[fleet.ProfileID]
}

// claim is one feature's wish for an item.
type claim struct {
	claimant
	rank inventory.Rank
	item *item
}

type claimant struct {
	profile fleet.ProfileID
	feature configv1.FeatureID
}

func (c claimant) String() string { return fmt.Sprintf("%s (%s)", c.profile, c.feature) }

type claims map[inventory.ID][]claim

// contest renders the cluster's other profiles only if something may change hands.
func (v *visit) contest(ctx context.Context, differences map[fleet.ProfileID]*difference) *contest {
	c := &contest{
		conflicts: map[fleet.ProfileID][]string{}, existing: sets.New[inventory.ID](),
		heirs: map[inventory.ID]fleet.ProfileID{}, unknown: sets.New[fleet.ProfileID](),
	}
	contested := sets.New[inventory.ID]()
	for _, d := range differences {
		contested.Insert(d.contested...)
	}
	if contested.Len() == 0 {
		return c
	}

	before, after := claims{}, claims{}
	for _, id := range v.byAge() {
		sides, err := v.pair(ctx, id)
		known := err == nil
		if sides.from != nil && !v.before.profiles[id].isDryRun() {
			known = v.gather(ctx, before, contested, v.before.profiles[id], pair{to: sides.from}) && known
		}
		if sides.to != nil && v.after.profiles[id].isDryRun() {
			// A dry run keeps what it has, and claims nothing new.
			if sides.to = nil; sides.from != nil && !v.before.profiles[id].isDryRun() {
				sides.to = sides.from
			}
		}
		if sides.to != nil {
			known = v.gather(ctx, after, contested, v.after.profiles[id], sides) && known
		}
		if !known {
			c.unknown.Insert(id)
		}
	}
	c.settle(before, after, func(id fleet.ProfileID) bool { return differences[id] != nil })
	return c
}

// byAge lists the profiles oldest first, which is the best guess at who claimed a thing first.
func (v *visit) byAge() []fleet.ProfileID {
	return slices.SortedStableFunc(slices.Values(v.profiles), func(a, b fleet.ProfileID) int {
		switch first, second := v.before.profiles[a], v.before.profiles[b]; {
		case first != nil && second != nil:
			return first.GetCreationTimestamp().Compare(second.GetCreationTimestamp().Time)
		case first == second:
			return 0
		case first == nil:
			return 1
		default:
			return -1
		}
	})
}

// gather adds the claims of a profile's later side, and reports whether it could tell them all.
func (v *visit) gather(ctx context.Context, into claims, contested sets.Set[inventory.ID], profile *worldProfile, sides pair) (complete bool) {
	id, protected := fleet.ProfileIDOf(profile.AnyProfile), profile.GetSpec().Removal.Protected
	complete = true
	for i, u := range sides.to.units {
		if u.local {
			continue
		}
		// A feature that fails keeps what it had.
		if u.failure != nil {
			u, complete = sides.from.unit(i), false
		}
		for _, part := range u.feature.Parts {
			unpacked, err := v.unpacker.unpack(ctx, u.id, part, v.version)
			if err != nil {
				complete = false
				continue
			}
			for j := range unpacked.items {
				item, by := &unpacked.items[j], claimant{id, u.id}
				if contested.Has(item.id) && item.role == member && !item.isAbsence() && find(into[item.id], by) == nil {
					rank := inventory.Rank{Profile: id.InPlan(), Tier: u.feature.Settings.Tier, Protected: protected}
					into[item.id] = append(into[item.id], claim{by, rank, item})
				}
			}
		}
	}
	return complete
}

func find(all []claim, by claimant) *claim {
	if i := slices.IndexFunc(all, func(c claim) bool { return c.claimant == by }); i >= 0 {
		return &all[i]
	}
	return nil
}

func (c *claim) displaces(holder *claim) bool {
	switch {
	case c.item.isCharted() || holder.item.isCharted():
		return false // Tiers move whole releases, and never one object into or out of one.
	case c.profile == holder.profile:
		return c.item.tier < holder.item.tier
	default:
		return c.rank.Displaces(holder.rank)
	}
}

// winner returns who ends up with an item, given who has it, if anyone. It is nil if nobody wants it.
func winner(all []claim, holder *claim) *claim {
	if holder != nil {
		holder = find(all, holder.claimant)
	}
	for i := range all {
		if holder == nil || all[i].displaces(holder) {
			holder = &all[i]
		}
	}
	return holder
}

// dispute is a conflict, whatever it is over.
type dispute struct {
	winner, loser claimant
	// verdict is a format, of the winner and the loser.
	verdict string
}

func (c *contest) settle(before, after claims, changes func(fleet.ProfileID) bool) {
	for id := range before {
		c.existing.Insert(id)
	}
	disputes := map[dispute][]string{}
	for id, all := range after {
		holder := winner(before[id], nil)
		heir := winner(all, holder)
		c.heirs[id] = heir.profile
		kept := holder != nil && holder.claimant == heir.claimant
		for _, loser := range all {
			// Namespaces are shared, and a conflict over a release covers its objects.
			sameRelease := loser.item.isCharted() && heir.item.isCharted() && loser.item.release.ReleaseName == heir.item.release.ReleaseName
			if loser.claimant == heir.claimant || id.IsNamespace() || sameRelease || kept && find(before[id], loser.claimant) != nil {
				continue
			}
			d := dispute{heir.claimant, loser.claimant, "%s and %s both want it, and the later to arrive fails"}
			switch {
			case kept:
				d.verdict = "%s keeps it, and %s fails"
			case holder != nil && holder.claimant == loser.claimant:
				d.verdict = "%s takes it over, and %s fails"
			case heir.displaces(&loser):
				d.verdict = "%s wins by its tier, and %s fails"
			}
			disputes[d] = append(disputes[d], heir.item.name)
		}
	}
	for d, names := range disputes {
		cause := d.loser.profile
		if !changes(cause) {
			cause = d.winner.profile
		}
		slices.Sort(names)
		c.conflicts[cause] = append(c.conflicts[cause], some(names)+": "+fmt.Sprintf(d.verdict, d.winner, d.loser))
		slices.Sort(c.conflicts[cause])
	}
}

// blindSpots says with which other profiles a conflict or a handover could not be foreseen.
func (c *contest) blindSpots(id fleet.ProfileID) []string {
	var names []string
	for _, other := range slices.SortedFunc(maps.Keys(c.unknown), compareProfiles) {
		if other != id {
			names = append(names, other.String())
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []string{"conflicts and handovers cannot be foreseen with what does not render here: " + some(names)}
}
