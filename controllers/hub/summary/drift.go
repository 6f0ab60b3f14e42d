package summary

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/plan"
)

func driftOnHub(state plan.FeatureReport) (drift []configv1.ObjectDrift) {
	for _, finding := range state.Drift {
		finding.Object, finding.Time = onTheHub+finding.Object, finding.Time.Rfc3339Copy()
		drift = append(drift, finding)
	}
	return drift
}

func outstandingDrift(features []configv1.FeatureSummary) string {
	return describeDrift(features, func(_ configv1.FeatureID, d configv1.ObjectDrift) bool { return d.State != configv1.DriftRepaired })
}

// newDrift describes the findings that the earlier status did not have.
func newDrift(before, after configv1.ClusterSummaryStatus) string {
	return describeDrift(after.FeatureSummaries, func(id configv1.FeatureID, d configv1.ObjectDrift) bool {
		return !slices.ContainsFunc(before.FeatureSummaries, func(f configv1.FeatureSummary) bool {
			return f.FeatureID == id && slices.ContainsFunc(f.Drift, func(known configv1.ObjectDrift) bool { return equality.Semantic.DeepEqual(known, d) })
		})
	})
}

func describeDrift(features []configv1.FeatureSummary, wanted func(configv1.FeatureID, configv1.ObjectDrift) bool) string {
	var findings []string
	for _, feature := range features {
		for _, d := range feature.Drift {
			if !wanted(feature.FeatureID, d) {
				continue
			}
			text := d.Object
			if len(d.Fields) > 0 {
				text += " at " + strings.Join(d.Fields, ", ")
			}
			if d.Manager != "" {
				text += " by " + d.Manager
			}
			findings = append(findings, text+": "+d.Message)
		}
	}
	return plan.Clip(strings.Join(findings, "; "), reconciling.MaxEventNote)
}
