package checker

import (
	"fmt"
	"maps"
	"slices"
)

// Deployed is the status of the Helm revision that runs.
const Deployed = "deployed"

// Record is one revision of a release, as Helm has stored it.
type Record struct {
	Place
	Revision int
	Status   string
	// Stamp is that of the revision's chart and values.
	Stamp    Stamp
	Manifest []Part
}

// Part is one object in a revision's manifest.
type Part struct {
	Name  string
	Stamp Stamp
	// MayLag is set if its API group can be down. The release is then deployed without it, and fails until it is written.
	MayLag bool
}

type release struct {
	records map[int]Record
	// deployed holds the manifest of each stamp that has been.
	deployed map[Stamp][]Part
	history  []string
}

func (r *release) last() (Record, bool) {
	if r == nil || len(r.records) == 0 {
		return Record{}, false
	}
	return r.records[slices.Max(slices.Collect(maps.Keys(r.records)))], true
}

// Store notes that a revision was created or changed.
func (c *Checker) Store(record Record) {
	r := c.releases[record.Place]
	if r == nil {
		r = &release{records: map[int]Record{}, deployed: map[Stamp][]Part{}}
		c.releases[record.Place] = r
	}
	previous, known := r.records[record.Revision]
	if r.records[record.Revision] = record; previous.Status == record.Status {
		return
	}
	r.history = append(r.history, fmt.Sprintf("%d: revision %d of %s is %s, from %s", c.Now, record.Revision, record.Place, record.Status, record.Stamp))

	if !known {
		c.Counts.Releases++
		differs := func(part Part) bool { return part.Stamp != record.Stamp }
		if !c.isWhole(record.Stamp) || slices.ContainsFunc(record.Manifest, differs) {
			c.violate(NothingMixed, r.history, "revision %d of %s is not of one set of inputs: %v", record.Revision, record.Place, record.Manifest)
		}
	}
	if record.Status != Deployed {
		return
	}
	r.deployed[record.Stamp] = record.Manifest
	for _, part := range record.Manifest {
		if place := (Place{record.Cluster, part.Name}); !part.MayLag && !c.has(place, record.Stamp) {
			c.violate(NothingMixed, slices.Concat(r.history, c.historyOf(place)), "revision %d of %s is deployed, but %s is not of it", record.Revision, record.Place, part.Name)
		}
	}
}

// Purge notes that a revision's record was deleted.
func (c *Checker) Purge(place Place, revision int) {
	if r := c.releases[place]; r != nil {
		delete(r.records, revision)
		r.history = append(r.history, fmt.Sprintf("%d: revision %d of %s deleted", c.Now, revision, place))
	}
}

func (c *Checker) isDroppedByChart(l *life) bool {
	last, found := c.releases[Place{l.Cluster, l.Release}].last()
	return found && !slices.ContainsFunc(last.Manifest, func(part Part) bool { return part.Name == l.Name })
}

func (c *Checker) has(place Place, stamp Stamp) bool {
	l := c.objects[place]
	return l != nil && l.exists && l.Stamp == stamp
}

func (c *Checker) historyOf(place Place) []string {
	if l := c.objects[place]; l != nil {
		return l.history
	}
	if r := c.releases[place]; r != nil {
		return r.history
	}
	return nil
}
