package reconciling

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
)

const (
	// EventSource is the name under which the hub records Events.
	EventSource = "capstan.dev/hub"

	// MaxEventNote is the longest note that the API server accepts in an Event.
	MaxEventNote = 1024
)

// NotReady returns a Ready condition that is False.
func NotReady(reason, message string) metav1.Condition {
	return metav1.Condition{Status: metav1.ConditionFalse, Reason: reason, Message: message}
}

// SetCondition sets a condition of a type, and returns it with its message cut to size.
func SetCondition(conditions *[]metav1.Condition, conditionType string, generation int64, c metav1.Condition) metav1.Condition {
	c.Type, c.ObservedGeneration, c.Message = conditionType, generation, plan.Clip(c.Message, plan.MaxMessage)
	meta.SetStatusCondition(conditions, c)
	return c
}

// SetConditions sets Ready, and derives from it the conditions that kstatus
// reads, which are present only while true. So is Drifted, if drift says what has.
func SetConditions(conditions *[]metav1.Condition, generation int64, ready metav1.Condition, drift string) {
	ready = SetCondition(conditions, configv1.ReadyCondition, generation, ready)

	abnormal := func(conditionType string, holds bool, reason, message string) {
		if !holds {
			meta.RemoveStatusCondition(conditions, conditionType)
			return
		}
		meta.SetStatusCondition(conditions, metav1.Condition{
			Type: conditionType, Status: metav1.ConditionTrue, ObservedGeneration: generation, Reason: reason, Message: message,
		})
	}
	// A failure is retried, or mended by an edit to something other than the spec, so it is not a stall.
	stalled := slices.Contains([]string{
		configv1.InvalidSpecReason, configv1.UnsupportedReason, configv1.RolledBackReason, configv1.RemovalHeldReason,
	}, ready.Reason)
	asAsked := slices.Contains([]string{configv1.DryRunReason, configv1.PausedReason, configv1.UndoneReason}, ready.Reason)
	abnormal(configv1.StalledCondition, stalled, ready.Reason, ready.Message)
	abnormal(configv1.ReconcilingCondition, !stalled && !asAsked && ready.Status != metav1.ConditionTrue, ready.Reason, "see the Ready condition")
	abnormal(configv1.DriftedCondition, drift != "", "DriftOutstanding", drift)
}
