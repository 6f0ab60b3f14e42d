package compatibility

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/render"
	"capstan.dev/capstan/test/compatibility/golden"
)

func expectListed(t *testing.T, name string, entries []string, implied ...string) {
	t.Helper()
	if err := golden.List("testdata/"+name+".txt", entries, implied...); err != nil {
		t.Error(err)
	}
}

// Another revision starts a rollout, another feature hash redeploys, and other inputs draw a template's random values again.
func TestGoldenProfilesKeepTheirHashes(t *testing.T) {
	paths, _ := filepath.Glob("testdata/profiles/*.yaml") // The pattern is well formed.
	NewWithT(t).Expect(paths).NotTo(BeEmpty())
	for _, path := range paths {
		t.Run(nameOf(path), func(t *testing.T) {
			hub := openHub(NewWithT(t), t.Cleanup, path)
			var entries []string
			for _, profile := range hub.profiles {
				entries = append(entries, hashesOf(t, hub, profile)...)
			}
			expectListed(t, "hashes/"+nameOf(path), entries)
		})
	}
}

// hashesOf renders a profile for every cluster of its file.
func hashesOf(t *testing.T, hub *fileHub, profile configv1.AnyProfile) []string {
	g, ctx, name := NewWithT(t), t.Context(), profile.GetName()
	revision, err := render.Freeze(ctx, profile, hub, nil)
	g.Expect(err).NotTo(HaveOccurred(), name)
	entries := []string{name + " revision " + content.DigestOf(revision)}

	g.Expect(hub.clusters).NotTo(BeEmpty())
	for _, cluster := range hub.clusters {
		pair := name + " on " + cluster.ID.Name
		own, err := revision.FreezeFor(ctx, cluster, hub, nil, nil)
		g.Expect(err).NotTo(HaveOccurred(), pair)
		if own != nil {
			entries = append(entries, pair+" content "+content.DigestOf(own))
		}
		pass := render.NewPass(revision, cluster, hub, render.Scratch{})
		pass.Use(own)
		for _, feature := range hub.features {
			remote, err := pass.Render(ctx, feature, nil)
			g.Expect(err).NotTo(HaveOccurred(), pair)
			entries = append(entries, digestsOf(fmt.Sprint(pair, " ", feature.ID()), remote, pass.Volatile())...)
			if feature.LocalItems(&revision.Spec) > 0 {
				local, err := pass.RenderLocal(ctx, feature, nil)
				g.Expect(err).NotTo(HaveOccurred(), pair)
				entries = append(entries, digestsOf(fmt.Sprint(pair, " local ", feature.ID()), local, pass.Volatile())...)
			}
		}
	}
	return entries
}

// digestsOf gives only the inputs of a part with random values, since those are what has the stored part reused.
func digestsOf(name string, feature plan.Feature, volatile []string) (entries []string) {
	steady := true
	for i, part := range feature.Parts {
		entries = append(entries, fmt.Sprintf("%s[%d] inputs %s", name, i, part.Inputs))
		if slices.Contains(volatile, part.Source) {
			steady = false
		} else {
			entries = append(entries, fmt.Sprintf("%s[%d] output %s", name, i, part.Digest()))
		}
	}
	if steady {
		entries = append(entries, name+" hash "+feature.Hash)
	}
	return entries
}

// What is stored is found again by these names.
func TestGoldenNamesStayTheSame(t *testing.T) {
	digest, long := content.Digest([]byte("content")), strings.Repeat("long.", 50)+"name"
	entries := []string{
		"content " + mailbox.ContentNamespace + "/" + hubKey.Name(digest),
		"revision " + mailbox.SystemNamespace + "/" + hubKey.RevisionName(digest),
		"key " + content.KeySecret + " " + content.KeyField,
		"field manager " + apply.FieldManager,
		"in a mailbox " + strings.Join([]string{
			mailbox.PlanName, mailbox.ReportName, mailbox.HoldingsName, mailbox.PredictionsName, mailbox.LeaseName, mailbox.AgentAccount,
		}, " "),
	}
	for _, cluster := range []fleet.ClusterID{
		{Type: configv1.ClusterTypeSveltos, Namespace: "fleet", Name: "edge"},
		{Type: configv1.ClusterTypeCapi, Namespace: "fleet", Name: long},
	} {
		entries = append(entries,
			"mailbox "+mailbox.Name(&metav1.ObjectMeta{Namespace: cluster.Namespace, Name: cluster.Name, UID: "uid"}),
			"agent "+cluster.AgentKey().String())
		for _, profile := range []fleet.ProfileID{{Name: "web"}, {Name: "web-capi-a"}, {Namespace: "fleet", Name: "web"}} {
			entries = append(entries, "summary "+fleet.SummaryKey(profile, cluster).String())
		}
	}
	expectListed(t, "names", entries)
}
