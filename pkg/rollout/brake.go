package rollout

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
)

const (
	defaultBrakeClusters = 10
	defaultBrakePercent  = 50
	defaultBrakeWindow   = 10 * time.Minute

	// windowSteps is how finely withdrawals are told apart by time.
	windowSteps = 10

	maxHeldClusters = 1000
	idLength        = 10
)

// LeavesAddOns reports whether a profile's withdrawals remove nothing.
func LeavesAddOns(profile configv1.AnyProfile) bool {
	spec := profile.GetSpec()
	return spec.StopMatchingBehavior == configv1.LeavePolicies || spec.SyncMode == configv1.SyncModeDryRun
}

// WouldHold returns why withdrawing a profile from so many of its clusters needs a confirmation, or "" if it does not.
func WouldHold(profile configv1.AnyProfile, leaving, of int) configv1.HoldReason {
	policy := profile.GetSpec().Removal
	switch {
	case leaving == 0 || LeavesAddOns(profile):
		return ""
	case mayBrake(profile, leaving) && leaving*100 > of*int(ptr.Deref(policy.Brake.Percent, defaultBrakePercent)):
		return configv1.HeldByBrake
	case policy.Protected:
		return configv1.HeldAsProtected
	default:
		return ""
	}
}

// mayBrake reports whether the brake would hold a withdrawal from all of so many clusters.
func mayBrake(profile configv1.AnyProfile, clusters int) bool {
	return isBraked(profile) && clusters > int(ptr.Deref(profile.GetSpec().Removal.Brake.Clusters, defaultBrakeClusters))
}

func isBraked(profile configv1.AnyProfile) bool {
	brake := profile.GetSpec().Removal.Brake
	return !brake.Disabled && (brake.OnDelete || profile.GetDeletionTimestamp() == nil)
}

// GuardsWithdrawals reports whether a profile is withdrawn only from clusters that have been cleared for it.
// That is also so for an edit that the brake has yet to weigh.
func GuardsWithdrawals(profile configv1.AnyProfile) bool {
	status := profile.GetStatus()
	unweighed := status.ObservedGeneration != profile.GetGeneration() && mayBrake(profile, int(status.Clusters.Matched))
	return profile.GetSpec().Removal.Protected || isBraked(profile) && (unweighed || heldFor(status, configv1.HeldByBrake))
}

// Departure is a cluster from which a profile's add-ons would be uninstalled.
type Departure struct {
	Cluster fleet.ClusterID

	// Summary tells this stay of the profile on the cluster from any other.
	Summary types.UID

	Clearance string
}

// Ruling is the brake's word on all departures that have no clearance yet.
type Ruling struct {
	// Held is nil if they may go, and then Clearance is theirs.
	Held      *configv1.HeldRemoval
	Clearance string

	// Recent is the next status.recentWithdrawals. Grew is set if it has new clusters, and so a wave may be building.
	Recent []configv1.Withdrawals
	Grew   bool
}

// Brake rules on departures, which are sorted, given the clusters that stay.
// Once it holds, it lets go only when told to: else undoing half of a mistake would release the other half.
func Brake(profile configv1.AnyProfile, departures []Departure, staying []fleet.ClusterID, now time.Time) Ruling {
	for _, confirmed := range confirmations(profile) {
		if len(departures) > 0 && withdrawalID(departures, confirmed) == confirmed {
			return Ruling{Clearance: confirmed}
		}
	}

	var clusters []fleet.ClusterID
	for _, departure := range departures {
		if departure.Clearance == "" {
			clusters = append(clusters, departure.Cluster)
		}
	}
	ruling, leaving := weigh(profile, clusters, staying, now)
	reason, id := WouldHold(profile, leaving, leaving+len(staying)), withdrawalID(departures, "")
	if isBraked(profile) && heldFor(profile.GetStatus(), configv1.HeldByBrake) {
		reason = configv1.HeldByBrake
	}
	if reason == "" || len(clusters) == 0 {
		ruling.Clearance = id
	} else {
		ruling.Held = newHeldRemoval(profile, id, reason, clusters)
	}
	return ruling
}

