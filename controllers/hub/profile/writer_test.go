package profile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/task"
)

// desk is a writer that is worked by hand, and notes each write as "profile:cluster".
type desk struct {
	*writer
	t *testing.T

	done    []string
	refused map[string]bool
	alarms  int
}

func newDesk(t *testing.T) *desk {
	d := &desk{t: t, refused: map[string]bool{}}
	d.writer = newWriter(func(_ context.Context, c change) (*write, error) {
		if d.done = append(d.done, c.result().Name); d.refused[c.result().Name] {
			return nil, errors.New("refused")
		}
		return wrote(c.result()), nil
	}, func(fleet.ProfileID) { d.alarms++ })
	return d
}

func creations(profile string, from, to int) (changes []change) {
	for i := from; i < to; i++ {
		changes = append(changes, change{
			cluster: fleet.ClusterID{Name: fmt.Sprintf("%04d", i)},
			edit:    func(summary *configv1.ClusterSummary) { summary.Name = fmt.Sprint(profile, ":", i) },
		})
	}
	return changes
}

func (d *desk) decide(profile string, changes []change) error {
	d.stop(fleet.ProfileID{Name: profile})
	return d.submit(fleet.ProfileID{Name: profile}, changes)
}

// next makes so many writes, and returns them.
func (d *desk) next(count int) []string {
	d.done = nil
	for range count {
		d.work(d.t.Context())
	}
	return d.done
}

func TestWritesGoClusterByCluster(t *testing.T) {
	g, d := NewWithT(t), newDesk(t)
	g.Expect(d.decide("a", creations("a", 0, 40))).To(Succeed())
	g.Expect(d.next(3)).To(Equal([]string{"a:0", "a:1", "a:2"}))

	// A newcomer joins the sweep where it is, so that no stream of edits keeps the last clusters waiting.
	g.Expect(d.decide("b", creations("b", 0, 40))).To(Succeed())
	g.Expect(d.next(1)).To(Equal([]string{"b:2"}))
	g.Expect(d.next(2)).To(ConsistOf("a:3", "b:3"))

	// One that has paused to decide again catches up.
	g.Expect(d.stop(fleet.ProfileID{Name: "a"})).To(HaveLen(4))
	g.Expect(d.next(3)).To(Equal([]string{"b:4", "b:5", "b:6"}))
	g.Expect(d.decide("a", creations("a", 4, 40))).To(Succeed())
	g.Expect(d.next(3)).To(Equal([]string{"a:4", "a:5", "a:6"}))

	g.Expect(d.next(2*33 + 2)[2*33:]).To(Equal([]string{"b:0", "b:1"}))
	g.Expect(d.unwritten(fleet.ProfileID{Name: "b"})).To(BeZero())
}

func TestSmallAndUrgentChangesOvertakeTheSweep(t *testing.T) {
	g, d := NewWithT(t), newDesk(t)
	g.Expect(d.decide("a", creations("a", 0, 100))).To(Succeed())
	g.Expect(d.decide("b", creations("b", 98, 100))).To(Succeed())
	g.Expect(d.next(3)).To(Equal([]string{"b:98", "b:99", "a:0"}))

	d.expedite(fleet.ProfileID{Name: "b"}, fleet.ClusterID{Name: "0050"})
	d.expedite(fleet.ProfileID{Name: "a"}, fleet.ClusterID{Name: "0060"})
	d.expedite(everyProfile, fleet.ClusterID{Name: "0070"})
	g.Expect(d.decide("a", creations("a", 1, 100))).To(Succeed())
	g.Expect(d.next(3)).To(Equal([]string{"a:60", "a:70", "a:1"}))
}

func TestANewDecisionReplacesWhatIsUnwritten(t *testing.T) {
	g, d := NewWithT(t), newDesk(t)
	g.Expect(d.decide("a", creations("a", 0, 5))).To(Succeed())
	g.Expect(d.decide("a", nil)).To(Succeed())
	g.Expect(d.decide("b", creations("b", 7, 8))).To(Succeed())
	g.Expect(d.next(1)).To(Equal([]string{"b:7"}))
	g.Expect(d.backlogs).To(HaveLen(1))
}

func TestAFailureIsToldOnceAndHoldsUpNothing(t *testing.T) {
	g, d := NewWithT(t), newDesk(t)
	changes := creations("a", 0, 2*minBacklog)
	for _, c := range changes[:minBacklog] {
		d.refused[c.result().Name] = true
	}
	g.Expect(d.decide("a", changes)).To(Succeed())
	d.next(minBacklog)
	g.Expect(d.alarms).To(Equal(1))

	g.Expect(d.decide("a", changes)).To(MatchError("writing ClusterSummary /a:0: refused"))
	g.Expect(d.next(len(changes))).To(ContainElement(changes[len(changes)-1].result().Name))
	g.Expect(d.alarms).To(Equal(1), "the same failure must not have it tried again at once")

	clear(d.refused)
	g.Expect(d.decide("a", changes[:1])).NotTo(Succeed())
	d.next(1)
	g.Expect(d.decide("a", changes[1:2])).To(Succeed())
}

