package summary

import (
	"errors"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/delivery"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/render"
)

const resources = configv1.FeatureResources

func featureWith(text string) *plan.Feature {
	return new(plan.NewFeature(resources, plan.Settings{}, []plan.Part{{Content: content.Inline([]byte(text))}}))
}

// scene starts as one feature that is rendered, published, provisioned and healthy.
type scene struct {
	pair
	outcome  outcome
	entry    plan.Entry
	reported plan.FeatureReport
}

func newScene() *scene {
	feature := featureWith("one")
	return &scene{
		pair:     pair{summary: &configv1.ClusterSummary{}, profile: &configv1.ClusterProfile{}, cluster: &fleet.Cluster{Ready: true}},
		outcome:  outcome{featureRender: featureRender{id: resources, used: true, remote: feature}},
		entry:    plan.Entry{Features: []plan.Feature{*feature}},
		reported: plan.FeatureReport{Hash: feature.Hash, Status: configv1.FeatureProvisioned, Health: plan.Health{State: plan.Healthy}},
	}
}

func (s *scene) status() configv1.ClusterSummaryStatus {
	progress := delivery.Progress{Entry: &s.entry, Reported: map[configv1.FeatureID]plan.FeatureReport{resources: s.reported}}
	return deploymentStatus(s.pair, []outcome{s.outcome}, progress, content.Key("key"))
}

func TestHealthyIsTrueOnlyOfWhatIsPublished(t *testing.T) {
	const progressing, unhealthy, silent = configv1.ProgressingReason, configv1.UnhealthyReason, configv1.ClusterNotReadyReason
	const provisioned, provisioning, failed = configv1.ProvisionedReason, configv1.ProvisioningReason, configv1.FailedReason
	for name, c := range map[string]struct {
		edit           func(*scene)
		ready, healthy string
	}{
		"when all is well":           {func(*scene) {}, provisioned, configv1.HealthyReason},
		"on a silent cluster":        {func(s *scene) { s.cluster.Ready = false }, silent, silent},
		"before a render is written": {func(s *scene) { s.outcome.remote = featureWith("two") }, provisioning, progressing},
		"while a source is fetched":  {func(s *scene) { s.outcome.remote, s.outcome.err = nil, render.ErrPending }, provisioning, progressing},
		"on word of an older hash":   {func(s *scene) { s.reported.Hash = "older" }, provisioning, progressing},
		"on no word of health":       {func(s *scene) { s.reported.Health = plan.Health{} }, provisioned, progressing},
		"while workloads start":      {func(s *scene) { s.reported.Health.State = plan.Progressing }, provisioned, progressing},
		"when a workload fails":      {func(s *scene) { s.reported.Health.State = plan.Unhealthy }, provisioned, unhealthy},
		"when the agent fails":       {func(s *scene) { s.reported.Status = configv1.FeatureFailed }, failed, progressing},
		"when the last good state outlives a failed render": {
			func(s *scene) { s.outcome.remote, s.outcome.err = nil, errors.New("bad") }, failed, configv1.HealthyReason,
		},
		"while Local items are applied": {func(s *scene) { s.outcome.onHub.Status = configv1.FeatureProvisioning }, provisioning, progressing},
		"when a Local item fails":       {func(s *scene) { s.outcome.onHub.Status = configv1.FeatureFailed }, failed, progressing},
		"when a Local workload fails": {func(s *scene) {
			s.outcome.onHub = plan.FeatureReport{Status: configv1.FeatureProvisioned, Health: plan.Health{State: plan.Unhealthy}}
		}, provisioned, unhealthy},
	} {
		t.Run(name, func(t *testing.T) {
			g, s := NewWithT(t), newScene()
			c.edit(s)
			status := s.status()
			g.Expect(meta.FindStatusCondition(status.Conditions, configv1.ReadyCondition).Reason).To(Equal(c.ready))
			g.Expect(meta.FindStatusCondition(status.Conditions, configv1.HealthyCondition).Reason).To(Equal(c.healthy))
			g.Expect(meta.IsStatusConditionTrue(status.Conditions, configv1.HealthyCondition)).To(Equal(c.healthy == configv1.HealthyReason))

			s.summary.Status = status
			g.Expect(s.status()).To(Equal(status), "the same facts should need no second write")
		})
	}
}

