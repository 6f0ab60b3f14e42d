package fleetview

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/rollout"
)

// Outcome is how a rollout stands.
type Outcome int

// The values of Outcome.
const (
	InProgress Outcome = iota
	Succeeded
	Failed
)

// Progress is a rollout in one line.
type Progress struct {
	Outcome Outcome
	Line    string
}

const awaitingHub = "waiting for the hub to see the latest change"

// ProfileProgress tells how a profile's rollout stands. With skipSilent, it ends without the clusters that are paused or not ready.
func ProfileProgress(profile configv1.AnyProfile, skipSilent bool) Progress {
	status := profile.GetStatus()
	ready, counts := currentReady(status.Conditions, status.ObservedGeneration, profile.GetGeneration()), status.Clusters
	if ready == nil || rollout.HasUnseenRequest(profile) {
		return Progress{Line: awaitingHub}
	}
	healthy := fleet.Condition(status.Conditions, configv1.HealthyCondition)
	unfinished := counts.Matched - counts.Ready
	if skipSilent && counts.Ready > 0 && status.Progress.HaltedAt == "" && len(status.Progress.Updating) == 0 && (ready.Reason == configv1.ClustersNotReadyReason || ready.Reason == configv1.UndoneReason) {
		unfinished = counts.Provisioning + counts.Failed
	}

	switch {
	case slices.Contains([]string{
		configv1.FailedReason, configv1.InvalidSpecReason, configv1.UnsupportedReason,
		configv1.InvalidDependencyReason, configv1.RolledBackReason, configv1.RemovalHeldReason,
	}, ready.Reason):
		return Progress{Failed, ready.Message}
	case ready.Reason == configv1.UndoneReason && len(status.Failures) > 0:
		return Progress{Failed, fmt.Sprintf("%s failed: %s", rollout.Clusters(counts.Failed), status.Failures[0].Message)}
	// One that still waits for its turn may be about to be mended.
	case healthy.Reason == configv1.UnhealthyReason && counts.Waiting+counts.Provisioning == 0:
		return Progress{Failed, healthy.Message}
	case ready.Reason == configv1.DryRunReason, ready.Reason == configv1.NoMatchingClustersReason:
		return Progress{Succeeded, ready.Message}
	case unfinished > 0 || counts.Removing > 0 || counts.Matched == 0 || ready.Reason == configv1.PausedReason:
		return Progress{Line: describeWait(status, ready)}
	case healthy.Status == metav1.ConditionFalse:
		return Progress{Line: fmt.Sprintf("revision %s is provisioned; %s", status.RunningRevision, healthy.Message)}
	}
	line := fmt.Sprintf("revision %s is provisioned and healthy on %s", status.RunningRevision, rollout.Clusters(counts.Ready))
	if skipped := counts.Matched - counts.Ready; skipped > 0 {
		line += fmt.Sprintf(", and %d are paused or not ready", skipped)
	}
	if ready.Reason == configv1.UndoneReason {
		line += ", in place of " + status.Revision
	}
	return Progress{Succeeded, line}
}

func describeWait(status *configv1.ProfileStatus, ready *metav1.Condition) string {
	clauses := []string{ready.Message}
	if ready.Reason == configv1.UndoneReason {
		clauses[0] = fmt.Sprintf("%d of %s ready", status.Clusters.Ready, rollout.Clusters(status.Clusters.Matched))
	}
	if len(status.Progress.Updating) > 0 {
		clauses = append(clauses, "updating "+strings.Join(status.Progress.Updating, ", "))
	}
	if len(status.Progress.Skipped) > 0 {
		clauses = append(clauses, "skipped "+strings.Join(status.Progress.Skipped, ", "))
	}
	if status.RunningRevision == "" {
		return strings.Join(clauses, "; ")
	}
	return fmt.Sprintf("revision %s: %s", status.RunningRevision, strings.Join(clauses, "; "))
}

