package render

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/source"
	"capstan.dev/capstan/pkg/template"
)

// chartFields returns, by name, the templated fields that decide which chart is fetched.
func chartFields(chart *configv1.HelmChart) map[string]*string {
	fields := map[string]*string{
		"repositoryURL": &chart.RepositoryURL, "repositoryName": &chart.RepositoryName,
		"chartName": &chart.ChartName, "chartVersion": &chart.ChartVersion,
	}
	if config := chart.RegistryCredentialsConfig; config != nil {
		fields["registryCredentialsConfig.key"] = &config.Key
		for name, ref := range map[string]*corev1.SecretReference{"credentials": config.Credentials, "ca": config.CA} {
			if ref != nil {
				fields["registryCredentialsConfig."+name+".name"] = &ref.Name
				fields["registryCredentialsConfig."+name+".namespace"] = &ref.Namespace
			}
		}
	}
	return fields
}

// isFixedChart reports whether every cluster gets the same archive by the same credentials.
func (r *Revision) isFixedChart(chart *configv1.HelmChart) bool {
	for _, text := range chartFields(chart) {
		if template.HasActions(*text) {
			return false
		}
	}
	config := chart.RegistryCredentialsConfig
	return config == nil || !slices.ContainsFunc([]*corev1.SecretReference{config.Credentials, config.CA}, func(ref *corev1.SecretReference) bool {
		return ref != nil && !r.isFixed(secretReference(ref))
	})
}

func secretReference(ref *corev1.SecretReference) reference {
	return reference{Kind: SecretKind, Namespace: ref.Namespace, Name: ref.Name}
}

// fetchChart takes a chart whose fields are expanded.
func (r *Revision) fetchChart(ctx context.Context, chart *configv1.HelmChart, clusterNamespace string, inputs Inputs, known []plan.Chart) (plan.Chart, error) {
	request := source.ChartRequest{
		RepositoryURL: chart.RepositoryURL, Version: chart.ChartVersion,
		Name: strings.TrimPrefix(chart.ChartName, chart.RepositoryName+"/"),
	}
	if config := chart.RegistryCredentialsConfig; config != nil {
		read := func(ref *corev1.SecretReference) (SourceKey, *Source, error) {
			key, err := r.keyOf(secretReference(ref), clusterNamespace)
			if err != nil {
				return key, nil, err
			}
			secret, err := inputs.Source(ctx, key)
			if err == nil && secret == nil {
				err = missing(key)
			}
			return key, secret, err
		}
		var err error
		if request.Access, err = accessOf(config, chart.RepositoryURL, read); err != nil {
			return plan.Chart{}, fmt.Errorf("registryCredentialsConfig: %w", err)
		}
	}
	return inputs.Chart(ctx, request, known)
}

func accessOf(config *configv1.RegistryCredentialsConfig, repositoryURL string, read func(*corev1.SecretReference) (SourceKey, *Source, error)) (source.Access, error) {
	access := source.Access{InsecureSkipTLSVerify: config.InsecureSkipTLSVerify, PlainHTTP: config.PlainHTTP}
	if config.CA != nil {
		key, secret, err := read(config.CA)
		if err != nil {
			return access, err
		}
		if access.CA = secret.Data[corev1.ServiceAccountRootCAKey]; len(access.CA) == 0 {
			return access, invalid("%s has no key %q", key, corev1.ServiceAccountRootCAKey)
		}
	}
	if config.Credentials == nil {
		return access, nil
	}

	key, secret, err := read(config.Credentials)
	if err != nil {
		return access, err
	}
	if username, found := secret.Data[corev1.BasicAuthUsernameKey]; found && config.Key == "" {
		access.Username, access.Password = string(username), string(secret.Data[corev1.BasicAuthPasswordKey])
		return access, nil
	}
	dataKey := config.Key
	if dataKey == "" && len(secret.Data) == 1 {
		dataKey = secret.keys()[0]
	} else if dataKey == "" {
		dataKey = corev1.DockerConfigJsonKey
	}
	dockerConfig, found := secret.Data[dataKey]
	if !found {
		return access, invalid("%s has neither keys username and password nor key %q", key, dataKey)
	}
	if access.Username, access.Password, err = source.DockerLogin(dockerConfig, repositoryURL); err != nil {
		return access, invalid("%s, key %q: %w", key, dataKey, err)
	}
	return access, nil
}
