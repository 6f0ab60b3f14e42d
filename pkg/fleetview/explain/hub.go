package explain

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/rollout"
)

// These are the steps that the hub decides, but for selection.

const (
	maxNamedClusters = 5

	askOwner = "Ask the owner of the ClusterProfile, which you may not read."
)

func awaitingHub(detail string) answer {
	return answer{
		state: Waiting, detail: detail, cause: "The hub has not yet reported on the latest change.",
		next: []Advice{{"News of mere progress is held back for up to 15 s. If this lasts longer, check that the hub is running:", "capstanctl doctor"}},
	}
}

func (w *walk) edit() string {
	return "kubectl edit " + strings.ToLower(w.id.Kind()) + " " + rollout.Arguments(w.profile)
}

func (w *walk) accepted() answer {
	switch {
	case w.profile == nil && w.summary == nil:
		return answer{
			state: Blocked, detail: "it is not to be found", cause: w.id.String() + " does not exist, or you may not read it and it is not on this cluster.",
			next: []Advice{{Text: "Create it, or take it out of dependsOn."}},
		}
	case w.profile == nil:
		return passed("going by its summary, as the profile cannot be read")
	}
	switch ready := fleetview.ProfileReady(w.profile); {
	case w.profile.GetDeletionTimestamp() != nil:
		return answer{
			state: Blocked, detail: "it is being deleted", cause: strings.TrimSuffix("The profile is being deleted: "+ready.Message, ": "),
			next: []Advice{{"To see how far that has got:", "capstanctl describe profile " + rollout.Arguments(w.profile)}},
		}
	case ready.Reason == "":
		return awaitingHub("the hub has not seen its latest edit")
	case ready.Reason == configv1.InvalidSpecReason, ready.Reason == configv1.UnsupportedReason:
		return answer{
			state: Blocked, detail: ready.Reason, cause: ready.Message,
			next: []Advice{{"The profile changes nothing, on any cluster, until its spec is mended:", w.edit()}},
		}
	case fleetview.HasFailedItself(w.profile):
		return answer{state: Blocked, detail: "it has failed on the hub", cause: ready.Message, next: []Advice{{Text: "Mend the cause. The hub keeps trying."}}}
	case ready.Reason == configv1.ProvisioningReason && ready.Message == fleet.FetchingMessage:
		return answer{
			state: Waiting, detail: ready.Message, cause: "The hub is fetching what the latest edit names.",
			next: []Advice{w.follow()},
		}
	}
	if revision := w.profile.GetStatus().Revision; revision != "" {
		return passed("revision " + revision)
	}
	return passed("")
}

func (w *walk) follow() Advice {
	return Advice{"Nothing needs doing. To follow the rollout:", "capstanctl rollout status " + rollout.Arguments(w.profile)}
}

// awaitsTurn reports whether the cluster has not been given the revision that the profile runs.
func (w *walk) awaitsTurn() bool {
	if w.summary == nil || w.summary.Spec.Revision == "" {
		return true
	}
	return w.profile != nil && w.profile.GetStatus().RunningRevision != "" && fleetview.IsBehind(w.summary, w.profile.GetStatus().RunningRevision)
}

// isProvisioned goes by the agent's last word, which holds while a cluster is silent.
func (w *walk) isProvisioned() bool {
	if w.summary == nil || w.summary.Spec.Revision == "" || w.summary.DeletionTimestamp != nil {
		return false
	}
	ready, features := fleetview.ReadyOf(w.summary), w.summary.Status.FeatureSummaries
	return ready.Status == metav1.ConditionTrue ||
		ready.Reason == configv1.ClusterNotReadyReason && len(features) > 0 && len(w.features(configv1.FeatureProvisioned)) == len(features)
}

