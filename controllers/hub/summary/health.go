package summary

import (
	"cmp"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/delivery"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
)

// healthiness returns the Healthy condition. It is about what is published: a
// feature that has failed to render keeps its last good state, which may well be healthy.
func healthiness(cluster *fleet.Cluster, outcomes []outcome, progress delivery.Progress) metav1.Condition {
	if !cluster.Ready {
		return silence(cluster)
	}
	condition := metav1.Condition{Status: metav1.ConditionTrue, Reason: configv1.HealthyReason, Message: "all features are healthy"}
	for _, o := range outcomes {
		health := healthOf(o, progress)
		message := fmt.Sprintf("%s: %s", o.id, health.Message)
		switch {
		case health.State == plan.Unhealthy:
			return metav1.Condition{Status: metav1.ConditionFalse, Reason: configv1.UnhealthyReason, Message: message}
		case health.State != plan.Healthy && condition.Status == metav1.ConditionTrue:
			condition = metav1.Condition{Status: metav1.ConditionFalse, Reason: configv1.ProgressingReason, Message: message}
		}
	}
	return condition
}

func healthOf(o outcome, progress delivery.Progress) plan.Health {
	published, reported := progress.Entry.Feature(o.id), progress.Reported[o.id]
	answered := published != nil && reported.Hash == published.Hash && (o.hash() == published.Hash || o.failed())
	switch {
	case o.onHub.Health.State == plan.Unhealthy:
		return plan.Health{State: plan.Unhealthy, Message: onTheHub + o.onHub.Health.Message}
	case o.waitsForHub(), o.onHub.Health.State == plan.Progressing && reported.Health.State != plan.Unhealthy:
		return plan.Health{State: plan.Progressing, Message: onTheHub + cmp.Or(o.onHub.Health.Message, "not provisioned yet")}
	case !o.used && reported.AppliedAt == nil:
		return plan.Health{State: plan.Healthy}
	case answered && reported.Health.State == plan.Unhealthy:
		return reported.Health
	case !answered || reported.Status != configv1.FeatureProvisioned:
		return plan.Health{State: plan.Progressing, Message: "not provisioned yet"}
	case len(published.Parts) == 0 && !o.failed():
		return plan.Health{State: plan.Healthy}
	case reported.Health.State == "":
		return plan.Health{State: plan.Progressing, Message: "the agent has not said how it is doing"}
	default:
		return plan.Health{State: reported.Health.State, Message: cmp.Or(reported.Health.Message, "its workloads are not ready yet")}
	}
}

func silence(cluster *fleet.Cluster) metav1.Condition {
	return metav1.Condition{Status: metav1.ConditionUnknown, Reason: configv1.ClusterNotReadyReason, Message: "the cluster is not ready: " + cluster.NotReady}
}
