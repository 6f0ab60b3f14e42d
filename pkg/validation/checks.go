package validation

import (
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/script"
)

func eachCheck(spec *configv1.ProfileSpec, visit func(*field.Path, configv1.Check)) {
	for _, list := range []struct {
		name   string
		checks []configv1.Check
	}{
		{"preDeployChecks", spec.PreDeployChecks}, {"validateHealths", spec.ValidateHealths},
		{"preDeleteChecks", spec.PreDeleteChecks}, {"postDeleteChecks", spec.PostDeleteChecks},
	} {
		for i, check := range list.checks {
			visit(specPath.Child(list.name).Index(i), check)
		}
	}
}

func inChecks(spec *configv1.ProfileSpec) (found findings) {
	items := map[configv1.FeatureID]int{
		configv1.FeatureResources: len(spec.PolicyRefs), configv1.FeatureHelm: len(spec.HelmCharts), configv1.FeatureKustomize: len(spec.KustomizationRefs),
	}
	eachCheck(spec, func(path *field.Path, check configv1.Check) {
		if count, known := items[check.FeatureID]; known && count == 0 {
			found.add(path.Child("featureID"), "the profile deploys nothing by "+string(check.FeatureID)+", so the check would never run")
		}
		if check.Kind == "" && check.JobCheck == nil && check.MetricSource == nil {
			found.add(path, "it needs the kind of the objects to check")
		}
		for i, filter := range check.LabelFilters {
			problems := validation.IsQualifiedName(filter.Key)
			if filter.Operation == libv1.LabelEqual || filter.Operation == libv1.LabelDifferent {
				problems = append(problems, validation.IsValidLabelValue(filter.Value)...)
			}
			if len(problems) > 0 {
				found.add(path.Child("labelFilters").Index(i), problems[0])
			}
		}
		if check.Script != "" {
			_, err := script.CompileLua(check.Script)
			found.addError(path.Child("script"), err)
		}
		for i, rule := range check.EvaluateCEL {
			_, err := script.CompileCEL(rule.Rule)
			found.addError(path.Child("evaluateCEL").Index(i).Child("rule"), err)
		}
	})
	return found
}
