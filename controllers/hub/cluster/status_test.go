package cluster

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/plan"
)

func TestJudged(t *testing.T) {
	checks := plan.ClusterChecks{Readiness: []libv1.ClusterCheck{{Name: "nodes"}}}
	run := checks.Digest()
	for name, test := range map[string]struct {
		checks    plan.ClusterChecks
		verdict   plan.ClusterVerdict
		was, want string
	}{
		"no checks":              {was: libv1.NeverConnectedReason, want: libv1.ConnectedReason},
		"checks just taken off":  {verdict: plan.ClusterVerdict{Checks: run, Liveness: "no"}, want: libv1.ConnectedReason},
		"not run yet":            {checks: checks, was: libv1.NeverConnectedReason, want: libv1.ChecksPendingReason},
		"edited while ready":     {checks, plan.ClusterVerdict{Checks: "old"}, libv1.ConnectedReason, libv1.ConnectedReason},
		"edited while failing":   {checks, plan.ClusterVerdict{Checks: "old"}, libv1.LivenessCheckFailedReason, libv1.LivenessCheckFailedReason},
		"a readiness check":      {checks, plan.ClusterVerdict{Checks: run, Readiness: "no"}, libv1.ChecksPendingReason, libv1.ReadinessCheckFailedReason},
		"a liveness check":       {checks, plan.ClusterVerdict{Checks: run, Liveness: "no"}, libv1.ConnectedReason, libv1.LivenessCheckFailedReason},
		"checks that pass again": {checks, plan.ClusterVerdict{Checks: run}, libv1.LivenessCheckFailedReason, libv1.ConnectedReason},
	} {
		NewWithT(t).Expect(judged(test.checks, test.verdict, metav1.Condition{Reason: test.was}).Reason).To(Equal(test.want), name)
	}
}
