package summary

import (
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/plan"
)

// takeRetrigger returns what the retrigger annotation asks of the features, if anything.
// A dry run uses the value up, so that asking for a new prediction never ends in a deployment.
func (r *rendering) takeRetrigger() string {
	if r.assignment.retrigger == "" {
		return ""
	}
	value := content.Digest([]byte(r.assignment.retrigger))[:16]
	if r.whole.DryRun || r.whole.Refresh == value {
		r.whole.Refresh = value
		return ""
	}
	r.whole.Refresh = ""
	return value
}

// retriggered gives a feature, which may be nil, a new hash for each new value. Without one it keeps the previous.
func retriggered(feature *plan.Feature, value string, previous *plan.Feature) *plan.Feature {
	if feature == nil {
		return nil
	}
	settings := feature.Settings
	if settings.Retrigger = value; value == "" && previous != nil {
		settings.Retrigger = previous.Settings.Retrigger
	}
	return new(plan.NewFeature(feature.ID, settings, feature.Parts))
}
