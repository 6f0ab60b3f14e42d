package profile

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

func webProfile() *configv1.ClusterProfile {
	return &configv1.ClusterProfile{ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "web"}}
}

func readyCluster(name string) *fleet.Cluster {
	object := &libv1.SveltosCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "fleet", Name: name, UID: "first"}}
	return &fleet.Cluster{ID: fleet.IDOf(object), Object: object, Ready: true}
}

func TestFanOut(t *testing.T) {
	oneTime := func(summary *configv1.ClusterSummary) {
		summary.Spec.ClusterProfileSpec.SyncMode = configv1.SyncModeOneTime
	}
	deleting := func(summary *configv1.ClusterSummary) { summary.DeletionTimestamp = new(metav1.Now()) }
	nothing := BeEmpty()
	deletion := HaveExactElements(Satisfy(func(c change) bool { return c.to == nil }))
	update := HaveExactElements(Satisfy(func(c change) bool { return c.from != nil && c.to != nil && c.to.Spec.Revision == "new" }))

	// The cluster has a summary at the revision "old".
	for name, test := range map[string]struct {
		revision  string
		mode      configv1.SyncMode
		unmatched bool
		edit      func(*configv1.ClusterSummary)
		want      OmegaMatcher
	}{
		"at rest":                      {revision: "old", want: nothing},
		"with someone's label":         {revision: "old", edit: func(s *configv1.ClusterSummary) { s.Labels["team"] = "red" }, want: nothing},
		"a new revision":               {revision: "new", want: update},
		"no revision":                  {want: nothing},
		"no longer matching":           {revision: "old", unmatched: true, want: deletion},
		"no revision, and no match":    {unmatched: true, want: deletion},
		"already on its way out":       {revision: "old", unmatched: true, edit: deleting, want: nothing},
		"back before it has gone":      {revision: "new", edit: deleting, want: nothing},
		"an earlier cluster's summary": {revision: "old", edit: func(s *configv1.ClusterSummary) { s.Spec.ClusterUID = "earlier" }, want: deletion},
		"OneTime":                      {revision: "new", mode: configv1.SyncModeOneTime, edit: oneTime, want: nothing},
		"no longer OneTime":            {revision: "new", edit: oneTime, want: update},
		"OneTime, but failed": {revision: "new", mode: configv1.SyncModeOneTime, want: update, edit: func(s *configv1.ClusterSummary) {
			oneTime(s)
			s.Status.FeatureSummaries = []configv1.FeatureSummary{{Status: configv1.FeatureFailed}}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			profile, matching := webProfile(), []*fleet.Cluster{readyCluster("edge")}
			summary := desired(profile, "old", matching[0], nil)
			if test.edit != nil {
				test.edit(summary)
			}
			if test.unmatched {
				matching = nil
			}
			profile.Spec.SyncMode = test.mode
			NewWithT(t).Expect(fanOut(profile, test.revision, matching, []configv1.ClusterSummary{*summary})).To(test.want)
		})
	}
}

func TestNewSummaryIsOwnedAndInheritsNoMarks(t *testing.T) {
	g := NewWithT(t)
	profile := webProfile()
	profile.Labels, profile.Annotations = map[string]string{"app.kubernetes.io/instance": "gitops"}, map[string]string{"example.com/tracking": "id"}

	changes := fanOut(profile, "new", []*fleet.Cluster{readyCluster("edge")}, nil)
	g.Expect(changes).To(HaveLen(1))
	summary := changes[0].to
	g.Expect(metav1.IsControlledBy(summary, profile)).To(BeTrue())
	g.Expect(summary.Finalizers).To(ConsistOf(configv1.ClusterSummaryFinalizer))
	g.Expect(summary.Labels).NotTo(HaveKey("app.kubernetes.io/instance"))
	g.Expect(summary.Annotations).To(BeEmpty())
}
