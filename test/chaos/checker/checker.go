// Package checker judges the history of a chaos run. It is told what the user
// asked for and what happened, in order, and knows nothing else of Capstan.
package checker

import (
	"fmt"
	"slices"
	"strings"
)

// Invariant is something that must hold whatever fails.
type Invariant string

// The invariants. The last has two halves.
const (
	NothingLost  Invariant = "nothing that is still wanted is deleted"
	NothingMixed Invariant = "inputs are never mixed"
	StatusTrue   Invariant = "Provisioned means applied"
	Converges    Invariant = "everything converges, and nothing is orphaned"
	WritesCease  Invariant = "writes cease"
)

// Violation is a breach of an invariant, with the history of what it concerns.
type Violation struct {
	Invariant Invariant
	Text      string
	History   []string
}

func (v Violation) String() string {
	return strings.Join(append([]string{fmt.Sprintf("[%s] %s", v.Invariant, v.Text)}, v.History...), "\n    ")
}

// Counts say how much has been judged.
type Counts struct {
	Edits, Writes, Deletions, Releases, Claims int
	// Handovers counts the objects that changed their owner in place.
	Handovers int
	// Present sums the objects that existed at each edit, and Guarded those whose deletion would then have been a violation.
	Present, Guarded int
}

// Add adds other counts.
func (c *Counts) Add(other Counts) {
	c.Edits += other.Edits
	c.Writes += other.Writes
	c.Deletions += other.Deletions
	c.Releases += other.Releases
	c.Claims += other.Claims
	c.Handovers += other.Handovers
	c.Present += other.Present
	c.Guarded += other.Guarded
}

// Place is a name on a cluster.
type Place struct{ Cluster, Name string }

func (p Place) String() string { return p.Name + " on " + p.Cluster }

// Checker follows one run.
type Checker struct {
	// Now is the position in the history of what the checker is told next.
	Now int64

	Violations []Violation
	Counts     Counts

	edits   map[int]Edit
	intents []intent
	// views holds those of each intent.
	views [][]intent
	// settled is the last of the intents that the whole fleet is known to have reached.
	settled int

	objects  map[Place]*life
	releases map[Place]*release
	statuses map[Place]Status
	claims   map[Claim]bool
}

// New returns a Checker of a fleet that has nothing.
func New() *Checker {
	return &Checker{
		edits: map[int]Edit{}, intents: []intent{noIntent()}, views: [][]intent{{noIntent()}},
		objects: map[Place]*life{}, releases: map[Place]*release{}, statuses: map[Place]Status{}, claims: map[Claim]bool{},
	}
}

// Edit notes a write by the user, no later than it took place.
func (c *Checker) Edit(edit Edit) {
	for _, object := range c.objects {
		if object.exists {
			c.Counts.Present++
			if _, excused := c.lapse(object); !excused {
				c.Counts.Guarded++
			}
		}
	}
	c.Counts.Edits++
	c.edits[edit.Number] = edit
	c.intents = append(c.intents, c.latest().after(edit))
	c.views = append(c.views, c.viewsOf(len(c.intents)-1))
}

// Settle notes that the fleet has converged, so that no edit so far can excuse a deletion any more.
func (c *Checker) Settle() {
	c.settled = len(c.intents) - 1
	c.views[c.settled] = c.viewsOf(c.settled)
}

func (c *Checker) latest() intent { return c.intents[len(c.intents)-1] }

func (c *Checker) violate(invariant Invariant, history []string, format string, args ...any) {
	text := fmt.Sprintf("at %d: ", c.Now) + fmt.Sprintf(format, args...)
	c.Violations = append(c.Violations, Violation{Invariant: invariant, Text: text, History: slices.Clone(history)})
}

// firstWith returns the first intent, from one on, among whose orders a sound one has the stamp, or -1.
func (c *Checker) firstWith(stamp Stamp, from int, orders func(intent) []order) int {
	for i := from; i < len(c.intents); i++ {
		if slices.ContainsFunc(orders(c.intents[i]), func(o order) bool { return o.stamp == stamp && !o.broken }) {
			return i
		}
	}
	return -1
}

// isWhole reports whether the inputs that a stamp names were ever one profile's at one moment.
func (c *Checker) isWhole(stamp Stamp) bool { return c.firstWith(stamp, 0, intent.orders) >= 0 }
