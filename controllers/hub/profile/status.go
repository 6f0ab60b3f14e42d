package profile

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/rollout"
	"capstan.dev/capstan/pkg/selection"
)

// However many clusters there are, and however they fail, status stays small.
const (
	maxFailureGroups    = 5
	maxSampledClusters  = 5
	maxNamedInProgress  = 20
	maxMatchingClusters = 1000
)

// rollUp counts a cluster as ready only on its summary's word about the version that it should have.
func rollUp(profile configv1.AnyProfile, seen *observation) configv1.ProfileStatus {
	status, t := decisions(profile, seen), count(profile, seen)
	status.ObservedGeneration, status.ObservedPromotion = profile.GetGeneration(), profile.GetAnnotations()[capstanv1.PromotedAnnotation]
	status.ObservedRequests = rollout.RequestsOf(profile)
	listed := seen.members[:min(len(seen.members), maxMatchingClusters)]
	status.MatchingClusters = slices.Grow(status.MatchingClusters, len(listed))
	for _, m := range listed {
		status.MatchingClusters = append(status.MatchingClusters, m.cluster.ID.Reference())
	}
	status.Clusters, status.Failures, status.Progress = t.counts, t.failures[:min(len(t.failures), maxFailureGroups)], t.progress
	status.ReadyClusters = fmt.Sprintf("%d/%d", t.counts.Ready, t.counts.Matched)
	if status.ReconciliationSuspended = selection.IsFrozen(profile); rollout.IsPaused(profile) {
		status.SuspensionReason = "the profile has the annotation " + configv1.ProfilePausedAnnotation
	} else if status.ReconciliationSuspended {
		status.SuspensionReason = "the profile has the annotation " + configv1.ClusterPausedAnnotation
	}

	status.Conditions = slices.Clone(profile.GetStatus().Conditions)
	drift := ""
	if t.counts.Drifted > 0 {
		drift = fmt.Sprintf("drift is outstanding on %s; %s", rollout.Clusters(t.counts.Drifted), t.drifted)
	}
	ready, held := obstacle(profile, seen, &status, t)
	if !held {
		ready = t.readiness(seen)
	}
	reconciling.SetConditions(&status.Conditions, profile.GetGeneration(), ready, drift)
	setCondition(&status, configv1.HealthyCondition, profile.GetSpec().SyncMode != configv1.SyncModeDryRun, t.health())
	if len(seen.outages) > 0 || seen.latest != nil && !seen.polling {
		outage := reconciling.NotReady(plan.ReasonFetchFailed, strings.Join(seen.outages, "; "))
		setCondition(&status, configv1.SourcesCurrentCondition, len(seen.outages) > 0, outage)
	}
	return status
}

func setCondition(status *configv1.ProfileStatus, conditionType string, present bool, c metav1.Condition) {
	if !present {
		meta.RemoveStatusCondition(&status.Conditions, conditionType)
		return
	}
	reconciling.SetCondition(&status.Conditions, conditionType, status.ObservedGeneration, c)
}

// decisions returns the part of status that later decisions rest on. What could not be decided now stays as it was.
func decisions(profile configv1.AnyProfile, seen *observation) configv1.ProfileStatus {
	before := profile.GetStatus()
	status := configv1.ProfileStatus{
		Revision: before.Revision, RunningRevision: before.RunningRevision, Rollout: before.Rollout, History: before.History,
		HeldContent: before.HeldContent, HeldRemovals: before.HeldRemovals, RecentWithdrawals: before.RecentWithdrawals,
	}
	if seen.problem != nil {
		return status
	}

	status.HeldRemovals, status.RecentWithdrawals = nil, seen.withdrawal.recent
	drops := seen.decision.Held
	if seen.latest != nil {
		status.Revision, status.RunningRevision, status.HeldContent = seen.latest.id, seen.decision.Running, seen.decision.HeldContent
		status.Rollout, status.History = seen.decision.Rollout, seen.decision.History
		status.Rollout.RevisionsInUse = revisionsInUse(profile, seen)
	} else if i := slices.IndexFunc(before.HeldRemovals, func(held configv1.HeldRemoval) bool {
		return held.Reason == configv1.HeldForItems && profile.GetDeletionTimestamp() == nil
	}); i >= 0 {
		drops = &before.HeldRemovals[i]
	}
	for _, held := range []*configv1.HeldRemoval{seen.withdrawal.held, drops} {
		if held != nil {
			status.HeldRemovals = append(status.HeldRemovals, *held)
		}
	}
	return status
}

// revisionsInUse lets a revision go only once no summary names it, since a write may fail.
func revisionsInUse(profile configv1.AnyProfile, seen *observation) []string {
	inUse := sets.New(seen.decision.Running)
	note := func(summary *configv1.ClusterSummary) {
		if summary != nil && isBacked(profile, summary) {
			inUse.Insert(summary.Spec.Revision)
		}
	}
	for _, m := range seen.members {
		note(m.summary)
	}
	for _, l := range seen.leavers {
		note(l.summary)
	}
	return sets.List(inUse)
}

// decisionsMoved reports whether a new status has something that summaries must not get ahead of.
func decisionsMoved(before, after configv1.ProfileStatus) bool {
	essence := func(status configv1.ProfileStatus) configv1.ProfileStatus {
		essential := configv1.ProfileStatus{
			Revision: status.Revision, RunningRevision: status.RunningRevision, Rollout: status.Rollout, History: status.History,
		}
		essential.Rollout.RevisionsInUse = nil
		for _, held := range status.HeldRemovals {
			essential.HeldRemovals = append(essential.HeldRemovals, configv1.HeldRemoval{Reason: held.Reason})
		}
		return essential
	}
	return !equality.Semantic.DeepEqual(essence(before), essence(after))
}

// onlyCountsMoved reports whether a new status tells nothing but how far along things are.
func onlyCountsMoved(before, after configv1.ProfileStatus) bool {
	unfinished := false
	for _, conditionType := range []string{configv1.ReadyCondition, configv1.HealthyCondition} {
		was, is := fleet.Condition(before.Conditions, conditionType), fleet.Condition(after.Conditions, conditionType)
		if was.Reason != is.Reason {
			return false
		}
		unfinished = unfinished || is.Status != metav1.ConditionTrue
	}
	return unfinished && before.ObservedGeneration == after.ObservedGeneration &&
		before.ObservedPromotion == after.ObservedPromotion && before.ObservedRequests == after.ObservedRequests
}

// badNews describes a stall, or the failures, that the earlier status did not have.
func badNews(before, after configv1.ProfileStatus) (reason, news string) {
	was, stalled := fleet.Condition(before.Conditions, configv1.StalledCondition), fleet.Condition(after.Conditions, configv1.StalledCondition)
	// A hold that gains clusters is one piece of news.
	if stalled.Message != was.Message && (stalled.Reason != configv1.RemovalHeldReason || was.Reason != stalled.Reason) {
		return stalled.Reason, plan.Clip(stalled.Message, reconciling.MaxEventNote)
	}
	var fresh []string
	for _, group := range after.Failures {
		known := slices.IndexFunc(before.Failures, func(known configv1.FailureGroup) bool { return sameCause(known, group) })
		if known < 0 || slices.ContainsFunc(group.Clusters, func(cluster string) bool { return !slices.Contains(before.Failures[known].Clusters, cluster) }) &&
			group.Count > before.Failures[known].Count {
			fresh = append(fresh, describe(group))
		}
	}
	return configv1.FailedReason, plan.Clip(strings.Join(fresh, "; "), reconciling.MaxEventNote)
}
