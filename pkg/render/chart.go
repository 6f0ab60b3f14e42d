package render

import (
	"context"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/source"
	"capstan.dev/capstan/pkg/template"
)

// chartSecrets returns, by name, the Secrets by which a chart is fetched and verified.
func chartSecrets(chart *configv1.HelmChart) map[string]*corev1.SecretReference {
	secrets := map[string]*corev1.SecretReference{}
	if config := chart.RegistryCredentialsConfig; config != nil {
		secrets["registryCredentialsConfig.credentials"], secrets["registryCredentialsConfig.ca"] = config.Credentials, config.CA
	}
	if verification := chart.ProvenanceVerification; verification != nil {
		secrets["provenanceVerification.keyringSecretRef"] = verification.KeyringSecretRef
	}
	maps.DeleteFunc(secrets, func(_ string, ref *corev1.SecretReference) bool { return ref == nil })
	return secrets
}

// chartFields returns, by name, the templated fields that decide which chart is fetched. Those of a GitRepository are apart.
func chartFields(chart *configv1.HelmChart) map[string]*string {
	fields := map[string]*string{
		"repositoryURL": &chart.RepositoryURL, "repositoryName": &chart.RepositoryName,
		"chartName": &chart.ChartName, "chartVersion": &chart.ChartVersion,
	}
	if chart.Git != nil {
		fields["git.path"] = &chart.Git.Path
	}
	if config := chart.RegistryCredentialsConfig; config != nil {
		fields["registryCredentialsConfig.key"] = &config.Key
	}
	for name, ref := range chartSecrets(chart) {
		fields[name+".name"], fields[name+".namespace"] = &ref.Name, &ref.Namespace
	}
	return fields
}

// isDirectory reports whether a chart is packed from a directory of a tree.
func isDirectory(chart *configv1.HelmChart) bool {
	return chart.Git != nil || fluxKindOf(chart.RepositoryURL) != ""
}

func isRange(chart *configv1.HelmChart) bool {
	return !template.HasActions(chart.ChartVersion) && !source.IsExactVersion(chart.ChartVersion)
}

// isFixedChart reports whether every cluster gets the same archive by the same credentials.
func (r *Revision) isFixedChart(chart *configv1.HelmChart) bool {
	for _, ref := range chartSecrets(chart) {
		if !r.isFixedSecret(ref) {
			return false
		}
	}
	if hasActions(chartFields(chart)) {
		return false
	}
	if !isDirectory(chart) {
		return true
	}
	ref, err := chartTree(chart)
	return err != nil || r.isFixedTree(ref)
}

// chartOf returns the chart of an entry of helmCharts, as it was frozen or else as it is.
func (r *reading) chartOf(ctx context.Context, index int) (plan.Chart, error) {
	if frozen, found := r.revision.Charts[index]; found {
		return frozen.chart()
	}
	chart, err := r.expandedChart(ctx, index)
	if err != nil {
		return plan.Chart{}, err
	}
	if isDirectory(chart) {
		return r.packedChart(ctx, chart)
	}
	if own := r.revision.own; own != nil {
		if frozen, found := own.Charts[r.revision.chartKey(chart)]; found {
			return frozen.chart()
		}
	}
	var known []plan.Chart
	for _, part := range r.previous {
		if part.Chart != nil {
			known = append(known, *part.Chart)
		}
	}
	return r.fetchChart(ctx, chart, "", known)
}

func (r *reading) expandedChart(ctx context.Context, index int) (*configv1.HelmChart, error) {
	chart := r.revision.Spec.HelmCharts[index].DeepCopy()
	return chart, r.expandAll(ctx, chartFields(chart))
}

// chartKey names an expanded chart in a ClusterContent. A range is another chart once the spec has changed.
func (r *Revision) chartKey(chart *configv1.HelmChart) string {
	options := ptr.Deref(chart.Options, configv1.HelmOptions{})
	parts := []string{content.DigestOf(chartFields(chart)), fmt.Sprint(options.DependencyUpdate, chart.ProvenanceVerification != nil)}
	if isRange(chart) {
		parts = append(parts, content.DigestOf(r.Spec))
	}
	return content.DigestOf(parts)[:32]
}

// fetchChart takes a chart whose fields are expanded, and the version that its range stood for before, if that is to hold.
func (r *reading) fetchChart(ctx context.Context, chart *configv1.HelmChart, resolved string, known []plan.Chart) (plan.Chart, error) {
	options := ptr.Deref(chart.Options, configv1.HelmOptions{})
	request := source.ChartRequest{
		RepositoryURL: chart.RepositoryURL, Name: strings.TrimPrefix(chart.ChartName, chart.RepositoryName+"/"),
		Version: chart.ChartVersion, Resolved: resolved, CacheTokens: options.EnableClientCache,
	}
	login, err := r.registryLogin(ctx, chart)
	if err == nil {
		request.Access, err = login.accessTo(chart.RepositoryURL)
	}
	if err != nil {
		return plan.Chart{}, fmt.Errorf("registryCredentialsConfig: %w", err)
	}
	if options.DependencyUpdate {
		request.Dependencies = &source.Dependencies{DockerConfig: login.dockerConfig}
	}
	if verification := chart.ProvenanceVerification; verification != nil {
		if verification.KeyringSecretRef == nil {
			return plan.Chart{}, invalid("provenanceVerification needs a keyringSecretRef")
		}
		if request.Keyring, err = r.chartSecretValue(ctx, verification.KeyringSecretRef, keyringKey); err != nil {
			return plan.Chart{}, fmt.Errorf("provenanceVerification: %w", err)
		}
	}
	return r.inputs.Chart(ctx, request, known)
}

// chartTree names the directory of a chart whose fields are expanded.
func chartTree(chart *configv1.HelmChart) (ref treeReference, err error) {
	if chart.ProvenanceVerification != nil {
		return ref, invalid("provenanceVerification needs a packaged chart, and this one is a directory")
	}
	var dir string
	if chart.Git != nil {
		ref.Git, dir = chart.Git.GitRepository.DeepCopy(), chart.Git.Path
	} else {
		ref.Flux, dir, err = parseFluxURL(chart.RepositoryURL)
	}
	ref.Selection = source.Selection{Form: source.FormChart, Paths: []string{dir}}
	if chart.Options != nil && chart.Options.DependencyUpdate {
		ref.Chart = chart
	}
	return ref, err
}

func (r *reading) packedChart(ctx context.Context, chart *configv1.HelmChart) (plan.Chart, error) {
	ref, err := chartTree(chart)
	if err != nil {
		return plan.Chart{}, err
	}
	frozen, err := r.tree(ctx, ref)
	if err != nil {
		return plan.Chart{}, err
	}
	if frozen.Tree == nil {
		return plan.Chart{}, frozen.err()
	}
	return plan.Chart{Name: frozen.Tree.Name, Version: frozen.Tree.Version, Archive: frozen.Tree.Archive}, nil
}
