package explain

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/terminal"
	"capstan.dev/capstan/test/snapshot"
)

const revision = "4f2a91c0"

// world starts with ingress, and its prerequisite cni, deployed and healthy on one cluster.
type world struct {
	cluster *libv1.SveltosCluster
	agent   capstanv1.ClusterAgentStatus
	sets    []libv1.AnySet

	// These may be set to nil.
	ingress, cni     *configv1.ClusterProfile
	summary, cniHere *configv1.ClusterSummary
}

func newWorld() *world {
	w := &world{cluster: &libv1.SveltosCluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: "fleet", Name: "edge-1", Labels: map[string]string{"env": "prod", "regoin": "eu"}},
		Spec:       libv1.SveltosClusterSpec{PullMode: true},
	}}
	set(&w.agent.Conditions, capstanv1.ReadyCondition, metav1.ConditionTrue, capstanv1.ConnectedReason, "it is connected")
	w.cni, w.cniHere = deployed("cni")
	w.ingress, w.summary = deployed("ingress", "cni")
	return w
}

func deployed(name string, dependsOn ...string) (*configv1.ClusterProfile, *configv1.ClusterSummary) {
	profile := &configv1.ClusterProfile{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       configv1.ProfileSpec{ClusterSelector: selector("env=prod"), DependsOn: dependsOn},
		Status:     configv1.ProfileStatus{Revision: revision, RunningRevision: revision, Clusters: configv1.ClusterCounts{Matched: 40, Ready: 12}},
	}
	summary := &configv1.ClusterSummary{
		Spec: configv1.ClusterSummarySpec{Profile: configv1.ProfileReference{Kind: configv1.ClusterProfileKind, Name: name}, Revision: revision, ClusterProfileSpec: profile.Spec},
		Status: configv1.ClusterSummaryStatus{
			FeatureSummaries: []configv1.FeatureSummary{{FeatureID: configv1.FeatureHelm, Status: configv1.FeatureProvisioned, Hash: []byte{1}}},
		},
	}
	set(&profile.Status.Conditions, configv1.ReadyCondition, metav1.ConditionTrue, configv1.ProvisionedReason, "")
	set(&summary.Status.Conditions, configv1.ReadyCondition, metav1.ConditionTrue, configv1.ProvisionedReason, "")
	return profile, summary
}

func selector(expression string) configv1.ClusterSelector {
	return configv1.ClusterSelector{Raw: `"` + expression + `"`}
}

func set(conditions *[]metav1.Condition, conditionType string, status metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(conditions, metav1.Condition{Type: conditionType, Status: status, Reason: reason, Message: message})
}

func (w *world) profileSays(reason, message string) {
	set(&w.ingress.Status.Conditions, configv1.ReadyCondition, metav1.ConditionFalse, reason, message)
}

func (w *world) clusterSays(reason, message string) {
	set(&w.agent.Conditions, capstanv1.ReadyCondition, metav1.ConditionFalse, reason, message)
	for _, summary := range []*configv1.ClusterSummary{w.summary, w.cniHere} {
		set(&summary.Status.Conditions, configv1.ReadyCondition, metav1.ConditionUnknown, configv1.ClusterNotReadyReason, message)
	}
}

func fail(summary *configv1.ClusterSummary, reason, message string) {
	feature := &summary.Status.FeatureSummaries[0]
	feature.Status, feature.FailureReason, feature.FailureMessage = configv1.FeatureFailed, reason, message
	set(&summary.Status.Conditions, configv1.ReadyCondition, metav1.ConditionFalse, configv1.FailedReason, message)
}

func provision(summary *configv1.ClusterSummary, awaiting ...string) {
	feature := &summary.Status.FeatureSummaries[0]
	feature.Status, feature.Awaiting = configv1.FeatureProvisioning, awaiting
	set(&summary.Status.Conditions, configv1.ReadyCondition, metav1.ConditionFalse, configv1.ProvisioningReason, "")
}

// queue has the cluster wait behind another for a new revision.
func (w *world) queue() {
	w.ingress.Spec.MaxUpdate, w.summary.Spec.Revision = new(intstr.FromInt32(1)), "00aa11bb"
	w.ingress.Status.Progress.Updating = []string{"fleet/edge-0"}
	w.profileSays(configv1.ProvisioningReason, "12 of 40 clusters ready")
}

func (w *world) explain() Explanation {
	facts := &Facts{
		Cluster: fleet.NewCluster(w.cluster, &capstanv1.ClusterAgent{Status: w.agent}, time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)),
		Sets:    w.sets, Deployed: fleetview.Deployed{},
	}
	for _, profile := range []*configv1.ClusterProfile{w.ingress, w.cni} {
		if profile != nil {
			facts.Profiles = append(facts.Profiles, profile)
		}
	}
	for _, summary := range []*configv1.ClusterSummary{w.summary, w.cniHere} {
		if summary != nil {
			facts.Summaries = append(facts.Summaries, *summary)
		}
	}
	id := fleet.ProfileID{Name: "ingress"}
	if w.summary != nil {
		facts.Deployed[id] = []configv1.DeployedFeature{{Charts: []configv1.DeployedChart{{Namespace: "addons", ReleaseName: "ingress", ChartName: "ingress", ChartVersion: "1.2.0"}}}}
	}
	return facts.Explain(id)
}

