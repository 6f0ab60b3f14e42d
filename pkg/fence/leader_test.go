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
