package profile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
)

// However many clusters there are, and however they fail, status stays small.
const (
	maxFailureGroups    = 5
	maxSampledClusters  = 5
	maxMatchingClusters = 1000
)

// tally is the state of a profile's summaries.
type tally struct {
	counts   configv1.ClusterCounts
	failures []configv1.FailureGroup

	// These each describe one cluster, as an example.
	waiting, removing, silent, drifted string
}

// rollUp counts a cluster as ready only on its summary's word about the present revision.
func rollUp(profile configv1.AnyProfile, seen observation) configv1.ProfileStatus {
	before := profile.GetStatus()
	status := configv1.ProfileStatus{
		ObservedGeneration: profile.GetGeneration(), Revision: cmp.Or(seen.revision, before.Revision), Conditions: slices.Clone(before.Conditions),
	}

	var t tally
	unmatched := byKey(seen.summaries)
	for _, cluster := range seen.matching {
		key := fleet.SummaryKey(fleet.ProfileIDOf(profile), cluster.ID)
		summary := unmatched[key]
		delete(unmatched, key)
		current := summary != nil && summary.DeletionTimestamp == nil && summary.Spec.ClusterUID == cluster.Object.GetUID() &&
			summary.Status.ObservedGeneration == summary.Generation && (summary.Spec.Revision == status.Revision || isPinned(profile, summary))
		if !current || seen.fetching {
			summary = nil
		}
		t.addMatching(cluster, summary)
		if len(status.MatchingClusters) < maxMatchingClusters {
			status.MatchingClusters = append(status.MatchingClusters, cluster.ID.Reference())
		}
	}
	var leaving []*configv1.ClusterSummary
	for _, summary := range unmatched {
		if seen.problem == nil || summary.DeletionTimestamp != nil {
			leaving = append(leaving, summary)
		}
	}
	slices.SortFunc(leaving, func(a, b *configv1.ClusterSummary) int {
		return cmp.Compare(a.Namespace+"/"+a.Name, b.Namespace+"/"+b.Name)
	})
	for _, summary := range leaving {
		t.addLeaving(summary)
	}

	slices.SortStableFunc(t.failures, func(a, b configv1.FailureGroup) int { return cmp.Compare(b.Count, a.Count) })
	status.Clusters, status.Failures = t.counts, t.failures[:min(len(t.failures), maxFailureGroups)]
	status.ReadyClusters = fmt.Sprintf("%d/%d", t.counts.Ready, t.counts.Matched)
	drift := ""
	if t.counts.Drifted > 0 {
		drift = fmt.Sprintf("drift is outstanding on %s; %s", clusters(t.counts.Drifted), t.drifted)
	}
	reconciling.SetConditions(&status.Conditions, profile.GetGeneration(), t.readiness(seen), drift)
	return status
}

// addMatching takes nil for a summary that does not speak of the present revision.
func (t *tally) addMatching(cluster *fleet.Cluster, summary *configv1.ClusterSummary) {
	t.counts.Matched++
	var ready metav1.Condition
	if summary != nil {
		ready = condition(summary.Status.Conditions, configv1.ReadyCondition)
		if drifted := condition(summary.Status.Conditions, configv1.DriftedCondition); drifted.Status == metav1.ConditionTrue {
			t.counts.Drifted++
			t.drifted = cmp.Or(t.drifted, example(cluster.ID, drifted.Message))
		}
	}
	switch {
	case ready.Reason == configv1.FailedReason:
		t.addFailed(cluster.ID, summary)
	case !cluster.Ready:
		t.counts.Silent++
		t.silent = cmp.Or(t.silent, example(cluster.ID, cluster.NotReady))
	case ready.Status == metav1.ConditionTrue:
		t.counts.Ready++
	default:
		t.counts.Provisioning++
		t.waiting = cmp.Or(t.waiting, example(cluster.ID, ready.Message))
	}
}

func (t *tally) addLeaving(summary *configv1.ClusterSummary) {
	t.counts.Removing++
	if summary.DeletionTimestamp == nil || summary.Status.ObservedGeneration != summary.Generation {
		return
	}
	_, cluster, _ := fleet.PairOf(summary)
	if ready := condition(summary.Status.Conditions, configv1.ReadyCondition); ready.Reason == configv1.FailedReason {
		t.addFailed(cluster, summary)
	} else {
		t.removing = cmp.Or(t.removing, example(cluster, ready.Message))
	}
}

