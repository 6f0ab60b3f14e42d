package engine

import (
	"time"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
)

// Observer is told what an engine does. It is called under the engine's lock, so it must neither block nor call back.
type Observer interface {
	// Deployed follows an attempt that changed the cluster and succeeded.
	Deployed(feature configv1.FeatureID, took time.Duration)
	// Failed follows each attempt that failed.
	Failed(reason string)
	Drifted(state configv1.DriftState)
}

type unobserved struct{}

func (unobserved) Deployed(configv1.FeatureID, time.Duration) {}
func (unobserved) Failed(string)                              {}
func (unobserved) Drifted(configv1.DriftState)                {}

// Observe has the engine tell an observer from now on.
func (e *Engine) Observe(observer Observer) { e.locked(func() { e.observer = observer }) }

// Report returns how the cluster stands, whether or not the hub can be told.
func (e *Engine) Report() *plan.Report {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.compose()
}
