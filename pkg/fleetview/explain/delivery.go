package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/plan"
)

// These are the steps that a summary reports on.

// failure returns what the features that have failed for one of some reasons say, or for any reason if none is given.
func (w *walk) failure(reasons ...string) (a answer, failed bool) {
	var details, causes []string
	for _, feature := range w.features(configv1.FeatureFailed) {
		if len(reasons) > 0 && !slices.Contains(reasons, feature.FailureReason) {
			continue
		}
		details = append(details, fmt.Sprintf("%s: %s", feature.FeatureID, cmp.Or(feature.FailureReason, configv1.FailedReason)))
		causes = append(causes, feature.FailureMessage)
		if advice := w.remedy(feature); !slices.Contains(a.next, advice) {
			a.next = append(a.next, advice)
		}
	}
	a.state, a.detail, a.cause = Blocked, strings.Join(details, ", "), strings.Join(slices.Compact(causes), "\n")
	return a, len(details) > 0
}

func (w *walk) remedy(feature configv1.FeatureSummary) Advice {
	render := fmt.Sprintf("capstanctl render --cluster %s --profile %s", w.Cluster.ID, w.id.Name)
	redeploy := fmt.Sprintf("capstanctl redeploy profile %s %s", fleetview.ProfileArgument(w.id), w.onCluster())
	if limit := w.summary.Spec.ClusterProfileSpec.MaxConsecutiveFailures; limit != nil && feature.ConsecutiveFailures >= max(*limit, 1) {
		return Advice{"It has reached maxConsecutiveFailures, and is not tried again until the profile changes. Mend the cause, then run:", redeploy}
	}
	switch feature.FailureReason {
	case plan.ReasonSourceMissing:
		return Advice{Text: "Create it on the hub, mend its name in the profile, or mark it optional. The profile then goes on by itself."}
	case plan.ReasonFetchFailed:
		return Advice{Text: "Check the address, the version and the credentials, and that the hub can reach the server. The hub keeps trying."}
	case plan.ReasonValueMissing:
		return Advice{"Give the cluster that value, or give the template a default. To try it:", render}
	case plan.ReasonRenderFailed:
		return Advice{"Mend the profile or its content. With -f, this tries a fix before it is applied:", render}
	case plan.ReasonDeliveryFailed:
		return Advice{"Check the hub:", "capstanctl doctor"}
	case plan.ReasonConflict:
		return Advice{Text: "Take it out of one of the two profiles, or give this one the lower tier. A Profile never displaces a ClusterProfile, and only a protected profile displaces a protected one."}
	case plan.ReasonAPIUnavailable:
		return Advice{Text: "Install the CRD or API service in the cluster. If another profile brings it, name that profile in dependsOn."}
	case plan.ReasonCheckFailed:
		return Advice{Text: "Mend what the check looks at, in the cluster, or the check itself. It is run again by itself."}
	}
	return Advice{"Mend the cause, in the profile or the cluster. The agent keeps trying; to have it try now:", redeploy}
}

func (w *walk) rendered() answer {
	if fleetview.ReadyOf(w.summary).Reason == "" {
		return awaitingHub("not yet")
	}
	if a, failed := w.failure(plan.ReasonRenderFailed, plan.ReasonSourceMissing, plan.ReasonFetchFailed, plan.ReasonValueMissing); failed {
		return a
	}
	var features []string
	for _, feature := range w.summary.Status.FeatureSummaries {
		if feature.Status == configv1.FeatureProvisioning && len(feature.Hash) == 0 && len(feature.Awaiting) > 0 {
			return answer{state: Waiting, detail: "not yet", cause: awaited(feature), next: []Advice{{Text: "Nothing needs doing."}}}
		}
		features = append(features, string(feature.FeatureID))
	}
	if len(features) == 0 && w.isProvisioned() {
		return answer{state: Noted, detail: "the profile has nothing to deploy"}
	}
	return passed(strings.Join(features, ", "))
}

func awaited(feature configv1.FeatureSummary) string {
	return fmt.Sprintf("%s is waiting for %s.", feature.FeatureID, strings.Join(feature.Awaiting, "; "))
}

func (w *walk) pulled() answer {
	if a, failed := w.failure(plan.ReasonDeliveryFailed); failed {
		return a
	}
	switch {
	case !w.Cluster.Ready:
		a := w.unreachable()
		if w.isProvisioned() {
			a.cause += "\nWhen the agent last reported, this revision was provisioned."
		}
		return a
	case w.Cluster.Mode == capstanv1.ModeAgentless:
		return passed("the hub serves the cluster itself")
	}
	return passed("its agent is connected")
}

