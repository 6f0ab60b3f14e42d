package engine

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/check"
	"capstan.dev/capstan/pkg/plan"
)

func TestStateAtChecks(t *testing.T) {
	deploying, withdrawing := order{feature: &plan.Feature{Parts: []plan.Part{{}}}}, order{withdrawal: &plan.Withdrawal{}}
	unmet, broken := check.Findings{{Text: "unmet"}}, check.Findings{{Text: "unmet"}, {Text: "broken", Broken: true}}
	for name, test := range map[string]struct {
		order    order
		findings check.Findings
		waited   time.Duration
		state    configv1.FeatureStatus
		failure  failure
	}{
		"not yet":             {deploying, unmet, time.Minute, configv1.FeatureProvisioning, failure{}},
		"not yet, on removal": {withdrawing, unmet, time.Minute, configv1.FeatureRemoving, failure{}},
		"for too long":        {deploying, unmet, checkPatience, configv1.FeatureFailed, failure{plan.ReasonCheckFailed, "unmet"}},
		"passing at last":     {deploying, nil, time.Hour, configv1.FeatureProvisioning, failure{}},
		"one cannot be run":   {deploying, broken, 0, configv1.FeatureFailed, failure{plan.ReasonCheckFailed, "unmet; broken"}},
	} {
		state, failed := stateAtChecks(test.order, test.findings, test.waited)
		NewWithT(t).Expect([]any{state, failed}).To(HaveExactElements(test.state, test.failure), name)
	}
}