// PromotionProgress tells how far the latest change has come through a promotion's stages.
func PromotionProgress(promotion *configv1.ClusterPromotion, stages []configv1.AnyProfile) Progress {
	ready := currentReady(promotion.Status.Conditions, promotion.Status.ObservedGeneration, promotion.Generation)
	if ready == nil || slices.ContainsFunc(stages, rollout.HasUnseenRequest) {
		return Progress{Line: awaitingHub}
	}
	// A promotion learns of a change to content, or of a retry, from its stages.
	stands := func(outcome Outcome) func(configv1.AnyProfile) bool {
		return func(stage configv1.AnyProfile) bool { return ProfileProgress(stage, false).Outcome == outcome }
	}
	switch {
	case ready.Status == metav1.ConditionTrue && !slices.ContainsFunc(stages, stands(InProgress)) && !slices.ContainsFunc(stages, stands(Failed)):
		return Progress{Succeeded, ready.Message}
	case ready.Status == metav1.ConditionTrue:
		return Progress{Line: awaitingHub}
	case ready.Reason == configv1.FailedReason && isFailureAhead(&promotion.Status, ready):
		current := promotion.Status.Stages[currentStage(&promotion.Status)]
		return Progress{Line: fmt.Sprintf("stage %s: %s; with an earlier change, %s", current.Name, current.CurrentStatusDescription, ready.Message)}
	case ready.Reason == configv1.FailedReason || meta.IsStatusConditionTrue(promotion.Status.Conditions, configv1.StalledCondition):
		return Progress{Failed, ready.Message}
	default:
		return Progress{Line: ready.Message}
	}
}

func currentStage(status *configv1.ClusterPromotionStatus) int {
	return slices.IndexFunc(status.Stages, func(stage configv1.StageStatus) bool { return stage.Name == status.CurrentStageName })
}

// isFailureAhead reports whether a promotion has failed in a stage that the latest change, which may be the fix, has yet to reach.
func isFailureAhead(status *configv1.ClusterPromotionStatus, ready *metav1.Condition) bool {
	current := currentStage(status)
	return current >= 0 && slices.ContainsFunc(status.Stages[current+1:], func(stage configv1.StageStatus) bool {
		return strings.HasPrefix(ready.Message, "stage "+stage.Name+": ")
	})
}

// rolloutNotes says what a profile's Ready condition leaves out.
func rolloutNotes(profile configv1.AnyProfile) (notes []string) {
	status := profile.GetStatus()
	note := func(set bool, format string, args ...any) {
		if set {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	if i := slices.IndexFunc(status.History, func(record configv1.RevisionRecord) bool { return record.Revision == status.RunningRevision }); i >= 0 {
		record := status.History[i]
		note(true, "Revision %s (number %d): %s", record.Revision, record.Number, strings.Join(record.Changes, "; "))
	}
	pinned := profile.GetAnnotations()[capstanv1.PinnedRevisionAnnotation]
	note(pinned != "", "Pinned to the content of revision %s", pinned)
	note(status.HeldContent != "", "Content that is named per cluster has changed, and waits for the next promotion")
	note(status.ReconciliationSuspended, "Paused: %s", status.SuspensionReason)
	note(len(status.Progress.Updating) > 0, "Updating: %s", strings.Join(status.Progress.Updating, ", "))
	note(len(status.Progress.Skipped) > 0, "Skipped, being paused or not ready: %s", strings.Join(status.Progress.Skipped, ", "))
	note(status.Clusters.Waiting > 0, "Waiting for a turn: %s", rollout.Clusters(status.Clusters.Waiting))
	for _, held := range status.HeldRemovals[min(1, len(status.HeldRemovals)):] {
		note(true, "Also held, on %s: %s. To confirm: %s", rollout.Clusters(held.Count), strings.Join(held.Items, ", "), held.Command)
	}
	for _, conditionType := range []string{configv1.HealthyCondition, configv1.SourcesCurrentCondition} {
		if c := meta.FindStatusCondition(status.Conditions, conditionType); c != nil && c.Status == metav1.ConditionFalse {
			note(c.Reason != configv1.ProgressingReason || meta.IsStatusConditionTrue(status.Conditions, configv1.ReadyCondition), "%s: %s", c.Reason, c.Message)
		}
	}
	return notes
}
