package profile

import (
	"time"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

const (
	// expediteFor covers the time for which a withdrawal settles, and in which each of the cluster's other profiles decides again.
	expediteFor = 2 * time.Minute

	// The sweep gives way for at most giveWayFor, and once in giveWayInterval, so it keeps most of its time whatever happens to clusters.
	giveWayFor      = time.Second
	giveWayInterval = 4 * time.Second
)

// lane is one profile's changes for a cluster, or with everyProfile those of all. With someCluster it says that the profile has a lane.
type lane struct {
	profile fleet.ProfileID
	cluster fleet.ClusterID
}

var (
	everyProfile fleet.ProfileID
	someCluster  fleet.ClusterID
)

func (w *writer) expedite(profile fleet.ProfileID, cluster fleet.ClusterID) {
	w.expedited.Set(lane{profile, cluster}, true, expediteFor)
	w.expedited.Set(lane{profile, someCluster}, true, expediteFor)
}

func (w *writer) isExpedited(profile fleet.ProfileID, cluster fleet.ClusterID) bool {
	_, own := w.expedited.Get(lane{profile, cluster})
	_, all := w.expedited.Get(lane{everyProfile, cluster})
	return own || all
}

// hasLane reports whether some cluster has lately been waiting for a profile.
func (w *writer) hasLane(profile fleet.ProfileID) bool {
	_, found := w.expedited.Get(lane{profile, someCluster})
	return found
}

// giveWay holds the sweep until a lane's summary has a status. Being written first is not enough:
// a Plan, a Report and a status follow, and the sweep keeps the API server too busy to be quick with any.
func (w *writer) giveWay(to lane) {
	if !w.givingWay.Allow() {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.awaited.Insert(to)
	time.AfterFunc(giveWayFor, func() { w.landed(to) })
}

// mustGiveWay reports whether a profile is to put its reconcile off as the sweep does. One that is small, or is itself being waited for, is not.
func (w *writer) mustGiveWay(profile configv1.AnyProfile) bool {
	if w.hasLane(fleet.ProfileIDOf(profile)) || !isLarge(profile.GetStatus()) {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for l := range w.awaited {
		if !w.isExpedited(everyProfile, l.cluster) {
			return true
		}
	}
	return false
}

// landed ends giveWay, if that was for this lane.
func (w *writer) landed(l lane) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.awaited.Has(l) {
		w.awaited.Delete(l)
		w.moved.Broadcast()
	}
}
