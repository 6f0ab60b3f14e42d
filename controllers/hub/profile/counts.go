package profile

import (
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/api/equality"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

// A profile's status costs the API server as much as several summaries, and more for each cluster that it lists.
// So while only its counts move, all profiles share a budget, in milliseconds, and each writes at most once in countInterval.
const (
	countInterval = 500 * time.Millisecond

	countCost           = 250
	countCostPerCluster = 8
)

func newCountBudget() *rate.Limiter {
	return rate.NewLimiter(1000, countCost+maxMatchingClusters*countCostPerCluster)
}

// costOfCounts is 0 for a status that a removal, or a person, may be waiting for.
func costOfCounts(before, after configv1.ProfileStatus) int {
	if _, news := badNews(before, after); news != "" {
		return 0
	}
	for _, condition := range []string{configv1.DriftedCondition, configv1.SourcesCurrentCondition} {
		if fleet.Condition(before.Conditions, condition).Status != fleet.Condition(after.Conditions, condition).Status {
			return 0
		}
	}
	if before.HeldContent != after.HeldContent || before.SuspensionReason != after.SuspensionReason ||
		!equality.Semantic.DeepEqual(before.HeldRemovals, after.HeldRemovals) ||
		!equality.Semantic.DeepEqual(before.RecentWithdrawals, after.RecentWithdrawals) {
		return 0
	}
	return countCost + len(after.MatchingClusters)*countCostPerCluster
}

// counts is when one profile may next write its counts.
type counts struct {
	written time.Time
	ticket  ticket
}

// wait is not positive if the counts may be written now.
func (c *counts) wait(budget *rate.Limiter, cost int, now time.Time) time.Duration {
	if rest := c.written.Add(countInterval).Sub(now); rest > 0 || cost == 0 {
		return rest
	}
	return c.ticket.wait(budget, cost, now)
}

// wrote is told of every write of status.
func (c *counts) wrote(now time.Time) {
	c.written = now
	c.ticket.wrote(now)
}
