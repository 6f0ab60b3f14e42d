package metrics

import (
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
)

// changes measures what happens from one version of a summary to the next. It therefore covers clusters with and without an agent alike.
type changes struct {
	clock      clock.PassiveClock
	deliveries prometheus.Histogram
	drift      *prometheus.CounterVec

	// givenAt has the summaries whose revision is on its way.
	givenAt map[client.ObjectKey]time.Time
}

func newChanges(clock clock.PassiveClock) *changes {
	return &changes{
		clock: clock, givenAt: map[client.ObjectKey]time.Time{},
		deliveries: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "capstan_hub_delivery_duration_seconds", Help: "Time from a cluster's being given a revision until it is provisioned there.", Buckets: durationBuckets,
		}),
		drift: newCounter("capstan_hub_drift_total", "Findings of drift that clusters have reported, by what became of the object.", "state", plan.DriftStates),
	}
}

func (c *changes) note(before, after *configv1.ClusterSummary) {
	c.timeDelivery(before, after)
	for _, feature := range after.Status.FeatureSummaries {
		for _, finding := range feature.Drift {
			if slices.Contains(plan.DriftStates, finding.State) && !hasFinding(before, feature.FeatureID, finding) {
				c.drift.WithLabelValues(string(finding.State)).Inc()
			}
		}
	}
}

// timeDelivery leaves out a delivery that meets a pause or a cluster that is not ready, whose length says nothing about Capstan.
func (c *changes) timeDelivery(before, after *configv1.ClusterSummary) {
	key := client.ObjectKeyFromObject(after)
	if after.Spec.Revision != "" && (after.Spec.Revision != before.Spec.Revision || after.Spec.ClusterContent != before.Spec.ClusterContent) {
		c.givenAt[key] = c.clock.Now()
	}
	givenAt, underWay := c.givenAt[key]
	if !underWay || after.Status.ObservedGeneration != after.Generation {
		return
	}
	switch reason := fleet.Condition(after.Status.Conditions, configv1.ReadyCondition).Reason; {
	case reason == configv1.ProvisionedReason:
		c.deliveries.Observe(c.clock.Since(givenAt).Seconds())
		delete(c.givenAt, key)
	case reason == configv1.ClusterNotReadyReason, reason == configv1.DryRunReason, after.Status.ReconciliationSuspended:
		delete(c.givenAt, key)
	}
}

func hasFinding(summary *configv1.ClusterSummary, id configv1.FeatureID, finding configv1.ObjectDrift) bool {
	return slices.ContainsFunc(summary.Status.FeatureSummaries, func(feature configv1.FeatureSummary) bool {
		return feature.FeatureID == id && slices.ContainsFunc(feature.Drift, func(known configv1.ObjectDrift) bool {
			return known.Object == finding.Object && known.State == finding.State && known.Time.Equal(&finding.Time)
		})
	})
}
