package validation

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

// unsupported lists the fields of a spec that are set, and that this release does not implement.
func unsupported(spec *configv1.ProfileSpec) (fields []*field.Path) {
	note := func(set bool, path *field.Path) {
		if set {
			fields = append(fields, path)
		}
	}
	for i, chart := range spec.HelmCharts {
		note(chart.SignatureVerification != nil, specPath.Child("helmCharts").Index(i).Child("signatureVerification"))
	}
	eachCheck(spec, func(path *field.Path, check configv1.Check) {
		note(check.MetricSource != nil, path.Child("metricSource"))
		note(len(check.MetricQueries) > 0, path.Child("metricQueries"))
		note(check.JobCheck != nil, path.Child("jobCheck"))
	})
	return fields
}
