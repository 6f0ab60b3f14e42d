package fleetview

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

const (
	// statusPending is shown in place of a status that is missing or describes an older spec.
	statusPending = "Pending"

	// statusHeld is that of a summary whose withdrawal waits for a confirmation.
	statusHeld = "Held"

	// statusNotSelected is that of a Cluster API cluster which the hub has had no cause to contact.
	statusNotSelected = "NotSelected"
)

// Node is one row of a tree.
type Node struct {
	// Kind is empty for a feature.
	Kind, Name string
	Status     string
	// Since is when Status began, or zero if that is not known.
	Since time.Time
	// Message is a few words, for a column.
	Message string
	// Notes are of any length: causes, awaited objects and drift.
	Notes    []string
	Children []Node

	// healthy means that neither the node nor anything below it needs attention.
	healthy bool
}

func clusterTree(state ClusterState) Node {
	node, agent := Node{Kind: kindOf(state.ID.Type).Kind, Name: state.ID.String()}, state.Agent
	if state.ID.Type == configv1.ClusterTypeCapi && state.Ready() == nil && len(state.Summaries) == 0 {
		node.Status = statusNotSelected
		node.Notes = []string{"No profile selects this cluster, so Capstan leaves it alone. If one should, check its selector, and that capstan-hub is running."}
		return node
	}
	for _, summary := range state.Summaries {
		child := summaryNode(summary.Spec.Profile.Kind, summary.Spec.Profile.Name, &summary)
		node.Children = append(node.Children, child)
	}
	sortByUrgency(node.Children)
	node.describe(state.Ready())

	facts := []string{agent.KubernetesVersion}
	if agent.Mode == capstanv1.ModeAgentless {
		facts = append(facts, "agentless")
	} else if agent.AgentVersion != "" {
		facts = append(facts, "agent "+agent.AgentVersion)
	}
	node.Message = strings.TrimPrefix(strings.Join(facts, ", "), ", ")

	if node.Status == capstanv1.SilentReason && agent.LastContact != nil {
		node.Notes = append(node.Notes, "Last contact: "+agent.LastContact.UTC().Format(time.RFC3339))
	}
	if agent.Paused != "" {
		node.Notes = append(node.Notes, "Paused: "+agent.Paused)
	}
	if settings := meta.FindStatusCondition(agent.Conditions, capstanv1.UpToDateCondition); settings != nil && settings.Status != metav1.ConditionTrue {
		node.Notes = append(node.Notes, strings.TrimSuffix("Agent settings: "+settings.Reason+": "+settings.Message, ": "))
	}
	if len(agent.Unclaimed) > 0 {
		node.Notes = append(node.Notes, "Unclaimed, and kept: "+strings.Join(agent.Unclaimed, ", "))
	}
	if len(state.Summaries) == 0 {
		node.Notes = append(node.Notes, "No profile has been assigned to this cluster.")
	}
	return node
}

func profileTree(kind string, profile configv1.AnyProfile, summaries []configv1.ClusterSummary) Node {
	node := Node{Kind: kind, Name: path.Join(profile.GetNamespace(), profile.GetName())}
	for _, summary := range summaries {
		child := summaryNode("Cluster", path.Join(summary.Spec.ClusterNamespace, summary.Spec.ClusterName), &summary)
		if running := profile.GetStatus().RunningRevision; running != "" && isBehind(&summary, running) {
			child.Message, child.healthy = strings.TrimPrefix(child.Message+", awaits "+running, ", "), false
		}
		node.Children = append(node.Children, child)
	}
	sortByUrgency(node.Children)

	status := profile.GetStatus()
	node.describe(currentReady(status.Conditions, status.ObservedGeneration, profile.GetGeneration()))
	if status.ReadyClusters != "" {
		node.Message = status.ReadyClusters + " clusters ready"
	}
	node.Notes = append(node.Notes, rolloutNotes(profile)...)
	return node
}

func isBehind(summary *configv1.ClusterSummary, running string) bool {
	spec := &summary.Spec
	return spec.Revision != running && !spec.Leaving && summary.DeletionTimestamp == nil && spec.ClusterProfileSpec.SyncMode != configv1.SyncModeOneTime
}

