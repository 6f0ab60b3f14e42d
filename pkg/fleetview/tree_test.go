package fleetview

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/terminal"
	"capstan.dev/capstan/test/snapshot"
)

var (
	now     = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	earlier = metav1.NewTime(now.Add(-5 * time.Minute))
)

const missingKey = `helmCharts[0].values: line 3: .ClusterValues.network.fqdn: the cluster has no key "fqdn", so nothing was changed`

func TestTrees(t *testing.T) {
	edge := fleet.ClusterID{Type: configv1.ClusterTypeSveltos, Namespace: "fleet", Name: "edge-1"}
	workload := fleet.ClusterID{Type: configv1.ClusterTypeCapi, Namespace: "fleet", Name: "workload"}
	connected := capstanv1.ClusterAgentStatus{
		KubernetesVersion: "v1.37.2", AgentVersion: "v0.1.0", Unclaimed: []string{"ClusterProfile/legacy"},
		Conditions: append(ready(metav1.ConditionTrue, capstanv1.ConnectedReason, "The agent is reporting"),
			metav1.Condition{Type: capstanv1.UpToDateCondition, Status: metav1.ConditionTrue, Reason: capstanv1.UpToDateReason}),
	}
	troubled := capstanv1.ClusterAgentStatus{
		KubernetesVersion: "v1.37.2", AgentVersion: "v0.1.0", LastContact: &earlier, Paused: "spec.paused is set",
		Conditions: append(ready(metav1.ConditionUnknown, capstanv1.SilentReason, "The agent is silent"), metav1.Condition{
			Type: capstanv1.UpToDateCondition, Status: metav1.ConditionFalse, Reason: capstanv1.UpdateFailedReason, Message: "ImagePullBackOff",
		}),
	}
	agentless := capstanv1.ClusterAgentStatus{
		Mode: capstanv1.ModeAgentless, Conditions: ready(metav1.ConditionFalse, capstanv1.JoinFailedReason, "The kubeconfig's Secret does not exist"),
	}
	onEdge := []configv1.ClusterSummary{
		provisioned("cni", "edge-1"), provisioned("csi", "edge-1"), provisioned("dns", "edge-1"), provisioned("logs", "edge-1"),
		failedIngress("edge-1", missingKey), waiting("monitoring", "edge-1"), drifted("policy", "edge-1"),
	}

	ingress := &configv1.ClusterProfile{
		ObjectMeta: metav1.ObjectMeta{Name: "ingress"},
		Status:     configv1.ProfileStatus{ReadyClusters: "22/27", Conditions: ready(metav1.ConditionFalse, configv1.FailedReason, "3 clusters failed")},
	}
	stale := provisioned("ingress", "stale")
	stale.Generation++
	silent := provisioned("ingress", "ship")
	silent.Status.Conditions = ready(metav1.ConditionUnknown, configv1.ClusterNotReadyReason, "The agent has been silent since 11:55")
	ofIngress := []configv1.ClusterSummary{
		stale, silent, failedIngress("lab-2", missingKey), failedIngress("lab-1", missingKey),
		failedIngress("noisy", "first line\r\n\x1b[2Jsecond\u202e line"),
	}
	for i := range 22 {
		ofIngress = append(ofIngress, provisioned("ingress", fmt.Sprintf("e%02d", i)))
	}

	stalled := &configv1.Profile{
		ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "web"},
		Status:     configv1.ProfileStatus{Conditions: ready(metav1.ConditionFalse, configv1.InvalidSpecReason, `clusterSelector: unknown field "matchLabel"`)},
	}

	policy := waiting("policy", "edge-1")
	policy.Annotations = map[string]string{configv1.ClusterPausedAnnotation: "true"}
	policy.Status.HelmReleaseSummaries, policy.Status.FeatureSummaries = nil, drifted("policy", "edge-1").Status.FeatureSummaries
	policy.Status.FeatureSummaries = append(policy.Status.FeatureSummaries, configv1.FeatureSummary{
		FeatureID: configv1.FeatureKustomize, Status: configv1.FeatureProvisioning, Awaiting: []string{"Deployment addons/exporter"},
	})
	policy.Status.FeatureSummaries[0].FeatureID = configv1.FeatureResources
	owned := Deployed{{Name: "policy"}: {
		{FeatureID: configv1.FeatureResources, Resources: objects("Deployment gate", "ConfigMap a", "ConfigMap b", "ConfigMap c", "Service gate")},
		{FeatureID: configv1.FeatureKustomize, Resources: objects("Deployment exporter"), Omitted: 7},
	}}
	withObjects := clusterTree(ClusterState{ID: edge, Agent: connected, Summaries: []configv1.ClusterSummary{policy}}, owned)

	unheard := []configv1.ClusterSummary{failedIngress("edge-1", missingKey)}
	for _, summary := range onEdge[:4] {
		summary.Status.Conditions = silent.Status.Conditions
		unheard = append(unheard, summary)
	}
	long := failedIngress("edge-1", missingKey)
	long.Spec.Profile.Name = strings.Repeat("very-long-", 8) + "name"

	tests := map[string]struct {
		tree  Node
		width int
	}{
		"cluster":                  {tree: Fold(clusterTree(ClusterState{ID: edge, Agent: connected, Summaries: onEdge}, nil))},
		"cluster-unfolded":         {tree: clusterTree(ClusterState{ID: edge, Agent: connected, Summaries: onEdge}, nil)},
		"cluster-new":              {tree: Fold(clusterTree(ClusterState{ID: edge}, nil))},
		"cluster-agentless":        {tree: clusterTree(ClusterState{ID: edge, Agent: agentless}, nil)},
		"cluster-troubled":         {tree: clusterTree(ClusterState{ID: workload, Agent: troubled, Summaries: onEdge[:1]}, nil)},
		"cluster-unselected":       {tree: clusterTree(ClusterState{ID: workload}, nil)},
		"cluster-silent":           {tree: Fold(clusterTree(ClusterState{ID: edge, Agent: troubled, Summaries: unheard}, nil)), width: 80},
		"cluster-objects":          {tree: Fold(withObjects), width: 80},
		"cluster-objects-unfolded": {tree: withObjects, width: 80},
		"cluster-long-name":        {tree: clusterTree(ClusterState{ID: edge, Agent: connected, Summaries: []configv1.ClusterSummary{long}}, nil), width: 80},
		"profile":                  {tree: Fold(profileTree(ingress, ofIngress, make([]Deployed, len(ofIngress)))), width: 80},
		"profile-stalled":          {tree: Fold(profileTree(stalled, nil, nil))},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			matchPage(t, name, test.width, func(page *terminal.Page) { test.tree.Write(page, now) })
		})
	}
}

