package summary

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

func TestOnlyAStatusWithoutNewsIsHeldBack(t *testing.T) {
	type status = configv1.ClusterSummaryStatus
	saying := func(reason string) status {
		return status{
			ObservedGeneration: 1, FeatureSummaries: []configv1.FeatureSummary{{}},
			Conditions: []metav1.Condition{{Type: configv1.ReadyCondition, Reason: reason}, {Type: configv1.HealthyCondition}},
		}
	}
	for name, test := range map[string]struct {
		edit func(stored, next *status)
		held bool
	}{
		"a new generation is on its way":     {func(_, _ *status) {}, true},
		"a removal is":                       {func(_, next *status) { *next = saying(configv1.RemovingReason) }, true},
		"the stored one would pass for true": {func(stored, _ *status) { stored.ObservedGeneration = 2 }, false},
		"a failure is being mended":          {func(stored, _ *status) { *stored = saying(configv1.FailedReason) }, false},
		"it has failed":                      {func(_, next *status) { *next = saying(configv1.FailedReason) }, false},
		"the cluster is silent":              {func(_, next *status) { *next = saying(configv1.ClusterNotReadyReason) }, false},
		"it is paused":                       {func(_, next *status) { next.ReconciliationSuspended = true }, false},
		"it is unhealthy":                    {func(_, next *status) { next.Conditions[1].Reason = configv1.UnhealthyReason }, false},
		"it waits for something":             {func(_, next *status) { next.FeatureSummaries[0].Awaiting = []string{"Job a/b"} }, false},
		"something has drifted":              {func(_, next *status) { next.FeatureSummaries[0].Drift = []configv1.ObjectDrift{{Object: "a"}} }, false},
	} {
		t.Run(name, func(t *testing.T) {
			summary, next := &configv1.ClusterSummary{Status: saying(configv1.ProvisionedReason)}, saying(configv1.ProvisioningReason)
			summary.Generation = 2
			test.edit(&summary.Status, &next)
			NewWithT(t).Expect(isInterim(summary, next)).To(Equal(test.held))
		})
	}
}
