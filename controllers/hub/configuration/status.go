package configuration

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
)

// release is one of a profile's releases.
type release struct {
	profile plan.Profile
	name    plan.ReleaseName
}

// repositoriesOf returns where the summaries get their charts, which an agent is never told.
func repositoriesOf(summaries ...*configv1.ClusterSummary) map[release]string {
	repositories := map[release]string{}
	for _, summary := range summaries {
		profile, _, genuine := fleet.PairOf(summary)
		for _, chart := range summary.Spec.ClusterProfileSpec.HelmCharts {
			if address, err := url.Parse(chart.RepositoryURL); genuine && err == nil && !strings.Contains(chart.RepositoryURL, "{{") {
				address.User = nil
				repositories[release{profile.InPlan(), plan.ReleaseName{Namespace: chart.ReleaseNamespace, Name: chart.ReleaseName}}] = address.String()
			}
		}
	}
	return repositories
}

// statusOf joins what the cluster holds, which may be nil, with what the hub holds for it.
func statusOf(remote *plan.Holdings, onHub []plan.Holding, repositories map[release]string) (status configv1.ClusterConfigurationStatus) {
	// The hub's come first, and are all valid, so they keep their places.
	all := (&plan.Holdings{Features: slices.Concat(onHub, cmp.Or(remote, &plan.Holdings{}).Features)}).Bounded()
	byProfile := map[plan.Profile]map[configv1.FeatureID]*configv1.DeployedFeature{}
	for i, holding := range all.Features {
		if byProfile[holding.Profile] == nil {
			byProfile[holding.Profile] = map[configv1.FeatureID]*configv1.DeployedFeature{}
		}
		feature := cmp.Or(byProfile[holding.Profile][holding.ID], &configv1.DeployedFeature{FeatureID: holding.ID})
		byProfile[holding.Profile][holding.ID] = feature
		where := configv1.DeploymentTypeRemote
		if i < len(onHub) {
			where = configv1.DeploymentTypeLocal
		}
		add(feature, holding, where, repositories)
	}

	for _, profile := range slices.SortedFunc(maps.Keys(byProfile), plan.Profile.Compare) {
		var features []configv1.DeployedFeature
		for _, id := range plan.FeatureIDs {
			if feature := byProfile[profile][id]; feature != nil {
				features = append(features, *feature)
			}
		}
		if profile.Kind == configv1.ProfileKind {
			status.ProfileResources = append(status.ProfileResources, configv1.ProfileResources{ProfileName: profile.Name, Features: features})
		} else {
			status.ClusterProfileResources = append(status.ClusterProfileResources, configv1.ClusterProfileResources{ClusterProfileName: profile.Name, Features: features})
		}
	}
	return status
}

func add(feature *configv1.DeployedFeature, holding plan.Holding, where configv1.DeploymentType, repositories map[release]string) {
	feature.Omitted += holding.Omitted
	for _, item := range holding.Items {
		if holding.ID == configv1.FeatureHelm {
			feature.Charts = append(feature.Charts, configv1.DeployedChart{
				ReleaseName: item.Name, Namespace: item.Namespace, ChartName: item.Chart, ChartVersion: item.Version, LastAppliedTime: holding.AppliedAt,
				RepoURL: repositories[release{holding.Profile, plan.ReleaseName{Namespace: item.Namespace, Name: item.Name}}],
			})
			continue
		}
		feature.Resources = append(feature.Resources, configv1.DeployedResource{
			ResourceName:    configv1.ResourceName{Group: item.Group, Version: item.Version, Kind: item.Kind, Namespace: item.Namespace, Name: item.Name},
			LastAppliedTime: holding.AppliedAt, DeploymentType: where,
		})
	}
}
