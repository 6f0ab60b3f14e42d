package engine

import "context"

// gates is the engine's state for checks and health.
type gates struct{}

func newGates() gates { return gates{} }

// awaitClearance holds a run that has declared its claims until it may change the cluster.
func (e *Engine) awaitClearance(ctx context.Context, _ *run) error {
	e.awaitUnpaused(ctx)
	return context.Cause(ctx)
}

// awaitRemoved holds a run that has removed all until its record may be forgotten.
func (e *Engine) awaitRemoved(ctx context.Context, _ *run) error { return context.Cause(ctx) }

// followClusterChecks runs the cluster's own checks.
func (e *Engine) followClusterChecks(context.Context) {}
