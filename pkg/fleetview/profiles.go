package fleetview

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/terminal"
)

// ProfileList is what "get profiles" prints.
type ProfileList struct {
	Items []ProfileRow `json:"items"`
}

// ProfileRow is the state of one profile across its clusters.
type ProfileRow struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`

	Ready    bool                   `json:"ready"`
	Status   string                 `json:"status"`
	Since    time.Time              `json:"since,omitzero"`
	Message  string                 `json:"message,omitempty"`
	Paused   string                 `json:"paused,omitempty"`
	Clusters configv1.ClusterCounts `json:"clusters"`

	Revision        string            `json:"revision,omitempty"`
	RunningRevision string            `json:"runningRevision,omitempty"`
	SyncMode        configv1.SyncMode `json:"syncMode,omitempty"`
	Selector        string            `json:"selector,omitempty"`
	Labels          map[string]string `json:"labels,omitempty"`
}

// NewProfileList returns a row for each profile.
func NewProfileList(profiles []configv1.AnyProfile) ProfileList {
	list := ProfileList{Items: make([]ProfileRow, len(profiles))}
	for i, profile := range profiles {
		list.Items[i] = profileRow(profile)
	}
	return list
}

func profileRow(profile configv1.AnyProfile) ProfileRow {
	id, spec, status := fleet.ProfileIDOf(profile), profile.GetSpec(), profile.GetStatus()
	row := ProfileRow{
		Kind: id.Kind(), Namespace: id.Namespace, Name: id.Name, Paused: status.SuspensionReason, Clusters: status.Clusters,
		Revision: status.Revision, RunningRevision: status.RunningRevision, SyncMode: spec.SyncMode, Labels: profile.GetLabels(),
	}
	if selector, err := spec.ClusterSelector.Parse(); err == nil {
		row.Selector = selector.String()
	}

	shown := ProfileReady(profile)
	row.Ready = shown.Status == metav1.ConditionTrue
	healthy, drifted := fleet.Condition(status.Conditions, configv1.HealthyCondition), fleet.Condition(status.Conditions, configv1.DriftedCondition)
	switch {
	case shown.Reason == "":
		shown = metav1.Condition{Reason: statusPending, Message: awaitingHub}
	case shown.Reason != configv1.ProvisionedReason && shown.Reason != configv1.ClustersNotReadyReason:
	case healthy.Reason == configv1.UnhealthyReason:
		shown = healthy
	case drifted.Status == metav1.ConditionTrue:
		shown = drifted
		shown.Reason = statusDrifted
	}
	row.Status, row.Since, row.Message = shown.Reason, shown.LastTransitionTime.UTC(), shown.Message
	return row
}

// ID returns the profile's.
func (r ProfileRow) ID() fleet.ProfileID {
	return fleet.ProfileID{Namespace: r.Namespace, Name: r.Name}
}

// Write adds the table. It has namespaces if there is a Profile among the rows.
func (l ProfileList) Write(page *terminal.Page, layout Layout) {
	namespaced := slices.ContainsFunc(l.Items, func(row ProfileRow) bool { return row.Namespace != "" })
	fields := []Field[ProfileRow]{
		{Title: "NAMESPACE", Hidden: !namespaced, Text: func(r ProfileRow) string { return r.Namespace }},
		{Title: "NAME", Text: func(r ProfileRow) string { return r.Name }},
		{Title: "READY", Text: func(r ProfileRow) string { return readyOfMatched(r.Clusters) }},
		{Title: "STATUS", Span: func(r ProfileRow) terminal.Span { return withPause(r.Status, r.Paused) }},
		{Title: "SINCE", Text: func(r ProfileRow) string { return Age(r.Since, layout.Now) }},
		{Title: "REVISION", Fit: terminal.Drop, Hidden: !layout.Wide, Text: func(r ProfileRow) string { return r.RunningRevision }},
		{Title: "MODE", Fit: terminal.Drop, Hidden: !layout.Wide, Text: func(r ProfileRow) string { return string(r.SyncMode) }},
		{Title: "SELECTOR", Fit: terminal.Drop, Hidden: !layout.Wide, Text: func(r ProfileRow) string { return r.Selector }},
		{Title: "MESSAGE", Fit: terminal.Beneath, Hidden: !layout.Wide, Text: func(r ProfileRow) string { return r.Message }},
		{Title: "CLUSTERS", Fit: terminal.Beneath, Hidden: layout.Wide, Text: func(r ProfileRow) string { return notReady(r.Clusters) }},
	}
	page.Table(TableOf(l.Items, fields))
}

func readyOfMatched(c configv1.ClusterCounts) string { return fmt.Sprintf("%d/%d", c.Ready, c.Matched) }

// notReady accounts for the clusters that are anything but ready and well.
func notReady(c configv1.ClusterCounts) string {
	return tell(
		count{c.Failed, "failed"}, count{c.Unhealthy, "unhealthy"}, count{c.Provisioning, "provisioning"}, count{c.Waiting, "waiting"},
		count{c.Silent, "not ready"}, count{c.Removing, "removing"}, count{c.Held, "held"}, count{c.Drifted, "drifted"},
	)
}
