package plan

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

func TestReportedChecksAndHealthAreBounded(t *testing.T) {
	g := NewWithT(t)
	long := "\x1b" + strings.Repeat("x", 2*MaxMessage)
	many := slices.Repeat([]string{long}, 20)
	data, err := json.Marshal(Report{
		Verdict: ClusterVerdict{Checks: long, Readiness: long, Liveness: long}, Withdrawn: []string{"done"},
		LeftBehind: map[string][]string{"done": many, "unknown": many},
		Features: []FeatureReport{
			{Status: configv1.FeatureProvisioned, Failures: -1, AwaitedProfiles: many, Health: Health{State: Unhealthy, Message: long}},
			{Status: configv1.FeatureProvisioned, Health: Health{State: "Splendid"}},
			{Status: configv1.FeatureFailed, Health: Health{State: Healthy}},
		},
	})
	g.Expect(err).NotTo(HaveOccurred())

	report, err := DecodeReport(unchecked(data))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(fmt.Sprintf("%+v", *report)).NotTo(Or(ContainSubstring("\x1b"), ContainSubstring(strings.Repeat("x", MaxMessage))))
	g.Expect(report.LeftBehind).To(And(HaveLen(1), HaveKeyWithValue("done", HaveLen(MaxListed))))
	g.Expect(report.Features[0]).To(And(HaveField("Failures", BeZero()), HaveField("AwaitedProfiles", HaveLen(MaxListed)), HaveField("Health.State", Unhealthy)))
	g.Expect(report.Features[1:]).To(HaveEach(HaveField("Health", BeZero())))
}
