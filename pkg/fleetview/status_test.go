package fleetview

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/terminal"
)

func clusterIn(reason, message, name string, edits ...func(*libv1.SveltosCluster, *capstanv1.ClusterAgentStatus)) *fleet.Cluster {
	object := &libv1.SveltosCluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: "fleet", Name: name, Labels: map[string]string{"env": "prod"}}, Spec: libv1.SveltosClusterSpec{PullMode: true},
	}
	agent := capstanv1.ClusterAgentStatus{KubernetesVersion: "v1.37.2", AgentVersion: "v0.1.0", Conditions: ready(metav1.ConditionFalse, reason, message)}
	if reason == capstanv1.ConnectedReason {
		agent.Conditions[0].Status = metav1.ConditionTrue
	}
	for _, edit := range edits {
		edit(object, &agent)
	}
	return fleet.NewCluster(object, &capstanv1.ClusterAgent{Status: agent}, now)
}

func profileIn(reason, message, name string, counts configv1.ClusterCounts, edits ...func(*configv1.ClusterProfile)) configv1.AnyProfile {
	profile := &configv1.ClusterProfile{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       configv1.ProfileSpec{SyncMode: configv1.SyncModeContinuous, ClusterSelector: configv1.ClusterSelector{Raw: `"env=prod"`}},
		Status:     configv1.ProfileStatus{Revision: "4f2a91c0", RunningRevision: "4f2a91c0", Clusters: counts, Conditions: ready(metav1.ConditionFalse, reason, message)},
	}
	if reason == configv1.ProvisionedReason {
		profile.Status.Conditions[0].Status = metav1.ConditionTrue
	}
	for _, edit := range edits {
		edit(profile)
	}
	return profile
}

func failing(groups ...configv1.FailureGroup) func(*configv1.ClusterProfile) {
	return func(profile *configv1.ClusterProfile) { profile.Status.Failures = groups }
}

func alsoSaying(conditionType string, status metav1.ConditionStatus, reason, message string) func(*configv1.ClusterProfile) {
	return func(profile *configv1.ClusterProfile) {
		profile.Status.Conditions = append(profile.Status.Conditions, metav1.Condition{
			Type: conditionType, Status: status, Reason: reason, Message: message, LastTransitionTime: earlier,
		})
	}
}

func settledFleet() Fleet {
	f := Fleet{HubSeen: now, Profiles: []configv1.AnyProfile{
		profileIn(configv1.ProvisionedReason, "provisioned on 2 clusters", "dns", configv1.ClusterCounts{Matched: 2, Ready: 2}),
	}}
	for i := range 2 {
		f.Clusters = append(f.Clusters, clusterIn(capstanv1.ConnectedReason, "it is connected", fmt.Sprint("edge-", i+1)))
	}
	f.Clusters = append(f.Clusters, fleet.NewCluster(&clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "capi", Name: "spare"}}, nil, now))
	return f
}

func changingFleet() Fleet {
	f := settledFleet()
	f.Profiles = append(f.Profiles, profileIn(configv1.ProvisioningReason,
		"12 of 40 clusters ready; on fleet/edge-2, Helm is provisioning, waiting for DaemonSet kube-system/cilium", "cni",
		configv1.ClusterCounts{Matched: 40, Ready: 12, Provisioning: 4, Waiting: 24}))
	f.Promotions = []configv1.ClusterPromotion{{ObjectMeta: metav1.ObjectMeta{Name: "csi"}, Status: configv1.ClusterPromotionStatus{
		Conditions: ready(metav1.ConditionFalse, configv1.ProvisioningReason, "stage canary: waiting for an approval"),
		Stages:     []configv1.StageStatus{{Name: "canary", AwaitingApproval: "canary/c1"}},
	}}}
	return f
}

