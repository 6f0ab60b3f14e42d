package validation

import (
	"fmt"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

// unsupported lists the fields of a spec that are set, and that this release does not implement.
func unsupported(profile configv1.AnyProfile) (fields []string) {
	note := func(set bool, format string, args ...any) {
		if set {
			fields = append(fields, "spec."+fmt.Sprintf(format, args...))
		}
	}
	spec := profile.GetSpec()
	for i, chart := range spec.HelmCharts {
		note(chart.SignatureVerification != nil, "helmCharts[%d].signatureVerification", i)
	}
	for _, list := range []struct {
		name   string
		checks []configv1.Check
	}{
		{"preDeployChecks", spec.PreDeployChecks}, {"validateHealths", spec.ValidateHealths},
		{"preDeleteChecks", spec.PreDeleteChecks}, {"postDeleteChecks", spec.PostDeleteChecks},
	} {
		for i, check := range list.checks {
			note(check.MetricSource != nil, "%s[%d].metricSource", list.name, i)
			note(len(check.MetricQueries) > 0, "%s[%d].metricQueries", list.name, i)
			note(check.JobCheck != nil, "%s[%d].jobCheck", list.name, i)
		}
	}
	return fields
}
