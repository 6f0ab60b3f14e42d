package cluster

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
)

// contact is what is known of a cluster's agent.
type contact struct {
	mailbox string

	// last is when it was last heard, or zero if never; it counts as silent from deadline.
	last, deadline time.Time

	report    *plan.Report
	reportErr error
	notes
}

// statusOf changes only when the connection does, never on a heartbeat.
func statusOf(cluster *fleet.Cluster, agent contact, now time.Time) capstanv1.ClusterAgentStatus {
	var status capstanv1.ClusterAgentStatus
	if cluster.Agent != nil {
		status = *cluster.Agent.Status.DeepCopy()
	}
	status.ClusterName, status.ClusterType, status.ClusterUID = cluster.ID.Name, string(cluster.ID.Type), cluster.Object.GetUID()
	status.Mode, status.Mailbox, status.Paused = cluster.Mode, agent.mailbox, cluster.Paused
	if report := agent.report; report != nil && report.Agent.KubernetesVersion != "" {
		status.AgentVersion, status.Unclaimed = report.Agent.Version, slices.Clone(report.Unclaimed)
		if fleet.VersionLabel(report.Agent.KubernetesVersion) != "" {
			status.KubernetesVersion = report.Agent.KubernetesVersion
		}
	}

	was := fleet.Condition(status.Conditions, capstanv1.ReadyCondition)
	ready := readiness(cluster, agent, was, now)
	if ready.Reason != was.Reason && (ready.Reason == capstanv1.SilentReason || isHeard(ready.Reason)) {
		status.LastContact = new(metav1.NewTime(agent.last).Rfc3339Copy())
	}
	ready.Type = capstanv1.ReadyCondition
	meta.SetStatusCondition(&status.Conditions, ready)
	if agent.upToDate != nil {
		meta.SetStatusCondition(&status.Conditions, *agent.upToDate)
	}
	return status
}

func readiness(cluster *fleet.Cluster, agent contact, was metav1.Condition, now time.Time) metav1.Condition {
	joined := !agent.last.IsZero() && (agent.reportErr != nil || agent.report.Agent.ClusterID != "" || cluster.Agent != nil && cluster.Agent.Status.LastContact != nil)
	joinFailure := ptr.Deref(agent.joinFailure, "")
	switch {
	case cluster.Problem != nil:
		return *cluster.Problem
	case !joined && agent.joinFailure == nil && was.Reason == capstanv1.JoinFailedReason:
		return was // The hub has restarted, and not tried again yet.
	case !joined && joinFailure != "":
		return reconciling.NotReady(capstanv1.JoinFailedReason, joinFailure)
	case !joined:
		return reconciling.NotReady(capstanv1.NeverConnectedReason, awaited(cluster))
	case !now.Before(agent.deadline) && was.Reason == capstanv1.SilentReason && agent.joinFailure == nil:
		return was
	case !now.Before(agent.deadline):
		last := agent.last
		if was.Reason == capstanv1.SilentReason && cluster.Agent.Status.LastContact != nil {
			last = cluster.Agent.Status.LastContact.Time
		}
		message := "it is silent; the last contact was at " + last.UTC().Format(time.RFC3339)
		if joinFailure != "" {
			message += "; " + joinFailure
		}
		return metav1.Condition{Status: metav1.ConditionUnknown, Reason: capstanv1.SilentReason, Message: message}
	case agent.reportErr != nil:
		return reconciling.NotReady(capstanv1.AgentFailingReason, agent.reportErr.Error())
	case agent.report.AwaitsConfirmation:
		return reconciling.NotReady(capstanv1.RestoreUnconfirmedReason,
			"the hub has gone back in time, so the cluster is kept as it is: check the profiles, then run capstanctl confirm restore")
	case agent.report.Problem != "":
		return reconciling.NotReady(capstanv1.AgentFailingReason, "its agent cannot follow the plan: "+agent.report.Problem)
	default:
		return judged(cluster.Checks, agent.report.Verdict, was)
	}
}

