package summary

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/delivery"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/render"
)

const awaitingFetch = "a chart or source that the hub is fetching"

// deploymentStatus believes the agent only about the very hash that was rendered.
func deploymentStatus(p pair, outcomes []outcome, progress delivery.Progress, key content.Key) configv1.ClusterSummaryStatus {
	status := newStatus(p)
	answered := true
	for _, o := range outcomes {
		published, reported := progress.Entry.Feature(o.id), progress.Reported[o.id]
		delivered := published != nil && published.Hash == o.hash()
		feature := configv1.FeatureSummary{
			FeatureID: o.id, Status: configv1.FeatureProvisioning, Hash: o.sealedHash(key),
			LastAppliedTime: cmp.Or(reported.AppliedAt, o.onHub.AppliedAt), Drift: slices.Concat(reported.Drift, driftOnHub(o.onHub)),
		}

		switch {
		case errors.Is(o.err, render.ErrPending):
			feature.Awaiting = []string{awaitingFetch}
		case o.err != nil:
			fail(&feature, reasonOf(o.err), o.err.Error())
		case o.waitsForHub():
			adoptFromHub(&feature, o.onHub, configv1.FeatureProvisioning)
		case !delivered && progress.WriteErr != "":
			fail(&feature, plan.ReasonDeliveryFailed, progress.WriteErr)
		case delivered && reported.Hash == o.hash():
			adopt(&feature, reported)
		case !o.used && reported.AppliedAt == nil:
			// It has most likely never had anything, but the agent has yet to say so.
			answered = false
			continue
		case !o.used:
			feature.Status = configv1.FeatureRemoving
		}
		if o.used || feature.Status != configv1.FeatureProvisioned {
			status.FeatureSummaries = append(status.FeatureSummaries, feature)
		}
	}
	status.HelmReleaseSummaries = releaseSummaries(progress.Reported[configv1.FeatureHelm].Releases)
	status.Dependencies = dependencies(progress)

	ready := readiness(status, p.cluster)
	if ready.Status == metav1.ConditionTrue && !answered {
		ready = reconciling.NotReady(configv1.ProvisioningReason, cmp.Or(status.SuspensionReason, "waiting for the agent's answer"))
	}
	reconciling.SetConditions(&status.Conditions, p.summary.Generation, ready, outstandingDrift(status.FeatureSummaries))
	reconciling.SetCondition(&status.Conditions, configv1.HealthyCondition, status.ObservedGeneration, healthiness(p.cluster, outcomes, progress))
	return status
}

// waitingStatus is that of a summary that has been given no revision yet.
func waitingStatus(p pair) configv1.ClusterSummaryStatus {
	status, ready := newStatus(p), reconciling.NotReady(configv1.ProvisioningReason, "waiting for its turn")
	if !p.cluster.Ready {
		ready = silence(p.cluster)
	}
	reconciling.SetConditions(&status.Conditions, p.summary.Generation, ready, "")
	meta.RemoveStatusCondition(&status.Conditions, configv1.HealthyCondition)
	return status
}

// sealedHash covers both halves of a feature, and cannot confirm a guess at either.
func (o outcome) sealedHash(key content.Key) []byte {
	switch {
	case o.remote == nil:
		return nil
	case o.local != nil && len(o.local.Parts) > 0:
		return key.Seal(o.remote.Hash + o.local.Hash)
	default:
		return key.Seal(o.remote.Hash)
	}
}

func newStatus(p pair) configv1.ClusterSummaryStatus {
	suspended := p.suspension()
	return configv1.ClusterSummaryStatus{
		ReconciliationSuspended: suspended != "", SuspensionReason: suspended,
		ObservedGeneration: p.summary.Generation, Revision: p.summary.Spec.Revision, Conditions: slices.Clone(p.summary.Status.Conditions),
	}
}

// dependencies prefers the agent's word, which has the causes, and is what the features really wait for.
func dependencies(progress delivery.Progress) string {
	if progress.Entry == nil || len(progress.Entry.DependsOn) == 0 || progress.Entry.DryRun {
		return ""
	}
	awaited := awaitedProfiles(progress)
	if len(awaited) == 0 {
		for _, prerequisite := range progress.Unmet {
			awaited = append(awaited, notProvisioned(prerequisite))
		}
	}
	if len(awaited) == 0 {
		return "all prerequisites are provisioned"
	}
	return waitingFor(awaited)
}

