package fence

import (
	"context"
	"encoding/json"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// rivalsLock is held by another replica.
type rivalsLock struct {
	resourcelock.Interface
	renewed time.Time
}

func (l *rivalsLock) Get(context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record := &resourcelock.LeaderElectionRecord{HolderIdentity: "rival", LeaseDurationSeconds: 12, RenewTime: metav1.NewTime(l.renewed)}
	raw, err := json.Marshal(record)
	return record, raw, err
}

func TestTheTimeBeforeAnElectionCountsOnlyAgainstALeaseThatStoodStill(t *testing.T) {
	for name, c := range map[string]struct {
		delay   time.Duration
		renewed bool
		left    int
	}{
		"at once":                {0, false, 12},
		"in part of a second":    {4900 * time.Millisecond, false, 8},
		"after it has lapsed":    {time.Minute, false, 0},
		"after it was renewed":   {time.Minute, true, 12},
		"renewed just this once": {time.Second, true, 12},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g, lock := NewWithT(t), &rivalsLock{renewed: time.Now()}
				leader := NewLeader(lock, 12*time.Second, 9*time.Second)
				leader.Observe(t.Context())
				if <-time.After(c.delay); c.renewed {
					lock.renewed = lock.renewed.Add(time.Second)
				}
				record, _, err := leader.Get(t.Context())
				g.Expect(err).NotTo(HaveOccurred())
				g.Expect(record.LeaseDurationSeconds).To(Equal(c.left))
			})
		})
	}
}

// ownLock takes every write, and is then held by whoever made the last.
type ownLock struct {
	resourcelock.Interface
	record resourcelock.LeaderElectionRecord
}

func (*ownLock) Identity() string { return "own" }

func (l *ownLock) Get(context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	return new(l.record), nil, nil
}

func (l *ownLock) Update(_ context.Context, record resourcelock.LeaderElectionRecord) error {
	l.record = record
	return nil
}

func TestALeaderOutlastsALapseButNotASuccessor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, ctx, lock := NewWithT(t), t.Context(), &ownLock{}
		leader := NewLeader(lock, 12*time.Second, 9*time.Second)
		renewAfter := func(delay time.Duration) {
			<-time.After(delay)
			g.Expect(leader.Update(ctx, resourcelock.LeaderElectionRecord{HolderIdentity: "own", LeaseDurationSeconds: 46})).To(Succeed())
		}
		ended, permitted := make(chan error, 1), make(chan error, 1)
		go func() { ended <- leader.Start(ctx) }()

		renewAfter(0)
		elected := time.Now()
		renewAfter(8 * time.Second)
		g.Expect(lock.record.LeaseDurationSeconds).To(Equal(12))
		g.Expect(leader.Since()).To(Equal(elected))

		<-time.After(10 * time.Second)
		go func() { permitted <- leader.Permit(ctx) }()
		synctest.Wait()
		g.Expect(permitted).To(BeEmpty())
		g.Expect(leader.Since()).To(Equal(time.Now()))

		renewAfter(time.Second)
		regained := time.Now()
		renewAfter(time.Second)
		g.Expect(<-permitted).To(Succeed())
		g.Expect(leader.Since()).To(Equal(regained))
		g.Expect(ended).To(BeEmpty())

		lock.record.HolderIdentity = "rival"
		_, _, err := leader.Get(ctx)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(<-ended).To(MatchError(errDeposed))
		g.Expect(leader.Permit(ctx)).To(MatchError(errDeposed))
	})
}

func TestALeaderThatIsStoppingHoldsNoWriteBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, leader := NewWithT(t), NewLeader(&ownLock{}, 12*time.Second, 9*time.Second)
		running, stop := context.WithTimeout(t.Context(), 20*time.Second)
		defer stop()
		go func() { g.Expect(leader.Start(running)).To(Succeed()) }()
		renew := func() {
			g.Expect(leader.Update(t.Context(), resourcelock.LeaderElectionRecord{HolderIdentity: "own"})).To(Succeed())
		}

		renew()
		<-time.After(10 * time.Second)
		g.Expect(leader.Permit(t.Context())).To(MatchError(errLapsed))
		g.Expect(running.Err()).To(HaveOccurred(), "it should have waited until then")
		renew()
		g.Expect(leader.Permit(t.Context())).To(Succeed(), "it may still finish its work")
	})
}
