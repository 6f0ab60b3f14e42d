package fleetview

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/rollout"
)

const (
	// A hub renews its lease every few seconds. The rest is for clocks that disagree.
	hubSilentAfter = time.Minute

	reasonHubSilent        = "HubSilent"
	reasonOtherCauses      = "OtherCauses"
	reasonAwaitingApproval = "AwaitingApproval"
	reasonUnclaimed        = "Unclaimed"

	doctorCommand = "capstanctl doctor"
)

// State sums a fleet up.
type State string

// The values of State.
const (
	// Settled fleets have nothing to do and nothing wrong.
	Settled State = "Settled"
	// Changing fleets have a rollout under way, and nothing wrong.
	Changing State = "Changing"
	// Troubled fleets have a failure, a cluster that is not ready, or a removal that waits for a person.
	Troubled State = "Troubled"
)

// Status is what "status" prints: a fleet on one screen.
type Status struct {
	// Namespace is empty for the whole fleet.
	Namespace string `json:"namespace,omitempty"`
	State     State  `json:"state"`

	Clusters Census `json:"clusters"`
	Profiles Census `json:"profiles"`

	// Failures are grouped by cause, the most widespread first.
	Failures []Finding `json:"failures"`
	// Unready has a Finding for each status of the clusters that are not ready.
	Unready  []Finding `json:"unreadyClusters"`
	Rollouts []Rollout `json:"rollouts"`
	// Notices are of what has not failed, but stays as it is until someone acts.
	Notices []Finding `json:"notices"`
}

// Census counts by status.
type Census struct {
	Total    int32            `json:"total"`
	ByStatus map[string]int32 `json:"byStatus"`
}

// Finding is one cause, and whom it affects.
type Finding struct {
	Reason  string             `json:"reason"`
	Feature configv1.FeatureID `json:"feature,omitempty"`
	Message string             `json:"message,omitempty"`

	// Profiles names profiles and promotions as KIND/NAME, or Profile/NAMESPACE/NAME.
	Profiles []string `json:"profiles,omitempty"`

	// Count is of clusters, each counted once for each profile. Clusters may be only a sample of them.
	Count    int32    `json:"count"`
	Clusters []string `json:"clusters,omitempty"`

	// Command says more, or acts.
	Command string `json:"command,omitempty"`
}

// Rollout is a change on its way.
type Rollout struct {
	Profile  string `json:"profile"`
	Revision string `json:"revision,omitempty"`
	// Clusters is nil for a promotion, whose stages have Rollouts of their own.
	Clusters *configv1.ClusterCounts `json:"clusters,omitempty"`
	Message  string                  `json:"message,omitempty"`
}

// Fleet is all that a Status is made from. None of it grows with profiles × clusters.
type Fleet struct {
	Namespace  string
	Clusters   []*fleet.Cluster
	Profiles   []configv1.AnyProfile
	Promotions []configv1.ClusterPromotion

	// HubSeen is when the hub last renewed its lease, or zero if that is not known.
	HubSeen time.Time
}

// Status sums the fleet up.
func (f Fleet) Status(now time.Time) Status {
	s := Status{
		Namespace: f.Namespace, Clusters: Census{ByStatus: map[string]int32{}}, Profiles: Census{ByStatus: map[string]int32{}},
		Failures: []Finding{}, Unready: []Finding{}, Rollouts: []Rollout{}, Notices: []Finding{},
	}
	for _, profile := range f.Profiles {
		s.addProfile(profile)
	}
	for i := range f.Promotions {
		s.addPromotion(&f.Promotions[i])
	}
	s.addClusters(NewClusterList(f.Clusters).Items)
	slices.SortStableFunc(s.Failures, func(a, b Finding) int { return cmp.Compare(b.Count, a.Count) })
	if !f.HubSeen.IsZero() && now.Sub(f.HubSeen) > hubSilentAfter {
		s.Failures = slices.Insert(s.Failures, 0, Finding{
			Reason: reasonHubSilent, Command: doctorCommand,
			Message: fmt.Sprintf("capstan-hub was last seen at %s, so all that follows may be out of date", f.HubSeen.UTC().Format(time.RFC3339)),
		})
	}

	held := slices.ContainsFunc(s.Notices, func(notice Finding) bool { return notice.Reason == configv1.RemovalHeldReason })
	switch {
	case len(s.Failures)+len(s.Unready) > 0 || held:
		s.State = Troubled
	case len(s.Rollouts) > 0:
		s.State = Changing
	default:
		s.State = Settled
	}
	return s
}

func (c *Census) add(status string) {
	c.Total++
	c.ByStatus[status]++
}

