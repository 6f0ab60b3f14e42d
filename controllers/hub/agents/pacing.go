package agents

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/install"
	"capstan.dev/capstan/pkg/plan"
)

var defaultMaxUpdate = intstr.FromString("10%")

// member is one pull agent: what it should be, what it has been offered, and what it says it is.
type member struct {
	cluster *fleet.Cluster

	// group is shared by the clusters whose own AgentConfigs are alike. Each group is
	// paced by itself, so that one cluster's bad settings hold up nobody else.
	group string

	// wanted is copied from, never pointed into, or each Plan would keep a list of all clusters in memory.
	wanted install.Agent
	// invalid says why nothing is wanted.
	invalid error

	offered  *plan.Workload
	reported plan.Agent

	// behind is a member that holds the place which this one waits for, and will not give it up unaided.
	behind *member
}

// isHeard is true of an agent that is failing too, for which an update may be the cure.
func (m *member) isHeard() bool {
	return m.cluster.Connected() || m.cluster.ReadyReason() == capstanv1.AgentFailingReason
}

func (m *member) hasRejected() bool { return m.reported.Workload.Rejected == m.wanted.Workload.Hash }

func (m *member) isOffered() bool {
	return m.offered != nil && m.offered.Hash == m.wanted.Workload.Hash
}

func (m *member) isDone() bool {
	return m.reported.Workload.Unmanaged || m.reported.Workload.Running == m.wanted.Workload.Hash
}

// isStuck reports whether the agent is on an earlier offer that has not worked out.
func (m *member) isStuck() bool {
	return m.offered != nil && !m.isOffered() && m.offered.Hash != m.reported.Workload.Running
}

// pace offers the wanted workload to as many members as may have it. What it
// knows of earlier offers is in the Plans, so a restart never exceeds the limit.
func pace(members []*member, maxUpdate intstr.IntOrString) {
	groups := map[string][]*member{}
	for _, m := range members {
		if m.invalid == nil {
			groups[m.group] = append(groups[m.group], m)
		}
	}
	for _, group := range groups {
		free, _ := intstr.GetScaledValueFromIntOrPercent(&maxUpdate, len(group), true)
		free = max(free, 1)
		var holder *member
		for _, m := range group {
			if m.isOffered() && !m.isDone() {
				if free--; holder == nil || m.hasRejected() || !m.isHeard() {
					holder = m
				}
			}
		}
		// A fix goes first to where the last change failed.
		stuck := slices.DeleteFunc(slices.Clone(group), func(m *member) bool { return !m.isStuck() })
		for _, m := range append(stuck, group...) {
			switch {
			case m.cluster.Frozen():
			case m.isOffered(), m.isDone() && m.offered != nil:
				m.offered = new(m.wanted.Workload) // Its timeout may differ, or it calls off an update.
			case m.isDone() || !m.isHeard():
			case free > 0:
				m.offered, free = new(m.wanted.Workload), free-1
			case holder != nil && (holder.hasRejected() || !holder.isHeard()):
				m.behind = holder
			}
		}
	}
}

func (m *member) condition() metav1.Condition {
	condition := metav1.Condition{Type: capstanv1.UpToDateCondition, Status: metav1.ConditionFalse}
	workload, endpoint := m.reported.Workload, m.reported.Endpoint
	switch wantedEndpoint := m.wanted.Endpoint.Digest(); {
	case m.invalid != nil:
		condition.Reason, condition.Message = capstanv1.UpdateFailedReason, plan.Clip(m.invalid.Error(), plan.MaxMessage)
	case endpoint.Rejected == wantedEndpoint:
		condition.Reason, condition.Message = capstanv1.UpdateFailedReason, "it keeps the hub's old address: "+endpoint.Cause
	case !m.isDone() && m.hasRejected():
		condition.Reason, condition.Message = capstanv1.UpdateFailedReason, "it keeps its old settings: "+workload.Cause
	case !m.isDone() && m.isOffered():
		condition.Reason, condition.Message = capstanv1.UpdatingReason, "a pod with the new settings has yet to reach the hub"
	case m.behind != nil:
		condition.Reason = capstanv1.WaitingForTurnReason
		condition.Message = fmt.Sprintf("the update has stopped at cluster %s, which has undone it or is silent", m.behind.cluster.ID)
	case !m.isDone():
		condition.Reason = capstanv1.WaitingForTurnReason
		condition.Message = fmt.Sprintf("it is updated once it is ready, not paused, and maxUpdate of AgentConfig %s allows", capstanv1.FleetAgentConfigName)
	case endpoint.Running != wantedEndpoint:
		condition.Reason, condition.Message = capstanv1.UpdatingReason, "it has yet to try the hub's new address or CA"
	case workload.Unmanaged:
		condition.Status, condition.Reason, condition.Message = metav1.ConditionTrue, capstanv1.UpToDateReason, "it has no Deployment to update"
	default:
		condition.Status, condition.Reason, condition.Message = metav1.ConditionTrue, capstanv1.UpToDateReason, "it has the hub's settings"
	}
	return condition
}