// weigh counts the clusters that are leaving, with those that have left within the window and not come back.
func weigh(profile configv1.AnyProfile, clusters, staying []fleet.ClusterID, now time.Time) (ruling Ruling, leaving int) {
	status, window := profile.GetStatus(), ptr.Deref(profile.GetSpec().Removal.Brake.Window, metav1.Duration{Duration: defaultBrakeWindow}).Duration
	if len(clusters) == 0 && len(status.RecentWithdrawals) == 0 {
		return Ruling{}, 0
	}
	present, back := namesOf(clusters), namesOf(staying)
	counted, unlisted := present.Clone(), present.Clone()
	for _, withdrawals := range status.RecentWithdrawals {
		unlisted.Delete(withdrawals.Clusters...)
	}
	// Growing old is no reason to write status.
	tidy := unlisted.Len() > 0 || status.ObservedGeneration != profile.GetGeneration()
	for _, withdrawals := range status.RecentWithdrawals {
		expired := now.Sub(withdrawals.Time.Time) >= window
		withdrawals.Clusters = slices.DeleteFunc(slices.Clone(withdrawals.Clusters), func(name string) bool {
			return back.Has(name) || expired && tidy && !present.Has(name)
		})
		if !expired {
			counted.Insert(withdrawals.Clusters...)
		}
		if len(withdrawals.Clusters) > 0 {
			ruling.Recent = append(ruling.Recent, withdrawals)
		}
	}

	if unlisted.Len() > 0 && profile.GetDeletionTimestamp() == nil && mayBrake(profile, counted.Len()+len(staying)) {
		ruling.Grew = true
		if last := len(ruling.Recent) - 1; last >= 0 && now.Sub(ruling.Recent[last].Time.Time) < window/windowSteps {
			ruling.Recent[last].Clusters = append(ruling.Recent[last].Clusters, sets.List(unlisted)...)
		} else {
			ruling.Recent = append(ruling.Recent, configv1.Withdrawals{Time: metav1.NewTime(now).Rfc3339Copy(), Clusters: sets.List(unlisted)})
		}
	}
	return ruling, counted.Len()
}

func namesOf(clusters []fleet.ClusterID) sets.Set[string] {
	names := sets.New[string]()
	for _, cluster := range clusters {
		names.Insert(cluster.String())
	}
	return names
}

// withdrawalID names the departures without a clearance, together with those that have the given one.
// So a confirmation that was half carried out still names them all.
func withdrawalID(departures []Departure, clearance string) string {
	var summaries []types.UID
	for _, departure := range departures {
		if departure.Clearance == "" || departure.Clearance == clearance {
			summaries = append(summaries, departure.Summary)
		}
	}
	return shortID(summaries)
}

func newHeldRemoval(profile configv1.AnyProfile, id string, reason configv1.HoldReason, clusters []fleet.ClusterID) *configv1.HeldRemoval {
	held := &configv1.HeldRemoval{
		ID: id, Reason: reason, Count: int32(len(clusters)), Command: fmt.Sprintf("capstanctl confirm removal %s --id %s", Arguments(profile), id),
	}
	for _, cluster := range clusters[:min(len(clusters), maxHeldClusters)] {
		held.Clusters = append(held.Clusters, cluster.String())
	}
	return held
}

// Arguments returns how capstanctl is told of a profile.
func Arguments(profile metav1.Object) string {
	if profile.GetNamespace() == "" {
		return profile.GetName()
	}
	return profile.GetName() + " -n " + profile.GetNamespace()
}

// shortID starts with a letter, so that YAML never takes it for a number.
func shortID[T any](value T) string { return "c" + content.DigestOf(value)[:idLength-1] }
