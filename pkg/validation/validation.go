// Package validation finds what is wrong with a profile that the API server
// cannot see, and what it asks for that this release cannot do.
package validation

import (
	"fmt"
	"strings"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/drift"
	"capstan.dev/capstan/pkg/selection"
)

// Problem is why a profile is stalled. While it is, it changes nothing.
type Problem struct {
	Reason  string
	Message string
}

// Check returns a profile's problem, or nil.
func Check(profile configv1.AnyProfile) *Problem {
	if fields := unsupported(profile); len(fields) > 0 {
		return &Problem{Reason: configv1.UnsupportedReason, Message: "this release does not support " + strings.Join(fields, ", ")}
	}
	if err := invalid(profile); err != nil {
		return &Problem{Reason: configv1.InvalidSpecReason, Message: err.Error()}
	}
	return nil
}

func invalid(profile configv1.AnyProfile) error {
	spec := profile.GetSpec()
	if _, err := selection.Of(profile); err != nil {
		return err
	}
	if spec.DriftPolicy == configv1.DriftPolicyReport && spec.SyncMode != configv1.SyncModeContinuousWithDriftDetection {
		return fmt.Errorf("spec.driftPolicy needs syncMode %s", configv1.SyncModeContinuousWithDriftDetection)
	}
	_, err := drift.ParseExclusions(spec.DriftExclusions)
	return err
}