func annotated(key string) map[string]string { return map[string]string{key: ""} }

func TestExplain(t *testing.T) {
	var pages strings.Builder
	for _, test := range []struct {
		name      string
		state     State
		stoppedAt string
		arrange   func(*world)
	}{
		{"all is well", Passed, "", func(*world) {}},
		{"a tenant cannot read the profiles", Passed, "", func(w *world) { w.ingress, w.cni = nil, nil }},
		{"it is only a prerequisite", Passed, "", func(w *world) {
			w.ingress.Spec, w.cni.Spec.DependsOn = configv1.ProfileSpec{}, []string{"ingress"}
		}},
		{"a pause keeps nothing back", Noted, "", func(w *world) { w.cluster.Spec.Paused = true }},
		{"it was undone", Noted, "", func(w *world) { w.ingress.Status.Revision = "77e1b2d4"; w.profileSays(configv1.UndoneReason, "") }},
		{"it is deployed once", Noted, "", func(w *world) {
			w.summary.Spec.Revision, w.summary.Spec.ClusterProfileSpec.SyncMode = "00aa11bb", configv1.SyncModeOneTime
		}},

		{"the hub has not seen an edit", Waiting, "Accepted", func(w *world) { w.ingress.Generation++ }},
		{"the hub is fetching", Waiting, "Accepted", func(w *world) { w.profileSays(configv1.ProvisioningReason, fleet.FetchingMessage) }},
		{"the spec is invalid", Blocked, "Accepted", func(w *world) {
			w.profileSays(configv1.InvalidSpecReason, `spec.clusterSelector: unknown field "matchLabel"`)
		}},

		{"terms of the selector fail", Blocked, "Selected", func(w *world) {
			w.ingress.Spec.ClusterSelector, w.summary = selector("env in (dev,test),region=eu,!legacy"), nil
		}},
		{"the version is too old", Blocked, "Selected", func(w *world) {
			w.agent.KubernetesVersion = "v1.30.0"
			w.ingress.Spec.ClusterSelector, w.summary = selector(capstanv1.KubernetesVersionLabel+"=v1.37.2"), nil
		}},
		{"it selects nothing", Blocked, "Selected", func(w *world) { w.ingress.Spec, w.summary = configv1.ProfileSpec{}, nil }},
		{"its set has picked another", Blocked, "Selected", func(w *world) {
			w.ingress.Spec, w.summary = configv1.ProfileSpec{SetRefs: []string{"active", "absent"}}, nil
			w.sets = []libv1.AnySet{&libv1.ClusterSet{
				ObjectMeta: metav1.ObjectMeta{Name: "active"}, Status: libv1.SetStatus{SelectedClusterRefs: []corev1.ObjectReference{{Namespace: "fleet", Name: "edge-2"}}},
			}}
		}},
		{"its withdrawal is held", Blocked, "Selected", func(w *world) {
			w.cluster.Labels["env"], w.summary.Spec.Leaving, w.ingress.Status.HeldRemovals = "dev", true, []configv1.HeldRemoval{{Reason: configv1.HeldByBrake}}
		}},
		{"the cluster is being emptied", Blocked, "Selected", func(w *world) { w.cluster.Annotations = annotated(capstanv1.WithdrawAllAnnotation) }},

		{"a pause hides a failure", Blocked, "Unpaused", func(w *world) {
			w.cluster.Annotations = map[string]string{capstanv1.PausedAnnotation: "disk replacement"}
			fail(w.summary, plan.ReasonDeployFailed, "the quota is used up")
		}},
		{"the window is closed", Blocked, "Unpaused", func(w *world) {
			w.cluster.Spec.ActiveWindow = &libv1.ActiveWindow{From: "0 22 * * *", To: "0 6 * * *"}
			provision(w.summary)
		}},
		{"it is paused here and everywhere", Blocked, "Unpaused", func(w *world) {
			w.summary.Annotations, w.ingress.Annotations = annotated(configv1.ClusterPausedAnnotation), annotated(configv1.ClusterPausedAnnotation)
			provision(w.summary)
		}},
		{"the rollout is paused", Blocked, "Unpaused", func(w *world) {
			w.ingress.Annotations, w.summary = map[string]string{configv1.ProfilePausedAnnotation: "true"}, nil
		}},

		{"a prerequisite has failed", Blocked, "Dependencies", func(w *world) {
			provision(w.summary, "ClusterProfile/cni: its Helm feature has failed")
			fail(w.cniHere, plan.ReasonFetchFailed, "helmCharts[0]: the repository has no version 9.9.9 of chart cilium")
		}},
		{"a prerequisite takes its time", Waiting, "Dependencies", func(w *world) {
			provision(w.summary)
			provision(w.cniHere, "DaemonSet kube-system/cilium")
		}},
		{"a prerequisite does not exist", Blocked, "Dependencies", func(w *world) { provision(w.summary); w.cni, w.cniHere = nil, nil }},
		{"prerequisites form a cycle", Blocked, "Dependencies", func(w *world) {
			w.cni.Spec.DependsOn = []string{"ingress"}
			provision(w.summary)
			provision(w.cniHere)
		}},

		{"it has no summary yet", Waiting, "Turn", func(w *world) { w.summary = nil }},
		{"it is in line", Waiting, "Turn", (*world).queue},
		{"the cluster ahead has failed", Blocked, "Turn", func(w *world) {
			w.queue()
			w.ingress.Status.Failures = []configv1.FailureGroup{{Clusters: []string{"fleet/edge-0"}}}
			w.profileSays(configv1.FailedReason, "1 cluster failed; Helm on fleet/edge-0: the quota is used up")
		}},
		{"the rollout is halted", Blocked, "Turn", func(w *world) { w.queue(); w.ingress.Status.Progress.HaltedAt = "fleet/edge-0" }},
		{"it is passed over", Blocked, "Turn", func(w *world) { w.queue(); w.clusterSays(capstanv1.SilentReason, "it is silent") }},
		{"the change was rolled back", Blocked, "Turn", func(w *world) {
			w.ingress.Status.Rollout.Rollback = &configv1.Rollback{To: revision, Cause: "on fleet/edge-0, Deployment addons/ingress has failed"}
		}},
		{"the change is held", Blocked, "Turn", func(w *world) {
			w.ingress.Status.HeldRemovals = []configv1.HeldRemoval{{Reason: configv1.HeldForItems, Items: []string{"release addons/ingress"}}}
		}},

		{"a value is missing", Blocked, "Rendered", func(w *world) {
			fail(w.summary, plan.ReasonValueMissing, `helmCharts[0].values: line 3: .ClusterValues.network.fqdn: the cluster has no key "fqdn"`)
		}},
		{"the cluster is silent", Blocked, "Pulled", func(w *world) {
			w.clusterSays(capstanv1.SilentReason, "it is silent; the last contact was at 2026-03-01T11:53:30Z")
		}},
		{"the agent has never joined", Blocked, "Pulled", func(w *world) {
			provision(w.summary)
			w.clusterSays(capstanv1.NeverConnectedReason, "its agent has not connected yet")
		}},
		{"another profile has the release", Blocked, "Ownership", func(w *world) {
			fail(w.summary, plan.ReasonConflict, "release addons/ingress is managed by ClusterProfile/legacy")
		}},
		{"it has given up", Blocked, "Applied", func(w *world) {
			fail(w.summary, plan.ReasonDeployFailed, "the quota is used up\x1b[2J")
			w.summary.Spec.ClusterProfileSpec.MaxConsecutiveFailures, w.summary.Status.FeatureSummaries[0].ConsecutiveFailures = new(int32(3)), 3
		}},
		{"it is a dry run", Blocked, "Applied", func(w *world) { w.summary.Spec.ClusterProfileSpec.SyncMode = configv1.SyncModeDryRun }},
		{"a workload is awaited", Waiting, "Applied", func(w *world) { provision(w.summary, "Deployment addons/ingress") }},
		{"a workload has broken", Blocked, "Healthy", func(w *world) {
			set(&w.summary.Status.Conditions, configv1.HealthyCondition, metav1.ConditionFalse, configv1.UnhealthyReason, "Helm: Deployment addons/ingress is not available")
		}},
		{"it has drifted", Blocked, "Healthy", func(w *world) {
			w.summary.Status.FeatureSummaries[0].Drift = []configv1.ObjectDrift{
				{Object: "Service addons/ingress", State: configv1.DriftRepaired},
				{Object: "Deployment addons/ingress", Fields: []string{"/spec/replicas"}, Manager: "kubectl-edit", State: configv1.DriftContested},
			}
		}},
	} {
		w, g := newWorld(), NewWithT(t)
		test.arrange(w)
		explanation := w.explain()
		g.Expect(explanation).To(And(HaveField("State", test.state), HaveField("StoppedAt", test.stoppedAt)), test.name)
		if test.stoppedAt != "" {
			g.Expect(explanation).To(And(HaveField("Cause", Not(BeEmpty())), HaveField("Next", Not(BeEmpty()))), test.name)
		}
		page := &terminal.Page{Width: 80}
		explanation.Write(page)
		pages.WriteString("=== " + test.name + "\n" + page.String() + "\n")
	}
	snapshot.Match(t, "testdata/explanations.golden", pages.String())
}