func (t *tally) addFailed(cluster fleet.ClusterID, summary *configv1.ClusterSummary) {
	t.counts.Failed++
	for _, feature := range summary.Status.FeatureSummaries {
		if feature.Status != configv1.FeatureFailed {
			continue
		}
		cause := configv1.FailureGroup{FeatureID: feature.FeatureID, Reason: feature.FailureReason, Message: feature.FailureMessage}
		i := slices.IndexFunc(t.failures, func(group configv1.FailureGroup) bool { return sameCause(group, cause) })
		if i < 0 {
			i, t.failures = len(t.failures), append(t.failures, cause)
		}
		group := &t.failures[i]
		if group.Count++; len(group.Clusters) < maxSampledClusters {
			group.Clusters = append(group.Clusters, cluster.String())
		}
	}
}

func (t *tally) readiness(seen observation) metav1.Condition {
	c := t.counts
	switch {
	case seen.problem != nil:
		return reconciling.NotReady(seen.problem.Reason, seen.problem.Message)
	case seen.err != nil:
		return reconciling.NotReady(configv1.FailedReason, seen.err.Error())
	case seen.fetching:
		return reconciling.NotReady(configv1.ProvisioningReason, "fetching charts")
	case len(t.failures) > 0:
		return reconciling.NotReady(configv1.FailedReason, fmt.Sprintf("%s failed; %s", clusters(c.Failed), describe(t.failures[0])))
	case c.Provisioning > 0:
		return reconciling.NotReady(configv1.ProvisioningReason, join(fmt.Sprintf("%d of %s ready", c.Ready, clusters(c.Matched)), t.waiting))
	case c.Removing > 0:
		return reconciling.NotReady(configv1.RemovingReason, join("withdrawing from "+clusters(c.Removing), t.removing))
	case c.Silent > 0:
		return reconciling.NotReady(configv1.ClustersNotReadyReason, join(clusters(c.Silent)+" not ready", t.silent))
	case c.Matched == 0:
		return metav1.Condition{Status: metav1.ConditionTrue, Reason: configv1.NoMatchingClustersReason, Message: "no cluster matches"}
	default:
		return metav1.Condition{Status: metav1.ConditionTrue, Reason: configv1.ProvisionedReason, Message: "provisioned on " + clusters(c.Matched)}
	}
}

// onlyCountsMoved reports whether a new status tells nothing but how far along things are.
func onlyCountsMoved(before, after configv1.ProfileStatus) bool {
	was, is := condition(before.Conditions, configv1.ReadyCondition), condition(after.Conditions, configv1.ReadyCondition)
	return before.ObservedGeneration == after.ObservedGeneration && before.Revision == after.Revision &&
		was.Reason == is.Reason && is.Status != metav1.ConditionTrue
}

// badNews describes a stall, or the failures, that the earlier status did not have.
func badNews(before, after configv1.ProfileStatus) (reason, news string) {
	if stalled := condition(after.Conditions, configv1.StalledCondition); stalled.Message != condition(before.Conditions, configv1.StalledCondition).Message {
		return stalled.Reason, plan.Clip(stalled.Message, reconciling.MaxEventNote)
	}
	var fresh []string
	for _, group := range after.Failures {
		known := slices.IndexFunc(before.Failures, func(known configv1.FailureGroup) bool { return sameCause(known, group) })
		if known < 0 || slices.ContainsFunc(group.Clusters, func(cluster string) bool { return !slices.Contains(before.Failures[known].Clusters, cluster) }) &&
			group.Count > before.Failures[known].Count {
			fresh = append(fresh, describe(group))
		}
	}
	return configv1.FailedReason, plan.Clip(strings.Join(fresh, "; "), reconciling.MaxEventNote)
}

func sameCause(a, b configv1.FailureGroup) bool {
	return a.FeatureID == b.FeatureID && a.Reason == b.Reason && a.Message == b.Message
}

func describe(group configv1.FailureGroup) string {
	where := strings.Join(group.Clusters, ", ")
	if more := int(group.Count) - len(group.Clusters); more > 0 {
		where += fmt.Sprintf(" and %d more", more)
	}
	return fmt.Sprintf("%s on %s: %s", group.FeatureID, where, group.Message)
}

func condition(conditions []metav1.Condition, conditionType string) metav1.Condition {
	return *cmp.Or(meta.FindStatusCondition(conditions, conditionType), &metav1.Condition{})
}

func example(cluster fleet.ClusterID, message string) string {
	if message == "" {
		return ""
	}
	return fmt.Sprintf("on %s, %s", cluster, message)
}

func join(summary, example string) string { return strings.TrimSuffix(summary+"; "+example, "; ") }

func clusters(count int32) string {
	if count == 1 {
		return "1 cluster"
	}
	return fmt.Sprintf("%d clusters", count)
}
