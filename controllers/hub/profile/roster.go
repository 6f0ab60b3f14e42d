package profile

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/rollout"
	"capstan.dev/capstan/pkg/selection"
)

// roster pairs a profile's clusters with its summaries. Each list is sorted.
type roster struct {
	// members are those that it is for. If its selector cannot be read, they are those that it had.
	members []member

	// leavers have a summary, and are no members.
	leavers []leaver

	// strays are the summaries of no living cluster. Deleting them orders nothing.
	strays []*configv1.ClusterSummary

	// undecided counts the clusters that may yet become members.
	undecided int
}

type member struct {
	cluster *fleet.Cluster

	// summary is nil if there is none. There cannot be one yet while nameTaken, by an earlier cluster's.
	summary   *configv1.ClusterSummary
	nameTaken bool
}

type leaver struct {
	cluster *fleet.Cluster
	summary *configv1.ClusterSummary

	// neededBy is a profile that still depends on this one there, if any does.
	neededBy fleet.ProfileID
}

// newRoster is given the clusters in order.
func newRoster(id fleet.ProfileID, clusters []*fleet.Cluster, summaries []*configv1.ClusterSummary, judge func(*fleet.Cluster, *configv1.ClusterSummary) selection.Verdict) (r roster) {
	unpaired := make(map[client.ObjectKey]*configv1.ClusterSummary, len(summaries))
	for _, summary := range summaries {
		unpaired[client.ObjectKeyFromObject(summary)] = summary
	}
	r.members = slices.Grow(r.members, len(summaries))
	for _, cluster := range clusters {
		if cluster.Deleting() {
			continue
		}
		key := fleet.SummaryKey(id, cluster.ID)
		m := member{cluster: cluster, summary: unpaired[key]}
		if m.nameTaken = m.summary != nil && m.summary.Spec.ClusterUID != cluster.Object.GetUID(); m.nameTaken {
			m.summary = nil
		} else {
			delete(unpaired, key)
		}
		switch verdict := judge(cluster, m.summary); {
		case verdict == selection.Wanted || verdict == selection.Undecided && m.summary != nil:
			r.members = append(r.members, m)
		case verdict == selection.Undecided:
			r.undecided++
		case m.summary != nil:
			r.leavers = append(r.leavers, leaver{cluster: cluster, summary: m.summary})
		}
	}
	for _, summary := range unpaired {
		r.strays = append(r.strays, summary)
	}
	slices.SortFunc(r.strays, func(a, b *configv1.ClusterSummary) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return r
}

// member returns the one of a cluster, which must be there.
func (r roster) member(id fleet.ClusterID) member {
	i, _ := slices.BinarySearchFunc(r.members, id, func(m member, id fleet.ClusterID) int { return m.cluster.ID.Compare(id) })
	return r.members[i]
}

// standing returns a member as a rollout sees it, under a revision of the given mode.
func (m member) standing(profile configv1.AnyProfile, mode configv1.SyncMode) rollout.Member {
	// A window that closes on a broken cluster must not pass its slot on.
	setAside := selection.IsSuspended(profile, m.summary) || m.cluster.Frozen() && m.cluster.Window.IsOpen()
	standing := rollout.Member{
		ID: m.cluster.ID, Labels: m.cluster.Labels, Silent: !m.cluster.Ready && !isDown(m.cluster),
		Paused: setAside || m.cluster.Frozen(), SetAside: setAside,
	}
	if m.summary == nil {
		return standing
	}
	spec := &m.summary.Spec
	standing.Joined, standing.Record = m.summary.CreationTimestamp.Time, spec.Rollout
	standing.Record.Clearance = ""
	if isBacked(profile, m.summary) {
		standing.Version, standing.Final, standing.DryRun = versionOf(m.summary), isFinal(mode, m.summary), isDryRun(m.summary)
		standing.Health, standing.Trouble = m.health()
	}
	return standing
}

// standsTheSame reports whether two readings of a cluster, which may be nil, make the same member, but for its labels.
// A cluster with a window never does: that may have just opened, which both readings would show.
func standsTheSame(before, after *fleet.Cluster) bool {
	return before != nil && after != nil && before.Agent == after.Agent && before.Object.GetUID() == after.Object.GetUID() &&
		before.Deleting() == after.Deleting() && before.Frozen() == after.Frozen() && before.Window.Opens.IsZero() && after.Window.Opens.IsZero()
}

// health believes a summary only about its very version, which a later generation still has once its turn has passed.
func (m member) health() (rollout.Health, string) {
	passed := m.summary.Spec.Rollout.Turn == configv1.TurnPassed
	if !isObserved(m.summary) && !passed {
		return rollout.Unsettled, "the hub has not rendered it"
	}
	conditions := m.summary.Status.Conditions
	ready, healthy := fleet.Condition(conditions, configv1.ReadyCondition), fleet.Condition(conditions, configv1.HealthyCondition)
	switch provisioned := ready.Status == metav1.ConditionTrue; {
	case ready.Reason == configv1.FailedReason:
		return rollout.Broken, ready.Message
	// Until the version is provisioned, Healthy may be speaking of the one before it.
	case healthy.Reason == configv1.UnhealthyReason && (provisioned || passed):
		return rollout.Broken, healthy.Message
	case isDown(m.cluster) && !m.wasDownBeforeItsTurn():
		return rollout.Broken, m.cluster.NotReady
	case !m.cluster.Ready:
		return rollout.Unsettled, m.cluster.NotReady
	case !provisioned:
		return rollout.Unsettled, ready.Message
	case healthy.Status != metav1.ConditionTrue:
		return rollout.Unsettled, healthy.Message
	default:
		return rollout.Good, ""
	}
}

// isDown reports whether a cluster fails its own liveness checks. Its agent still takes a fix.
func isDown(cluster *fleet.Cluster) bool {
	return cluster.ReadyReason() == libv1.LivenessCheckFailedReason
}

// wasDownBeforeItsTurn gives a fix until its deadline to bring a cluster back.
func (m member) wasDownBeforeItsTurn() bool {
	record, down := m.summary.Spec.Rollout, fleet.Condition(m.cluster.Agent.Status.Conditions, capstanv1.ReadyCondition)
	return record.Turn == configv1.TurnUpdating && record.Since != nil && !down.LastTransitionTime.After(record.Since.Time)
}

// isBacked reports whether the profile has given a summary its revision. A status that lists none has been lost, or is not written yet.
func isBacked(profile configv1.AnyProfile, summary *configv1.ClusterSummary) bool {
	inUse := profile.GetStatus().Rollout.RevisionsInUse
	return summary.Spec.Revision != "" && (len(inUse) == 0 || slices.Contains(inUse, summary.Spec.Revision))
}

// isFinal reports whether a OneTime summary keeps the revision that it has. One
// that has failed before it was ever deployed does not, or a mistake in it could never be mended.
func isFinal(mode configv1.SyncMode, summary *configv1.ClusterSummary) bool {
	return mode == configv1.SyncModeOneTime && summary.Spec.ClusterProfileSpec.SyncMode == configv1.SyncModeOneTime &&
		!slices.ContainsFunc(summary.Status.FeatureSummaries, func(f configv1.FeatureSummary) bool {
			return f.Status == configv1.FeatureFailed && f.LastAppliedTime == nil
		})
}

func isDryRun(summary *configv1.ClusterSummary) bool {
	return summary.Spec.ClusterProfileSpec.SyncMode == configv1.SyncModeDryRun
}

func isObserved(summary *configv1.ClusterSummary) bool {
	return summary.Status.ObservedGeneration == summary.Generation
}

func versionOf(summary *configv1.ClusterSummary) rollout.Version {
	return rollout.Version{Revision: summary.Spec.Revision, Content: summary.Spec.ClusterContent}
}

// liveRevision returns what a summary has put on its cluster, or "" if that is nothing.
func liveRevision(summary *configv1.ClusterSummary) string {
	if isDryRun(summary) {
		return summary.Spec.Rollout.LiveRevision
	}
	return summary.Spec.Revision
}