// judged returns the readiness of a cluster whose agent is following its Plan.
func judged(checks plan.ClusterChecks, verdict plan.ClusterVerdict, was metav1.Condition) metav1.Condition {
	switch digest := checks.Digest(); {
	case digest == "":
	case verdict.Checks != digest && (was.Reason == capstanv1.ConnectedReason || fleet.IsOfChecks(was.Reason)):
		return was // An edit to the checks must not take the cluster down while they are on their way.
	case verdict.Checks != digest:
		return reconciling.NotReady(libv1.ChecksPendingReason, "its agent has not run its checks yet")
	case verdict.Readiness != "":
		return reconciling.NotReady(libv1.ReadinessCheckFailedReason, verdict.Readiness)
	case verdict.Liveness != "":
		return reconciling.NotReady(libv1.LivenessCheckFailedReason, verdict.Liveness)
	}
	return metav1.Condition{Status: metav1.ConditionTrue, Reason: capstanv1.ConnectedReason, Message: "it is connected"}
}

// awaited says what a cluster that has never connected is waiting for.
func awaited(cluster *fleet.Cluster) string {
	switch {
	case cluster.Mode == capstanv1.ModeAgentless:
		return "the hub has not connected to it yet"
	case cluster.ID.Type == configv1.ClusterTypeSveltos:
		return "its agent has not connected yet: apply the manifest that capstanctl register cluster prints, then see the agent's log"
	case cluster.Paused != "":
		return "its agent is installed once it is no longer paused"
	case cluster.Uninitialized:
		return "its agent is installed once its control plane is initialised"
	default:
		return "its agent has not connected yet: if this lasts, see the Deployment capstan-system/capstan-agent in the cluster"
	}
}

// isHeard reports whether a reason of the Ready condition means that heartbeats are arriving.
func isHeard(reason string) bool {
	return reason == capstanv1.ConnectedReason || reason == capstanv1.AgentFailingReason || reason == capstanv1.RestoreUnconfirmedReason || fleet.IsOfChecks(reason)
}

// mirror returns a ClusterAgent's status in the fields that a SveltosCluster has for it.
func mirror(cluster *fleet.Cluster, object *libv1.SveltosCluster, from capstanv1.ClusterAgentStatus, tokenRenewedAt time.Time) libv1.SveltosClusterStatus {
	status := *object.Status.DeepCopy()
	ready := *meta.FindStatusCondition(from.Conditions, capstanv1.ReadyCondition)
	ready.ObservedGeneration = object.Generation
	meta.SetStatusCondition(&status.Conditions, ready)

	status.Version, status.AgentVersion = cmp.Or(from.KubernetesVersion, status.Version), from.AgentVersion
	status.Mailbox, status.Unclaimed, status.AgentLastReportTime = from.Mailbox, from.Unclaimed, from.LastContact
	if status.Ready, status.FailureMessage = ready.Status == metav1.ConditionTrue, ready.Message; status.Ready {
		status.FailureMessage = ""
	}
	switch {
	case ready.Reason == capstanv1.SilentReason, ready.Reason == capstanv1.JoinFailedReason, ready.Reason == libv1.LivenessCheckFailedReason:
		status.ConnectionStatus, status.ConnectionFailures = libv1.ConnectionDown, cluster.MissedBeats
	case isHeard(ready.Reason):
		status.ConnectionStatus, status.ConnectionFailures = libv1.ConnectionHealthy, 0
	}

	status.NextPause, status.NextUnpause = nil, nil
	if window := cluster.Window; !window.Opens.IsZero() {
		status.NextPause, status.NextUnpause = new(metav1.NewTime(window.Closes)), new(metav1.NewTime(window.Opens))
	}
	if !tokenRenewedAt.IsZero() {
		status.LastReconciledTokenRequestAt = tokenRenewedAt.UTC().Format(time.RFC3339)
	}
	return status
}
