package fleetview

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

// Node is one row of a tree, and what "describe" prints.
type Node struct {
	// Kind is empty for a feature.
	Kind   string `json:"kind,omitempty"`
	Name   string `json:"name"`
	Status string `json:"status"`
	// Since is when Status began, or zero if that is not known.
	Since time.Time `json:"since,omitzero"`
	// Message is a few words, for a column.
	Message string `json:"message,omitempty"`
	// Notes are of any length: causes, awaited objects and drift.
	Notes []string `json:"notes,omitempty"`
	// Healthy means that neither the node nor anything below it needs attention.
	Healthy  bool   `json:"healthy"`
	Children []Node `json:"children,omitempty"`
}

func clusterTree(state ClusterState, deployed Deployed) Node {
	node, agent := Node{Kind: kindOf(state.ID.Type).Kind, Name: state.ID.String()}, state.Agent
	if state.ID.Type == configv1.ClusterTypeCapi && state.Ready() == nil && len(state.Summaries) == 0 {
		node.Status = statusNotSelected
		node.Notes = []string{"No profile selects this cluster, so Capstan leaves it alone. If one should, check its selector, and that capstan-hub is running."}
		return node
	}
	for _, summary := range state.Summaries {
		child := summaryNode(summary.Spec.Profile.Kind, summary.Spec.Profile.Name, &summary, deployed)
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

// profileTree takes a Deployed, which may be nil, for each summary.
func profileTree(profile configv1.AnyProfile, summaries []configv1.ClusterSummary, deployed []Deployed) Node {
	node := Node{Kind: fleet.ProfileIDOf(profile).Kind(), Name: path.Join(profile.GetNamespace(), profile.GetName())}
	for i, summary := range summaries {
		child := summaryNode("Cluster", path.Join(summary.Spec.ClusterNamespace, summary.Spec.ClusterName), &summary, deployed[i])
		if running := profile.GetStatus().RunningRevision; running != "" && IsBehind(&summary, running) {
			child.Message, child.Healthy = strings.TrimPrefix(child.Message+", awaits "+running, ", "), false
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

// IsBehind reports whether a summary has yet to be given the revision that its profile runs.
func IsBehind(summary *configv1.ClusterSummary, running string) bool {
	spec := &summary.Spec
	return spec.Revision != running && !spec.Leaving && summary.DeletionTimestamp == nil && spec.ClusterProfileSpec.SyncMode != configv1.SyncModeOneTime
}

func summaryNode(kind, name string, summary *configv1.ClusterSummary, deployed Deployed) Node {
	node, status := Node{Kind: kind, Name: name}, summary.Status
	profile, _, _ := fleet.PairOf(summary)
	for _, feature := range status.FeatureSummaries {
		child := featureNode(feature)
		for _, owned := range deployed[profile] {
			if owned.FeatureID == feature.FeatureID {
				child.addObjects(owned)
			}
		}
		if feature.FeatureID == configv1.FeatureHelm {
			for _, release := range status.HelmReleaseSummaries {
				child.Children = append(child.Children, releaseNode(release, feature.FailureMessage))
				child.Healthy = child.Healthy && release.Warning == ""
			}
		}
		node.Children = append(node.Children, child)
	}
	node.describe(currentReady(status.Conditions, status.ObservedGeneration, summary.Generation))
	if status.Revision != "" {
		node.Message = "revision " + status.Revision
	}
	// A pause of the whole cluster, or of the whole profile, is said there.
	if metav1.HasAnnotation(summary.ObjectMeta, configv1.ClusterPausedAnnotation) {
		node.Message, node.Healthy = strings.TrimPrefix(node.Message+", paused", ", "), false
	}
	if healthy := meta.FindStatusCondition(status.Conditions, configv1.HealthyCondition); healthy != nil && healthy.Status == metav1.ConditionFalse {
		if node.Healthy = false; node.Status == configv1.ProvisionedReason {
			node.Status, node.Since, node.Notes = healthy.Reason, healthy.LastTransitionTime.UTC(), append(node.Notes, healthy.Message)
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
		node.Since = feature.LastAppliedTime.UTC()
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
	node.Healthy = feature.Status == configv1.FeatureProvisioned && len(feature.Drift) == 0
	return node
}

// addObjects adds those of a feature's objects that have no row yet, as a drifted one has.
func (n *Node) addObjects(owned configv1.DeployedFeature) {
	drifted := slices.Clone(n.Children)
	for _, object := range owned.Resources {
		node := Node{Kind: object.Kind, Name: path.Join(object.Namespace, object.Name), Status: statusOwned, Healthy: true}
		if n.Status == string(configv1.FeatureProvisioned) {
			node.Status = statusApplied
		}
		if object.DeploymentType == configv1.DeploymentTypeLocal {
			node.Message = "on the hub"
		}
		if !slices.ContainsFunc(drifted, func(other Node) bool { return other.Kind == node.Kind && other.Name == node.Name }) {
			n.Children = append(n.Children, node)
		}
	}
	if owned.Omitted > 0 {
		n.Notes = append(n.Notes, fmt.Sprintf("The agent has left %d more out of its list, for its size.", owned.Omitted))
	}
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
	node.Healthy = node.Status == string(configv1.HelmReleaseManaging) && release.Warning == ""
	return node
}

func driftNode(drift configv1.ObjectDrift) Node {
	kind, name, _ := strings.Cut(drift.Object, " ")
	node := Node{Kind: kind, Name: name, Status: string(drift.State), Since: drift.Time.UTC(), Message: "drift"}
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
		n.Notes = append(n.Notes, "The hub has not yet reported on the current spec. If this lasts over 15 s, check that capstan-hub is running.")
		return
	}
	n.Status, n.Since = ready.Reason, ready.LastTransitionTime.UTC()
	n.Healthy = ready.Status == metav1.ConditionTrue &&
		!slices.ContainsFunc(n.Children, func(child Node) bool { return !child.Healthy })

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
		case !node.Healthy:
			return 1
		}
		return 0
	}
	slices.SortFunc(nodes, func(a, b Node) int {
		return cmp.Or(cmp.Compare(urgency(b), urgency(a)), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
}
