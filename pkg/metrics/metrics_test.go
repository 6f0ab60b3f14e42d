package metrics

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	clocktesting "k8s.io/utils/clock/testing"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
)

type testHub struct {
	*Hub
	*WithT
	registry *prometheus.Registry
	clock    *clocktesting.FakePassiveClock
}

func newTestHub(t testing.TB) testHub {
	h := testHub{WithT: NewWithT(t), registry: prometheus.NewPedanticRegistry(), clock: clocktesting.NewFakePassiveClock(time.Now())}
	var err error
	h.Hub, err = NewHub(h.registry, "v1", h.clock)
	h.Expect(err).NotTo(HaveOccurred())
	return h
}

// scrape returns each series that is not zero, as its name and its labels' values.
func scrape(g Gomega, registry *prometheus.Registry) map[string]float64 {
	families, err := registry.Gather()
	g.Expect(err).NotTo(HaveOccurred())
	series := map[string]float64{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			_, name, _ := strings.Cut(strings.TrimPrefix(family.GetName(), "capstan_"), "_")
			words := []string{name}
			for _, label := range metric.GetLabel() {
				words = append(words, label.GetValue())
			}
			if value := metric.GetGauge().GetValue() + metric.GetCounter().GetValue() + metric.GetHistogram().GetSampleSum(); value != 0 && name != "info" {
				series[strings.Join(words, " ")] = value
			}
		}
	}
	return series
}

func (h testHub) scrape() map[string]float64 { return scrape(h, h.registry) }

func ready(reason string) []metav1.Condition {
	status := metav1.ConditionFalse
	if reason == configv1.ProvisionedReason || reason == capstanv1.ConnectedReason {
		status = metav1.ConditionTrue
	}
	return []metav1.Condition{{Type: configv1.ReadyCondition, Status: status, Reason: reason}}
}

func summaryOf(profile, cluster, state string, features ...configv1.FeatureSummary) *configv1.ClusterSummary {
	return &configv1.ClusterSummary{
		ObjectMeta: metav1.ObjectMeta{Namespace: "fleet", Name: profile + "-" + cluster},
		Spec:       configv1.ClusterSummarySpec{Revision: "one", Profile: configv1.ProfileReference{Kind: configv1.ClusterProfileKind, Name: profile}},
		Status:     configv1.ClusterSummaryStatus{Conditions: ready(state), FeatureSummaries: features},
	}
}

func failedFor(reason string) configv1.FeatureSummary {
	return configv1.FeatureSummary{FeatureID: configv1.FeatureHelm, Status: configv1.FeatureFailed, FailureReason: reason}
}

func TestCountsFollowTheFleet(t *testing.T) {
	h := newTestHub(t)
	cluster := func(state string) *capstanv1.ClusterAgent {
		return &capstanv1.ClusterAgent{
			ObjectMeta: metav1.ObjectMeta{Namespace: "fleet", Name: "sveltos--a"},
			Status:     capstanv1.ClusterAgentStatus{ClusterName: "a", Mode: capstanv1.ModePull, AgentVersion: "v1", Conditions: ready(state)},
		}
	}
	profile := &configv1.Profile{ObjectMeta: metav1.ObjectMeta{Namespace: "fleet", Name: "cni"}}
	failed := summaryOf("cni", "a", configv1.FailedReason, failedFor(plan.ReasonConflict))
	for _, object := range []any{cluster(capstanv1.SilentReason), profile, failed, summaryOf("cni", "b", configv1.ProvisionedReason)} {
		h.OnAdd(object, true)
	}
	h.Expect(h.scrape()).To(BeEmpty(), "a replica that does not lead has nothing to say of the fleet")

	h.Lead()
	h.Expect(h.scrape()).To(Equal(map[string]float64{
		"leader": 1, "clusters Silent": 1, "cluster_not_ready fleet/a Silent": 1, "agent_versions v1": 1,
		"profiles Provisioning": 1, "profile_not_ready Profile/fleet/cni Provisioning": 1,
		"summaries Failed": 1, "summaries Provisioned": 1, "failed_features Conflict": 1, "profile_troubled_clusters ClusterProfile/cni Failed": 1,
	}))

	h.OnUpdate(cluster(capstanv1.SilentReason), cluster(capstanv1.ConnectedReason))
	h.OnDelete(profile)
	// What an informer has of a deleted object need not be what it last handed on.
	h.OnDelete(toolscache.DeletedFinalStateUnknown{Obj: summaryOf("cni", "a", configv1.RemovingReason)})
	h.Expect(h.scrape()).To(Equal(map[string]float64{"leader": 1, "clusters Connected": 1, "agent_versions v1": 1, "summaries Provisioned": 1}))
}

func fill(h testHub, profiles, clusters int) {
	for p := range profiles {
		for c := range clusters {
			h.OnAdd(summaryOf(fmt.Sprint("p", p), fmt.Sprint("c", c), configv1.FailedReason, failedFor(fmt.Sprint("MadeUp", p, c))), true)
		}
	}
	h.Lead()
}