func (s *Status) addProfile(profile configv1.AnyProfile) {
	row, status := profileRow(profile), profile.GetStatus()
	s.Profiles.add(row.Status)
	for _, failure := range failuresOf(profile) {
		failure.Profiles = []string{row.ID().String()}
		s.addFailure(failure)
	}
	for _, notice := range noticesOf(profile) {
		notice.Profiles = []string{row.ID().String()}
		s.Notices = append(s.Notices, notice)
	}

	counts, message := status.Clusters, ""
	switch reason := ProfileReady(profile).Reason; {
	case reason == "", reason == configv1.ProvisioningReason, reason == configv1.RemovingReason, status.Progress.HaltedAt != "":
		message = row.Message
	case reason == configv1.InvalidSpecReason, reason == configv1.UnsupportedReason:
		return
	case counts.Provisioning+counts.Removing == 0 && (counts.Waiting == 0 || reason != configv1.FailedReason):
		return
	}
	// The counts are shown beside the message.
	message = strings.TrimPrefix(message, fmt.Sprintf("%d of %s ready", counts.Ready, rollout.Clusters(counts.Matched)))
	s.Rollouts = append(s.Rollouts, Rollout{Profile: row.ID().String(), Revision: status.RunningRevision, Clusters: &counts, Message: strings.TrimPrefix(message, "; ")})
}

// addFailure joins the failures of several profiles that have one cause.
func (s *Status) addFailure(failure Finding) {
	i := slices.IndexFunc(s.Failures, func(known Finding) bool {
		return known.Reason == failure.Reason && known.Feature == failure.Feature && known.Message == failure.Message && failure.Reason != reasonOtherCauses
	})
	if i < 0 {
		s.Failures = append(s.Failures, failure)
		return
	}
	known := &s.Failures[i]
	known.Count, known.Profiles = known.Count+failure.Count, slices.Compact(append(known.Profiles, failure.Profiles...))
	for _, cluster := range failure.Clusters {
		if !slices.Contains(known.Clusters, cluster) {
			known.Clusters = append(slices.Clip(known.Clusters), cluster)
		}
	}
}

func failuresOf(profile configv1.AnyProfile) (failures []Finding) {
	id, status, ready := fleet.ProfileIDOf(profile), profile.GetStatus(), ProfileReady(profile)
	describe := "capstanctl describe profile " + rollout.Arguments(profile)
	if HasFailedItself(profile) || slices.Contains([]string{
		configv1.InvalidSpecReason, configv1.UnsupportedReason, configv1.InvalidDependencyReason, configv1.SetUnavailableReason, configv1.RolledBackReason,
	}, ready.Reason) {
		failures = append(failures, Finding{Reason: ready.Reason, Message: ready.Message, Command: describe})
	}

	unexplained := status.Clusters.Failed
	for _, group := range status.Failures {
		failure := Finding{
			Reason: cmp.Or(group.Reason, configv1.FailedReason), Feature: group.FeatureID, Message: group.Message,
			Count: group.Count, Clusters: group.Clusters, Command: describe,
		}
		if len(group.Clusters) > 0 {
			namespace, name, _ := strings.Cut(group.Clusters[0], "/")
			failure.Command = ExplainCommand(id, fleet.ClusterID{Namespace: namespace, Name: name})
		}
		failures, unexplained = append(failures, failure), unexplained-group.Count
	}
	if unexplained > 0 {
		failures = append(failures, Finding{Reason: reasonOtherCauses, Count: unexplained, Command: describe})
	}
	if healthy := fleet.Condition(status.Conditions, configv1.HealthyCondition); healthy.Reason == configv1.UnhealthyReason {
		message := strings.TrimPrefix(healthy.Message, rollout.Clusters(status.Clusters.Unhealthy)+" unhealthy; ")
		failures = append(failures, Finding{Reason: healthy.Reason, Message: message, Count: status.Clusters.Unhealthy, Command: describe})
	}
	return failures
}

// HasFailedItself reports whether a profile has failed on the hub, before any cluster could.
func HasFailedItself(profile configv1.AnyProfile) bool {
	status := profile.GetStatus()
	return ProfileReady(profile).Reason == configv1.FailedReason && len(status.Failures) == 0 && status.Clusters.Unhealthy == 0
}

func noticesOf(profile configv1.AnyProfile) (notices []Finding) {
	status, arguments := profile.GetStatus(), rollout.Arguments(profile)
	for _, held := range status.HeldRemovals {
		message := "it would be withdrawn"
		if held.Reason == configv1.HeldForItems {
			message = "its change would uninstall " + strings.Join(held.Items, ", ")
		}
		// Without its id, the command shows what is held and confirms nothing.
		notices = append(notices, Finding{
			Reason: configv1.RemovalHeldReason, Message: message, Count: held.Count, Clusters: held.Clusters, Command: "capstanctl confirm removal " + arguments,
		})
	}
	if _, frozen := profile.GetAnnotations()[configv1.ClusterPausedAnnotation]; frozen {
		notices = append(notices, Finding{Reason: configv1.PausedReason, Message: "nothing of it is deployed, repaired or removed", Command: "capstanctl resume profile " + arguments})
	}
	if rollout.IsPaused(profile) {
		notices = append(notices, Finding{Reason: configv1.PausedReason, Message: "no further cluster is given a change", Command: "capstanctl rollout resume " + arguments})
	}
	if ProfileReady(profile).Reason == configv1.UndoneReason {
		notices = append(notices, Finding{
			Reason: configv1.UndoneReason, Command: "capstanctl rollout retry " + arguments,
			Message: fmt.Sprintf("revision %s runs in place of %s", status.RunningRevision, status.Revision),
		})
	}
	if drifted := fleet.Condition(status.Conditions, configv1.DriftedCondition); drifted.Status == metav1.ConditionTrue {
		message := strings.TrimPrefix(drifted.Message, "drift is outstanding on "+rollout.Clusters(status.Clusters.Drifted)+"; ")
		notices = append(notices, Finding{Reason: statusDrifted, Message: message, Count: status.Clusters.Drifted, Command: "capstanctl describe profile " + arguments})
	}
	if sources := fleet.Condition(status.Conditions, configv1.SourcesCurrentCondition); sources.Status == metav1.ConditionFalse {
		notices = append(notices, Finding{Reason: sources.Reason, Message: "the last content stays in use: " + sources.Message})
	}
	return notices
}