// unreachable says why the cluster is not ready.
func (w *walk) unreachable() answer {
	const agentLog = `In the cluster, see "kubectl logs deployment/capstan-agent -n capstan-system".`
	reason, id := w.Cluster.ReadyReason(), w.Cluster.ID
	a := answer{state: Blocked, detail: reason, cause: "The cluster is not ready: " + w.Cluster.NotReady}
	advise := func(text, command string) { a.next = []Advice{{text, command}} }
	switch agentless := w.Cluster.Mode == capstanv1.ModeAgentless; {
	case reason == "":
		return awaitingHub("the hub has not reported on the cluster")
	case reason == capstanv1.RestoreUnconfirmedReason:
		advise("Bring the hub's profiles up to date. Then let every cluster follow them:", "capstanctl confirm restore")
	case reason == libv1.ChecksPendingReason:
		a.state = Waiting
		advise("Nothing needs doing.", "")
	case fleet.IsOfChecks(reason):
		advise("Mend what the cluster's own check looks at, or the check:", fleetview.Kubectl("edit", id, ""))
	case reason == capstanv1.AgentFailingReason:
		advise("Mend the cause. "+agentLog, "")
	case reason == capstanv1.JoinFailedReason, agentless:
		advise("Check the cluster's kubeconfig Secret on the hub, and that the hub can reach the cluster's API server. The hub keeps trying.", "")
	case reason == capstanv1.NeverConnectedReason && id.Type == configv1.ClusterTypeSveltos:
		advise("If the agent is installed, check that it can reach the hub. If not, apply in the cluster what this prints:",
			fmt.Sprintf("capstanctl register cluster %s -n %s", id.Name, id.Namespace))
	case reason == capstanv1.NeverConnectedReason && w.Cluster.Uninitialized:
		a.state = Waiting
		advise("Nothing needs doing while Cluster API brings the control plane up.", "")
	default:
		advise("Check that the cluster is up, and that its agent runs and can reach the hub. "+agentLog+" The agent catches up by itself.", "")
	}
	return a
}

func (w *walk) ownership() answer {
	if a, failed := w.failure(plan.ReasonConflict); failed {
		return a
	}
	return passed("no conflict")
}

func (w *walk) applied() answer {
	if a, failed := w.failure(); failed {
		return a
	}
	if w.summary.Spec.ClusterProfileSpec.SyncMode == configv1.SyncModeDryRun {
		return answer{
			state: Blocked, detail: "it is a dry run", cause: "The profile has syncMode: DryRun, so it only predicts.",
			next: []Advice{{"See what it would change, and then set another syncMode:", fmt.Sprintf("capstanctl show dryrun --profile %s %s", w.id.Name, w.onCluster())}},
		}
	}
	if w.isProvisioned() {
		return passed("")
	}

	var causes []string
	for _, feature := range w.summary.Status.FeatureSummaries {
		if len(feature.Awaiting) > 0 {
			causes = append(causes, awaited(feature))
		}
	}
	if len(causes) == 0 {
		return answer{state: Waiting, detail: "under way", cause: "The agent has not yet reported that it is done.", next: []Advice{{Text: "Nothing needs doing."}}}
	}
	return answer{
		state: Waiting, detail: "under way", cause: strings.Join(causes, "\n"),
		next: []Advice{{Text: `It goes on by itself. If this lasts, look at what is awaited with "kubectl describe", in the cluster.`}},
	}
}

func (w *walk) healthy() answer {
	status := &w.summary.Status
	look := []Advice{{Text: `Look at what is named with "kubectl describe", in the cluster.`}}
	var drifted []string
	for _, feature := range status.FeatureSummaries {
		for _, drift := range feature.Drift {
			if drift.State != configv1.DriftRepaired {
				drifted = append(drifted, describeDrift(drift))
			}
		}
	}
	switch healthy := fleet.Condition(status.Conditions, configv1.HealthyCondition); {
	case healthy.Reason == configv1.UnhealthyReason:
		return answer{state: Blocked, detail: healthy.Reason, cause: strings.Join(slices.Insert(drifted, 0, healthy.Message), "\n"), next: look}
	case len(drifted) > 0:
		return answer{
			state: Blocked, detail: "it has drifted", cause: strings.Join(drifted, "\n"),
			next: []Advice{{
				"Stop whatever changes it, or exempt those fields with driftExclusions. To apply everything again:",
				fmt.Sprintf("capstanctl redeploy profile %s %s", fleetview.ProfileArgument(w.id), w.onCluster()),
			}},
		}
	case healthy.Status == metav1.ConditionFalse:
		return answer{state: Waiting, detail: healthy.Reason, cause: healthy.Message, next: look}
	}
	for _, release := range status.HelmReleaseSummaries {
		if release.Warning != "" {
			return answer{state: Noted, detail: fmt.Sprintf("release %s/%s: %s", release.ReleaseNamespace, release.ReleaseName, release.Warning)}
		}
	}
	return passed("")
}

func describeDrift(drift configv1.ObjectDrift) string {
	text := drift.Object + " was deleted"
	if len(drift.Fields) > 0 {
		text = drift.Object + " was changed in " + strings.Join(drift.Fields, ", ")
	}
	if drift.Manager != "" {
		text += " by " + drift.Manager
	}
	return strings.TrimSuffix(fmt.Sprintf("%s (%s): %s", text, drift.State, drift.Message), ": ")
}
