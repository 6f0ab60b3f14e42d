package validation

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/manifest"
	"capstan.dev/capstan/pkg/patch"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/template"
)

func inSources(spec *configv1.ProfileSpec) (found findings) {
	for i, ref := range spec.PolicyRefs {
		if ref.Kind != "" && ref.Name == "" {
			found.add(specPath.Child("policyRefs").Index(i), "it needs a name")
		}
	}
	const onlyPolicyRefs = "only policyRefs can be templates; a kustomization has values"
	for i, ref := range spec.KustomizationRefs {
		switch path := specPath.Child("kustomizationRefs").Index(i); {
		case ref.Kind != "" && ref.Name == "":
			found.add(path, "it needs a name")
		case ref.RemoteURL != nil && ref.RemoteURL.Template:
			found.add(path.Child("remoteURL", "template"), onlyPolicyRefs)
		case ref.Git != nil && ref.Git.Template:
			found.add(path.Child("git", "template"), onlyPolicyRefs)
		}
	}
	for i, ref := range spec.TemplateResourceRefs {
		if ref.Resource.Kind == "" || ref.Resource.Name == "" {
			found.add(specPath.Child("templateResourceRefs").Index(i).Child("resource"), "it needs a kind and a name")
		}
	}
	return found
}

func inCharts(spec *configv1.ProfileSpec) (found findings) {
	var seen []plan.ReleaseName
	for i, chart := range spec.HelmCharts {
		path, name := specPath.Child("helmCharts").Index(i), plan.ReleaseName{Namespace: chart.ReleaseNamespace, Name: chart.ReleaseName}
		if !template.HasActions(name.String()) {
			found.addError(path, name.Validate())
		}
		if slices.Contains(seen, name) {
			found.add(path.Child("releaseName"), fmt.Sprintf("release %s is listed twice", name))
		}
		seen = append(seen, name)
		if !template.HasActions(chart.Values) {
			_, err := manifest.ParseValues([]byte(chart.Values))
			found.addError(path.Child("values"), err)
		}
	}
	return found
}

func inEdits(spec *configv1.ProfileSpec) (found findings) {
	// The error's beginning repeats the path.
	validate := func(path *field.Path, edits patch.Edits) {
		if err := edits.Validate(); err != nil {
			_, message, _ := strings.Cut(err.Error(), ": ")
			found.add(path, message)
		}
	}
	for i, inline := range spec.Patches {
		path := specPath.Child("patches").Index(i)
		if _, err := patch.CompileSelector(inline.Target); err != nil {
			found.addPlaced(fmt.Errorf("%s.%w", path, err))
		} else if !template.HasActions(inline.Patch) {
			validate(path.Child("patch"), patch.Edits{Patches: []patch.Patch{{Patch: inline}}})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(spec.ExtraLabels)) {
		validate(specPath.Child("extraLabels").Key(key), patch.Edits{Labels: map[string]string{key: spec.ExtraLabels[key]}})
	}
	for _, key := range slices.Sorted(maps.Keys(spec.ExtraAnnotations)) {
		validate(specPath.Child("extraAnnotations").Key(key), patch.Edits{Annotations: map[string]string{key: ""}})
	}
	return found
}