func (w *walk) unpaused() answer {
	if problem := w.Cluster.Problem; problem != nil {
		return answer{
			state: Blocked, detail: "the cluster is frozen", cause: "The cluster is frozen: " + problem.Message,
			next: []Advice{{"Mend the cluster's spec:", fleetview.Kubectl("edit", w.Cluster.ID, "")}},
		}
	}

	var details, causes []string
	a := answer{state: Noted}
	pause := func(detail, cause string, next Advice, inTheWay bool) {
		details, causes, a.next = append(details, detail), append(causes, cause), append(a.next, next)
		if inTheWay {
			a.state = Blocked
		}
	}
	outstanding := w.awaitsTurn() || !w.isProvisioned()
	if w.Cluster.Paused != "" {
		text, command := fleetview.HowToResume(w.Cluster)
		pause("the cluster is paused", "The cluster is paused: "+w.Cluster.Paused+".", Advice{text, command}, outstanding)
	}
	if w.summary != nil && metav1.HasAnnotation(w.summary.ObjectMeta, configv1.ClusterPausedAnnotation) {
		command := fmt.Sprintf("capstanctl resume profile %s %s", fleetview.ProfileArgument(w.id), w.onCluster())
		pause("it is paused on this cluster", "The profile is paused on this cluster.", Advice{"To resume it here:", command}, outstanding)
	}
	switch {
	case w.profile != nil:
		if _, frozen := w.profile.GetAnnotations()[configv1.ClusterPausedAnnotation]; frozen {
			command := "capstanctl resume profile " + rollout.Arguments(w.profile)
			pause("the profile is paused", "The profile is paused on all of its clusters.", Advice{"To resume it everywhere:", command}, outstanding)
		}
		if rollout.IsPaused(w.profile) {
			command := "capstanctl rollout resume " + rollout.Arguments(w.profile)
			pause("its rollout is paused", "The rollout is paused, so no further cluster is given a change.", Advice{"To let the rollout go on:", command}, w.awaitsTurn())
		}
	case len(details) == 0 && w.summary.Status.ReconciliationSuspended:
		pause("the profile is paused", "It is paused: "+w.summary.Status.SuspensionReason+".", Advice{Text: askOwner}, outstanding)
	}
	if len(details) == 0 {
		return passed("")
	}
	a.detail, a.cause = strings.Join(details, "; "), strings.Join(causes, "\n")
	return a
}

func (w *walk) dependencies() answer {
	var spec *configv1.ProfileSpec
	if w.profile != nil {
		spec = w.profile.GetSpec()
		if ready := fleetview.ProfileReady(w.profile); ready.Reason == configv1.InvalidDependencyReason {
			return answer{state: Blocked, detail: ready.Reason, cause: ready.Message, next: []Advice{{"Create the prerequisite, or mend dependsOn:", w.edit()}}}
		}
	} else {
		spec = &w.summary.Spec.ClusterProfileSpec
	}
	switch {
	case len(spec.DependsOn) == 0:
		return passed("none")
	case spec.SyncMode == configv1.SyncModeDryRun:
		return passed("a dry run waits for none")
	case w.isProvisioned() && !w.awaitsTurn():
		return passed(strings.Join(spec.DependsOn, ", "))
	}

	// One that is blocked says more than one that only takes its time.
	var found answer
	trail := append(slices.Clip(w.dependants), w.id)
	for _, id := range w.id.Prerequisites(spec) {
		prerequisite := w.newWalk(id, trail)
		if slices.Contains(trail, id) {
			return answer{state: Blocked, detail: "a cycle", cause: "dependsOn leads back to " + id.String() + ".", next: []Advice{{Text: "Break the cycle."}}}
		}
		if prerequisite.isProvisioned() {
			continue
		}
		e := prerequisite.explain()
		if e.StoppedAt != "" && (found.state == "" || e.State == Blocked) {
			waitsFor := slices.Insert(e.WaitsFor, 0, Prerequisite{Profile: e.Profile, StoppedAt: e.StoppedAt})
			found = answer{state: e.State, detail: "waiting for " + e.Profile, cause: e.Cause, next: e.Next, waitsFor: waitsFor}
		}
		if found.state == Blocked {
			break
		}
	}
	if found.state == "" {
		return passed(strings.Join(spec.DependsOn, ", "))
	}
	return found
}