func troubledFleet() Fleet {
	f := changingFleet()
	f.Clusters = append(f.Clusters,
		clusterIn(capstanv1.SilentReason, "it is silent; the last contact was at 2026-03-01T11:53:30Z", "ship-1"),
		clusterIn(capstanv1.SilentReason, "it is silent; the last contact was at 2026-03-01T09:10:00Z", "ship-2"),
		clusterIn(capstanv1.ConnectedReason, "it is connected", "lab", func(cluster *libv1.SveltosCluster, agent *capstanv1.ClusterAgentStatus) {
			cluster.Spec.PullMode, cluster.Annotations = false, map[string]string{capstanv1.PausedAnnotation: "disk replacement"}
			agent.Unclaimed = []string{"ClusterProfile/legacy"}
		}))
	denied := configv1.FailureGroup{
		FeatureID: configv1.FeatureResources, Reason: "DeployFailed", Message: `admission webhook "gate" denied the request`, Count: 1, Clusters: []string{"fleet/edge-2"},
	}
	f.Profiles = append(f.Profiles,
		profileIn(configv1.FailedReason, "9 clusters failed", "ingress", configv1.ClusterCounts{Matched: 40, Ready: 31, Failed: 9}, failing(configv1.FailureGroup{
			FeatureID: configv1.FeatureHelm, Reason: "ValueMissing", Message: missingKey, Count: 7,
			Clusters: []string{"fleet/edge-1", "fleet/edge-3", "fleet/edge-4", "fleet/edge-5", "fleet/edge-6"},
		})),
		profileIn(configv1.FailedReason, "1 cluster failed", "logs", configv1.ClusterCounts{Matched: 2, Ready: 1, Failed: 1}, failing(denied)),
		profileIn(configv1.FailedReason, "1 cluster failed", "quota", configv1.ClusterCounts{Matched: 2, Ready: 1, Failed: 1}, failing(denied)),
		profileIn(configv1.InvalidSpecReason, "spec.clusterSelector: unknown field \"matchLabel\"\x1b[2J", "typo", configv1.ClusterCounts{}),
		profileIn(configv1.RolledBackReason, "revision 77e1b2d4 was rolled back to 4f2a91c0", "mesh", configv1.ClusterCounts{Matched: 2, Ready: 2}),
		profileIn(configv1.ProvisionedReason, "provisioned on 2 clusters", "metrics", configv1.ClusterCounts{Matched: 2, Ready: 2, Unhealthy: 1, Drifted: 1},
			alsoSaying(configv1.HealthyCondition, metav1.ConditionFalse, configv1.UnhealthyReason, "1 cluster unhealthy; on fleet/edge-1, Helm: Deployment metrics/server is not available"),
			alsoSaying(configv1.DriftedCondition, metav1.ConditionTrue, "Drifted", "drift is outstanding on 1 cluster; on fleet/edge-1, Service metrics/server")),
		profileIn(configv1.RemovalHeldReason, "to confirm, run ...", "backup", configv1.ClusterCounts{Held: 12}, func(profile *configv1.ClusterProfile) {
			profile.Status.HeldRemovals = []configv1.HeldRemoval{{ID: "c1", Reason: configv1.HeldByBrake, Count: 12, Clusters: []string{"fleet/edge-1", "fleet/edge-2"}}}
		}))
	return f
}

func TestStatus(t *testing.T) {
	abandoned := settledFleet()
	abandoned.HubSeen = now.Add(-time.Hour)
	for name, test := range map[string]struct {
		fleet Fleet
		full  bool
		state State
	}{
		"empty":     {state: Settled},
		"settled":   {fleet: settledFleet(), state: Settled},
		"changing":  {fleet: changingFleet(), state: Changing},
		"troubled":  {fleet: troubledFleet(), state: Troubled},
		"full":      {fleet: troubledFleet(), full: true, state: Troubled},
		"abandoned": {fleet: abandoned, state: Troubled},
	} {
		t.Run(name, func(t *testing.T) {
			status := test.fleet.Status(now)
			NewWithT(t).Expect(status.State).To(Equal(test.state))
			matchPage(t, "status-"+name, 80, func(page *terminal.Page) { status.Write(page, test.full) })
		})
	}
}

func TestAShareSpeaksOnlyOfItsSummaries(t *testing.T) {
	original := profileIn(configv1.FailedReason, "900 clusters failed", "ingress", configv1.ClusterCounts{Matched: 2000, Failed: 900},
		failing(configv1.FailureGroup{Message: "elsewhere", Count: 900}))
	for name, original := range map[string]configv1.AnyProfile{"for an administrator": original, "for a tenant": nil} {
		share := newShare("ingress", original)
		for _, summary := range []configv1.ClusterSummary{
			provisioned("ingress", "a"), waiting("ingress", "b"), failedIngress("c", missingKey), failedIngress("d", missingKey),
		} {
			summary.Spec.Revision = "4f2a91c0"
			share.add(&summary)
		}
		status, g := Fleet{Profiles: []configv1.AnyProfile{share.finish()}}.Status(now), NewWithT(t)
		g.Expect(status.Failures).To(ConsistOf(Finding{
			Reason: "RenderFailed", Feature: configv1.FeatureHelm, Message: missingKey, Profiles: []string{"ClusterProfile/ingress"},
			Count: 2, Clusters: []string{"fleet/c", "fleet/d"}, Command: "capstanctl explain clusterprofile/ingress --cluster c -n fleet",
		}), name)
		g.Expect(status.Rollouts).To(ConsistOf(HaveField("Clusters", &configv1.ClusterCounts{Matched: 4, Ready: 1, Provisioning: 1, Failed: 2})), name)
	}
}

func TestLists(t *testing.T) {
	f := troubledFleet()
	clusters := NewClusterList(f.Clusters)
	profiles := NewProfileList(append(f.Profiles, &configv1.Profile{ObjectMeta: metav1.ObjectMeta{Namespace: "team-a", Name: "new"}}))
	matchPage(t, "get-clusters", 80, func(page *terminal.Page) { clusters.Write(page, Layout{Now: now}, true) })
	matchPage(t, "get-clusters-wide", 0, func(page *terminal.Page) { clusters.Write(page, Layout{Now: now, Wide: true}, false) })
	matchPage(t, "get-profiles", 80, func(page *terminal.Page) { profiles.Write(page, Layout{Now: now}) })
	matchPage(t, "get-profiles-wide", 0, func(page *terminal.Page) { profiles.Write(page, Layout{Now: now, Wide: true}) })
}
