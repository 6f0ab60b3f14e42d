package profile

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestWhichStatusTakesAnEditUp(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*world)
		edit   bool
	}{
		"a cluster leaves": {func(w *world) { w.unlabel(0, 1) }, false},
		"a new spec":       {func(w *world) { w.profile.Generation++ }, true},
		"a source changes": {func(w *world) { w.latest = "new" }, true},
		"a deletion":       {func(w *world) { w.profile.Generation, w.profile.DeletionTimestamp = 1, new(metav1.Now()) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := provisionedOn(3)
			c.change(w)
			NewWithT(t).Expect(takesUpEdit(w.profile, rollUp(w.profile, w.observe()))).To(Equal(c.edit))
		})
	}
}

func TestEditsToManyLargeProfilesKeepTheirPlacesInLine(t *testing.T) {
	g, budget, now := NewWithT(t), newEditBudget(), time.Now()
	var tickets [5]ticket
	for range 2 {
		var waits []time.Duration
		for i := range tickets {
			waits = append(waits, tickets[i].wait(budget, maxMatchingClusters, now))
		}
		g.Expect(waits).To(Equal([]time.Duration{0, 0, 0, 400 * time.Millisecond, 800 * time.Millisecond}))
	}
	tickets[0].wrote(now)
	g.Expect(tickets[0].wait(budget, maxMatchingClusters, now)).To(Equal(1200*time.Millisecond), "its next edit goes to the end")
}
