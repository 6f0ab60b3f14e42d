package plan

import (
	"encoding/json"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
)

func part(text string) Part { return Part{Content: content.Inline([]byte(text))} }

func chartPart(values, archive string) Part {
	p := part(values)
	p.Chart = &Chart{Archive: content.Ref{Digest: content.Digest([]byte(archive)), Name: "archive"}}
	return p
}

// A change to one of these hashes would deploy every add-on of every fleet again.
func TestFeatureHashesAreStable(t *testing.T) {
	every := Settings{
		Tier: 50, Mode: configv1.SyncModeContinuousWithDriftDetection, LeaveDrift: true, Parallel: true,
		Exclusions: []configv1.DriftExclusion{{Paths: []string{"/spec/replicas"}, Target: &configv1.PatchSelector{Kind: "Deployment"}}},
	}
	for want, feature := range map[string]Feature{
		"256785ce425d2cc3ce187cf414a98d4e442edfe97e4e80e598baca938dba7a2d": NewFeature(configv1.FeatureKustomize, Settings{}, nil),
		"b0ee880dc5d900799f17b045614349a89a96b9b0d1239a2a764dfc5925e9d58b": NewFeature(configv1.FeatureResources, Settings{Tier: 100}, []Part{part("a"), part("b")}),
		"0a7ffd4ce65155f4861692b0624e56271e2167bf31c273ac4657ff0db9ad187e": NewFeature(configv1.FeatureHelm, every, []Part{chartPart("a", "b")}),
	} {
		NewWithT(t).Expect(feature.Hash).To(Equal(want), string(feature.ID))
	}
}

// A part's digest is that of this encoding, so the same holds for it.
func TestReleaseEncodingIsStable(t *testing.T) {
	release := Release{ReleaseName: ReleaseName{Namespace: "a", Name: "b"}, Values: []byte("{}"), Options: ReleaseOptions{Wait: true, Timeout: time.Second}}
	NewWithT(t).Expect(json.Marshal(release)).To(BeEquivalentTo(`{"namespace":"a","name":"b","values":{},"options":{"wait":true,"timeout":1000000000}}`))
}

func TestFeatureHashCoversWhatIsDeployed(t *testing.T) {
	g := NewWithT(t)
	hash := func(settings Settings, parts ...Part) string {
		return NewFeature(configv1.FeatureHelm, settings, parts).Hash
	}
	base := hash(Settings{}, chartPart("values", "chart"), part("b"))
	g.Expect(base).NotTo(BeElementOf(
		hash(Settings{}, chartPart("other", "chart"), part("b")),
		hash(Settings{}, chartPart("values", "other"), part("b")),
		hash(Settings{}, part("b"), chartPart("values", "chart")),
		hash(Settings{Tier: 1}, chartPart("values", "chart"), part("b")),
	))

	moved := chartPart("values", "chart")
	moved.Source, moved.Inputs, moved.Chart.Request = "renamed", "other inputs", "other credentials"
	moved.Content.Inline, moved.Content.Name, moved.Content.Shared = "", "stored", true
	g.Expect(hash(Settings{}, moved, part("b"))).To(Equal(base))
	g.Expect(hash(Settings{Tier: 1})).To(Equal(hash(Settings{})), "settings mean nothing without parts")
}

func TestRefsLeaveOutInlineContent(t *testing.T) {
	feature := Feature{Parts: []Part{part("inline"), chartPart("inline", "chart"), {Content: content.Ref{Name: "stored"}}}}
	NewWithT(t).Expect(feature.Refs()).To(ConsistOf(HaveField("Name", "archive"), HaveField("Name", "stored")))
}
