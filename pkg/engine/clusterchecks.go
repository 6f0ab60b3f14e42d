package engine

import (
	"context"
	"time"

	"capstan.dev/capstan/pkg/check"
	"capstan.dev/capstan/pkg/plan"
)

// livenessGrace is how long liveness checks that were passing must fail before
// that is reported. A cluster that goes down is replaced in its sets, which a blip must not cause.
const livenessGrace = 10 * time.Second

// clusterChecks is the state of the cluster's own checks. Engine.mu guards it.
type clusterChecks struct {
	// all and readiness are the digests of those in the Plan.
	all, readiness string
	stop           context.CancelFunc

	verdict plan.ClusterVerdict
}

func (c *clusterChecks) arePending() bool { return c.verdict.Checks != c.all }

// clusterIsReady reports whether the readiness checks, as they are now written, have ever passed.
func (e *Engine) clusterIsReady() bool {
	return e.clusterChecks.readiness == "" || e.clusterChecks.readiness == e.inventory.Readiness
}

// followClusterChecks runs a Plan's checks in place of any others. The engine must be locked.
func (e *Engine) followClusterChecks(checks plan.ClusterChecks) {
	digest := checks.Digest()
	if digest == e.clusterChecks.all {
		return
	}
	if e.clusterChecks.stop != nil {
		e.clusterChecks.stop()
	}
	ctx, stop := context.WithCancel(e.lifetime)
	e.clusterChecks = clusterChecks{all: digest, readiness: plan.ClusterChecks{Readiness: checks.Readiness}.Digest(), stop: stop}
	if digest != "" {
		e.tasks.Go(func() {
			if e.awaitReadiness(ctx, checks) {
				e.followLiveness(ctx, checks)
			}
		})
	}
}

// awaitReadiness returns false if ctx ends first.
func (e *Engine) awaitReadiness(ctx context.Context, checks plan.ClusterChecks) (ready bool) {
	if e.locked(func() { ready = e.clusterIsReady() }); ready {
		return true
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for findings := range e.checks.Follow(ctx, e.as(plan.Identity{}).dynamic, check.OfCluster("readinessChecks", checks.Readiness)) {
		if ready = ready || len(findings) == 0; ready {
			stop()
		} else {
			e.setVerdict(plan.ClusterVerdict{Checks: checks.Digest(), Readiness: findings.String()})
		}
	}
	if ready {
		e.locked(func() {
			e.inventory.Readiness = plan.ClusterChecks{Readiness: checks.Readiness}.Digest()
			e.edited()
		})
	}
	return ready
}

func (e *Engine) followLiveness(ctx context.Context, checks plan.ClusterChecks) {
	results := e.checks.Follow(ctx, e.as(plan.Identity{}).dynamic, check.OfCluster("livenessChecks", checks.Liveness))
	verdict, live := plan.ClusterVerdict{Checks: checks.Digest()}, false
	var graceEnds <-chan time.Time
	for {
		select {
		case findings, open := <-results:
			if !open {
				return
			}
			if verdict.Liveness = findings.String(); len(findings) == 0 {
				live, graceEnds = true, nil
			} else if live {
				if graceEnds == nil {
					graceEnds = time.After(livenessGrace)
				}
				continue
			}
		case <-graceEnds:
			live, graceEnds = false, nil
		}
		e.setVerdict(verdict)
	}
}

func (e *Engine) setVerdict(verdict plan.ClusterVerdict) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if verdict.Checks == e.clusterChecks.all {
		e.clusterChecks.verdict = verdict
		e.stirred.Notify()
	}
}