func summaryNode(kind, name string, summary *configv1.ClusterSummary) Node {
	node, status := Node{Kind: kind, Name: name}, summary.Status
	for _, feature := range status.FeatureSummaries {
		child := featureNode(feature)
		if feature.FeatureID == configv1.FeatureHelm {
			for _, release := range status.HelmReleaseSummaries {
				child.Children = append(child.Children, releaseNode(release, feature.FailureMessage))
				child.healthy = child.healthy && release.Warning == ""
			}
		}
		node.Children = append(node.Children, child)
	}
	node.describe(currentReady(status.Conditions, status.ObservedGeneration, summary.Generation))
	if status.Revision != "" {
		node.Message = "revision " + status.Revision
	}
	if healthy := meta.FindStatusCondition(status.Conditions, configv1.HealthyCondition); healthy != nil && healthy.Status == metav1.ConditionFalse {
		if node.healthy = false; node.Status == configv1.ProvisionedReason {
			node.Status, node.Since, node.Notes = healthy.Reason, healthy.LastTransitionTime.Time, append(node.Notes, healthy.Message)
		}
	}
	if summary.Spec.Leaving && summary.Spec.ClusterProfileSpec.SyncMode != configv1.SyncModeDryRun {
		node = Node{Kind: kind, Name: name, Status: statusHeld, Message: "no longer matches"}
	}
	return node
}

func featureNode(feature configv1.FeatureSummary) Node {
	node := Node{Name: string(feature.FeatureID), Status: string(feature.Status), Message: feature.FailureReason}
	if feature.Status == configv1.FeatureProvisioned && feature.LastAppliedTime != nil {
		node.Since = feature.LastAppliedTime.Time
	}
	if feature.FailureMessage != "" {
		node.Notes = append(node.Notes, feature.FailureMessage)
	}
	for _, awaited := range feature.Awaiting {
		node.Notes = append(node.Notes, "Awaiting "+awaited)
	}
	for _, drift := range feature.Drift {
		node.Children = append(node.Children, driftNode(drift))
	}
	// Repaired drift is shown too: someone wants to know where their edit went.
	node.healthy = feature.Status == configv1.FeatureProvisioned && len(feature.Drift) == 0
	return node
}

func releaseNode(release configv1.HelmReleaseSummary, featureFailure string) Node {
	node := Node{
		Kind:    "Release",
		Name:    path.Join(release.ReleaseNamespace, release.ReleaseName),
		Status:  string(release.Status),
		Message: strings.TrimSpace(release.ChartName + " " + release.ChartVersion),
	}
	if release.FailureMessage != "" && release.Status != configv1.HelmReleaseConflict {
		node.Status = string(configv1.FeatureFailed)
	}
	for _, cause := range slices.Compact([]string{release.ConflictMessage, release.FailureMessage}) {
		if !strings.Contains(featureFailure, cause) {
			node.Notes = append(node.Notes, cause)
		}
	}
	if release.Warning != "" {
		node.Notes = append(node.Notes, "Warning: "+release.Warning)
	}
	return node
}

func driftNode(drift configv1.ObjectDrift) Node {
	kind, name, _ := strings.Cut(drift.Object, " ")
	node := Node{Kind: kind, Name: name, Status: string(drift.State), Since: drift.Time.Time, Message: "drift"}
	if drift.Manager != "" {
		node.Message += " by " + drift.Manager
	}
	if len(drift.Fields) > 0 {
		node.Notes = append(node.Notes, "Changed: "+strings.Join(drift.Fields, ", "))
	}
	if drift.Message != "" {
		node.Notes = append(node.Notes, drift.Message)
	}
	return node
}

// currentReady returns the Ready condition, unless it describes an older spec.
func currentReady(conditions []metav1.Condition, observed, generation int64) *metav1.Condition {
	if observed != generation {
		return nil
	}
	return meta.FindStatusCondition(conditions, configv1.ReadyCondition)
}

// describe fills a node in from its Ready condition, once it has its children.
func (n *Node) describe(ready *metav1.Condition) {
	if ready == nil {
		n.Status = statusPending
		n.Notes = append(n.Notes, "The hub has not yet reported on the current spec. If this lasts, check that capstan-hub is running.")
		return
	}
	n.Status, n.Since = ready.Reason, ready.LastTransitionTime.Time
	n.healthy = ready.Status == metav1.ConditionTrue &&
		!slices.ContainsFunc(n.Children, func(child Node) bool { return !child.healthy })

	// The message sums up what is below, so it is needed only where that says nothing.
	explained := slices.ContainsFunc(n.Children, func(child Node) bool { return child.explains(ready.Reason) })
	if ready.Message != "" && !explained && (ready.Status != metav1.ConditionTrue || ready.Reason == configv1.NoMatchingClustersReason) {
		n.Notes = append(n.Notes, ready.Message)
	}
}

func (n *Node) explains(status string) bool {
	return n.Status == status &&
		(len(n.Notes) > 0 || slices.ContainsFunc(n.Children, func(child Node) bool { return child.explains(status) }))
}

// sortByUrgency puts failures first and healthy nodes last.
func sortByUrgency(nodes []Node) {
	urgency := func(node Node) int {
		switch {
		case node.Status == configv1.FailedReason || node.Status == configv1.UnhealthyReason:
			return 2
		case !node.healthy:
			return 1
		}
		return 0
	}
	slices.SortFunc(nodes, func(a, b Node) int {
		return cmp.Or(cmp.Compare(urgency(b), urgency(a)), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
}
