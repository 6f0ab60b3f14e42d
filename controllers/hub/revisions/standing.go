package revisions

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
)

// Stamp is all of a profile's own object that its revision depends on.
type Stamp struct {
	uid        types.UID
	generation int64
	identity   plan.Identity
	pinned     string
}

// StampOf returns a profile's Stamp.
func StampOf(profile configv1.AnyProfile) Stamp {
	identity, _ := fleet.IdentityOf(profile) // A bad one stalls the profile.
	return Stamp{
		uid: profile.GetUID(), generation: profile.GetGeneration(), identity: identity,
		pinned: profile.GetAnnotations()[capstanv1.PinnedRevisionAnnotation],
	}
}

// Standing is what a profile stands behind.
type Standing struct {
	// Latest is of its spec, Running is given to its clusters, and InUse are all that summaries may name.
	Latest, Running string
	InUse           []string

	// ClusterContent lists what has been frozen for clusters, whether or not their turns have come.
	ClusterContent []string

	// Sources tells when those of Latest have changed.
	Sources interface{ Stale() bool }
}

type published struct {
	Standing
	stamp Stamp
}

// OnPublish has a function called whenever a profile's revisions change.
func (l *Library) OnPublish(listener func(fleet.ProfileID)) {
	l.listeners = append(l.listeners, listener)
}

// Publish makes a profile's standing known, sooner than the cache could.
func (l *Library) Publish(profile configv1.AnyProfile, standing Standing) {
	id, next := fleet.ProfileIDOf(profile), published{standing, StampOf(profile)}
	l.mu.Lock()
	last := l.published[id]
	l.published[id] = next
	l.mu.Unlock()
	if last.stamp != next.stamp || last.Sources != next.Sources || last.Running != next.Running {
		for _, listener := range l.listeners {
			listener(id)
		}
	}
}

// standingOf falls back on the profile's status until the hub has looked at it.
func (l *Library) standingOf(profile configv1.AnyProfile) published {
	l.mu.Lock()
	defer l.mu.Unlock()
	if last, found := l.published[fleet.ProfileIDOf(profile)]; found && last.stamp.uid == profile.GetUID() {
		return last
	}
	status := profile.GetStatus()
	return published{Standing: Standing{
		Latest: status.Revision, Running: cmp.Or(status.RunningRevision, status.Revision), InUse: status.Rollout.RevisionsInUse,
	}}
}

// Current returns the id of a profile's latest revision, and whether that is known to be of its present spec and sources.
func (l *Library) Current(profile configv1.AnyProfile) (id string, upToDate bool) {
	standing := l.standingOf(profile)
	return standing.Latest, standing.stamp == StampOf(profile) && standing.Sources != nil && !standing.Sources.Stale()
}

// Running returns the id of the revision that a profile's clusters get when their turns come.
func (l *Library) Running(profile configv1.AnyProfile) string { return l.standingOf(profile).Running }

// Vouches reports whether a profile backs the revision and the content that its summary names.
func (l *Library) Vouches(profile configv1.AnyProfile, summary *configv1.ClusterSummary) bool {
	standing, id := l.standingOf(profile), summary.Spec.Revision
	return id != "" && (id == standing.Running || slices.Contains(standing.InUse, id)) && l.Owns(fleet.ProfileIDOf(profile), summary.Spec.ClusterContent)
}

// Needs returns the ids of the revisions and the clusters' content that a profile may yet give out.
func (l *Library) Needs(profile configv1.AnyProfile) (revisions, clusterContent []string) {
	standing, status := l.standingOf(profile), profile.GetStatus()
	revisions = []string{standing.Latest, standing.Running, status.Rollout.LastGoodRevision}
	if profile.GetNamespace() == "" {
		revisions = append(revisions, StampOf(profile).pinned)
	}
	for _, record := range status.History {
		revisions = append(revisions, record.Revision)
	}
	return revisions, standing.ClusterContent
}

// Forget is told of a profile that is gone.
func (l *Library) Forget(profile fleet.ProfileID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.published, profile)
}
