package rollout

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
)

const (
	defaultBrakeClusters = 10
	defaultBrakePercent  = 50
	defaultBrakeWindow   = 10 * time.Minute

	// windowSteps bounds the length of status.recentWithdrawals.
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
	case MayBrake(profile, leaving) && leaving*100 > of*int(ptr.Deref(policy.Brake.Percent, defaultBrakePercent)):
		return configv1.HeldByBrake
	case policy.Protected:
		return configv1.HeldAsProtected
	default:
		return ""
	}
}

// MayBrake reports whether the brake would hold a withdrawal from all of so many clusters.
func MayBrake(profile configv1.AnyProfile, clusters int) bool {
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
	unweighed := status.ObservedGeneration != profile.GetGeneration() && MayBrake(profile, int(status.Clusters.Matched))
	return profile.GetSpec().Removal.Protected || isBraked(profile) && (unweighed || heldFor(status, configv1.HeldByBrake))
}

// Departure is a cluster from which a profile's add-ons would be uninstalled.
type Departure struct {
	Cluster fleet.ClusterID

	// Summary tells this stay of the profile on the cluster from any other.
	Summary types.UID

	Clearance string

	// Deleted is set once the summary is, by whoever.
	Deleted bool
}

// Ruling is the brake's word on all departures that have no clearance yet.
type Ruling struct {
	// Held is nil if they may go, and then Clearance is theirs.
	Held      *configv1.HeldRemoval
	Clearance string

	Confirmed bool
}

// Brake rules on departures, which are sorted, given how many clusters stay and which have left lately.
// Once it holds, it lets go only when told to: else undoing half of a mistake would release the other half.
func Brake(profile configv1.AnyProfile, departures []Departure, staying int, recent []configv1.Withdrawals, now time.Time) Ruling {
	for _, confirmed := range confirmations(profile) {
		if withdrawalID(departures, confirmed) == confirmed {
			return Ruling{Clearance: confirmed, Confirmed: true}
		}
	}

	var clusters []fleet.ClusterID
	var deleted, earlier int
	for _, departure := range departures {
		if departure.Clearance == "" {
			clusters = append(clusters, departure.Cluster)
			if departure.Deleted {
				deleted++
			}
		}
	}
	for _, withdrawals := range inWindow(profile, recent, now) {
		earlier += int(withdrawals.Count)
	}
	// Those that the hub has deleted are among the earlier ones.
	leaving := len(clusters) + max(earlier-deleted, 0)
	reason, id := WouldHold(profile, leaving, leaving+staying), withdrawalID(departures, "")
	if isBraked(profile) && heldFor(profile.GetStatus(), configv1.HeldByBrake) {
		reason = configv1.HeldByBrake
	}
	if reason == "" || len(clusters) == 0 {
		return Ruling{Clearance: id}
	}
	return Ruling{Held: newHeldRemoval(profile, id, reason, clusters)}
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

// NoteWithdrawals returns a profile's recent withdrawals with so many more.
func NoteWithdrawals(profile configv1.AnyProfile, recent []configv1.Withdrawals, count int, now time.Time) []configv1.Withdrawals {
	recent = inWindow(profile, recent, now)
	if last := len(recent) - 1; last >= 0 && now.Sub(recent[last].Time.Time) < brakeWindow(profile)/windowSteps {
		recent[last].Count += int32(count)
		return recent
	}
	return append(recent, configv1.Withdrawals{Time: metav1.NewTime(now).Rfc3339Copy(), Count: int32(count)})
}

func inWindow(profile configv1.AnyProfile, recent []configv1.Withdrawals, now time.Time) []configv1.Withdrawals {
	return slices.DeleteFunc(slices.Clone(recent), func(w configv1.Withdrawals) bool { return now.Sub(w.Time.Time) >= brakeWindow(profile) })
}

func brakeWindow(profile configv1.AnyProfile) time.Duration {
	return ptr.Deref(profile.GetSpec().Removal.Brake.Window, metav1.Duration{Duration: defaultBrakeWindow}).Duration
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
