package profile

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

func TestFanOut(t *testing.T) {
	type edit = func(*world)
	unmatched := func(w *world) { w.unlabel(0, 1) }
	deleting := func(w *world) { w.summaries[0].DeletionTimestamp = new(metav1.Now()) }
	paused := func(w *world) { w.annotate(configv1.ProfilePausedAnnotation, "") }
	forged := func(w *world) { w.summaries[0].Spec.Revision = "forged" }
	mode := func(mode configv1.SyncMode) edit { return func(w *world) { w.profile.Spec.SyncMode = mode } }
	had := func(mode configv1.SyncMode) edit {
		return func(w *world) { w.summaries[0].Spec.ClusterProfileSpec.SyncMode = mode }
	}
	oneTime, dryRun := configv1.SyncModeOneTime, configv1.SyncModeDryRun

	nothing := BeEmpty()
	deletion := HaveExactElements(Satisfy(func(c change) bool { return c.edit == nil }))
	update := func(spec OmegaMatcher) OmegaMatcher {
		return HaveExactElements(WithTransform(func(c change) *configv1.ClusterSummary { return c.result() }, HaveField("Spec", spec)))
	}
	to := func(revision string) OmegaMatcher { return update(HaveField("Revision", revision)) }

	// The cluster has a summary at the revision "old".
	for name, test := range map[string]struct {
		latest string
		edits  []edit
		want   OmegaMatcher
	}{
		"at rest":                      {"old", nil, nothing},
		"with someone's label":         {"old", []edit{func(w *world) { w.summaries[0].Labels["team"] = "red" }}, nothing},
		"a new revision":               {"new", nil, update(And(HaveField("Revision", "new"), HaveField("Rollout", BeZero())))},
		"no revision":                  {"", nil, nothing},
		"no longer matching":           {"old", []edit{unmatched}, deletion},
		"no revision, and no match":    {"", []edit{unmatched}, deletion},
		"already on its way out":       {"old", []edit{unmatched, deleting}, nothing},
		"back before it has gone":      {"new", []edit{deleting}, nothing},
		"an earlier cluster's summary": {"old", []edit{func(w *world) { w.summaries[0].Spec.ClusterUID = "earlier" }}, deletion},
		"OneTime":                      {"new", []edit{mode(oneTime), had(oneTime)}, nothing},
		"no longer OneTime":            {"new", []edit{had(oneTime)}, to("new")},
		"OneTime, but failed": {"new", []edit{mode(oneTime), had(oneTime), func(w *world) {
			w.summaries[0].Status.FeatureSummaries = []configv1.FeatureSummary{{Status: configv1.FeatureFailed}}
		}}, to("new")},
		"OneTime, at a revision that it was never given": {"old", []edit{mode(oneTime), had(oneTime), forged}, to("old")},
		"paused":                         {"new", []edit{paused, func(w *world) { w.profile.Spec.Tier = 1 }}, nothing},
		"paused, and no longer matching": {"old", []edit{paused, unmatched}, nothing},
		"paused, at a forged revision":   {"old", []edit{paused, forged}, to("")},
		"paced": {"new", []edit{func(w *world) { w.profile.Spec.MaxUpdate = new(intstr.FromInt(1)) }},
			update(And(HaveField("Rollout.Turn", configv1.TurnUpdating), HaveField("Rollout.LastGoodRevision", "old")))},
		"a dry run": {"new", []edit{mode(dryRun)}, update(HaveField("Rollout.LiveRevision", "old"))},
		"a dry run of leaving": {"new", []edit{mode(dryRun), unmatched},
			update(And(HaveField("Leaving", true), HaveField("Revision", "new"), HaveField("Rollout.LiveRevision", "old")))},
		"a dry run of leaving where nothing was deployed": {"old", []edit{mode(dryRun), had(dryRun), unmatched}, deletion},
	} {
		t.Run(name, func(t *testing.T) {
			w := provisionedOn(1)
			w.latest = test.latest
			for _, edit := range test.edits {
				edit(w)
			}
			NewWithT(t).Expect(fanOut(w.profile, w.observe())).To(test.want)
		})
	}
}

func TestNewSummaryIsOwnedAndInheritsNoMarks(t *testing.T) {
	g, w := NewWithT(t), provisionedOn(1)
	w.summaries = nil
	w.profile.Labels, w.profile.Annotations = map[string]string{"app.kubernetes.io/instance": "gitops"}, map[string]string{"example.com/tracking": "id"}

	changes := w.reconcile()
	g.Expect(changes).To(HaveLen(1))
	summary := changes[0].result()
	g.Expect(metav1.IsControlledBy(summary, w.profile)).To(BeTrue())
	g.Expect(summary.Finalizers).To(ConsistOf(configv1.ClusterSummaryFinalizer))
	g.Expect(summary.Labels).NotTo(HaveKey("app.kubernetes.io/instance"))
	g.Expect(summary.Annotations).To(BeEmpty())
}

func TestMendingASummaryLeavesTheCachedOneAlone(t *testing.T) {
	g, w := NewWithT(t), provisionedOn(1)
	cached := w.summaries[0]
	cached.Labels, cached.Finalizers, cached.OwnerReferences = map[string]string{"team": "red"}, []string{"example.com/theirs"}, nil
	before := cached.DeepCopy()

	mended := fanOut(w.profile, w.observe())[0].result()
	g.Expect(mended.Labels).To(And(HaveKeyWithValue("team", "red"), HaveKeyWithValue(configv1.ClusterProfileNameLabel, "web")))
	g.Expect(mended.Finalizers).To(ConsistOf("example.com/theirs", configv1.ClusterSummaryFinalizer))
	g.Expect(metav1.IsControlledBy(mended, w.profile)).To(BeTrue())
	g.Expect(cached).To(Equal(before))
}

func TestPrerequisiteWaitsForItsDependantsButNotInACycle(t *testing.T) {
	summary := func(name, revision string, dependsOn ...string) *configv1.ClusterSummary {
		w := provisionedOn(1)
		w.profile.Name, w.profile.Spec.DependsOn, w.latest, w.summaries = name, dependsOn, "old", nil
		made := w.reconcile()[0].result()
		made.Spec.Revision = revision
		return made
	}
	for name, test := range map[string]struct {
		summaries []*configv1.ClusterSummary
		want      string
	}{
		"a dependant":                {[]*configv1.ClusterSummary{summary("cni", "r"), summary("mesh", "r", "cni")}, "mesh"},
		"one that has had no turn":   {[]*configv1.ClusterSummary{summary("cni", "r"), summary("mesh", "", "cni")}, ""},
		"its own prerequisite":       {[]*configv1.ClusterSummary{summary("mesh", "r", "cni"), summary("cni", "r")}, ""},
		"itself":                     {[]*configv1.ClusterSummary{summary("a", "r", "a")}, ""},
		"a cycle":                    {[]*configv1.ClusterSummary{summary("a", "r", "b"), summary("b", "r", "c"), summary("c", "r", "a")}, ""},
		"a dependant beside a cycle": {[]*configv1.ClusterSummary{summary("a", "r", "b"), summary("b", "r", "a"), summary("c", "r", "a")}, "c"},
	} {
		NewWithT(t).Expect(dependantOf(test.summaries[0], test.summaries).Name).To(Equal(test.want), name)
	}
}
