package profile

import (
	"sync"
	"time"

	"capstan.dev/capstan/pkg/fleet"
)

// A reconcile looks at all of a profile's clusters, and is allowed about ten times what that takes.
const (
	timePerReconcile = 10 * time.Millisecond
	timePerCluster   = 200 * time.Microsecond
)

// schedule spaces out the reconciles that only take note of progress, so that their share of the
// hub is the same in a fleet of any size. On a quiet hub there is no wait. Its zero value is ready.
type schedule struct {
	mu    sync.Mutex
	slots map[fleet.ProfileID]time.Time
	// end is when the last slot does.
	end time.Time
}

// book returns the time until a profile's next slot, and gives it one if it has none.
func (s *schedule) book(id fleet.ProfileID, now time.Time, clusters func() int) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if slot := s.slots[id]; slot.After(now) {
		return slot.Sub(now)
	}
	if !s.end.After(now) {
		s.slots, s.end = map[fleet.ProfileID]time.Time{}, now
	}
	s.slots[id], s.end = s.end, s.end.Add(timePerReconcile+time.Duration(clusters())*timePerCluster)
	return s.slots[id].Sub(now)
}
