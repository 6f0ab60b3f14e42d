package profile

import (
	"time"

	"golang.org/x/time/rate"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

// Taking an edit up has all of a profile's status written, which costs by the clusters that it lists.
// A budget for those keeps edits to many large profiles from taking all of the API server.
const (
	editedClustersPerSecond = 2500
	editedClustersBurst     = 3 * maxMatchingClusters

	// largeProfile is the number of clusters from which a write of status keeps the API server busy for tens of milliseconds.
	largeProfile = 100
)

func newEditBudget() *rate.Limiter {
	return rate.NewLimiter(editedClustersPerSecond, editedClustersBurst)
}

func isLarge(status *configv1.ProfileStatus) bool {
	return len(status.MatchingClusters) >= largeProfile
}

// takesUpEdit reports whether a new status is a profile's first for its spec, or for a revision.
func takesUpEdit(profile configv1.AnyProfile, status configv1.ProfileStatus) bool {
	before := profile.GetStatus()
	return profile.GetDeletionTimestamp() == nil && (before.ObservedGeneration != status.ObservedGeneration || before.Revision != status.Revision)
}

// ticket is a write of status that has been paid for. It is zero if there is none.
type ticket struct{ due time.Time }

// wait pays for a write unless that has been done, and is not positive if it may be made now.
func (t *ticket) wait(budget *rate.Limiter, cost int, now time.Time) time.Duration {
	if t.due.IsZero() {
		t.due = now.Add(budget.ReserveN(now, cost).DelayFrom(now))
	}
	return t.due.Sub(now)
}

// wrote is told of every write of status.
func (t *ticket) wrote(now time.Time) {
	if !t.due.After(now) {
		t.due = time.Time{}
	}
}
