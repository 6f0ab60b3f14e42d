package metrics

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
)

// A state is the reason of the object's Ready condition, so that a dashboard and kubectl use the same words.
var (
	clusters = &gauge{name: "capstan_hub_clusters", help: "Clusters, by the reason of their Ready condition.", labels: []string{"state"}, always: []string{
		capstanv1.ConnectedReason, capstanv1.NeverConnectedReason, capstanv1.SilentReason, capstanv1.JoinFailedReason,
		capstanv1.AgentFailingReason, capstanv1.RestoreUnconfirmedReason, capstanv1.InvalidSpecReason, capstanv1.UnsupportedReason,
		libv1.ChecksPendingReason, libv1.ReadinessCheckFailedReason, libv1.LivenessCheckFailedReason,
	}}
	clusterNotReady = &gauge{name: "capstan_hub_cluster_not_ready", help: "Present for each cluster that is not ready.", labels: []string{"managed_cluster", "state"}}
	agentVersions   = &gauge{name: "capstan_hub_agent_versions", help: "Pull agents, by the version that they last reported.", labels: []string{"version"}}
	agentUpdates    = &gauge{name: "capstan_hub_agent_updates", help: "Pull agents, by the reason of their UpToDate condition.", labels: []string{"state"}, always: []string{
		capstanv1.UpToDateReason, capstanv1.WaitingForTurnReason, capstanv1.UpdatingReason, capstanv1.UpdateFailedReason,
	}}

	profiles = &gauge{name: "capstan_hub_profiles", help: "Profiles, by the reason of their Ready condition.", labels: []string{"state"}, always: []string{
		configv1.ProvisionedReason, configv1.ProvisioningReason, configv1.FailedReason, configv1.RemovingReason, configv1.ClustersNotReadyReason,
		configv1.NoMatchingClustersReason, configv1.InvalidSpecReason, configv1.UnsupportedReason, configv1.PausedReason, configv1.RolledBackReason,
		configv1.UndoneReason, configv1.RemovalHeldReason, configv1.InvalidDependencyReason, configv1.SetUnavailableReason, configv1.DryRunReason,
	}}
	profileNotReady     = &gauge{name: "capstan_hub_profile_not_ready", help: "Present for each profile that is not ready.", labels: []string{"profile", "state"}}
	profileSourcesStale = &gauge{name: "capstan_hub_profile_sources_stale", help: "Present for each profile with a source that cannot be polled.", labels: []string{"profile"}}
	profileTrouble      = &gauge{name: "capstan_hub_profile_troubled_clusters", help: "Clusters on which a profile is Failed, Unhealthy or Drifted; absent at zero.", labels: []string{"profile", "trouble"}}

	summaries = &gauge{name: "capstan_hub_summaries", help: "Pairs of a profile and a cluster, by the reason of their Ready condition.", labels: []string{"state"}, always: []string{
		configv1.ProvisionedReason, configv1.ProvisioningReason, configv1.FailedReason, configv1.RemovingReason, configv1.ClusterNotReadyReason, configv1.DryRunReason,
	}}
	failedFeatures = &gauge{name: "capstan_hub_failed_features", help: "Features that are Failed on a cluster, by reason.", labels: []string{"reason"}, always: failureReasons}

	fleetGauges = []*gauge{
		clusters, clusterNotReady, agentVersions, agentUpdates, profiles, profileNotReady, profileSourcesStale, profileTrouble, summaries, failedFeatures,
	}
)

// Facts name their object only while it is in trouble, so that the rest share theirs.

type clusterFacts struct{ state, notReady, version, update string }

func factsOfCluster(agent *capstanv1.ClusterAgent) clusterFacts {
	status := &agent.Status
	ready := fleet.Condition(status.Conditions, capstanv1.ReadyCondition)
	facts := clusterFacts{state: cmp.Or(ready.Reason, capstanv1.NeverConnectedReason)}
	if ready.Status != metav1.ConditionTrue {
		facts.notReady = agent.Namespace + "/" + status.ClusterName
	}
	if status.Mode == capstanv1.ModePull {
		facts.version, facts.update = status.AgentVersion, fleet.Condition(status.Conditions, capstanv1.UpToDateCondition).Reason
	}
	return facts
}

func (f clusterFacts) addTo(r reading, count int) {
	r.add(clusters, count, f.state)
	r.addIf(f.notReady != "", clusterNotReady, count, f.notReady, f.state)
	r.addIf(f.version != "", agentVersions, count, f.version)
	r.addIf(f.update != "", agentUpdates, count, f.update)
}

type profileFacts struct{ state, notReady, stale string }

func factsOfProfile(profile configv1.AnyProfile) profileFacts {
	conditions, name := profile.GetStatus().Conditions, fleet.ProfileIDOf(profile).String()
	ready := fleet.Condition(conditions, configv1.ReadyCondition)
	facts := profileFacts{state: cmp.Or(ready.Reason, configv1.ProvisioningReason)}
	if ready.Status != metav1.ConditionTrue {
		facts.notReady = name
	}
	if fleet.Condition(conditions, configv1.SourcesCurrentCondition).Status == metav1.ConditionFalse {
		facts.stale = name
	}
	return facts
}

func (f profileFacts) addTo(r reading, count int) {
	r.add(profiles, count, f.state)
	r.addIf(f.notReady != "", profileNotReady, count, f.notReady, f.state)
	r.addIf(f.stale != "", profileSourcesStale, count, f.stale)
}

type summaryFacts struct {
	state string
	// failures has the reason of each failed feature, in the order of plan.FeatureIDs.
	failures           [3]string
	unhealthy, drifted bool
	troubled           fleet.ProfileID
}

func factsOfSummary(summary *configv1.ClusterSummary) summaryFacts {
	conditions := summary.Status.Conditions
	facts := summaryFacts{
		state:     configv1.ProvisioningReason,
		unhealthy: fleet.Condition(conditions, configv1.HealthyCondition).Reason == configv1.UnhealthyReason,
		drifted:   fleet.Condition(conditions, configv1.DriftedCondition).Status == metav1.ConditionTrue,
	}
	reason := fleet.Condition(conditions, configv1.ReadyCondition).Reason
	outdated := reason == configv1.ProvisionedReason && summary.Status.ObservedGeneration != summary.Generation
	if slices.Contains(summaries.always, reason) && !outdated {
		facts.state = reason
	}
	for _, feature := range summary.Status.FeatureSummaries {
		if i := slices.Index(plan.FeatureIDs, feature.FeatureID); i >= 0 && feature.Status == configv1.FeatureFailed {
			facts.failures[i] = knownReason(feature.FailureReason)
		}
	}
	if facts.state == configv1.FailedReason || facts.unhealthy || facts.drifted {
		facts.troubled, _, _ = fleet.PairOf(summary)
	}
	return facts
}

func (f summaryFacts) addTo(r reading, count int) {
	r.add(summaries, count, f.state)
	for _, reason := range f.failures {
		r.addIf(reason != "", failedFeatures, count, reason)
	}
	profile := f.troubled.String()
	r.addIf(f.state == configv1.FailedReason, profileTrouble, count, profile, configv1.FailedReason)
	r.addIf(f.unhealthy, profileTrouble, count, profile, configv1.UnhealthyReason)
	r.addIf(f.drifted, profileTrouble, count, profile, configv1.DriftedCondition)
}
