package reconciling

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/event"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

func TestWhichChangesAreToAProfilesTerms(t *testing.T) {
	type profile = configv1.ClusterProfile
	for name, c := range map[string]struct {
		change func(*profile)
		terms  bool
	}{
		"its counts": {func(p *profile) { p.Status.Clusters.Ready++ }, false},
		"a chart":    {func(p *profile) { p.Spec.HelmCharts = []configv1.HelmChart{{ChartName: "cilium"}} }, false},
		"what kubectl notes": {func(p *profile) {
			p.Annotations[corev1.LastAppliedConfigAnnotation] = "second"
		}, false},
		"the selector":         {func(p *profile) { p.Spec.ClusterSelector.MatchLabels = map[string]string{"env": "prod"} }, true},
		"a prerequisite":       {func(p *profile) { p.Spec.DependsOn = []string{"crds"} }, true},
		"a dry run":            {func(p *profile) { p.Spec.SyncMode = configv1.SyncModeDryRun }, true},
		"protection":           {func(p *profile) { p.Spec.Removal.Protected = true }, true},
		"a pause":              {func(p *profile) { p.Annotations[configv1.ClusterPausedAnnotation] = "" }, true},
		"its identity":         {func(p *profile) { p.Labels = map[string]string{configv1.ServiceAccountNameLabel: "team"} }, true},
		"its deletion":         {func(p *profile) { p.DeletionTimestamp = new(metav1.Now()) }, true},
		"another in its place": {func(p *profile) { p.UID = "second" }, true},
		"a rollback":           {func(p *profile) { p.Status.Rollout.Rollback = &configv1.Rollback{} }, true},
		"a stall": {func(p *profile) {
			SetConditions(&p.Status.Conditions, p.Generation, NotReady(configv1.InvalidSpecReason, ""), "")
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			before := &profile{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{corev1.LastAppliedConfigAnnotation: "first"}}}
			after := before.DeepCopy()
			c.change(after)
			NewWithT(t).Expect(TermsChanged().Update(event.UpdateEvent{ObjectOld: before, ObjectNew: after})).To(Equal(c.terms))
		})
	}
}
