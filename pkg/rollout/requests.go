package rollout

import (
	"fmt"
	"slices"
	"strings"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

// maxConfirmations leaves room for a withdrawal and a dropped item, each still being carried out.
const maxConfirmations = 4

// IsPaused reports whether a profile's edits, matches and deletion are kept from its summaries.
func IsPaused(profile configv1.AnyProfile) bool {
	_, paused := profile.GetAnnotations()[configv1.ProfilePausedAnnotation]
	return paused
}

// IsPinned reports whether a profile runs the content of a stored revision instead of its own.
func IsPinned(profile configv1.AnyProfile) bool {
	return profile.GetAnnotations()[capstanv1.PinnedRevisionAnnotation] != ""
}

// confirmations lists the removals that someone has confirmed.
func confirmations(profile configv1.AnyProfile) []string {
	return strings.FieldsFunc(profile.GetAnnotations()[capstanv1.ConfirmRemovalAnnotation], func(r rune) bool { return r == ',' || r <= ' ' })
}

// Confirming returns the value of the annotation that confirms one more removal.
func Confirming(profile configv1.AnyProfile, id string) string {
	ids := append(slices.DeleteFunc(confirmations(profile), func(other string) bool { return other == id }), id)
	return strings.Join(ids[max(0, len(ids)-maxConfirmations):], ",")
}

// UndoRequest returns the value of the annotation that has an earlier revision run in place of the latest.
func UndoRequest(latest configv1.RevisionRecord, earlier string) string {
	return fmt.Sprintf("%s.%d:%s", latest.Revision, latest.Number, earlier)
}

// undoOf returns the revision that is asked for in place of the latest, or "". A request that names another has had its day.
func undoOf(profile configv1.AnyProfile, latest configv1.RevisionRecord) string {
	earlier, asked := strings.CutPrefix(profile.GetAnnotations()[capstanv1.UndoAnnotation], UndoRequest(latest, ""))
	if !asked || earlier == latest.Revision {
		return ""
	}
	return earlier
}

// IsUndone reports whether someone asks for an earlier revision in place of the last in a profile's history.
func IsUndone(profile configv1.AnyProfile) bool {
	history := profile.GetStatus().History
	return len(history) > 0 && undoOf(profile, history[len(history)-1]) != ""
}

// HasUnseenRequest reports whether a profile's status is older than its annotations, which raise no generation.
func HasUnseenRequest(profile configv1.AnyProfile) bool {
	status, annotations := profile.GetStatus(), profile.GetAnnotations()
	return status.ObservedRequests != RequestsOf(profile) || status.ObservedPromotion != annotations[capstanv1.PromotedAnnotation]
}

// RequestsOf identifies the annotations by which people steer a rollout. It is empty if there are none.
func RequestsOf(profile configv1.AnyProfile) string {
	requests := map[string]string{}
	for _, key := range []string{
		configv1.ProfilePausedAnnotation, capstanv1.UndoAnnotation, capstanv1.RetryAnnotation, capstanv1.ConfirmRemovalAnnotation,
	} {
		if value, set := profile.GetAnnotations()[key]; set {
			requests[key] = value
		}
	}
	if len(requests) == 0 {
		return ""
	}
	return shortID(requests)
}
