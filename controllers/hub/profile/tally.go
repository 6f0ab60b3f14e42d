package profile

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/rollout"
)

// tally is the state of a profile's summaries.
type tally struct {
	counts   configv1.ClusterCounts
	failures []configv1.FailureGroup
	progress configv1.RolloutProgress

	// groups holds the place of each cause in failures. Every cluster may have one of its own.
	groups map[cause]int

	healthy, unreachable, predicted, passedOver int32

	// These each describe one cluster, as an example.
	provisioning, stuck, removing, silent, paused, drifted, unhealthy, progressing string
}

func count(profile configv1.AnyProfile, seen *observation) *tally {
	t := &tally{groups: map[cause]int{}, progress: configv1.RolloutProgress{HaltedAt: seen.decision.HaltedAt}}
	for i, m := range seen.members {
		var place rollout.Place
		switch {
		case seen.latest != nil:
			place = seen.decision.Places[i]
		case m.summary != nil && !seen.fetching && isBacked(profile, m.summary):
			place.Version = versionOf(m.summary)
		}
		t.addMember(m, place)
	}
	for i, l := range seen.leavers {
		switch {
		case seen.problem != nil && l.summary.DeletionTimestamp == nil:
		case seen.problem != nil || seen.withdrawal.fates[i] == going:
			t.addLeaving(l)
		default:
			t.counts.Held++
		}
	}
	for _, summary := range seen.strays {
		if seen.problem == nil || summary.DeletionTimestamp != nil {
			t.addLeaving(leaver{summary: summary})
		}
	}
	slices.SortStableFunc(t.failures, func(a, b configv1.FailureGroup) int { return cmp.Compare(b.Count, a.Count) })
	return t
}

func (t *tally) addMember(m member, place rollout.Place) {
	t.counts.Matched++
	id, summary := m.cluster.ID, m.summary
	var ready, healthy metav1.Condition
	if summary != nil && summary.DeletionTimestamp == nil && isObserved(summary) && place.Revision != "" && versionOf(summary) == place.Version {
		ready, healthy = fleet.Condition(summary.Status.Conditions, configv1.ReadyCondition), fleet.Condition(summary.Status.Conditions, configv1.HealthyCondition)
		if drifted := fleet.Condition(summary.Status.Conditions, configv1.DriftedCondition); drifted.Status == metav1.ConditionTrue {
			t.counts.Drifted++
			t.drifted = cmp.Or(t.drifted, example(id, drifted.Message))
		}
	}
	t.addHealth(m.cluster, healthy)
	t.addProgress(id, place.State)

	inTurn := summary != nil && (summary.Spec.Rollout.Turn == configv1.TurnUpdating || summary.Spec.Rollout.Turn == configv1.TurnReturning)
	switch {
	case ready.Reason == configv1.FailedReason && !place.Behind():
		t.addFailed(id, summary)
	case !m.cluster.Ready:
		t.counts.Silent++
		t.silent = cmp.Or(t.silent, example(id, m.cluster.NotReady))
	case place.Behind():
		if t.counts.Waiting++; place.State == rollout.Skipped {
			t.passedOver++
			t.paused = cmp.Or(t.paused, id.String()+" is paused")
		}
	case ready.Reason == configv1.DryRunReason:
		t.predicted++
	case ready.Status != metav1.ConditionTrue:
		t.counts.Provisioning++
		t.provisioning = cmp.Or(t.provisioning, example(id, ready.Message))
	case inTurn || place.State == rollout.Updating:
		t.counts.Provisioning++
		if healthy.Reason == configv1.UnhealthyReason {
			t.stuck = cmp.Or(t.stuck, example(id, healthy.Message))
		} else if healthy.Status != metav1.ConditionTrue {
			t.provisioning = cmp.Or(t.provisioning, example(id, join("it is not healthy yet", healthy.Message)))
		}
	default:
		t.counts.Ready++
	}
}

func (t *tally) addHealth(cluster *fleet.Cluster, healthy metav1.Condition) {
	switch {
	case healthy.Reason == configv1.UnhealthyReason:
		t.counts.Unhealthy++
		t.unhealthy = cmp.Or(t.unhealthy, example(cluster.ID, healthy.Message))
	case !cluster.Ready:
		t.unreachable++
	case healthy.Status == metav1.ConditionTrue:
		t.healthy++
	default:
		t.progressing = cmp.Or(t.progressing, example(cluster.ID, healthy.Message))
	}
}

func (t *tally) addProgress(id fleet.ClusterID, state rollout.State) {
	switch {
	case state == rollout.Updating && len(t.progress.Updating) < maxNamedInProgress:
		t.progress.Updating = append(t.progress.Updating, id.String())
	case state == rollout.Skipped && len(t.progress.Skipped) < maxNamedInProgress:
		t.progress.Skipped = append(t.progress.Skipped, id.String())
	}
}

func (t *tally) addLeaving(l leaver) {
	t.counts.Removing++
	_, cluster, _ := fleet.PairOf(l.summary)
	switch ready := fleet.Condition(l.summary.Status.Conditions, configv1.ReadyCondition); {
	case l.neededBy.Name != "":
		t.removing = cmp.Or(t.removing, example(cluster, l.neededBy.String()+" still depends on it"))
	case l.summary.DeletionTimestamp == nil || !isObserved(l.summary):
	case ready.Reason == configv1.FailedReason:
		t.addFailed(cluster, l.summary)
	default:
		t.removing = cmp.Or(t.removing, example(cluster, ready.Message))
	}
}

func (t *tally) addFailed(cluster fleet.ClusterID, summary *configv1.ClusterSummary) {
	t.counts.Failed++
	for _, feature := range summary.Status.FeatureSummaries {
		if feature.Status != configv1.FeatureFailed {
			continue
		}
		failure := configv1.FailureGroup{FeatureID: feature.FeatureID, Reason: feature.FailureReason, Message: feature.FailureMessage}
		i, known := t.groups[causeOf(failure)]
		if !known {
			i, t.failures = len(t.failures), append(t.failures, failure)
			t.groups[causeOf(failure)] = i
		}
		group := &t.failures[i]
		if group.Count++; len(group.Clusters) < maxSampledClusters {
			group.Clusters = append(group.Clusters, cluster.String())
		}
	}
}

type cause struct {
	feature         configv1.FeatureID
	reason, message string
}

func causeOf(group configv1.FailureGroup) cause {
	return cause{group.FeatureID, group.Reason, group.Message}
}

func sameCause(a, b configv1.FailureGroup) bool { return causeOf(a) == causeOf(b) }

func example(cluster fleet.ClusterID, message string) string {
	if message == "" {
		return ""
	}
	return fmt.Sprintf("on %s, %s", cluster, message)
}