func TestSeriesDoNotGrowWithClustersWhateverAgentsReport(t *testing.T) {
	few, many := newTestHub(t), newTestHub(t)
	fill(few, 3, 1)
	fill(many, 3, 200)
	many.Expect(many.scrape()).To(HaveLen(len(few.scrape())))
	many.Expect(many.scrape()).To(HaveKeyWithValue("failed_features Other", 600.0))
	many.Expect(many.summaries.counts).To(HaveLen(3), "a scrape reads these")
}

func BenchmarkScrapeOf100000FailedSummaries(b *testing.B) {
	h := newTestHub(b)
	fill(h, 50, 2000)
	for b.Loop() {
		h.Expect(h.registry.Gather()).NotTo(BeEmpty())
	}
}

func TestDeliveryTime(t *testing.T) {
	type step = func(*configv1.ClusterSummary)
	give := func(s *configv1.ClusterSummary) { s.Generation++; s.Spec.Revision += "+" }
	report := func(state string) step {
		return func(s *configv1.ClusterSummary) {
			s.Status.ObservedGeneration, s.Status.Conditions = s.Generation, ready(state)
		}
	}
	pause := func(s *configv1.ClusterSummary) { s.Status.ReconciliationSuspended = true }
	rest, provisioning, provisioned := func(*configv1.ClusterSummary) {}, report(configv1.ProvisioningReason), report(configv1.ProvisionedReason)

	// Each step takes a second.
	for name, c := range map[string]struct {
		steps []step
		want  float64
	}{
		"is not ended by the last revision's status": {[]step{give, rest, provisioning, provisioned, rest}, 3},
		"includes failed attempts":                   {[]step{give, report(configv1.FailedReason), provisioned}, 2},
		"starts again with a newer revision":         {[]step{give, provisioning, give, provisioned}, 1},
		"leaves out a silent cluster":                {[]step{give, report(configv1.ClusterNotReadyReason), provisioned}, 0},
		"leaves out a pause":                         {[]step{give, provisioning, pause, provisioned}, 0},
		"leaves out what began before the hub did":   {[]step{provisioning, provisioned}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			h, summary := newTestHub(t), summaryOf("cni", "a", configv1.ProvisionedReason)
			h.OnAdd(summary, true)
			for _, step := range c.steps {
				before := summary.DeepCopy()
				step(summary)
				h.clock.SetTime(h.clock.Now().Add(time.Second))
				h.OnUpdate(before, summary)
			}
			h.Expect(h.scrape()["delivery_duration_seconds"]).To(Equal(c.want))
			h.Expect(h.changes.givenAt).To(BeEmpty())
		})
	}
}

func TestEachFindingOfDriftCountsOnce(t *testing.T) {
	h := newTestHub(t)
	repairedAt := func(second int64) *configv1.ClusterSummary {
		return summaryOf("cni", "a", configv1.ProvisionedReason, configv1.FeatureSummary{
			FeatureID: configv1.FeatureHelm, Drift: []configv1.ObjectDrift{{Object: "ConfigMap a/b", State: configv1.DriftRepaired, Time: metav1.Unix(second, 0)}},
		})
	}
	h.OnAdd(repairedAt(1), true)
	h.OnUpdate(repairedAt(1), repairedAt(1))
	h.Expect(h.scrape()).To(BeEmpty())
	h.OnUpdate(repairedAt(1), repairedAt(2))
	h.Expect(h.scrape()).To(Equal(map[string]float64{"drift_total Repaired": 1}))
}

func TestFetches(t *testing.T) {
	h := newTestHub(t)
	h.Fetched(Git, time.Second, nil)
	h.Fetched(Chart, 2*time.Second, errors.New("refused"))
	h.Expect(h.scrape()).To(Equal(map[string]float64{"fetch_duration_seconds Git": 1, "fetch_duration_seconds Chart": 2, "fetch_errors_total Chart": 1}))
}

func TestAnAgentServesItsClusterOnlyWhileActive(t *testing.T) {
	g, registry := NewWithT(t), prometheus.NewPedanticRegistry()
	agent, err := NewAgent(registry, "v1")
	g.Expect(err).NotTo(HaveOccurred())
	stop := agent.Serve(func() AgentState {
		return AgentState{Report: &plan.Report{AwaitsConfirmation: true, Unclaimed: []string{"ClusterProfile/old"}, Features: []plan.FeatureReport{
			{Status: configv1.FeatureFailed, Drift: []configv1.ObjectDrift{{State: configv1.DriftRepaired}, {State: configv1.DriftRepairFailed}}},
			{Status: configv1.FeatureProvisioned, Health: plan.Health{State: plan.Unhealthy}},
		}}}
	})
	g.Expect(scrape(g, registry)).To(Equal(map[string]float64{
		"active": 1, "plan_held": 1, "unclaimed_profiles": 1, "features Failed": 1, "features Provisioned": 1, "drifted_objects": 1, "unhealthy_features": 1,
	}))
	stop()
	g.Expect(scrape(g, registry)).To(BeEmpty())
}
