package checker

import (
	"cmp"
	"fmt"
	"math"
	"time"
)

// Skew is how far one of the hub's watches may trail another. Kubernetes orders
// the changes of one kind only, so edits this close together may be seen the other way round.
const Skew = time.Second

// Object is a deployed object, as it has been written.
type Object struct {
	Place
	Stamp Stamp
	// Release is empty unless a chart made it.
	Release string
}

// life is all that has happened to one name on one cluster.
type life struct {
	Object
	exists bool
	holder owner

	// floor is an intent that the cluster is known to have reached. Only a lapse since then excuses a deletion.
	floor int
	// until holds each stamp that it has had, and when it was then deleted.
	until map[Stamp]int64

	history []string
}

// item is what a profile lists to get the object.
func (l *life) item() string { return cmp.Or(l.Release, l.Name) }

// Write notes that an object was created or changed.
func (c *Checker) Write(object Object) {
	l := c.objects[object.Place]
	if l == nil {
		l = &life{until: map[Stamp]int64{}}
		c.objects[object.Place] = l
	}
	if l.exists && l.Object == object {
		return
	}
	c.Counts.Writes++

	var holder owner
	if source := c.edits[object.Stamp.Source].Source; source != nil {
		holder = owner{source.Profile, source.Feature}
	}
	verb, floor := "created", c.floorOf(object, l.floor)
	if l.exists {
		if verb, floor = "changed", max(floor, l.floor); holder != l.holder {
			c.Counts.Handovers++
		}
	}
	l.Object, l.exists, l.holder, l.floor, l.until[object.Stamp] = object, true, holder, floor, math.MaxInt64
	l.history = append(l.history, fmt.Sprintf("%d: %s %s by %s/%s, from %s", c.Now, object.Place, verb, holder.profile, holder.feature, object.Stamp))
	if !c.isWhole(object.Stamp) {
		c.violate(NothingMixed, l.history, "%s was made from %s, which never belonged together", object.Place, object.Stamp)
	}
}

// floorOf returns the earliest intent that explains a write, from a given one on if there is any.
func (c *Checker) floorOf(object Object, from int) int {
	here := func(i intent) []order { return i.ordersFor(object.Cluster) }
	floor := c.firstWith(object.Stamp, from, here)
	if floor < 0 {
		floor = c.firstWith(object.Stamp, 0, here)
	}
	// The stamp does not prove that the hub had seen labels that changed just before it.
	first := max(0, c.firstWith(object.Stamp, 0, intent.orders))
	for i := first - 1; c.mayTrail(i, first); i-- {
		if cluster := c.intents[i].cause.Cluster; cluster != nil && cluster.Name == object.Cluster {
			floor = i
		}
	}
	if floor < 0 {
		return first
	}
	return floor
}

// Delete notes that an object was deleted. Whether it is made again makes no difference.
func (c *Checker) Delete(place Place) {
	l := c.objects[place]
	if l == nil || !l.exists {
		return
	}
	c.Counts.Deletions++
	l.exists, l.history = false, append(l.history, fmt.Sprintf("%d: %s deleted", c.Now, place))
	for stamp, until := range l.until {
		l.until[stamp] = min(until, c.Now)
	}
	if c.isDroppedByChart(l) {
		return
	}
	if lapse, excused := c.lapse(l); excused {
		l.floor = lapse // One lapse excuses one deletion.
		return
	}
	c.violate(NothingLost, l.history, "%s was deleted, though it has been wanted from edit #%d to edit #%d",
		place, c.intents[max(l.floor, c.settled)].cause.Number, c.latest().cause.Number)
}

// lapse returns the first intent since an object's floor in which nobody wanted it.
// A broken feature wants only what it holds, and has listed ever since.
func (c *Checker) lapse(l *life) (index int, found bool) {
	held := true
	for i := max(l.floor, c.settled); i < len(c.intents); i++ {
		_, listed := c.intents[i].demand(l.Cluster, l.item(), l.holder)
		held = held && listed
		for _, view := range c.views[i] {
			if asked, listed := view.demand(l.Cluster, l.item(), l.holder); !asked && (!held || !listed) {
				return i, true
			}
		}
	}
	return 0, false
}

// viewsOf returns an intent, and what a hub may make of it while one of its watches trails.
func (c *Checker) viewsOf(index int) []intent {
	views, cause := []intent{c.intents[index]}, c.intents[index].cause
	for first := index - 1; c.mayTrail(first, index); first-- {
		// Sources are also read outside their watch, and so can overtake each other.
		late := c.intents[first].cause
		if late.isOfKind(cause) && late.Source == nil {
			continue
		}
		view := c.intents[first-1]
		for _, between := range c.intents[first:index] {
			if !between.cause.isOfKind(late) {
				view = view.after(between.cause)
			}
		}
		views = append(views, view.after(cause))
	}
	return views
}

func (c *Checker) mayTrail(earlier, later int) bool {
	return earlier > c.settled && c.intents[later].cause.Began.Sub(c.intents[earlier].cause.Ended) < Skew
}
