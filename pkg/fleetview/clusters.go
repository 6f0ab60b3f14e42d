package fleetview

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/terminal"
)

// ClusterList is what "get clusters" prints.
type ClusterList struct {
	Items []ClusterRow `json:"items"`
}

// ClusterRow is the state of the link to one cluster.
type ClusterRow struct {
	Namespace string               `json:"namespace"`
	Name      string               `json:"name"`
	Type      configv1.ClusterType `json:"type"`
	Mode      capstanv1.Mode       `json:"mode"`

	Ready   bool      `json:"ready"`
	Status  string    `json:"status"`
	Since   time.Time `json:"since,omitzero"`
	Message string    `json:"message,omitempty"`
	Paused  string    `json:"paused,omitempty"`

	KubernetesVersion string            `json:"kubernetesVersion,omitempty"`
	AgentVersion      string            `json:"agentVersion,omitempty"`
	Labels            map[string]string `json:"labels,omitempty"`
	Unclaimed         []string          `json:"unclaimed,omitempty"`

	// Profiles is nil unless they have been counted.
	Profiles *ProfileCounts `json:"profiles,omitempty"`
}

// ProfileCounts counts the profiles on a cluster.
type ProfileCounts struct {
	Total  int32 `json:"total"`
	Ready  int32 `json:"ready"`
	Failed int32 `json:"failed"`
}

// NewClusterList returns a row for each cluster.
func NewClusterList(clusters []*fleet.Cluster) ClusterList {
	list := ClusterList{Items: make([]ClusterRow, len(clusters))}
	for i, cluster := range clusters {
		list.Items[i] = clusterRow(cluster)
	}
	return list
}

func clusterRow(cluster *fleet.Cluster) ClusterRow {
	row := ClusterRow{
		Namespace: cluster.ID.Namespace, Name: cluster.ID.Name, Type: cluster.ID.Type, Mode: cluster.Mode,
		Ready: cluster.Ready, Paused: cluster.Paused, Labels: cluster.Labels,
	}
	switch {
	case cluster.ReadyReason() != "":
		agent := &cluster.Agent.Status
		ready := fleet.Condition(agent.Conditions, capstanv1.ReadyCondition)
		row.Status, row.Since, row.Message = ready.Reason, ready.LastTransitionTime.UTC(), ready.Message
		row.KubernetesVersion, row.AgentVersion, row.Unclaimed = agent.KubernetesVersion, agent.AgentVersion, agent.Unclaimed
	case cluster.ID.Type == configv1.ClusterTypeCapi:
		row.Status, row.Message = statusNotSelected, "no profile selects it, so the hub has not contacted it"
	default:
		row.Status, row.Message = statusPending, "the hub has not reported on it yet"
	}
	return row
}

// ID returns the cluster's.
func (r ClusterRow) ID() fleet.ClusterID {
	return fleet.ClusterID{Type: r.Type, Namespace: r.Namespace, Name: r.Name}
}

// CountProfiles reads every summary of the listed clusters, which takes long in a large fleet.
func (l ClusterList) CountProfiles(ctx context.Context, scope Scope) error {
	counts := map[fleet.ClusterID]*ProfileCounts{}
	var ids []fleet.ClusterID
	for i := range l.Items {
		row := &l.Items[i]
		row.Profiles = &ProfileCounts{}
		counts[row.ID()], ids = row.Profiles, append(ids, row.ID())
	}
	err := EachPage(ctx, scope.Hub, func(page *configv1.ClusterSummaryList) {
		for i := range page.Items {
			if _, cluster, _ := fleet.PairOf(&page.Items[i]); counts[cluster] != nil {
				counts[cluster].add(&page.Items[i])
			}
		}
	}, client.InNamespace(scope.Namespace), OfClusters(ids))
	if err != nil {
		return fmt.Errorf("listing ClusterSummaries: %w", err)
	}
	return nil
}

func (c *ProfileCounts) add(summary *configv1.ClusterSummary) {
	c.Total++
	switch ready := ReadyOf(summary); {
	case ready.Status == metav1.ConditionTrue:
		c.Ready++
	case ready.Reason == configv1.FailedReason:
		c.Failed++
	}
}

// Layout says how to lay out a list.
type Layout struct {
	Wide bool
	Now  time.Time
}

// Write adds the table. It has the clusters' namespaces if they were listed across all.
func (l ClusterList) Write(page *terminal.Page, layout Layout, allNamespaces bool) {
	counted := slices.ContainsFunc(l.Items, func(row ClusterRow) bool { return row.Profiles != nil })
	page.Table(TableOf(l.Items, []Field[ClusterRow]{
		{Title: "NAMESPACE", Hidden: !allNamespaces, Text: func(r ClusterRow) string { return r.Namespace }},
		{Title: "NAME", Text: func(r ClusterRow) string { return r.Name }},
		{Title: "STATUS", Span: func(r ClusterRow) terminal.Span { return withPause(r.Status, r.Paused) }},
		{Title: "PROFILES", Hidden: !counted, Span: func(r ClusterRow) terminal.Span { return r.Profiles.span() }},
		{Title: "SINCE", Text: func(r ClusterRow) string { return Age(r.Since, layout.Now) }},
		{Title: "KUBERNETES", Fit: terminal.Drop, Text: func(r ClusterRow) string { return r.KubernetesVersion }},
		{Title: "AGENT", Fit: terminal.Drop, Text: ClusterRow.agent},
		{Title: "TYPE", Fit: terminal.Drop, Hidden: !layout.Wide, Text: func(r ClusterRow) string { return string(r.Type) }},
		{Title: "LABELS", Fit: terminal.Beneath, Hidden: !layout.Wide, Text: func(r ClusterRow) string { return labels.Set(r.Labels).String() }},
	}))
}

func (r ClusterRow) agent() string {
	if r.Mode == capstanv1.ModeAgentless {
		return "agentless"
	}
	return r.AgentVersion
}

func (c *ProfileCounts) span() terminal.Span {
	span := terminal.Plain.Of(fmt.Sprintf("%d/%d", c.Ready, c.Total))
	if c.Failed > 0 {
		span.Tone = terminal.Bad
	} else if c.Ready < c.Total {
		span.Tone = terminal.Warning
	}
	return span
}
