package engine

import (
	"context"
	"errors"
	"time"

	"github.com/go-logr/logr"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/discovery"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/redact"
)

type failure struct{ reason, message string }

// conclude sets a run's state from the outcome of an attempt. It returns the
// reason if that failed, and whether the run is to make no other.
func (e *Engine) conclude(ctx context.Context, r *run, err error) (reason string, final bool) {
	if ctx.Err() == nil {
		e.detector.Sweep()
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if ctx.Err() != nil {
		return "", true
	}
	e.setHold(r, hold{})
	if err != nil {
		failed := failure{reasonFor(err, r.order), plan.Clip(redact.LocalPorts(err).Error(), plan.MaxMessage)}
		e.observer.Failed(failed.reason)
		e.setState(r, configv1.FeatureFailed, e.countFailure(r, failed))
		return failed.reason, e.hasGivenUp(r) && r.claims != nil
	}

	switch took := time.Since(r.began).Round(time.Millisecond).String(); {
	case !r.acted:
	case r.order.withdrawal != nil && r.order.withdrawal.Leave:
		e.logFor(r).Info("Released")
	case r.order.removesAll():
		e.logFor(r).Info("Removed", "duration", took)
	default:
		e.logFor(r).Info("Deployed", "duration", took)
		e.observer.Deployed(r.owner.Feature, time.Since(r.began))
	}
	if r.order.feature != nil && (r.acted || r.state != configv1.FeatureProvisioned) {
		if record := e.recordAt(r); record != nil && r.acted {
			record.Health = plan.Health{}
		}
		e.followHealth(r)
	}
	r.acted, r.preview.releases, r.preview.objects = false, nil, nil
	e.setState(r, configv1.FeatureProvisioned, failure{})
	e.noteDependencies(r)
	return "", false
}

func (e *Engine) setState(r *run, state configv1.FeatureStatus, failed failure) {
	// A check's message follows its objects, and would fill the log.
	if failed != r.failure && state == configv1.FeatureFailed && (failed.reason != plan.ReasonCheckFailed || r.failure.reason != failed.reason) {
		e.logFor(r).Error(errors.New(failed.message), "Failed", "reason", failed.reason)
	}
	// Not for a new message alone, or a run that is woken by this would wake itself.
	if state != r.state || failed.reason != r.failure.reason {
		e.changed.Notify()
	}
	r.state, r.failure = state, failed
	e.stirred.Notify()
}

func (e *Engine) logFor(r *run) logr.Logger {
	log := e.log.WithValues("profile", r.owner.Profile.String(), "feature", r.owner.Feature)
	if r.order.feature != nil {
		log = log.WithValues("revision", r.order.feature.Revision)
	}
	return log
}

func reasonFor(err error, order order) string {
	switch {
	case is[*conflictError](err):
		return plan.ReasonConflict
	case is[*deliveryError](err):
		return plan.ReasonDeliveryFailed
	case is[*discovery.UnavailableError](err):
		return plan.ReasonAPIUnavailable
	case order.removesAll():
		return plan.ReasonRemovalFailed
	default:
		return plan.ReasonDeployFailed
	}
}
