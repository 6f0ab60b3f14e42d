package summary

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

// An agent has interimGrace to answer, and more for each profile that it serves, before status says that it is at work.
const (
	interimGrace           = 500 * time.Millisecond
	interimGracePerProfile = 250 * time.Millisecond
	maxInterimGrace        = 15 * time.Second
)

// isInterim reports whether a status says only that work is under way, as the old observedGeneration of the stored one does too.
func isInterim(summary *configv1.ClusterSummary, status configv1.ClusterSummaryStatus) bool {
	reason := fleet.Condition(status.Conditions, configv1.ReadyCondition).Reason
	return summary.Status.ObservedGeneration != summary.Generation &&
		(reason == configv1.ProvisioningReason || reason == configv1.RemovingReason) && !status.ReconciliationSuspended &&
		fleet.Condition(summary.Status.Conditions, configv1.ReadyCondition).Reason != configv1.FailedReason &&
		fleet.Condition(status.Conditions, configv1.HealthyCondition).Reason != configv1.UnhealthyReason &&
		!slices.ContainsFunc(status.FeatureSummaries, func(f configv1.FeatureSummary) bool { return len(f.Awaiting) > 0 }) &&
		newDrift(summary.Status, status) == ""
}

// writeProgress is writeStatus, but spares the write of an interim status if the agent's answer is prompt.
func (r *Reconciler) writeProgress(ctx context.Context, p pair, status configv1.ClusterSummaryStatus) error {
	key := client.ObjectKeyFromObject(p.summary)
	if isInterim(p.summary, status) {
		since, _ := r.interimSince.LoadOrStore(key, time.Now())
		grace := min(interimGrace+time.Duration(p.box.Size())*interimGracePerProfile, maxInterimGrace)
		if left := grace - time.Since(since.(time.Time)); left > 0 {
			r.Office.Progressed.WakeLater(left, key)
			return nil
		}
	}
	return r.writeStatus(ctx, p.summary, status)
}
