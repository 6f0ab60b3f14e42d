package profile

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/pkg/fleet"
)

const (
	writerWorkers = 4

	// smallBatch is how many changes of one profile may overtake the sweep.
	smallBatch = 32

	// A profile keeps a quarter of its changes, and at least minBacklog. It decides again before they run out.
	minBacklog = 256
)

// writer carries out all profiles' changes to summaries. It sweeps round the fleet, and makes all that
// are due for a cluster together, so that they share one Plan and one Report however many profiles change.
type writer struct {
	write func(context.Context, change) (*write, error)
	// failed is called when a profile's changes have failed in a new way, or no longer do.
	failed func(fleet.ProfileID)

	// expedited holds the errands that overtake the sweep, by lane.
	expedited *cache.Expiring
	givingWay *rate.Limiter

	mu       sync.Mutex
	moved    sync.Cond
	backlogs map[fleet.ProfileID]*backlog
	sweep    position
	// awaited holds the lanes to which the sweep gives way.
	awaited sets.Set[lane]
}

// position is a place in the sweep. Lap 0 comes before all of it.
type position struct {
	lap     int
	cluster fleet.ClusterID
}

func (p position) compare(other position) int {
	return cmp.Or(cmp.Compare(p.lap, other.lap), p.cluster.Compare(other.cluster))
}

type errand struct {
	change
	at position
}

// backlog is what is left of one profile's last decision.
type backlog struct {
	// waiting is in order, with the changes that hand out a turn last.
	waiting []errand
	// stopped is set while the profile is being decided on again.
	stopped bool

	writing, writingTurns int
	written               []*write

	// failure is of these changes, and reported of the last that were tried.
	failure, reported error
	// culprit is the cluster that they are about.
	culprit fleet.ClusterID
}

func newWriter(write func(context.Context, change) (*write, error), failed func(fleet.ProfileID)) *writer {
	w := &writer{
		write: write, failed: failed, expedited: cache.NewExpiring(), givingWay: rate.NewLimiter(rate.Every(giveWayInterval), 1),
		backlogs: map[fleet.ProfileID]*backlog{}, sweep: position{lap: 1}, awaited: sets.New[lane](),
	}
	w.moved.L = &w.mu
	return w
}

// Start implements manager.Runnable.
func (w *writer) Start(ctx context.Context) error {
	var workers sync.WaitGroup
	for range writerWorkers {
		workers.Go(func() {
			for w.work(ctx) {
			}
		})
	}
	<-ctx.Done()
	w.mu.Lock()
	w.moved.Broadcast()
	w.mu.Unlock()
	workers.Wait()
	return nil
}

// stop has nothing more written for a profile until the next submit. It returns what has been since the last stop.
func (w *writer) stop(id fleet.ProfileID) []*write {
	w.mu.Lock()
	defer w.mu.Unlock()
	b := w.backlogs[id]
	if b == nil {
		return nil
	}
	for b.stopped = true; b.writing > 0; {
		w.moved.Wait()
	}
	written := b.written
	b.written = nil
	return written
}

// forgive drops the failures of a profile that is stopped, since they say nothing about its new spec.
func (w *writer) forgive(id fleet.ProfileID) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if b := w.backlogs[id]; b != nil {
		b.failure, b.reported = nil, nil
	}
}

// submit replaces the backlog of a profile that is stopped. It returns why the last changes failed, if there are still any.
func (w *writer) submit(id fleet.ProfileID, changes []change) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	last := cmp.Or(w.backlogs[id], &backlog{})
	if len(changes) == 0 {
		delete(w.backlogs, id)
		return nil
	}
	// A failure that has passed must not stand in status until the sweep comes round.
	if last.failure != nil || last.reported != nil {
		w.expedite(id, last.culprit)
	}
	next := &backlog{waiting: w.arrange(id, changes, last.waiting), reported: last.reported, culprit: last.culprit}
	if len(last.waiting) > 0 {
		next.reported = cmp.Or(last.reported, last.failure)
	}
	// Changes that keep failing must not stand in the way of the rest.
	if limit := max(minBacklog, len(changes)/4); len(changes) > limit && next.reported == nil {
		next.waiting = slices.Clone(next.waiting[:limit])
	}
	w.backlogs[id] = next
	w.moved.Broadcast()
	return next.reported
}

