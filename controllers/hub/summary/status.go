package summary

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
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

// deploymentStatus believes the agent only about the very hash that was rendered.
func deploymentStatus(p pair, outcomes []outcome, progress delivery.Progress, key content.Key) configv1.ClusterSummaryStatus {
	status := newStatus(p)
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

	ready := readiness(status, p.cluster)
	if ready.Status == metav1.ConditionTrue && !answered {
		ready = reconciling.NotReady(configv1.ProvisioningReason, "waiting for the agent's answer")
	}
	reconciling.SetConditions(&status.Conditions, p.summary.Generation, ready, outstandingDrift(status.FeatureSummaries))
	setHealthy(&status, healthiness(p.cluster, outcomes, progress))
	status.Dependencies = dependencies(progress)
	return status
}

func removalStatus(p pair, progress delivery.Progress) configv1.ClusterSummaryStatus {
	status, summary := newStatus(p), p.summary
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

	ready := readiness(status, p.cluster)
	if ready.Status == metav1.ConditionTrue {
		ready = reconciling.NotReady(configv1.RemovingReason, "waiting for the agent's answer")
	}
	reconciling.SetConditions(&status.Conditions, summary.Generation, ready, "")
	meta.RemoveStatusCondition(&status.Conditions, configv1.HealthyCondition)
	if dependants := awaitedProfiles(progress); len(dependants) > 0 {
		status.Dependencies = waitingFor(dependants)
	}
	return status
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
			awaited = append(awaited, prerequisite.String()+": not provisioned")
		}
	}
	if len(awaited) == 0 {
		return "all prerequisites are provisioned"
	}
	return waitingFor(awaited)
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
		return silence(cluster)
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
