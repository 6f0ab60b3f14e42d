package delivery

import (
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/selection"
)

// Each render that has come buys the next one gatherStep, up to maxGatherGap. None waits longer than maxGatherTime.
const (
	gatherStep    = 40 * time.Millisecond
	maxGatherGap  = 500 * time.Millisecond
	maxGatherTime = 2 * time.Second
)

// gathering holds a Plan back while renders that are known to be on their way keep coming, so that they share one write.
type gathering struct {
	awaited sets.Set[plan.Profile]

	// count have come since the last Plan was composed, from first to last.
	count       int
	first, last time.Time
}

func (g *gathering) arrived(profile plan.Profile, now time.Time) {
	if g.count == 0 {
		g.first = now
	}
	g.count, g.last = g.count+1, now
	g.awaited.Delete(profile)
}

// remaining is not positive if the Plan is to be composed now.
func (g *gathering) remaining(now time.Time) time.Duration {
	if g.count == 0 || len(g.awaited) == 0 {
		return 0
	}
	gap := min(time.Duration(g.count)*gatherStep, maxGatherGap)
	return min(g.last.Add(gap).Sub(now), g.first.Add(maxGatherTime).Sub(now))
}

// isAwaited reports whether a share's render, or the deletion of its summary, is on its way.
func (s share) isAwaited() bool {
	return s.pending || s.verdict == selection.Unwanted && s.hasSummary && s.withdrawal == nil && !s.paused
}

// gatherFor returns how much longer the Plan waits for the renders that were awaited when it was last looked at.
func (b *Box) gatherFor() time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.gathering.remaining(time.Now())
}

// await is gatherFor once the shares have been judged anew, from the given renders.
func (b *Box) await(shares []share, renders map[plan.Profile]*Render) time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	awaited := sets.New[plan.Profile]()
	for _, s := range shares {
		if s.isAwaited() && b.renders[s.profile] == renders[s.profile] {
			awaited.Insert(s.profile)
		}
	}
	b.gathering.awaited = awaited
	wait := b.gathering.remaining(time.Now())
	if wait <= 0 {
		b.gathering.count = 0
	}
	return wait
}