func (w *walk) turn() answer {
	if w.profile == nil {
		if w.awaitsTurn() {
			return answer{state: Waiting, detail: "not yet", cause: "The rollout has not reached this cluster.", next: []Advice{{Text: askOwner}}}
		}
		return passed("revision " + w.summary.Spec.Revision)
	}
	status, arguments := w.profile.GetStatus(), rollout.Arguments(w.profile)
	dropping := slices.IndexFunc(status.HeldRemovals, func(held configv1.HeldRemoval) bool { return held.Reason == configv1.HeldForItems })
	switch ready := fleetview.ProfileReady(w.profile); {
	case dropping >= 0:
		return answer{
			state: Blocked, detail: "the change is held",
			cause: "The profile is protected, and its latest change would uninstall " + strings.Join(status.HeldRemovals[dropping].Items, ", ") + ".",
			next:  []Advice{{"Take the change back, or see how to confirm it:", "capstanctl confirm removal " + arguments}},
		}
	case status.Rollout.Rollback != nil && ready.Reason != configv1.UndoneReason:
		rollback := status.Rollout.Rollback
		return answer{
			state: Blocked, detail: "the change was rolled back",
			cause: fmt.Sprintf("The latest change failed, and the clusters were given revision %s again: %s", rollback.To, rollback.Cause),
			next:  []Advice{{"Mend the profile, which starts a new rollout, or try the same change again:", "capstanctl rollout retry " + arguments}},
		}
	case w.awaitsTurn():
		return w.whyNoTurn()
	case ready.Reason == configv1.UndoneReason:
		return answer{
			state: Noted, detail: fmt.Sprintf("revision %s runs, as %s was undone", status.RunningRevision, status.Revision),
			next: []Advice{{"To run the latest revision again:", "capstanctl rollout retry " + arguments}},
		}
	case w.summary.Spec.ClusterProfileSpec.SyncMode == configv1.SyncModeOneTime:
		return answer{state: Noted, detail: "in OneTime mode, edits do not reach a cluster that has it"}
	case rollout.IsPinned(w.profile):
		return passed("revision " + w.summary.Spec.Revision + ", the last to be promoted to this stage")
	}
	return passed("revision " + w.summary.Spec.Revision)
}

func (w *walk) whyNoTurn() answer {
	status := w.profile.GetStatus()
	paced := rollout.Slots(w.profile.GetSpec(), int(max(status.Clusters.Matched, 1))) > 0
	switch {
	case w.summary == nil && w.route(w.profile) == "":
		a := awaitingHub("not assigned yet")
		a.cause += " A prerequisite is not brought along by a profile that is paused, invalid or in DryRun mode, nor by a hub that has --auto-deploy-dependencies=false."
		return a
	case w.summary != nil && !w.Cluster.Ready:
		a := w.unreachable()
		a.detail = "passed over, as the cluster is not ready"
		return a
	case status.Progress.HaltedAt != "":
		namespace, name, _ := strings.Cut(status.Progress.HaltedAt, "/")
		return answer{
			state: Blocked, detail: "the rollout is halted",
			cause: status.Progress.HaltedAt + " is ahead in the line and is not ready, and the profile has silentClusters: Halt.",
			next:  []Advice{{"Bring that cluster back:", fleetview.DescribeClusterCommand(namespace, name)}},
		}
	case !paced:
		return awaitingHub("not assigned yet")
	}

	ready := fleetview.ProfileReady(w.profile)
	line := fmt.Sprintf("%d of %s have revision %s", status.Clusters.Ready, rollout.Clusters(status.Clusters.Matched), status.RunningRevision)
	if updating := status.Progress.Updating; len(updating) > 0 {
		line += ", and the turn is with " + fleetview.Sample(updating, maxNamedClusters, len(updating))
	}
	if ready.Reason != configv1.FailedReason || status.Clusters.Provisioning > status.Clusters.Unhealthy {
		return answer{state: Waiting, detail: "not yet, under maxUpdate", cause: line + ".", next: []Advice{w.follow()}}
	}
	a := answer{
		state: Blocked, detail: "the rollout is stuck", cause: line + ". A cluster that fails keeps its turn:\n" + ready.Message,
		next: []Advice{{"Mend what has failed there:", "capstanctl describe profile " + rollout.Arguments(w.profile)}},
	}
	if len(status.Failures) > 0 && len(status.Failures[0].Clusters) > 0 {
		namespace, name, _ := strings.Cut(status.Failures[0].Clusters[0], "/")
		a.next[0].Command = fleetview.ExplainCommand(w.id, fleet.ClusterID{Namespace: namespace, Name: name})
	}
	return a
}
