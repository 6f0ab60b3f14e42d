package fleetview

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

// share is a ClusterProfile whose status speaks only of the summaries that it has been given.
type share struct {
	configv1.ClusterProfile

	// obstacle is the original's Ready condition, if that is not about its clusters.
	obstacle metav1.Condition
	waiting  string
}

// newShare starts from the original, which is nil if it cannot be read.
func newShare(name string, original configv1.AnyProfile) *share {
	s := &share{}
	if s.Name = name; original == nil {
		return s
	}
	status := original.GetStatus()
	s.Annotations, s.Status.Revision, s.Status.RunningRevision = original.GetAnnotations(), status.Revision, status.RunningRevision
	if ready := ProfileReady(original); HasFailedItself(original) || slices.Contains([]string{
		configv1.InvalidSpecReason, configv1.UnsupportedReason, configv1.InvalidDependencyReason, configv1.RolledBackReason, configv1.UndoneReason, configv1.PausedReason,
	}, ready.Reason) {
		s.obstacle = ready
	}
	return s
}

func (s *share) add(summary *configv1.ClusterSummary) {
	_, cluster, _ := fleet.PairOf(summary)
	counts, ready := &s.Status.Clusters, ReadyOf(summary)
	example := func(conditionType, reason string, status metav1.ConditionStatus, message string) {
		if meta.FindStatusCondition(s.Status.Conditions, conditionType) == nil {
			s.Status.Conditions = append(s.Status.Conditions, metav1.Condition{
				Type: conditionType, Status: status, Reason: reason, Message: fmt.Sprintf("on %s, %s", cluster, message),
			})
		}
	}
	if healthy := fleet.Condition(summary.Status.Conditions, configv1.HealthyCondition); healthy.Reason == configv1.UnhealthyReason {
		counts.Unhealthy++
		example(healthy.Type, healthy.Reason, healthy.Status, healthy.Message)
	}
	if drifted := fleet.Condition(summary.Status.Conditions, configv1.DriftedCondition); drifted.Status == metav1.ConditionTrue {
		counts.Drifted++
		example(drifted.Type, drifted.Reason, drifted.Status, drifted.Message)
	}

	if summary.DeletionTimestamp == nil && !summary.Spec.Leaving {
		counts.Matched++
	}
	switch {
	case ready.Reason == configv1.FailedReason:
		s.addFailure(cluster, summary)
	case summary.DeletionTimestamp != nil:
		counts.Removing++
	case summary.Spec.Leaving:
		counts.Held++
	case ready.Reason == configv1.ClusterNotReadyReason:
		counts.Silent++
	case summary.Spec.Revision == "" || s.Status.RunningRevision != "" && IsBehind(summary, s.Status.RunningRevision):
		counts.Waiting++
	case ready.Status == metav1.ConditionTrue:
		counts.Ready++
	case ready.Reason != configv1.DryRunReason:
		counts.Provisioning++
		s.waiting = cmp.Or(s.waiting, fmt.Sprintf("on %s, %s", cluster, cmp.Or(ready.Message, awaitingHub)))
	}
}

func (s *share) addFailure(cluster fleet.ClusterID, summary *configv1.ClusterSummary) {
	s.Status.Clusters.Failed++
	for _, feature := range summary.Status.FeatureSummaries {
		if feature.Status == configv1.FeatureFailed {
			// Status joins those that have one cause.
			s.Status.Failures = append(s.Status.Failures, configv1.FailureGroup{
				FeatureID: feature.FeatureID, Reason: feature.FailureReason, Message: feature.FailureMessage, Count: 1, Clusters: []string{cluster.String()},
			})
		}
	}
}

func (s *share) finish() configv1.AnyProfile {
	ready := metav1.Condition{Type: configv1.ReadyCondition, Status: metav1.ConditionFalse}
	switch counts := s.Status.Clusters; {
	case s.obstacle.Reason != "":
		ready = s.obstacle
	case counts.Failed > 0:
		ready.Reason = configv1.FailedReason
	case counts.Provisioning+counts.Waiting > 0:
		ready.Reason, ready.Message = configv1.ProvisioningReason, s.waiting
	case counts.Removing > 0:
		ready.Reason = configv1.RemovingReason
	case counts.Held > 0:
		ready.Reason = statusHeld
	case counts.Silent > 0:
		ready.Reason = configv1.ClustersNotReadyReason
	case counts.Ready < counts.Matched:
		ready.Reason = configv1.DryRunReason
	default:
		ready.Status, ready.Reason = metav1.ConditionTrue, configv1.ProvisionedReason
	}
	s.Status.Conditions = append(s.Status.Conditions, ready)
	return &s.ClusterProfile
}
