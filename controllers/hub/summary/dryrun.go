package summary

import (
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
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/render"
)

// dryRunStatus returns the status of a summary in DryRun mode, and that of its
// ClusterReport, which is nil until every feature is predicted or has failed.
func dryRunStatus(p pair, outcomes []outcome, progress delivery.Progress, key content.Key) (configv1.ClusterSummaryStatus, *configv1.ClusterReportStatus) {
	status, report := newStatus(p), &configv1.ClusterReportStatus{Revision: p.summary.Spec.Revision}
	complete := true
	for _, o := range outcomes {
		feature, predicted := predictedFeature(o, progress)
		feature.Hash = o.sealedHash(key)
		switch feature.Status {
		case configv1.FeatureFailed:
			report.Failures = append(report.Failures, configv1.FeatureFailure{FeatureID: o.id, Message: feature.FailureMessage})
		case configv1.FeatureProvisioning:
			complete = false
		default:
			addChanges(report, o.id, o.predictedOnHub, configv1.DeploymentTypeLocal)
			addChanges(report, o.id, predicted, "")
		}
		if o.used || feature.Status == configv1.FeatureFailed || len(predicted.Changes) > 0 {
			status.FeatureSummaries = append(status.FeatureSummaries, feature)
		}
	}
	report.Changes = countChanges(report)

	ready := readiness(status, p.cluster)
	switch {
	case ready.Status != metav1.ConditionTrue:
	case complete:
		ready = reconciling.NotReady(configv1.DryRunReason, fmt.Sprintf("dry run: %s; see ClusterReport %s", report.Changes, reportKey(p.summary).Name))
	default:
		ready = reconciling.NotReady(configv1.ProvisioningReason, "waiting for the agent's dry run")
	}
	reconciling.SetConditions(&status.Conditions, p.summary.Generation, ready, "")
	meta.RemoveStatusCondition(&status.Conditions, configv1.HealthyCondition)
	if !complete {
		return status, nil
	}
	return status, report
}

// predictedFeature believes the agent only about the very hash that was rendered.
func predictedFeature(o outcome, progress delivery.Progress) (feature configv1.FeatureSummary, _ plan.Prediction) {
	feature = configv1.FeatureSummary{FeatureID: o.id, Status: configv1.FeatureProvisioning}
	proposed, predicted := progress.Entry.Proposal(o.id), progress.Predicted[o.id]
	delivered := proposed != nil && proposed.Hash == o.hash()
	switch {
	case errors.Is(o.err, render.ErrPending):
		feature.Awaiting = []string{awaitingFetch}
	case o.err != nil:
		fail(&feature, reasonOf(o.err), o.err.Error())
	case o.waitsForHub():
		adoptFromHub(&feature, o.onHub, configv1.FeatureProvisioning)
	case o.predictedOnHub.Error != "":
		fail(&feature, plan.ReasonPredictionFailed, onTheHub+o.predictedOnHub.Error)
	case o.remote == nil:
		feature.Status = configv1.FeatureDryRun // Nothing is proposed, since it would be left as it is.
	case !delivered && progress.WriteErr != "":
		fail(&feature, plan.ReasonDeliveryFailed, progress.WriteErr)
	case !delivered || predicted.Hash != o.hash():
		feature.Awaiting = []string{"the agent's dry run"}
	case predicted.Error != "":
		fail(&feature, plan.ReasonPredictionFailed, predicted.Error)
	default:
		feature.Status = configv1.FeatureDryRun
		return feature, predicted
	}
	return feature, plan.Prediction{}
}

func addChanges(report *configv1.ClusterReportStatus, id configv1.FeatureID, predicted plan.Prediction, where configv1.DeploymentType) {
	resources := map[configv1.FeatureID]*[]configv1.ResourceReport{
		configv1.FeatureResources: &report.ResourceReports,
		configv1.FeatureHelm:      &report.HelmResourceReports,
		configv1.FeatureKustomize: &report.KustomizeResourceReports,
	}[id]
	report.Omitted += predicted.Omitted
	for _, change := range predicted.Changes {
		if change.Release {
			report.ReleaseReports = append(report.ReleaseReports, configv1.ReleaseReport{
				ReleaseName: change.Name, ReleaseNamespace: change.Namespace, ChartVersion: change.Version, Action: change.Action, Message: change.Message,
			})
			continue
		}
		*resources = append(*resources, configv1.ResourceReport{
			Resource: configv1.ResourceName{Group: change.Group, Version: change.Version, Kind: change.Kind, Namespace: change.Namespace, Name: change.Name},
			Action:   change.Action, Message: messageOf(change), DeploymentType: where,
		})
	}
}

// messageOf puts the explanation, which is one line, before the diff.
func messageOf(change plan.Change) string {
	if change.Diff == "" {
		return change.Message
	}
	name := change.Kind + " " + strings.TrimPrefix(change.Namespace+"/"+change.Name, "/")
	return strings.TrimPrefix(fmt.Sprintf("%s\n--- deployed: %s\n+++ proposed: %s\n%s", change.Message, name, name, change.Diff), "\n")
}

// countChanges counts a release as one, unless something is wrong with one of its objects.
func countChanges(report *configv1.ClusterReportStatus) string {
	counts := map[configv1.Action]int{configv1.ErrorAction: len(report.Failures)}
	for _, release := range report.ReleaseReports {
		counts[release.Action]++
	}
	for _, resource := range slices.Concat(report.ResourceReports, report.KustomizeResourceReports) {
		counts[resource.Action]++
	}
	for _, resource := range report.HelmResourceReports {
		if resource.Action == configv1.ErrorAction {
			counts[resource.Action]++
		}
	}

	var parts []string
	count := func(n int, words string) {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", words))
		}
	}
	count(counts[configv1.InstallAction], "to install")
	count(counts[configv1.UpgradeAction]+counts[configv1.UpdateValuesAction], "to upgrade")
	count(counts[configv1.CreateAction], "to create")
	count(counts[configv1.UpdateAction], "to update")
	count(counts[configv1.DeleteAction], "to delete")
	count(counts[configv1.ConflictAction], "in conflict")
	count(counts[configv1.ErrorAction], "in error")
	count(int(report.Omitted), "not listed")
	if len(parts) == 0 {
		return "no changes"
	}
	return strings.Join(parts, ", ")
}
