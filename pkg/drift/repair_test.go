package drift

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestFightBacksOffAndEnds(t *testing.T) {
	g := NewWithT(t)
	var f fight
	now := time.Date(2030, 1, 2, 0, 0, 0, 0, time.UTC)
	// repair meets drift that appears after a pause, and returns how long the repair was put off.
	repair := func(pause time.Duration) time.Duration {
		since := now.Add(pause)
		delay := max(0, f.nextRepair(since).Sub(since))
		now = since.Add(delay)
		f.repaired(since, now)
		return delay
	}

	for range freeRepairs {
		g.Expect(repair(0)).To(BeZero())
	}
	for _, seconds := range []int{2, 4, 8, 16, 32, 64, 128, 256} {
		g.Expect(repair(0)).To(Equal(time.Duration(seconds) * time.Second))
	}
	for range 100 {
		g.Expect(repair(0)).To(Equal(maxRepairDelay), "our own wait is no calm")
	}

	g.Expect(repair(calm)).To(BeZero())
	g.Expect(repair(0)).To(BeZero())
}

func TestHoldOf(t *testing.T) {
	g := NewWithT(t)
	until := func(value string) (time.Time, error) {
		return holdOf(parsed(g, "metadata: {annotations: {capstan.dev/hold-repair-until: '"+value+"'}}"))
	}
	g.Expect(until("2030-01-02T03:00:00+02:00")).To(BeTemporally("==", time.Date(2030, 1, 2, 1, 0, 0, 0, time.UTC)))
	g.Expect(until("tomorrow")).Error().To(MatchError(ContainSubstring(`"tomorrow", not a time`)))
	g.Expect(holdOf(nil)).To(BeZero())
}