func TestAFailureThatHasPassedIsNotToldForTheRestOfTheSweep(t *testing.T) {
	g, d := NewWithT(t), newDesk(t)
	changes := creations("a", 0, 100)
	d.refused["a:0"] = true
	g.Expect(d.decide("a", changes)).To(Succeed())
	d.next(10)

	clear(d.refused)
	g.Expect(d.decide("a", slices.Concat(changes[:1], changes[10:]))).NotTo(Succeed())
	g.Expect(d.next(1)).To(Equal([]string{"a:0"}))
	g.Expect(d.alarms).To(Equal(1))
	g.Expect(d.decide("a", changes[10:])).To(Succeed())
}

func TestASlotIsGivenUpBeforeItIsGivenAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, id, begun, finish := NewWithT(t), fleet.ProfileID{Name: "a"}, make(chan string, 3), make(chan struct{})
		w := newWriter(func(_ context.Context, c change) (*write, error) {
			begun <- c.result().Name
			<-finish
			return wrote(c.result()), nil
		}, func(fleet.ProfileID) {})
		defer task.Start(t.Context(), func(ctx context.Context) { _ = w.Start(ctx) })()

		changes := creations("a", 0, 2)
		changes[0].turn = true
		g.Expect(w.submit(id, changes)).To(Succeed())
		g.Expect(<-begun).To(Equal("a:1"))
		synctest.Wait()
		g.Expect(begun).To(BeEmpty())
		finish <- struct{}{}
		g.Expect(<-begun).To(Equal("a:0"))

		// The next decision waits for a write that has begun.
		written := make(chan []*write, 1)
		go func() { written <- w.stop(id) }()
		synctest.Wait()
		g.Expect(written).To(BeEmpty())
		close(finish)
		g.Expect(<-written).To(HaveLen(2))
	})
}

func TestProgressIsNotedAtARateThatFitsTheFleet(t *testing.T) {
	g, now := NewWithT(t), time.Now()
	var s schedule
	book := func(name string) time.Duration {
		return s.book(fleet.ProfileID{Name: name}, now, func() int { return 2000 })
	}
	slot := timePerReconcile + 2000*timePerCluster
	g.Expect([]time.Duration{book("a"), book("b"), book("c"), book("b"), book("a")}).To(Equal([]time.Duration{0, slot, 2 * slot, slot, 3 * slot}))
	now = now.Add(4 * slot)
	g.Expect(book("c")).To(BeZero())
}

func TestProfilesShareABudgetForTheirCounts(t *testing.T) {
	g, budget, start := NewWithT(t), newCountBudget(), time.Now()
	profiles, writes := make([]counts, 50), make([]int, 50)
	for now := start; now.Before(start.Add(time.Minute)); now = now.Add(10 * time.Millisecond) {
		for i := range profiles {
			if profiles[i].wait(budget, 1000, now) <= 0 {
				profiles[i].wrote(now)
				writes[i]++
			}
		}
	}
	g.Expect(writes).To(HaveEach(BeElementOf(1, 2)), "a minute pays for about 60")

	var lone counts
	lone.wrote(start)
	g.Expect(lone.wait(newCountBudget(), countCost, start)).To(Equal(countInterval))
	g.Expect(lone.wait(newCountBudget(), countCost, start.Add(countInterval))).To(BeZero())

	// A withdrawal goes on only once status lists it.
	leaving := configv1.ProfileStatus{RecentWithdrawals: []configv1.Withdrawals{{Clusters: []string{"a"}}}}
	g.Expect(new(counts).wait(budget, costOfCounts(configv1.ProfileStatus{}, leaving), start.Add(time.Minute))).To(BeNumerically("<=", 0))
	g.Expect(new(counts).wait(budget, costOfCounts(leaving, leaving), start.Add(time.Minute))).To(BeNumerically(">", 0))
}

// BenchmarkPerCluster shows that what a profile's reconcile and its writes cost for each cluster does not grow with their number.
func BenchmarkPerCluster(b *testing.B) {
	for _, clusters := range []int{200, 2000, 4000} {
		perCluster := func(name string, work func()) {
			b.Run(fmt.Sprint(name, "/", clusters), func(b *testing.B) {
				for b.Loop() {
					work()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*clusters), "ns/cluster")
			})
		}
		w := provisionedOn(clusters)
		perCluster("decide", func() { w.reconcile() })

		failing := provisionedOn(clusters)
		for i := range failing.summaries {
			status := &failing.summaries[i].Status
			status.Conditions = slices.Clone(status.Conditions[:1])
			status.Conditions[0].Reason = configv1.FailedReason
			status.FeatureSummaries = []configv1.FeatureSummary{{Status: configv1.FeatureFailed, FailureMessage: fmt.Sprintf("%01000d", i)}}
		}
		perCluster("decide when each fails in its own way", func() { failing.reconcile() })

		changes := creations("a", 0, clusters)
		writer := newWriter(func(context.Context, change) (*write, error) { return nil, nil }, nil)
		perCluster("order writes", func() { writer.arrange(fleet.ProfileID{Name: "a"}, changes, nil) })
	}
}
