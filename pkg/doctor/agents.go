package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/version"
)

func nameOf(agent *capstanv1.ClusterAgent) string {
	return agent.Namespace + "/" + agent.Status.ClusterName
}

func describeCommand(agent *capstanv1.ClusterAgent) string {
	return fleetview.DescribeClusterCommand(agent.Namespace, agent.Status.ClusterName)
}

func (e *examination) checkAgents(context.Context) (Check, error) {
	agents, err := e.agents()
	return judgeAgents(agents, e.Now), err
}

func judgeAgents(agents []capstanv1.ClusterAgent, now time.Time) Check {
	var check Check
	connected := 0
	for i := range agents {
		agent := &agents[i]
		if ready := fleet.Condition(agent.Status.Conditions, capstanv1.ReadyCondition); ready.Status == metav1.ConditionTrue {
			connected++
		} else if ready.Reason == capstanv1.SilentReason && agent.Status.LastContact != nil {
			check.add(notReady(agent, ready.Reason), nameOf(agent)+": last heard "+fleetview.Age(agent.Status.LastContact.Time, now)+" ago")
		} else {
			check.add(notReady(agent, cmp.Or(ready.Reason, capstanv1.NeverConnectedReason)), nameOf(agent)+": "+ready.Message)
		}
		if unclaimed := agent.Status.Unclaimed; len(unclaimed) > 0 {
			check.add(Finding{
				Status: Warning, Reason: "Unclaimed", Message: "Clusters keep add-ons whose profiles the hub does not know.",
				Advice: "Apply the profiles again, or have the add-ons removed.", Command: "capstanctl remove unclaimed",
			}, nameOf(agent)+": "+strings.Join(unclaimed, ", "))
		}
	}
	check.Summary = fmt.Sprintf("%d of %d clusters are ready", connected, len(agents))
	return check
}

func notReady(agent *capstanv1.ClusterAgent, reason string) Finding {
	const agentLog = "The agent's log, in the cluster, says why: kubectl logs -n capstan-system deployment/capstan-agent."
	finding := Finding{Status: Failed, Reason: reason, Command: describeCommand(agent)}
	switch reason {
	case capstanv1.SilentReason:
		finding.Message = "Clusters are silent. They keep their add-ons, and get no change."
		finding.Advice = agentLog + " For an agentless cluster, check its kubeconfig. Deregister one that is gone for good."
	case capstanv1.NeverConnectedReason:
		finding.Status, finding.Message = Warning, "Clusters have not joined yet."
		finding.Advice = "Install the agent with \"capstanctl register cluster\". If it is there: " + agentLog
	case capstanv1.JoinFailedReason:
		finding.Message, finding.Advice = "The hub cannot use clusters' kubeconfigs.", "Mend the kubeconfig's Secret, or the hub's route to the cluster."
	case capstanv1.AgentFailingReason:
		finding.Message, finding.Advice = "Agents are connected, but cannot follow their Plans.", agentLog
	case capstanv1.RestoreUnconfirmedReason:
		finding.Message = "Agents have seen the hub go back in time, and change nothing."
		finding.Advice, finding.Command = "Bring the profiles up to date, and then confirm.", "capstanctl confirm restore"
	case capstanv1.InvalidSpecReason, capstanv1.UnsupportedReason:
		finding.Message, finding.Advice = "Clusters are frozen by their own specs.", "Mend or remove the field that is named."
	default:
		finding.Status, finding.Message, finding.Advice = Warning, "Clusters are not ready ("+reason+").", "See what each waits for."
	}
	return finding
}

func (e *examination) checkVersions(context.Context) (Check, error) {
	hub, err := e.hub()
	if err != nil {
		return Check{}, err
	}
	agents, err := e.agents()
	return judgeVersions(e.Version, hub.Version, agents), err
}

// judgeVersions takes "" for the version of a hub that has never run.
func judgeVersions(own, hub string, agents []capstanv1.ClusterAgent) Check {
	check := Check{Summary: fmt.Sprintf("capstanctl %s, hub %s", own, cmp.Or(hub, "unknown"))}
	switch {
	case hub == "" || hub == own:
	case version.IsNewer(hub, own):
		check.add(Finding{Status: Warning, Reason: "CLIOlder", Message: "This capstanctl is older than the hub.", Advice: "Use the capstanctl of " + hub + "."})
	default:
		check.add(Finding{
			Status: Warning, Reason: "HubDiffers", Message: "The hub is not of this capstanctl's version.",
			Advice: "Upgrade it, or use the capstanctl of " + hub + ".", Command: planCommand,
		})
	}

	counts := map[string]int{}
	for i := range agents {
		if agent := &agents[i]; agent.Status.Mode == capstanv1.ModePull && agent.Status.AgentVersion != "" {
			counts[agent.Status.AgentVersion]++
			judgeAgentVersion(&check, hub, agent)
		}
	}
	switch versions := slices.Collect(maps.Keys(counts)); {
	case len(versions) == 1:
		check.Summary += ", agents " + versions[0]
	case len(versions) > 1:
		check.Summary += fmt.Sprintf(", agents of %d versions", len(versions))
	}
	return check
}

func judgeAgentVersion(check *Check, hub string, agent *capstanv1.ClusterAgent) {
	running, update := agent.Status.AgentVersion, fleet.Condition(agent.Status.Conditions, capstanv1.UpToDateCondition)
	switch {
	case update.Reason == capstanv1.UpdateFailedReason:
		check.add(Finding{
			Status: Failed, Reason: update.Reason, Message: "Agents could not take their new settings, and keep the old ones. That holds up the others.",
			Advice: "Mend the image, the URL or the AgentConfig. These clusters get the next change first.", Command: describeCommand(agent),
		}, nameOf(agent)+": "+update.Message)
	case version.IsNewer(running, hub):
		check.add(Finding{
			Status: Warning, Reason: "AgentNewer", Message: "Agents are newer than the hub, which may not understand their Reports.",
			Advice: "Upgrade the hub.", Command: planCommand,
		}, nameOf(agent)+": "+running)
	case update.Status == metav1.ConditionFalse:
		check.add(Finding{
			Status: Warning, Reason: "UpdatePending", Message: "Agents have yet to take the hub's settings.",
			Advice: "They do so in turn, while they are connected and not paused.", Command: "kubectl get clusteragents -A",
		}, nameOf(agent)+": "+running+"; "+update.Message)
	case hub != "" && running != hub:
		check.add(Finding{
			Status: Warning, Reason: "AgentDiffers", Message: "Agents are not of the hub's version, and no update is on its way to them.",
			Advice: "Take the image out of their AgentConfig, finish an upgrade that has stopped, or replace those that run as plain processes.", Command: planCommand,
		}, nameOf(agent)+": "+running)
	}
}
