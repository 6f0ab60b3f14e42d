// Package validation finds what is wrong with a profile that the API server
// cannot see, and what it asks for that this release cannot do.
package validation

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/drift"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/selection"
)

var specPath = field.NewPath("spec")

// Problem is why a profile is stalled. While it is, it changes nothing.
type Problem struct {
	Reason  string
	Message string
}

// Finding is one thing that is wrong with a profile.
type Finding struct {
	Field *field.Path
	// Message begins with "line N: " if it is about one line of the field's text.
	Message string
}

func (f Finding) String() string { return f.Field.String() + ": " + f.Message }

// Check returns what stalls a profile, or nil. What else Findings has fails only the feature that it belongs to.
func Check(profile configv1.AnyProfile) *Problem {
	var names []string
	for _, path := range unsupported(profile.GetSpec()) {
		names = append(names, path.String())
	}
	if len(names) > 0 {
		return &Problem{Reason: configv1.UnsupportedReason, Message: "this release does not support " + strings.Join(names, ", ")}
	}
	if found := stalling(profile); len(found) > 0 {
		return &Problem{Reason: configv1.InvalidSpecReason, Message: found[0].String()}
	}
	return nil
}

// Findings returns all that can be known to be wrong with a profile without a cluster or a source.
func Findings(profile configv1.AnyProfile) []Finding {
	spec := profile.GetSpec()
	var found findings
	for _, path := range unsupported(spec) {
		found.add(path, "this release does not support it")
	}
	return slices.Concat(found, stalling(profile), inTexts(profile), inSources(spec), inCharts(spec), inEdits(spec), inChecks(spec))
}

type findings []Finding

func (f *findings) add(path *field.Path, message string) {
	*f = append(*f, Finding{Field: path, Message: message})
}

// addError adds nothing for nil.
func (f *findings) addError(path *field.Path, err error) {
	if err != nil {
		f.add(path, err.Error())
	}
}

// addPlaced takes nil, or an error that begins with the path of its field.
func (f *findings) addPlaced(err error) {
	if err != nil {
		path, message, _ := strings.Cut(err.Error(), ": ")
		f.add(field.NewPath(path), message)
	}
}

// stalling finds what leaves it unclear where a profile goes, with whose rights, or what it may overwrite.
func stalling(profile configv1.AnyProfile) (found findings) {
	spec := profile.GetSpec()
	_, err := selection.Of(profile)
	found.addPlaced(err)
	_, err = fleet.IdentityOf(profile)
	found.addError(field.NewPath("metadata", "labels"), err)
	if spec.DriftPolicy == configv1.DriftPolicyReport && spec.SyncMode != configv1.SyncModeContinuousWithDriftDetection {
		found.add(specPath.Child("driftPolicy"), "it needs syncMode "+string(configv1.SyncModeContinuousWithDriftDetection))
	}
	_, err = drift.ParseExclusions(spec.DriftExclusions)
	found.addPlaced(err)
	return found
}
