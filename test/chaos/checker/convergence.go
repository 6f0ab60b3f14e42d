package checker

import (
	"cmp"
	"fmt"
	"slices"
)

// goal is what a fleet that has converged holds, and nothing else.
type goal struct {
	objects, releases map[Place]Stamp
	statuses          map[Place]bool
}

func (i intent) goal() goal {
	g := goal{objects: map[Place]Stamp{}, releases: map[Place]Stamp{}, statuses: map[Place]bool{}}
	for name := range i.profiles {
		g.statuses[Place{Name: name}] = true
	}
	for cluster := range i.labels {
		for _, o := range i.ordersFor(cluster) {
			g.statuses[Place{cluster, o.profile}] = true
			items := g.objects
			if o.feature == Helm {
				items = g.releases
			}
			for _, item := range o.items {
				items[Place{cluster, item}] = o.stamp
			}
		}
	}
	return g
}

// Outstanding returns every difference between the fleet and the latest intent,
// in which nothing may be broken and no item may have two profiles on one cluster.
func (c *Checker) Outstanding() (differences []Violation) {
	differs := func(history []string, format string, args ...any) {
		differences = append(differences, Violation{Invariant: Converges, Text: fmt.Sprintf(format, args...), History: history})
	}
	g := c.latest().goal()

	for place, stamp := range g.releases {
		last, _ := c.releases[place].last()
		if last.Status != Deployed || last.Stamp != stamp {
			differs(c.historyOf(place), "release %s is not deployed from %s", place, stamp)
		}
		for _, part := range last.Manifest {
			g.objects[Place{place.Cluster, part.Name}] = stamp
		}
	}
	for place, r := range c.releases {
		if _, wanted := g.releases[place]; !wanted && len(r.records) > 0 {
			differs(r.history, "release %s is orphaned", place)
		}
	}

	for place, stamp := range g.objects {
		if !c.has(place, stamp) {
			differs(c.historyOf(place), "%s is not applied from %s", place, stamp)
		}
	}
	for place, l := range c.objects {
		if _, wanted := g.objects[place]; !wanted && l.exists {
			differs(l.history, "%s is orphaned", place)
		}
	}

	for place := range g.statuses {
		if status := c.statuses[place]; !status.Ready {
			differs(nil, "profile %s is not ready on %s: %s", place.Name, cmp.Or(place.Cluster, "the hub"), cmp.Or(status.Message, "it has no status"))
		}
	}
	for place, status := range c.statuses {
		if !g.statuses[place] {
			differs(nil, "profile %s has not left %s: %s", place.Name, cmp.Or(place.Cluster, "the hub"), status.Message)
		}
	}
	slices.SortFunc(differences, func(a, b Violation) int { return cmp.Compare(a.Text, b.Text) })
	return differences
}
