package profile

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/event"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

func TestOnlyEditsToWhatManyLargeProfilesDeployHaveToWait(t *testing.T) {
	g, budget, now := NewWithT(t), newEditBudget(), time.Now()
	edit := func(clusters int, spec configv1.ProfileSpec) event.UpdateEvent {
		before := &configv1.ClusterProfile{Status: configv1.ProfileStatus{MatchingClusters: make([]corev1.ObjectReference, clusters)}}
		after := before.DeepCopy()
		after.Generation, after.Spec = 1, spec
		return event.UpdateEvent{ObjectOld: before, ObjectNew: after}
	}
	chart := configv1.ProfileSpec{HelmCharts: []configv1.HelmChart{{ChartName: "cilium"}}}

	for range 100 {
		g.Expect(budget.admits(edit(10, chart), now)).To(BeTrue())
	}
	for range 2 {
		g.Expect(budget.admits(edit(maxMatchingClusters, chart), now)).To(BeTrue())
	}
	g.Expect(budget.admits(edit(maxMatchingClusters, chart), now)).To(BeFalse())
	g.Expect(budget.admits(edit(maxMatchingClusters, configv1.ProfileSpec{SyncMode: configv1.SyncModeDryRun}), now)).To(BeTrue())
	g.Expect(budget.admits(edit(maxMatchingClusters, chart), now.Add(2*time.Second))).To(BeTrue())
}
