package engine

import (
	"fmt"

	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

// failuresOf returns the failed attempts in a row at a run's hash, if it limits them.
func (e *Engine) failuresOf(r *run) inventory.Failures {
	if record := e.recordAt(r); record != nil && r.order.feature != nil && record.Failures.Hash == r.order.feature.Hash {
		return record.Failures
	}
	return inventory.Failures{}
}

func (e *Engine) hasGivenUp(r *run) bool {
	return r.order.maxFailures() > 0 && e.failuresOf(r).Count >= r.order.maxFailures()
}

// countFailure records a failed attempt, and returns the failure as status is to show it.
// A conflict or an absent hub is another's doing, and costs nothing to wait out, so neither counts.
func (e *Engine) countFailure(r *run, failed failure) failure {
	limit := r.order.maxFailures()
	if limit == 0 || failed.reason == plan.ReasonConflict || failed.reason == plan.ReasonDeliveryFailed {
		return failed
	}
	record := e.inventory.Record(r.owner)
	if record.Complete && record.Feature.Hash == r.order.feature.Hash {
		return failed // It is deployed, and only watching it has failed.
	}
	count := min(e.failuresOf(r).Count+1, limit)
	if count == limit {
		failed.message = plan.Clip(fmt.Sprintf("%s; no more attempts until an input changes: maxConsecutiveFailures is %d", failed.message, limit), plan.MaxMessage)
	}
	record.Failures = inventory.Failures{Hash: r.order.feature.Hash, Count: count, Reason: failed.reason, Message: failed.message}
	e.edited()
	return failed
}
