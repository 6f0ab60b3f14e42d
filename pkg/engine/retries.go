package engine

import (
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

// retryDelay is the first delay after most failures.
const retryDelay = 250 * time.Millisecond

// retries spaces out a run's attempts. Each reason for failing has a delay of its own, which grows only by being
// waited out: a conflict is tried again at every change in the engine, and must not slow the retry of what follows it.
type retries struct {
	first, limit time.Duration
	delays       map[string]time.Duration
}

// newRetries is slower for Helm, where each retry runs hooks and makes a
// revision, and under a limit, which a passing fault must not use up at once.
func (r *run) newRetries() retries {
	if r.owner.Feature == configv1.FeatureHelm || r.order.maxFailures() > 0 {
		return retries{2 * time.Second, 3 * time.Minute, map[string]time.Duration{}}
	}
	return retries{retryDelay, 40 * time.Second, map[string]time.Duration{}}
}

func (r retries) delay(reason string) time.Duration {
	return wait.Jitter(max(r.delays[reason], r.first), 0.5)
}

func (r retries) waited(reason string) {
	r.delays[reason] = min(2*max(r.delays[reason], r.first), r.limit)
}
