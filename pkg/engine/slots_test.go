package engine

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

func TestAWriteWaitsForWorkInHandButNotForLong(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		jobs       int
		each, wait time.Duration
	}{
		"no work":             {jobs: 0, wait: 0},
		"short work":          {jobs: 2, each: 30 * ms, wait: 30 * ms},
		"long work":           {jobs: 2, each: time.Hour, wait: activePatience},
		"a queue that drains": {jobs: 6, each: 300 * ms, wait: 600 * ms},
		"a queue that stays":  {jobs: 3, each: time.Hour, wait: queuedPatience},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g, s := NewWithT(t), newSlots(2)
				var working sync.WaitGroup
				defer working.Wait()
				for range c.jobs {
					working.Go(func() {
						g.Expect(s.take(t.Context())).To(Succeed())
						defer s.release()
						time.Sleep(c.each)
					})
				}
				synctest.Wait()

				began := time.Now()
				s.letWorkFinish(t.Context())
				g.Expect(time.Since(began)).To(Equal(c.wait))
			})
		})
	}
}

func TestCancelledWorkLeavesTheQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, s := NewWithT(t), newSlots(1)
		g.Expect(s.take(t.Context())).To(Succeed())
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		g.Expect(s.take(ctx)).To(MatchError(context.DeadlineExceeded))

		began := time.Now()
		s.letWorkFinish(t.Context())
		g.Expect(time.Since(began)).To(Equal(activePatience))
	})
}
