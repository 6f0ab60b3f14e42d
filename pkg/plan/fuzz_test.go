package plan

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	. "github.com/onsi/gomega"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/pkg/content"
)

const fuzzedFeature = `"profile": {"kind": "Profile", "name": "web"}, "id": "Helm"`

type encoder interface {
	Encode() (capstanv1.ReportSpec, error)
}

// decodeSteadily decodes what an agent wrote, and expects that it can be written and read again without wearing away.
func decodeSteadily[T encoder](g Gomega, text []byte, decode func(capstanv1.ReportSpec) (T, error)) (decoded T, ok bool) {
	decoded, err := decode(capstanv1.ReportSpec{Format: Format, Data: content.Compress(text)})
	if err != nil {
		expectLine(g, MaxMessage, err.Error())
		return decoded, false
	}
	relay := func(sent T) (T, []byte) {
		encoded, err := sent.Encode()
		g.Expect(err).NotTo(HaveOccurred())
		received, err := decode(encoded)
		g.Expect(err).NotTo(HaveOccurred())
		asJSON, err := json.Marshal(received)
		g.Expect(err).NotTo(HaveOccurred())
		return received, asJSON
	}
	// A text that was cut beside a space loses that space the next time.
	once, want := relay(decoded)
	_, got := relay(once)
	g.Expect(got).To(MatchJSON(want))
	return decoded, true
}

func expectLine(g Gomega, limit int, texts ...string) {
	for _, text := range texts {
		g.Expect(len(text)).To(BeNumerically("<=", limit))
		g.Expect(utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)).To(BeTrue(), "%q", text)
	}
}

func FuzzDecodeReport(f *testing.F) {
	f.Add([]byte(`{"problem": "a\u001b[0m\nb", "withdrawn": ["a"], "leftBehind": {"a": ["\u0007"]}, "features": [{` + fuzzedFeature + `,
		"status": "Provisioned", "awaiting": ["\r"], "health": {"state": "Healthy"}, "releases": [{"name": "\t"}], "failures": -1,
		"drift": [{"object": "a", "state": "Detected", "time": "2024-01-02T03:04:05Z"}]}, {"status": "Other"}]}`))
	f.Add([]byte(`{"features": 1}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		g := NewWithT(t)
		report, ok := decodeSteadily(g, text, DecodeReport)
		if !ok {
			return
		}
		expectLine(g, MaxMessage, append(report.Unclaimed, report.Problem, report.Agent.Version, report.Verdict.Readiness)...)
		for _, feature := range report.Features {
			g.Expect(featureStates).To(ContainElement(feature.Status))
			g.Expect(feature.Failures).To(BeNumerically(">=", 0))
			expectLine(g, MaxMessage, append(feature.Awaiting, feature.Reason, feature.Message, feature.Health.Message)...)
			for _, release := range feature.Releases {
				expectLine(g, MaxMessage, release.Name, release.Chart, release.Message)
			}
		}
	})
}

func FuzzDecodeHoldings(f *testing.F) {
	f.Add([]byte(`{"features": [{` + fuzzedFeature + `, "omitted": -4, "appliedAt": "2024-01-02T03:04:05.6Z", "items": [{"name": "a\nb", "chart": "c"}]}, {}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		g := NewWithT(t)
		if holdings, ok := decodeSteadily(g, text, DecodeHoldings); ok {
			for _, feature := range holdings.Features {
				g.Expect(FeatureIDs).To(ContainElement(feature.ID))
				for _, item := range feature.Items {
					expectLine(g, maxName, item.Group, item.Kind, item.Namespace, item.Name, item.Version, item.Chart)
				}
			}
		}
	})
}

func FuzzDecodePredictions(f *testing.F) {
	f.Add([]byte(`{"features": [{` + fuzzedFeature + `, "error": "\u0000", "changes": [{"name": "a", "action": "Other", "diff": "-a\n+\u001b"}]}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		g := NewWithT(t)
		if predictions, ok := decodeSteadily(g, text, DecodePredictions); ok {
			for _, feature := range predictions.Features {
				for _, change := range feature.Changes {
					g.Expect(actions).To(ContainElement(change.Action))
					expectLine(g, MaxMessage, feature.Error, change.Name, change.Message)
					expectLine(g, maxDiff, strings.Split(change.Diff, "\n")...)
				}
			}
		}
	})
}

func FuzzClip(f *testing.F) {
	f.Add("é\xff\x1b[0m\n"+strings.Repeat("😀", 20), uint8(9))
	f.Fuzz(func(t *testing.T, text string, room uint8) {
		limit := int(room) + 8
		expectLine(NewWithT(t), limit, Clip(text, limit))
	})
}
