package profile

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

func (w *world) selectNothing() {
	w.profile.Spec.ClusterSelector = configv1.ClusterSelector{}
	w.profile.Generation++
}

func (w *world) delete() {
	w.profile.DeletionTimestamp = new(metav1.Now())
	w.profile.Generation++
}

func (w *world) confirm() {
	w.annotate(capstanv1.ConfirmRemovalAnnotation, "earlier, "+w.profile.Status.HeldRemovals[0].ID)
}

func TestWhichWithdrawalsAreHeld(t *testing.T) {
	type removal = configv1.RemovalPolicy
	type brake = configv1.RemovalBrake
	leave := func(count int) func(*world) { return func(w *world) { w.unlabel(0, count) } }
	for name, test := range map[string]struct {
		clusters int
		policy   removal
		edit     func(*world)
		leaving  int
		want     configv1.HoldReason
	}{
		"a selector that drops from 200 to 0": {200, removal{}, (*world).selectNothing, 200, configv1.HeldByBrake},
		"all of ten":                          {10, removal{}, (*world).selectNothing, 10, ""},
		"all of eleven":                       {11, removal{}, (*world).selectNothing, 11, configv1.HeldByBrake},
		"half":                                {40, removal{}, leave(20), 20, ""},
		"more than half":                      {40, removal{}, leave(21), 21, configv1.HeldByBrake},
		"thresholds of its own":               {40, removal{Brake: brake{Clusters: new(int32(1)), Percent: new(int32(0))}}, leave(2), 2, configv1.HeldByBrake},
		"no brake":                            {40, removal{Brake: brake{Disabled: true}}, leave(40), 40, ""},
		"a deletion":                          {40, removal{}, (*world).delete, 40, ""},
		"a deletion, opted in":                {40, removal{Brake: brake{OnDelete: true}}, (*world).delete, 40, configv1.HeldByBrake},
		"a small deletion, opted in":          {5, removal{Brake: brake{OnDelete: true}}, (*world).delete, 5, ""},
		"one cluster of a protected profile":  {40, removal{Protected: true}, leave(1), 1, configv1.HeldAsProtected},
		"deleting a protected profile":        {2, removal{Protected: true}, (*world).delete, 2, configv1.HeldAsProtected},
		"leaving the add-ons": {40, removal{Protected: true}, func(w *world) {
			w.selectNothing()
			w.profile.Spec.StopMatchingBehavior = configv1.LeavePolicies
		}, 40, ""},
		"abandoning them": {40, removal{Protected: true}, func(w *world) {
			w.delete()
			w.annotate(capstanv1.AbandonRemovalAnnotation, "")
		}, 40, ""},
	} {
		t.Run(name, func(t *testing.T) {
			g, w := NewWithT(t), provisionedOn(test.clusters)
			w.profile.Spec.Removal = test.policy
			test.edit(w)
			w.settle()
			if test.want != "" {
				g.Expect(w.withdrawn()).To(BeZero())
				g.Expect(w.profile.Status.HeldRemovals).To(HaveExactElements(And(HaveField("Reason", test.want), HaveField("Clusters", HaveLen(test.leaving)))))
				g.Expect(w.ready()).To(And(HaveField("Reason", configv1.RemovalHeldReason), HaveField("Message", ContainSubstring(w.profile.Status.HeldRemovals[0].Command))))
				w.confirm()
				w.settle()
			}
			g.Expect(w.withdrawn()).To(Equal(test.leaving))
			g.Expect(w.profile.Status.HeldRemovals).To(BeEmpty())
			g.Expect(w.reconcile()).To(BeEmpty())
		})
	}
}

func TestAWithdrawalThatIsNotHeldCostsOneWriteACluster(t *testing.T) {
	g, w := NewWithT(t), provisionedOn(40)
	w.unlabel(0, 5)
	g.Expect(w.reconcile()).To(BeEmpty(), "more may follow")
	w.now = w.now.Add(settleTime)
	g.Expect(w.reconcile()).To(And(HaveLen(5), HaveEach(Satisfy(func(c change) bool { return c.edit == nil }))))
}

func TestAWaveOfLabelChanges(t *testing.T) {
	for name, test := range map[string]struct {
		interval  time.Duration
		withdrawn int
	}{
		"by one command is held whole":        {100 * time.Millisecond, 0},
		"that is slow is held once it is big": {10 * time.Second, 20},
		"that outlasts the window is no wave": {time.Minute, 40},
	} {
		t.Run(name, func(t *testing.T) {
			w := provisionedOn(40)
			for i := range 40 {
				w.unlabel(i, i+1)
				w.reconcile()
				w.now = w.now.Add(test.interval)
				w.reconcile()
				// The agent answers, and the summary goes.
				if last := len(w.summaries) - 40 + i; w.summaries[last].DeletionTimestamp != nil {
					w.summaries = append(w.summaries[:last], w.summaries[last+1:]...)
				}
			}
			w.settle()
			NewWithT(t).Expect(40 - len(w.summaries)).To(Equal(test.withdrawn))
		})
	}
}

func TestAClusterThatComesAndGoesCountsOnce(t *testing.T) {
	g, w := NewWithT(t), provisionedOn(12)
	fresh := provisionedOn(1)
	for range 30 {
		w.unlabel(0, 1)
		w.settle()
		g.Expect(w.withdrawn()).To(Equal(1))
		w.clusters[0].Labels, w.summaries[0] = fresh.clusters[0].Labels, fresh.summaries[0]
		w.settle()
	}
}

func TestUndoingTheCauseCancelsAHoldAndReleasesNothing(t *testing.T) {
	g, w := NewWithT(t), provisionedOn(20)
	w.unlabel(0, 20)
	w.settle()
	for _, cluster := range w.clusters {
		g.Expect(w.ready().Reason).To(Equal(configv1.RemovalHeldReason))
		cluster.Labels = map[string]string{"web": "yes"}
		w.settle()
	}
	g.Expect(w.withdrawn()).To(BeZero())
	g.Expect(w.ready().Status).To(Equal(metav1.ConditionTrue))
	g.Expect(w.summaries).To(HaveEach(HaveField("Spec.Leaving", false)))
	g.Expect(w.profile.Status.RecentWithdrawals).To(BeEmpty())
}

func TestAConfirmationNamesOneSetOfClusters(t *testing.T) {
	g, w := NewWithT(t), provisionedOn(20)
	w.unlabel(0, 15)
	w.settle()
	w.confirm()
	w.unlabel(15, 16)
	w.settle()
	g.Expect(w.withdrawn()).To(BeZero())

	w.confirm()
	seen := w.observe()
	marks := fanOut(w.profile, seen)
	w.profile.Status = rollUp(w.profile, seen)
	*marks[0].from = *marks[0].result() // The hub is killed after one write.
	w.settle()
	g.Expect(w.withdrawn()).To(Equal(16))
}

func TestDeletingSummariesReleasesNoHold(t *testing.T) {
	for name, edit := range map[string]func(*world){
		"an edit that the hub has not seen": (*world).selectNothing,
		"a pause": func(w *world) {
			w.annotate(configv1.ProfilePausedAnnotation, "")
			w.delete()
		},
		"protection": func(w *world) {
			w.profile.Spec.Removal.Protected = true
			w.delete()
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, w := NewWithT(t), provisionedOn(20)
			edit(w)
			for i := range w.summaries {
				w.summaries[i].DeletionTimestamp = new(metav1.Now())
			}
			for range 3 {
				g.Expect(w.withdrawn()).To(BeZero())
				w.settle()
			}
			g.Expect(w.profile.Status.Clusters.Held).To(BeEquivalentTo(20))
		})
	}
}
