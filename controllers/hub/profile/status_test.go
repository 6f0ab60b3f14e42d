package profile

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

// provisionedOn observes so many clusters, all provisioned at the present revision.
func provisionedOn(count int) observation {
	seen := observation{revision: "present"}
	for i := range count {
		cluster := readyCluster(fmt.Sprint("edge-", i))
		summary := desired(webProfile(), seen.revision, cluster, nil)
		summary.Status.Conditions = []metav1.Condition{{Type: configv1.ReadyCondition, Status: metav1.ConditionTrue, Reason: configv1.ProvisionedReason}}
		seen.matching, seen.summaries = append(seen.matching, cluster), append(seen.summaries, *summary)
	}
	return seen
}

func failWith(summary *configv1.ClusterSummary, message string) {
	summary.Status.Conditions = []metav1.Condition{{Type: configv1.ReadyCondition, Status: metav1.ConditionFalse, Reason: configv1.FailedReason}}
	summary.Status.FeatureSummaries = []configv1.FeatureSummary{{FeatureID: configv1.FeatureHelm, Status: configv1.FeatureFailed, FailureMessage: message}}
}

func TestReadyOnlyOnWordOfThePresentRevision(t *testing.T) {
	for name, test := range map[string]struct {
		edit          func(*observation)
		ready, reason string
	}{
		"all provisioned":       {func(*observation) {}, "2/2", configv1.ProvisionedReason},
		"no cluster":            {func(o *observation) { o.matching, o.summaries = nil, nil }, "0/0", configv1.NoMatchingClustersReason},
		"no summary yet":        {func(o *observation) { o.summaries = o.summaries[1:] }, "1/2", configv1.ProvisioningReason},
		"an earlier revision":   {func(o *observation) { o.summaries[0].Spec.Revision = "past" }, "1/2", configv1.ProvisioningReason},
		"an earlier generation": {func(o *observation) { o.summaries[0].Generation++ }, "1/2", configv1.ProvisioningReason},
		"an earlier cluster":    {func(o *observation) { o.summaries[0].Spec.ClusterUID = "earlier" }, "1/2", configv1.ProvisioningReason},
		"a chart on its way":    {func(o *observation) { o.fetching = true }, "0/2", configv1.ProvisioningReason},
		"a silent cluster":      {func(o *observation) { o.matching[0].Ready = false }, "1/2", configv1.ClustersNotReadyReason},
		"a cluster leaving":     {func(o *observation) { o.matching = o.matching[1:] }, "1/1", configv1.RemovingReason},
		"a failure":             {func(o *observation) { failWith(&o.summaries[0], "refused") }, "1/2", configv1.FailedReason},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			seen := provisionedOn(2)
			test.edit(&seen)
			status := rollUp(webProfile(), seen)
			g.Expect(status.ReadyClusters).To(Equal(test.ready))
			g.Expect(condition(status.Conditions, configv1.ReadyCondition).Reason).To(Equal(test.reason))
		})
	}
}

func TestStatusStaysSmallAndCountsAll(t *testing.T) {
	g := NewWithT(t)
	seen := provisionedOn(2000)
	for i := range seen.summaries {
		if i < 500 {
			failWith(&seen.summaries[i], fmt.Sprint("cause of its own ", i))
		} else {
			failWith(&seen.summaries[i], "common cause")
		}
	}

	status := rollUp(webProfile(), seen)
	g.Expect(status.Clusters).To(Equal(configv1.ClusterCounts{Matched: 2000, Failed: 2000}))
	g.Expect(status.MatchingClusters).To(HaveLen(maxMatchingClusters))
	g.Expect(status.Failures).To(HaveLen(maxFailureGroups))
	g.Expect(status.Failures[0]).To(And(HaveField("Count", int32(1500)), HaveField("Clusters", HaveLen(maxSampledClusters))))
	g.Expect(condition(status.Conditions, configv1.ReadyCondition).Message).To(HaveSuffix("and 1495 more: common cause"))

	_, news := badNews(status, status)
	g.Expect(news).To(BeEmpty(), "a lasting failure makes no further Event")
}
