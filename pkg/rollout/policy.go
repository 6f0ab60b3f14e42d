// Package rollout decides how a change travels through a profile's clusters: whose turn it is,
// when to go back, and which removals wait for a confirmation. It reads and writes nothing.
package rollout

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

const (
	defaultDeadline     = 10 * time.Minute
	defaultHistoryLimit = 10
)

// Slots returns how many of so many clusters may take a change at once, or 0 if there is no limit.
func Slots(spec *configv1.ProfileSpec, clusters int) int {
	return scale(spec.MaxUpdate, max(clusters, 1), true)
}

// takesTurns reports whether each cluster's progress with a change is followed.
func takesTurns(spec *configv1.ProfileSpec) bool {
	return Slots(spec, 1) > 0 || spec.Rollout.Rollback != nil
}

// HoldsBack reports whether a profile's summaries may lag behind its latest revision, or be missing, on purpose.
func HoldsBack(profile configv1.AnyProfile) bool {
	spec, status := profile.GetSpec(), profile.GetStatus()
	undone := status.RunningRevision != "" && status.RunningRevision != status.Revision
	return IsPaused(profile) || takesTurns(spec) || undone || status.Rollout.Rollback != nil || heldFor(status, configv1.HeldForItems)
}

func failureBudget(spec *configv1.ProfileSpec, clusters int) int {
	if spec.Rollout.Rollback == nil {
		return 0
	}
	return scale(spec.Rollout.Rollback.FailureBudget, clusters, false)
}

func deadline(spec *configv1.ProfileSpec) time.Duration {
	if policy := spec.Rollout.Rollback; policy != nil && policy.Deadline != nil {
		return policy.Deadline.Duration
	}
	return defaultDeadline
}

func historyLimit(spec *configv1.ProfileSpec) int {
	return int(cmp.Or(spec.Rollout.HistoryLimit, defaultHistoryLimit))
}

// scale reads a number, quoted or not, or a percentage of total. The schema admits nothing else.
func scale(value *intstr.IntOrString, total int, roundUp bool) int {
	if value == nil {
		return 0
	}
	digits, percent := strings.CutSuffix(value.String(), "%")
	n, _ := strconv.Atoi(digits) // Too many digits give the largest number.
	switch {
	case !percent:
		return max(n, 0)
	case roundUp:
		return (n*total + 99) / 100
	default:
		return n * total / 100
	}
}

func heldFor(status *configv1.ProfileStatus, reason configv1.HoldReason) bool {
	return slices.ContainsFunc(status.HeldRemovals, func(held configv1.HeldRemoval) bool { return held.Reason == reason })
}
