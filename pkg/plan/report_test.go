package plan

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
)

// unchecked packs JSON as an agent that keeps to no limit could.
func unchecked(data []byte) capstanv1.ReportSpec {
	return capstanv1.ReportSpec{Format: Format, Data: content.Compress(data)}
}

func TestReportRoundTrip(t *testing.T) {
	g := NewWithT(t)
	now := metav1.NewTime(time.Unix(1_800_000_000, 0))
	report := &Report{
		Epoch: "epoch", Sequence: 7, Agent: Agent{Version: "v1", KubernetesVersion: "v1.37.2", ClusterID: "uid"},
		Withdrawn: []string{"id"}, Unclaimed: []string{"ClusterProfile/old"}, Problem: "none",
		Features: []FeatureReport{{
			Profile: Profile{Kind: "Profile", Name: "web"}, ID: configv1.FeatureHelm, Hash: "hash", Status: configv1.FeatureFailed,
			Reason: ReasonConflict, Message: "taken", Awaiting: []string{"Job a/b"}, AppliedAt: &now,
			Drift:    []configv1.ObjectDrift{{Object: "Job a/b", Fields: []string{"/spec"}, Manager: "kubectl", State: configv1.DriftHeld, Time: now}},
			Releases: []ReleaseReport{{ReleaseName: ReleaseName{Namespace: "a", Name: "b"}, Chart: "web", Version: "1.0.0", Conflict: true}},
		}},
	}
	spec, err := report.Encode()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(DecodeReport(spec)).To(Equal(report))
	g.Expect(DecodeReport(capstanv1.ReportSpec{})).To(Equal(&Report{}))
}

func TestLargeReportLosesWordsButNoFeature(t *testing.T) {
	g := NewWithT(t)
	report := &Report{}
	for i := range 1000 {
		feature := FeatureReport{Profile: Profile{Name: fmt.Sprint(i)}, Status: configv1.FeatureFailed}
		for len(feature.Message) < MaxMessage {
			feature.Message += rand.Text()
		}
		report.Features = append(report.Features, feature)
	}
	spec, err := report.Encode()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(len(spec.Data)).To(BeNumerically("<=", maxPackedReport))
	g.Expect(DecodeReport(spec)).To(HaveField("Features", And(HaveLen(1000), HaveEach(HaveField("Message", Not(BeEmpty()))))))
}

func TestHostileReportIsBounded(t *testing.T) {
	g := NewWithT(t)
	nasty := "\x1b[2J\u202e\n" + strings.Repeat("x", 2*MaxMessage)
	many := slices.Repeat([]string{nasty}, 20)
	finding := configv1.ObjectDrift{Object: nasty, Fields: many, Manager: nasty, Message: nasty, State: configv1.DriftHeld, Time: metav1.Now()}
	data, err := json.Marshal(Report{
		Agent: Agent{Version: nasty, KubernetesVersion: nasty, ClusterID: nasty}, Problem: nasty, Unclaimed: slices.Repeat(many, 10),
		Features: []FeatureReport{
			{
				Status: configv1.FeatureFailed, Reason: nasty, Message: nasty, Awaiting: many, Drift: slices.Repeat([]configv1.ObjectDrift{finding}, 20),
				Releases: append([]ReleaseReport{{ReleaseName: ReleaseName{nasty, nasty}, Chart: nasty, Version: nasty, Message: nasty}}, make([]ReleaseReport, 500)...),
			},
			{Status: "Splendid", Drift: []configv1.ObjectDrift{{State: "Odd", Time: metav1.Now()}, {State: configv1.DriftHeld}}},
		},
	})
	g.Expect(err).NotTo(HaveOccurred())

	report, err := DecodeReport(unchecked(data))
	g.Expect(err).NotTo(HaveOccurred())
	printed := fmt.Sprintf("%+v", *report)
	g.Expect(strings.ContainsAny(printed, "\x1b\u202e\n")).To(BeFalse(), "a control character got through")
	g.Expect(strings.Contains(printed, strings.Repeat("x", MaxMessage))).To(BeFalse(), "a string was not cut")
	g.Expect(report.Unclaimed).To(HaveLen(maxUnclaimed))

	long, invalid := report.Features[0], report.Features[1]
	g.Expect(long.Awaiting).To(And(HaveLen(MaxListed), ContainElement("and 11 more")))
	g.Expect(long.Drift).To(And(HaveLen(MaxListed), HaveEach(HaveField("Fields", HaveLen(MaxListed)))))
	g.Expect(long.Releases).To(HaveLen(maxReleases))
	g.Expect(invalid).To(And(HaveField("Status", configv1.FeatureFailed), HaveField("Message", ContainSubstring("Splendid")), HaveField("Drift", BeEmpty())))
}

func TestUnreadableReport(t *testing.T) {
	for want, spec := range map[string]capstanv1.ReportSpec{
		"upgrade it":           {Format: Format + 1},
		"corrupt":              {Format: Format, Data: []byte("not gzip at all")},
		"cannot be read":       unchecked([]byte(`{"features": 3}`)),
		"unpacks to more than": unchecked(make([]byte, maxDecodedReport+1)),
	} {
		NewWithT(t).Expect(DecodeReport(spec)).Error().To(MatchError(ContainSubstring(want)))
	}
}

func TestClip(t *testing.T) {
	g := NewWithT(t)
	for text, want := range map[string]string{
		"exactly fifteen":                "exactly fifteen",
		" two\r\n\tlines ":               "two lines",
		"\x1b[31mred\x00":                "[31mred",
		"bad \xff byte":                  "bad ? byte",
		"place, then much else, a cause": "place ... cause",
	} {
		g.Expect(Clip(text, 15)).To(Equal(want))
	}
	for limit := 8; limit < 20; limit++ {
		clipped := Clip(strings.Repeat("界", 20), limit)
		g.Expect(utf8.ValidString(clipped)).To(BeTrue())
		g.Expect(len(clipped)).To(BeNumerically("<=", limit))
	}
}
