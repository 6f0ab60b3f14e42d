package summary

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/delivery"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/render"
)

// deploymentStatus believes the agent only about the very hash that was rendered.
func deploymentStatus(summary *configv1.ClusterSummary, cluster *fleet.Cluster, outcomes []outcome, progress delivery.Progress, key content.Key) configv1.ClusterSummaryStatus {
	status := newStatus(summary, cluster)
	answered := true
	for _, o := range outcomes {
		published, reported := progress.Entry.Feature(o.id), progress.Reported[o.id]
		delivered := o.err == nil && published != nil && published.Hash == o.hash
		feature := configv1.FeatureSummary{
			FeatureID: o.id, Status: configv1.FeatureProvisioning, LastAppliedTime: reported.AppliedAt, Drift: reported.Drift,
		}
		if o.hash != "" {
			feature.Hash = key.Seal(o.hash)
		}

		switch {
		case errors.Is(o.err, render.ErrPending):
			feature.Awaiting = []string{"the chart, which the hub is fetching"}
		case o.err != nil:
			fail(&feature, reasonOf(o.err), o.err.Error())
		case !delivered && progress.WriteErr != "":
			fail(&feature, plan.ReasonDeliveryFailed, progress.WriteErr)
		case delivered && reported.Hash == o.hash:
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

	ready := readiness(status, cluster)
	if ready.Status == metav1.ConditionTrue && !answered {
		ready = reconciling.NotReady(configv1.ProvisioningReason, "waiting for the agent's answer")
	}
	reconciling.SetConditions(&status.Conditions, summary.Generation, ready, outstandingDrift(status.FeatureSummaries))
	return status
}

func removalStatus(summary *configv1.ClusterSummary, cluster *fleet.Cluster, progress delivery.Progress) configv1.ClusterSummaryStatus {
	status := newStatus(summary, cluster)
	id := delivery.WithdrawalID(summary)
	for _, featureID := range plan.FeatureIDs {
		feature := configv1.FeatureSummary{FeatureID: featureID, Status: configv1.FeatureRemoving}
		reported, held := progress.Reported[featureID]
		switch {
		case reported.Hash == id:
			adopt(&feature, reported)
		case !held || !slices.ContainsFunc(summary.Status.FeatureSummaries, func(f configv1.FeatureSummary) bool { return f.FeatureID == featureID }):
			continue
		case progress.WriteErr != "":
			fail(&feature, plan.ReasonDeliveryFailed, progress.WriteErr)
		}
		status.FeatureSummaries = append(status.FeatureSummaries, feature)
	}
	status.HelmReleaseSummaries = releaseSummaries(progress.Reported[configv1.FeatureHelm].Releases)

	ready := readiness(status, cluster)
	if ready.Status == metav1.ConditionTrue {
		ready = reconciling.NotReady(configv1.RemovingReason, "waiting for the agent's answer")
	}
	reconciling.SetConditions(&status.Conditions, summary.Generation, ready, "")
	return status
}

// suspension says why the summary's share of the Plan is not being changed, if that is so.
func suspension(summary *configv1.ClusterSummary, cluster *fleet.Cluster) string {
	switch {
	case cluster.Problem != nil:
		return "the cluster is frozen: " + cluster.Problem.Message
	case cluster.Paused != "":
		return "the cluster is paused: " + cluster.Paused
	case delivery.IsPaused(summary):
		return "the summary has the annotation " + configv1.ClusterPausedAnnotation
	default:
		return ""
	}
}

func newStatus(summary *configv1.ClusterSummary, cluster *fleet.Cluster) configv1.ClusterSummaryStatus {
	suspended := suspension(summary, cluster)
	return configv1.ClusterSummaryStatus{
		ReconciliationSuspended: suspended != "", SuspensionReason: suspended,
		ObservedGeneration: summary.Generation, Revision: summary.Spec.Revision, Conditions: slices.Clone(summary.Status.Conditions),
	}
}

func adopt(feature *configv1.FeatureSummary, reported plan.FeatureReport) {
	feature.Status, feature.Awaiting = reported.Status, reported.Awaiting
	if reported.Status == configv1.FeatureFailed {
		fail(feature, reported.Reason, reported.Message)
	}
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
			Status: configv1.HelmReleaseManaging, FailureMessage: release.Message,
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
		case configv1.FeatureProvisioned:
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
		return metav1.Condition{Status: metav1.ConditionUnknown, Reason: configv1.ClusterNotReadyReason, Message: "the cluster is not ready: " + cluster.NotReady}
	case len(unfinished) > 0 && status.ReconciliationSuspended:
		return reconciling.NotReady(reason, status.SuspensionReason)
	case len(unfinished) > 0:
		return reconciling.NotReady(reason, strings.Join(unfinished, ". "))
	default:
		return metav1.Condition{Status: metav1.ConditionTrue, Reason: configv1.ProvisionedReason, Message: "all features are provisioned"}
	}
}

func outstandingDrift(features []configv1.FeatureSummary) string {
	return describeDrift(features, func(_ configv1.FeatureID, d configv1.ObjectDrift) bool { return d.State != configv1.DriftRepaired })
}

// newDrift describes the findings that the earlier status did not have.
func newDrift(before, after configv1.ClusterSummaryStatus) string {
	return describeDrift(after.FeatureSummaries, func(id configv1.FeatureID, d configv1.ObjectDrift) bool {
		return !slices.ContainsFunc(before.FeatureSummaries, func(f configv1.FeatureSummary) bool {
			return f.FeatureID == id && slices.ContainsFunc(f.Drift, func(known configv1.ObjectDrift) bool { return equality.Semantic.DeepEqual(known, d) })
		})
	})
}

func describeDrift(features []configv1.FeatureSummary, wanted func(configv1.FeatureID, configv1.ObjectDrift) bool) string {
	var findings []string
	for _, feature := range features {
		for _, d := range feature.Drift {
			if !wanted(feature.FeatureID, d) {
				continue
			}
			text := d.Object
			if len(d.Fields) > 0 {
				text += " at " + strings.Join(d.Fields, ", ")
			}
			if d.Manager != "" {
				text += " by " + d.Manager
			}
			findings = append(findings, text+": "+d.Message)
		}
	}
	return plan.Clip(strings.Join(findings, "; "), reconciling.MaxEventNote)
}