func matchPage(t *testing.T, name string, width int, write func(*terminal.Page)) {
	t.Helper()
	page := &terminal.Page{Width: width}
	write(page)
	snapshot.Match(t, filepath.Join("testdata", name+".golden"), page.String())
}

func TestAWarningIsNotFoldedAway(t *testing.T) {
	var summaries []configv1.ClusterSummary
	for i := range 2 * maxUnfolded {
		summaries = append(summaries, provisioned("ingress", fmt.Sprint("edge-", i)))
	}
	summaries[1].Status.HelmReleaseSummaries[0].Warning = "CRD routes.example.com is out of date"

	var out terminal.Page
	Fold(profileTree(&configv1.ClusterProfile{}, summaries, make([]Deployed, len(summaries)))).Write(&out, now)
	NewWithT(t).Expect(out.String()).To(MatchRegexp(`Cluster/fleet/edge-1 .*\n.*Helm.*\n.*Release/addons/ingress.*\n.*Warning: CRD routes.example.com is out of date\n.*5 Clusters`))
}

// objects takes each as "KIND NAME".
func objects(names ...string) (resources []configv1.DeployedResource) {
	for _, name := range names {
		kind, name, _ := strings.Cut(name, " ")
		resources = append(resources, configv1.DeployedResource{ResourceName: configv1.ResourceName{Kind: kind, Namespace: "addons", Name: name}})
	}
	return resources
}

func ready(status metav1.ConditionStatus, reason, message string) []metav1.Condition {
	return []metav1.Condition{{Type: configv1.ReadyCondition, Status: status, Reason: reason, Message: message, LastTransitionTime: earlier}}
}

func provisioned(profile, cluster string) configv1.ClusterSummary {
	return configv1.ClusterSummary{
		Spec: configv1.ClusterSummarySpec{
			ClusterNamespace: "fleet", ClusterName: cluster,
			Profile: configv1.ProfileReference{Kind: configv1.ClusterProfileKind, Name: profile},
		},
		Status: configv1.ClusterSummaryStatus{
			Revision:         "4f2a91c0",
			Conditions:       ready(metav1.ConditionTrue, configv1.ProvisionedReason, "Every feature is provisioned"),
			FeatureSummaries: []configv1.FeatureSummary{{FeatureID: configv1.FeatureHelm, Status: configv1.FeatureProvisioned, LastAppliedTime: &earlier}},
			HelmReleaseSummaries: []configv1.HelmReleaseSummary{{
				ReleaseNamespace: "addons", ReleaseName: profile, Status: configv1.HelmReleaseManaging, ChartName: profile, ChartVersion: "1.2.0",
			}},
		},
	}
}

func failedIngress(cluster, cause string) configv1.ClusterSummary {
	summary := provisioned("ingress", cluster)
	summary.Status.Conditions = ready(metav1.ConditionFalse, configv1.FailedReason, "Helm: "+cause)
	summary.Status.HelmReleaseSummaries[0].FailureMessage = cause
	feature := &summary.Status.FeatureSummaries[0]
	feature.Status, feature.FailureReason, feature.FailureMessage = configv1.FeatureFailed, "RenderFailed", cause
	return summary
}

func waiting(profile, cluster string) configv1.ClusterSummary {
	summary := provisioned(profile, cluster)
	summary.Status.Conditions = ready(metav1.ConditionFalse, configv1.ProvisioningReason, "Helm is provisioning")
	feature := &summary.Status.FeatureSummaries[0]
	feature.Status, feature.Awaiting = configv1.FeatureProvisioning, []string{"Deployment addons/grafana", "Job addons/migrate"}
	return summary
}

func drifted(profile, cluster string) configv1.ClusterSummary {
	summary := provisioned(profile, cluster)
	summary.Status.FeatureSummaries[0].Drift = []configv1.ObjectDrift{{
		Object: "Deployment addons/gate", Fields: []string{"/spec/replicas"}, Manager: "kubectl-edit",
		State: configv1.DriftHeld, Message: "Repair is held until 13:00", Time: earlier,
	}}
	return summary
}
