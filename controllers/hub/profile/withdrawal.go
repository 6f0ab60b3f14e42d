package profile

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/rollout"
	"capstan.dev/capstan/pkg/selection"
)

// settleTime is how long no further cluster must have left before any is withdrawn from, where
// the brake could act. A command that relabels a fleet is then weighed whole, before its first half is gone.
const settleTime = 2 * time.Second

// fate is what becomes of a leaver for now.
type fate int

const (
	// going is withdrawn from, or about to be.
	going fate = iota
	// staying waits for a confirmation, or for a pause to end.
	staying
	// predicted is kept by a dry run, which reports what would be removed.
	predicted
)

// withdrawal is the next step for a profile's leavers.
type withdrawal struct {
	// fates has one for each leaver.
	fates   []fate
	changes []change

	held    *configv1.HeldRemoval
	recent  []configv1.Withdrawals
	recheck time.Duration
}

// planWithdrawal also moves lastDeparture on, when it sees a cluster leave.
func planWithdrawal(profile configv1.AnyProfile, seen *observation, lastDeparture *time.Time, now time.Time) withdrawal {
	ruling := rule(profile, seen, now)
	if ruling.Grew {
		*lastDeparture = now
	}
	w := withdrawal{held: ruling.Held, recent: ruling.Recent, fates: make([]fate, len(seen.leavers))}
	if ruling.Held == nil && profile.GetDeletionTimestamp() == nil && len(seen.leavers) > 0 {
		w.recheck = max(settleTime-now.Sub(*lastDeparture), 0)
	}

	var marks, deletions []change
	for i, l := range seen.leavers {
		summary := l.summary
		mark := func(edit func(*configv1.ClusterSummarySpec)) {
			spec := summary.Spec
			if edit(&spec); !reconciling.Same(&spec, &summary.Spec) {
				marks = append(marks, change{cluster: l.cluster.ID, from: summary, edit: func(to *configv1.ClusterSummary) { to.Spec = spec }})
			}
		}
		switch {
		case selection.IsFrozen(profile):
			w.fates[i] = staying
		case isPredicted(profile, summary):
			w.fates[i] = predicted
			mark(seen.predictLeaving(summary))
		case ruling.Held != nil && summary.Spec.Rollout.Clearance == "" && selection.Uninstalls(profile, summary):
			w.fates[i] = staying
			mark(func(spec *configv1.ClusterSummarySpec) { spec.Leaving = true })
		case w.recheck > 0:
		case selection.NeedsClearance(profile, summary):
			mark(func(spec *configv1.ClusterSummarySpec) {
				spec.Leaving, spec.Rollout.Clearance = false, ruling.Clearance
			})
		case summary.DeletionTimestamp == nil && (l.neededBy == fleet.ProfileID{} || selection.IsAbandoned(profile, summary)):
			deletions = append(deletions, deletion(summary))
		}
	}
	// A confirmation names all of its summaries, so none goes until each is marked.
	if w.changes = marks; len(marks) == 0 {
		w.changes = deletions
	}
	return w
}

func rule(profile configv1.AnyProfile, seen *observation, now time.Time) rollout.Ruling {
	var departures []rollout.Departure
	for _, l := range seen.leavers {
		if selection.Uninstalls(profile, l.summary) {
			departures = append(departures, rollout.Departure{Cluster: l.cluster.ID, Summary: l.summary.UID, Clearance: l.summary.Spec.Rollout.Clearance})
		}
	}
	members := make([]fleet.ClusterID, len(seen.members))
	for i, m := range seen.members {
		members[i] = m.cluster.ID
	}
	return rollout.Brake(profile, departures, members, now)
}

// isPredicted reports whether a dry run has something to say about leaving a cluster.
func isPredicted(profile configv1.AnyProfile, summary *configv1.ClusterSummary) bool {
	return profile.GetSpec().SyncMode == configv1.SyncModeDryRun && profile.GetDeletionTimestamp() == nil &&
		summary.DeletionTimestamp == nil && liveRevision(summary) != ""
}

// predictLeaving gives a summary a revision that is a dry run, if it has none yet.
func (o *observation) predictLeaving(summary *configv1.ClusterSummary) func(*configv1.ClusterSummarySpec) {
	return func(spec *configv1.ClusterSummarySpec) {
		spec.Leaving, spec.Rollout.Clearance = true, ""
		if !isDryRun(summary) && o.latest != nil && o.spec.SyncMode == configv1.SyncModeDryRun {
			spec.Rollout = configv1.SummaryRollout{LiveRevision: summary.Spec.Revision}
			spec.Revision, spec.ClusterContent, spec.ClusterProfileSpec = o.decision.Running, "", o.spec
		}
	}
}

// dependantOf returns a profile that runs on a summary's cluster and depends on
// the summary's. One that it depends on in turn does not count, or neither could ever go.
func dependantOf(summary *configv1.ClusterSummary, neighbours []*configv1.ClusterSummary) fleet.ProfileID {
	own, _, _ := fleet.PairOf(summary)
	var dependants []fleet.ProfileID
	prerequisites := map[fleet.ProfileID][]fleet.ProfileID{}
	for _, other := range neighbours {
		id, _, genuine := fleet.PairOf(other)
		if !genuine || liveRevision(other) == "" {
			continue
		}
		if prerequisites[id] = prerequisitesOf(other); slices.Contains(prerequisites[id], own) {
			dependants = append(dependants, id)
		}
	}

	needed := sets.New[fleet.ProfileID]()
	for queue := []fleet.ProfileID{own}; len(queue) > 0; queue = queue[1:] {
		if !needed.Has(queue[0]) {
			needed.Insert(queue[0])
			queue = append(queue, prerequisites[queue[0]]...)
		}
	}
	var first fleet.ProfileID
	for _, id := range dependants {
		if !needed.Has(id) && (first.Name == "" || id.Name < first.Name) {
			first = id
		}
	}
	return first
}

// prerequisitesOf goes by the revision that a summary has, which may not be its profile's latest.
func prerequisitesOf(summary *configv1.ClusterSummary) []fleet.ProfileID {
	profile, _, _ := fleet.PairOf(summary)
	return profile.Prerequisites(&summary.Spec.ClusterProfileSpec)
}