func (s *Status) addPromotion(promotion *configv1.ClusterPromotion) {
	status, name := &promotion.Status, NameOf(promotion)
	switch ready := currentReady(status.Conditions, status.ObservedGeneration, promotion.Generation); {
	case ready == nil:
		s.Rollouts = append(s.Rollouts, Rollout{Profile: name, Message: awaitingHub})
	case ready.Status == metav1.ConditionTrue:
	case ready.Reason == configv1.FailedReason || ready.Reason == configv1.InvalidSpecReason || ready.Reason == configv1.UnsupportedReason ||
		meta.IsStatusConditionTrue(status.Conditions, configv1.StalledCondition) && !slices.ContainsFunc(status.Stages, awaitsApproval):
		s.Failures = append(s.Failures, Finding{
			Reason: ready.Reason, Message: ready.Message, Profiles: []string{name},
			Command: "capstanctl rollout status " + strings.ToLower(configv1.ClusterPromotionKind) + "/" + promotion.Name,
		})
	default:
		s.Rollouts = append(s.Rollouts, Rollout{Profile: name, Message: ready.Message})
	}
	for _, stage := range status.Stages {
		if awaitsApproval(stage) {
			s.Notices = append(s.Notices, Finding{
				Reason: reasonAwaitingApproval, Message: "a change waits to go on from stage " + stage.Name, Profiles: []string{name},
				Command: fmt.Sprintf("capstanctl rollout approve %s --stage %s", promotion.Name, stage.Name),
			})
		}
	}
}

func awaitsApproval(stage configv1.StageStatus) bool { return stage.AwaitingApproval != "" }

func (s *Status) addClusters(rows []ClusterRow) {
	unready := map[string][]ClusterRow{}
	var paused, unclaimed []ClusterRow
	for _, row := range rows {
		s.Clusters.add(row.Status)
		if row.Status == statusNotSelected {
			continue
		}
		if !row.Ready {
			unready[row.Status] = append(unready[row.Status], row)
		}
		if row.Paused != "" {
			paused = append(paused, row)
		}
		if len(row.Unclaimed) > 0 {
			unclaimed = append(unclaimed, row)
		}
	}

	for _, status := range slices.Sorted(maps.Keys(unready)) {
		finding := aboutClusters(status, unready[status], func(row ClusterRow) string { return row.Message })
		switch status {
		case statusPending:
			finding.Command = doctorCommand
		case capstanv1.RestoreUnconfirmedReason:
			finding.Command = "" // The message has it, after what to check first.
		}
		s.Unready = append(s.Unready, finding)
	}
	slices.SortStableFunc(s.Unready, func(a, b Finding) int { return cmp.Compare(b.Count, a.Count) })
	if len(paused) > 0 {
		s.Notices = append(s.Notices, aboutClusters(configv1.PausedReason, paused, func(row ClusterRow) string { return row.Paused }))
	}
	if len(unclaimed) > 0 {
		notice := aboutClusters(reasonUnclaimed, unclaimed, func(row ClusterRow) string {
			return "add-ons are kept whose profiles the hub does not know: " + strings.Join(row.Unclaimed, ", ")
		})
		notice.Command = strings.TrimSuffix("capstanctl remove unclaimed -n "+s.Namespace, " -n ")
		s.Notices = append(s.Notices, notice)
	}
}

// aboutClusters gives the first cluster's cause, and says whose it is unless they all have it.
func aboutClusters(reason string, rows []ClusterRow, cause func(ClusterRow) string) Finding {
	first := rows[0]
	finding := Finding{
		Reason: reason, Message: cause(first), Count: int32(len(rows)),
		Command: DescribeClusterCommand(first.Namespace, first.Name),
	}
	for _, row := range rows {
		finding.Clusters = append(finding.Clusters, row.ID().String())
	}
	if slices.ContainsFunc(rows, func(row ClusterRow) bool { return cause(row) != cause(first) }) {
		finding.Message = first.ID().String() + ": " + finding.Message
	}
	return finding
}
