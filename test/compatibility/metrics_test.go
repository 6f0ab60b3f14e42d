package compatibility

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/metrics"
	"capstan.dev/capstan/pkg/plan"
)

// naming are the labels whose values are a fleet's own. Those of all others are promised.
var naming = []string{"managed_cluster", "profile", "version"}

// The end-to-end suite holds the real programs to the same list.
func TestGoldenMetricsStay(t *testing.T) {
	g := NewWithT(t)
	registry := prometheus.NewPedanticRegistry()
	hub, err := metrics.NewHub(registry, "v1", clock.RealClock{})
	g.Expect(err).NotTo(HaveOccurred())
	agent, err := metrics.NewAgent(registry, "v1")
	g.Expect(err).NotTo(HaveOccurred())

	// Some series are there only while something is wrong.
	troubled := []metav1.Condition{
		{Type: configv1.ReadyCondition, Status: metav1.ConditionFalse, Reason: configv1.FailedReason},
		{Type: configv1.HealthyCondition, Status: metav1.ConditionFalse, Reason: configv1.UnhealthyReason},
		{Type: configv1.DriftedCondition, Status: metav1.ConditionTrue},
		{Type: configv1.SourcesCurrentCondition, Status: metav1.ConditionFalse},
	}
	hub.OnAdd(&capstanv1.ClusterAgent{Status: capstanv1.ClusterAgentStatus{Mode: capstanv1.ModePull, AgentVersion: "v1"}}, true)
	hub.OnAdd(&configv1.ClusterProfile{Status: configv1.ProfileStatus{Conditions: troubled}}, true)
	hub.OnAdd(&configv1.ClusterSummary{Status: configv1.ClusterSummaryStatus{Conditions: troubled}}, true)
	hub.Lead()
	agent.Serve(func() metrics.AgentState { return metrics.AgentState{Report: &plan.Report{}} })

	families, err := registry.Gather()
	g.Expect(err).NotTo(HaveOccurred())
	var entries []string
	for _, family := range families {
		entries = append(entries, family.GetName()+" is a "+strings.ToLower(family.GetType().String()))
		for _, metric := range family.GetMetric() {
			for _, label := range metric.GetLabel() {
				entries = append(entries, family.GetName()+" has "+label.GetName())
				if !slices.Contains(naming, label.GetName()) {
					entries = append(entries, fmt.Sprintf("%s has %s=%q", family.GetName(), label.GetName(), label.GetValue()))
				}
			}
			for _, bucket := range metric.GetHistogram().GetBucket() {
				entries = append(entries, fmt.Sprintf(`%s has le="%g"`, family.GetName(), bucket.GetUpperBound()))
			}
		}
	}
	expectListed(t, "offered/metrics", entries)
}
