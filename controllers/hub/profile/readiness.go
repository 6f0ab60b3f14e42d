package profile

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/rollout"
)

// obstacle returns the Ready condition of a profile whose clusters are not being given its spec, if that is so.
func obstacle(profile configv1.AnyProfile, seen *observation, status *configv1.ProfileStatus, t *tally) (metav1.Condition, bool) {
	var reason, message string
	switch rollback := status.Rollout.Rollback; {
	case seen.problem != nil:
		reason, message = seen.problem.Reason, seen.problem.Message
	case len(status.HeldRemovals) > 0:
		reason, message = configv1.RemovalHeldReason, describeHeld(status.HeldRemovals[0])
		if rollback != nil {
			message = join(message, describeRollback(profile, rollback))
		}
	case seen.err != nil:
		reason, message = configv1.FailedReason, seen.err.Error()
	case seen.fetching:
		reason, message = configv1.ProvisioningReason, fleet.FetchingMessage
	case seen.decision.Ignored != "":
		reason, message = configv1.FailedReason, fmt.Sprintf("annotation %s: %s", capstanv1.UndoAnnotation, seen.decision.Ignored)
	case seen.decision.Undone:
		reason, message = configv1.UndoneReason, fmt.Sprintf("revision %s runs in place of %s, until an input changes or you run: %s",
			status.RunningRevision, status.Revision, retryCommand(profile))
	case rollback != nil && seen.latest != nil:
		reason, message = configv1.RolledBackReason, describeRollback(profile, rollback)
	case status.ReconciliationSuspended && t.counts.Waiting+t.counts.Held > 0 || rollout.IsPaused(profile) && seen.undecided > 0:
		reason, message = configv1.PausedReason, join(status.SuspensionReason, t.readyOfMatched())
	case seen.badPrerequisites != nil:
		reason, message = configv1.InvalidDependencyReason, seen.badPrerequisites.Error()
	}
	return reconciling.NotReady(reason, message), reason != ""
}

func retryCommand(profile configv1.AnyProfile) string {
	return "capstanctl rollout retry " + rollout.Arguments(profile)
}

// describeRollback puts the cause last, since that is what may be cut short.
func describeRollback(profile configv1.AnyProfile, rollback *configv1.Rollback) string {
	what := fmt.Sprintf("revision %s was rolled back to %s", rollback.Revision, rollback.To)
	if rollback.To == rollback.Revision {
		what = "a change to content that is named per cluster was rolled back"
	}
	return fmt.Sprintf("%s, until an input changes or you run %q: %s", what, retryCommand(profile), rollback.Cause)
}

func describeHeld(held configv1.HeldRemoval) string {
	clusters := fmt.Sprintf("%s (%s)", rollout.Clusters(held.Count), sample(held.Clusters, int(held.Count)))
	what := "the brake holds the withdrawal from " + clusters
	switch held.Reason {
	case configv1.HeldAsProtected:
		what = "the profile is protected, so it is not withdrawn from " + clusters
	case configv1.HeldForItems:
		what = fmt.Sprintf("the profile is protected, and the change would uninstall %s from %s", sample(held.Items, len(held.Items)), clusters)
	default:
	}
	return fmt.Sprintf("to confirm, run %q: %s", held.Command, what)
}

func (t *tally) readiness(seen *observation) metav1.Condition {
	c := t.counts
	switch {
	case len(t.failures) > 0:
		return reconciling.NotReady(configv1.FailedReason, fmt.Sprintf("%s failed; %s", rollout.Clusters(c.Failed), describe(t.failures[0])))
	case t.stuck != "":
		return reconciling.NotReady(configv1.FailedReason, join(t.readyOfMatched(), "an unhealthy cluster keeps its slot", t.stuck))
	case t.progress.HaltedAt != "" && c.Provisioning == 0:
		return reconciling.NotReady(configv1.ClustersNotReadyReason, fmt.Sprintf("the rollout is halted at %s, which is not ready", t.progress.HaltedAt))
	case c.Provisioning > 0 || c.Waiting > t.passedOver:
		slots := ""
		if c.Provisioning == 0 && len(t.progress.Updating) > 0 {
			slots = "waiting for " + sample(t.progress.Updating, len(t.progress.Updating))
		}
		return reconciling.NotReady(configv1.ProvisioningReason, join(t.readyOfMatched(), slots, t.provisioning))
	case c.Removing > 0:
		return reconciling.NotReady(configv1.RemovingReason, join("withdrawing from "+rollout.Clusters(c.Removing), t.removing))
	case c.Silent+t.passedOver > 0:
		return reconciling.NotReady(configv1.ClustersNotReadyReason, join(rollout.Clusters(c.Silent+t.passedOver)+" not ready", t.silent, t.paused))
	case t.predicted+c.Held > 0:
		return reconciling.NotReady(configv1.DryRunReason, "predicted for "+rollout.Clusters(t.predicted+c.Held)+`; "capstanctl show dryrun" has the changes`)
	case seen.badSets != nil && c.Matched == 0:
		return reconciling.NotReady(configv1.SetUnavailableReason, seen.badSets.Error())
	case c.Matched == 0:
		return metav1.Condition{Status: metav1.ConditionTrue, Reason: configv1.NoMatchingClustersReason, Message: "no cluster matches"}
	}
	message := "provisioned on " + rollout.Clusters(c.Matched)
	if seen.badSets != nil {
		message += fmt.Sprintf("; %v, so the profile is withdrawn from none", seen.badSets)
	}
	return metav1.Condition{Status: metav1.ConditionTrue, Reason: configv1.ProvisionedReason, Message: message}
}

func (t *tally) health() metav1.Condition {
	switch c := t.counts; {
	case c.Unhealthy > 0:
		return reconciling.NotReady(configv1.UnhealthyReason, join(rollout.Clusters(c.Unhealthy)+" unhealthy", t.unhealthy))
	case t.healthy+t.unreachable < c.Matched:
		return reconciling.NotReady(configv1.ProgressingReason, join(fmt.Sprintf("%d of %s healthy", t.healthy, rollout.Clusters(c.Matched)), t.progressing))
	case t.unreachable > 0:
		return metav1.Condition{Status: metav1.ConditionUnknown, Reason: configv1.ClustersNotReadyReason, Message: rollout.Clusters(t.unreachable) + " not ready"}
	default:
		return metav1.Condition{Status: metav1.ConditionTrue, Reason: configv1.HealthyReason, Message: "healthy on " + rollout.Clusters(c.Matched)}
	}
}

func (t *tally) readyOfMatched() string {
	return fmt.Sprintf("%d of %s ready", t.counts.Ready, rollout.Clusters(t.counts.Matched))
}

func describe(group configv1.FailureGroup) string {
	return fmt.Sprintf("%s on %s: %s", group.FeatureID, sample(group.Clusters, int(group.Count)), group.Message)
}

// sample lists the first few names, out of so many.
func sample(names []string, of int) string {
	names = names[:min(len(names), maxSampledClusters)]
	if more := of - len(names); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), more)
	}
	return strings.Join(names, ", ")
}

func join(clauses ...string) string {
	return strings.Join(slices.DeleteFunc(clauses, func(clause string) bool { return clause == "" }), "; ")
}
