package engine

import "capstan.dev/capstan/pkg/plan"

// mayFollow reports whether a Plan may be acted on without an operator's confirmation.
func (e *Engine) mayFollow(next *plan.Plan) bool { return next.Follows(e.inventory.Position) }