func notProvisioned(prerequisite plan.Profile) string {
	return prerequisite.String() + ": not provisioned"
}

func awaitedProfiles(progress delivery.Progress) (awaited []string) {
	for _, reported := range progress.Reported {
		awaited = append(awaited, reported.AwaitedProfiles...)
	}
	slices.Sort(awaited)
	return slices.Compact(awaited)
}

func waitingFor(awaited []string) string {
	return plan.Clip("waiting for "+strings.Join(awaited, "; "), plan.MaxMessage)
}

func adopt(feature *configv1.FeatureSummary, reported plan.FeatureReport) {
	feature.Status, feature.Awaiting, feature.ConsecutiveFailures = reported.Status, reported.Awaiting, max(0, reported.Failures)
	if reported.Status == configv1.FeatureFailed {
		fail(feature, reported.Reason, reported.Message)
	}
}

// adoptFromHub is adopt for Local items that are not done. Until they fail, the feature is busy as given.
func adoptFromHub(feature *configv1.FeatureSummary, state plan.FeatureReport, busy configv1.FeatureStatus) {
	if state.Status != configv1.FeatureFailed {
		state.Status = busy
	}
	if state.Status != configv1.FeatureFailed && len(state.Awaiting) == 0 {
		state.Awaiting = []string{"its items on the hub"}
	}
	state.Message, state.Awaiting = onTheHub+state.Message, state.Awaiting[:min(len(state.Awaiting), plan.MaxListed)]
	adopt(feature, state)
}

func fail(feature *configv1.FeatureSummary, reason, message string) {
	feature.Status, feature.FailureReason, feature.FailureMessage = configv1.FeatureFailed, reason, plan.Clip(message, plan.MaxMessage)
}

func reasonOf(err error) string {
	if lasting, ok := errors.AsType[*render.Error](err); ok {
		return lasting.Reason
	}
	return plan.ReasonRenderFailed
}

func releaseSummaries(releases []plan.ReleaseReport) (summaries []configv1.HelmReleaseSummary) {
	for _, release := range releases {
		summary := configv1.HelmReleaseSummary{
			ReleaseName: release.Name, ReleaseNamespace: release.Namespace, ChartName: release.Chart, ChartVersion: release.Version,
			Status: configv1.HelmReleaseManaging, FailureMessage: release.Message, Warning: release.Warning,
		}
		if release.Conflict {
			summary.Status, summary.ConflictMessage, summary.FailureMessage = configv1.HelmReleaseConflict, release.Message, ""
		}
		summaries = append(summaries, summary)
	}
	return summaries
}

// readiness puts a failure first, since it needs a person whether or not the cluster is silent.
func readiness(status configv1.ClusterSummaryStatus, cluster *fleet.Cluster) metav1.Condition {
	var unfinished []string
	reason := configv1.RemovingReason
	for _, feature := range status.FeatureSummaries {
		switch feature.Status {
		case configv1.FeatureFailed:
			return reconciling.NotReady(configv1.FailedReason, fmt.Sprintf("%s: %s", feature.FeatureID, feature.FailureMessage))
		case configv1.FeatureProvisioned, configv1.FeatureDryRun:
			continue
		case configv1.FeatureProvisioning:
			reason = configv1.ProvisioningReason
		}
		text := fmt.Sprintf("%s is %s", feature.FeatureID, strings.ToLower(string(feature.Status)))
		if len(feature.Awaiting) > 0 {
			text += ", waiting for " + strings.Join(feature.Awaiting, "; ")
		}
		unfinished = append(unfinished, text)
	}
	switch {
	case !cluster.Ready:
		return silence(cluster)
	case len(unfinished) > 0 && status.ReconciliationSuspended:
		return reconciling.NotReady(reason, status.SuspensionReason)
	case len(unfinished) > 0:
		return reconciling.NotReady(reason, strings.Join(unfinished, ". "))
	default:
		return metav1.Condition{Status: metav1.ConditionTrue, Reason: configv1.ProvisionedReason, Message: "all features are provisioned"}
	}
}