// arrange joins the sweep where it is now, or where the changes that are replaced had got to.
func (w *writer) arrange(id fleet.ProfileID, changes []change, replaced []errand) []errand {
	start, sweeps := w.sweep, len(changes) > smallBatch
	if i := slices.IndexFunc(replaced, func(e errand) bool { return e.at.lap > 0 && !e.turn }); i >= 0 {
		start, sweeps = slices.MinFunc([]position{start, replaced[i].at}, position.compare), true
	}
	errands := make([]errand, len(changes))
	for i, c := range changes {
		at := position{cluster: c.cluster}
		if sweeps && !w.isExpedited(id, at.cluster) {
			if at.lap = start.lap; at.compare(start) < 0 {
				at.lap++
			}
		}
		errands[i] = errand{c, at}
	}
	slices.SortFunc(errands, func(a, b errand) int {
		switch {
		case a.turn == b.turn:
			return a.at.compare(b.at)
		case a.turn:
			return 1
		default:
			return -1
		}
	})
	return errands
}

// unwritten counts a profile's changes that have yet to be begun.
func (w *writer) unwritten(id fleet.ProfileID) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	if b := w.backlogs[id]; b != nil {
		return len(b.waiting)
	}
	return 0
}

// work makes one change, and returns false once ctx has ended.
func (w *writer) work(ctx context.Context) bool {
	id, b, next := w.take(ctx)
	if b == nil {
		return false
	}
	made, err := w.write(ctx, next)

	w.mu.Lock()
	defer w.mu.Unlock()
	defer w.moved.Broadcast()
	if b.writing--; next.turn {
		b.writingTurns--
	}
	if made != nil {
		b.written = append(b.written, made)
	}
	if err != nil {
		// Which failure is told must not depend on timing, or status would never come to rest.
		err = fmt.Errorf("writing ClusterSummary %s: %w", client.ObjectKeyFromObject(next.result()), err)
		if b.failure == nil || err.Error() < b.failure.Error() {
			b.failure, b.culprit = err, next.cluster
		}
	} else if b.reported != nil && next.cluster == b.culprit {
		b.reported = nil
		w.failed(id)
	}
	if len(b.waiting) == 0 && b.writing == 0 {
		if fmt.Sprint(b.failure) != fmt.Sprint(b.reported) {
			w.failed(id)
		}
		b.waiting, b.reported = nil, b.failure
	}
	return true
}

// take waits for the change that is furthest back in the sweep. The backlog is nil if ctx ends first.
func (w *writer) take(ctx context.Context) (id fleet.ProfileID, first *backlog, _ change) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for ; ctx.Err() == nil; w.moved.Wait() {
		for candidate, b := range w.backlogs {
			if b.isReady() && (len(w.awaited) == 0 || b.waiting[0].at.lap == 0) && (first == nil || b.waiting[0].at.compare(first.waiting[0].at) < 0) {
				id, first = candidate, b
			}
		}
		if first == nil {
			continue
		}
		next := first.waiting[0]
		first.waiting[0], first.waiting = errand{}, first.waiting[1:]
		if first.writing++; next.turn {
			first.writingTurns++
		}
		w.sweep = slices.MaxFunc([]position{w.sweep, next.at}, position.compare)
		return id, first, next.change
	}
	return id, nil, change{}
}

// isReady has a slot given up before it is given away.
func (b *backlog) isReady() bool {
	return !b.stopped && len(b.waiting) > 0 && (!b.waiting[0].turn || b.writing == b.writingTurns)
}
