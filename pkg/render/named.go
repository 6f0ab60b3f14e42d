package render

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/template"
)

// Named returns the objects of the hub that a profile names for a cluster, which may be nil, and reads none of them.
// A name that needs more than the cluster to be expanded is returned as it is written.
func Named(profile configv1.AnyProfile, cluster *fleet.Cluster) []SourceKey {
	var data template.Context
	expand := func(text string) string {
		if cluster == nil || !template.HasActions(text) {
			return text
		}
		if data == nil {
			data = template.Context{}
			_ = fillContext(data, cluster) // Without it the template fails, and stays as it is.
		}
		if output, err := template.Expand("", text, data); err == nil {
			return output.Text
		}
		return text
	}

	namespace := profile.GetNamespace()
	if namespace == "" && cluster != nil {
		namespace = cluster.ID.Namespace
	}
	var keys []SourceKey
	for _, ref := range allReferences(profile.GetSpec()) {
		keys = append(keys, SourceKey{Kind: ref.Kind, Namespace: cmp.Or(expand(ref.Namespace), namespace), Name: expand(ref.Name)})
	}
	return keys
}

func allReferences(spec *configv1.ProfileSpec) []reference {
	references := valueReferences(spec)
	addSecret := func(ref *corev1.SecretReference) {
		if ref != nil {
			references = append(references, secretReference(ref))
		}
	}
	for _, ref := range filesReferences(spec) {
		if addSecret(ref.tree().secretRef()); ref.git == nil && ref.remoteURL == nil {
			references = append(references, ref.reference)
		}
	}
	for _, ref := range spec.TemplateResourceRefs {
		references = append(references, objectReference(ref))
	}
	for i := range spec.HelmCharts {
		chart := &spec.HelmCharts[i]
		if chart.HelmChartAction == configv1.HelmChartActionUninstall {
			continue
		}
		for _, ref := range chartSecrets(chart) {
			addSecret(ref)
		}
		if chart.Git != nil {
			addSecret(chart.Git.SecretRef)
		}
		if fluxKindOf(chart.RepositoryURL) != "" {
			if ref, _, err := parseFluxURL(chart.RepositoryURL); err == nil {
				references = append(references, ref)
			}
		}
	}
	return references
}
