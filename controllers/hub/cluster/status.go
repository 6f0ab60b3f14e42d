package cluster

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
)

const agentFailingReason = "AgentFailing"

// contact is what is known of a cluster's agent.
type contact struct {
	mailbox string

	// last is when it was last heard, or zero if never; it counts as silent from deadline.
	last, deadline time.Time

	report    *plan.Report
	reportErr error
}

// statusOf changes only when the connection does, never on a heartbeat.
func statusOf(cluster *libv1.SveltosCluster, agent contact, now time.Time) libv1.SveltosClusterStatus {
	status := *cluster.Status.DeepCopy()
	status.Mailbox = agent.mailbox
	ready := metav1.Condition{Type: libv1.ReadyCondition, Status: metav1.ConditionFalse, ObservedGeneration: cluster.Generation}
	was := meta.FindStatusCondition(cluster.Status.Conditions, libv1.ReadyCondition)
	joined := agent.reportErr != nil || agent.report != nil && (agent.report.Agent.ClusterID != "" || agent.report.Problem != "")

	switch unsupported := fleet.UnsupportedFields(cluster); {
	case len(unsupported) > 0:
		ready.Reason = libv1.UnsupportedReason
		ready.Message = "this release does not support " + strings.Join(unsupported, ", ") + "; nothing is deployed or removed"
	case agent.last.IsZero() || !joined:
		ready.Reason = libv1.NeverConnectedReason
		ready.Message = "its agent has not connected yet: apply the manifest that capstanctl register cluster prints"
	case !now.Before(agent.deadline):
		if was == nil || was.Reason != libv1.SilentReason {
			status.AgentLastReportTime = new(metav1.NewTime(agent.last).Rfc3339Copy())
		}
		status.ConnectionStatus, ready.Reason = libv1.ConnectionDown, libv1.SilentReason
		ready.Message = "its agent is silent; the last contact was at " + status.AgentLastReportTime.UTC().Format(time.RFC3339)
	case agent.reportErr != nil:
		ready.Reason, ready.Message = agentFailingReason, agent.reportErr.Error()
	case agent.report.Problem != "":
		ready.Reason, ready.Message = agentFailingReason, "its agent cannot follow the plan: "+agent.report.Problem
	default:
		if !status.Ready {
			status.AgentLastReportTime = new(metav1.NewTime(agent.last).Rfc3339Copy())
		}
		ready.Status, ready.Reason, ready.Message = metav1.ConditionTrue, libv1.ConnectedReason, "its agent is connected"
	}
	if ready.Reason == libv1.ConnectedReason || ready.Reason == agentFailingReason {
		status.ConnectionStatus = libv1.ConnectionHealthy
	}
	if agent.report != nil && agent.report.Agent.KubernetesVersion != "" {
		status.Version, status.AgentVersion = agent.report.Agent.KubernetesVersion, agent.report.Agent.Version
		status.Unclaimed = agent.report.Unclaimed
	}

	status.Ready, status.FailureMessage = ready.Status == metav1.ConditionTrue, ""
	if !status.Ready {
		status.FailureMessage = ready.Message
	}
	meta.SetStatusCondition(&status.Conditions, ready)
	return status
}