func TestStatusNamesPrerequisitesAndCountsFailures(t *testing.T) {
	g, s := NewWithT(t), newScene()
	g.Expect(s.status().Dependencies).To(BeEmpty())
	s.entry.DependsOn = []plan.Profile{{Kind: configv1.ClusterProfileKind, Name: "cni"}}
	g.Expect(s.status().Dependencies).To(Equal("all prerequisites are provisioned"))
	s.reported.AwaitedProfiles, s.reported.Failures = []string{"ClusterProfile/cni: it has failed"}, 3
	g.Expect(s.status()).To(And(
		HaveField("Dependencies", "waiting for ClusterProfile/cni: it has failed"),
		HaveField("FeatureSummaries", HaveExactElements(HaveField("ConsecutiveFailures", int32(3))))))
}

func TestDryRunIsReportedOnlyForTheHashThatWasRendered(t *testing.T) {
	g, s := NewWithT(t), newScene()
	predicted := plan.Prediction{Hash: "older", Omitted: 2, Changes: []plan.Change{
		{ObjectName: plan.ObjectName{Kind: "Namespace", Name: "web"}, Action: configv1.UpdateAction, Message: "note", Diff: "@@\n"},
	}}
	statuses := func() (*metav1.Condition, *configv1.ClusterReportStatus) {
		status, report := dryRunStatus(s.pair, []outcome{s.outcome}, delivery.Progress{
			Entry: &plan.Entry{DryRun: true, Proposed: s.entry.Features}, Predicted: map[configv1.FeatureID]plan.Prediction{resources: predicted},
		}, content.Key("key"))
		g.Expect(status.FeatureSummaries).NotTo(ContainElement(HaveField("Status", configv1.FeatureProvisioned)))
		return meta.FindStatusCondition(status.Conditions, configv1.ReadyCondition), report
	}

	ready, report := statuses()
	g.Expect(ready.Reason).To(Equal(configv1.ProvisioningReason))
	g.Expect(report).To(BeNil())

	predicted.Hash = s.outcome.hash()
	ready, report = statuses()
	g.Expect(ready).To(And(HaveField("Status", metav1.ConditionFalse), HaveField("Reason", configv1.DryRunReason)))
	g.Expect(report.Changes).To(Equal("1 to update, 2 not listed"))
	g.Expect(report.ResourceReports[0].Message).To(Equal("note\n--- deployed: Namespace web\n+++ proposed: Namespace web\n@@\n"))

	predicted.Error = "no content"
	ready, report = statuses()
	g.Expect(ready.Reason).To(Equal(configv1.FailedReason))
	g.Expect(report).To(Equal(&configv1.ClusterReportStatus{Changes: "1 in error", Failures: []configv1.FeatureFailure{{FeatureID: resources, Message: "no content"}}}))
}

func TestReportNamesAreSveltosWhereTheyAreUnambiguous(t *testing.T) {
	g := NewWithT(t)
	nameOf := func(kind, profile, cluster string) string {
		return reportKey(&configv1.ClusterSummary{ObjectMeta: metav1.ObjectMeta{Namespace: "fleet"}, Spec: configv1.ClusterSummarySpec{
			Profile: configv1.ProfileReference{Kind: kind, Name: profile}, ClusterType: configv1.ClusterTypeCapi, ClusterName: cluster,
		}}).Name
	}
	g.Expect(nameOf(configv1.ClusterProfileKind, "cni", "edge")).To(Equal("cni--capi--edge"))
	g.Expect(nameOf(configv1.ProfileKind, "cni", "edge")).To(Equal("p--cni--capi--edge"))
	g.Expect(nameOf(configv1.ClusterProfileKind, "p--cni", "edge")).NotTo(Equal("p--cni--capi--edge"))
	g.Expect(nameOf(configv1.ClusterProfileKind, "p", "capi--edge")).NotTo(Equal(nameOf(configv1.ProfileKind, "capi", "edge")))
	g.Expect(nameOf(configv1.ClusterProfileKind, strings.Repeat("a", 253), "edge")).To(HaveLen(253))
}
