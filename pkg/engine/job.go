package engine

import (
	"context"
	"errors"
	"fmt"

	"capstan.dev/capstan/pkg/inventory"
)

// uninstallDigest stands for the part of a job that uninstalls.
const uninstallDigest = "uninstall"

// job is the one Helm action that runs on a release. It outlives the run that
// began it, so that an edit to one chart of a profile does not fail another's wait.
type job struct {
	digest    string
	retrigger string
	worker    *worker
	cancel    context.CancelCauseFunc
	done      chan struct{}
	err       error

	// interrupted is guarded by Engine.mu.
	interrupted bool
}

func (j *job) interrupt() {
	j.interrupted = true
	j.cancel(errSuperseded)
}

// releaseAction is the work of a job.
type releaseAction func(context.Context, *releaseHost) error

// runJob returns the outcome of the job with this digest and the run's rights, which it
// starts unless it is under way. Any other job on the release is interrupted, and ends first.
func (e *Engine) runJob(ctx context.Context, r *run, id inventory.ID, digest string, act releaseAction) error {
	e.mu.Lock()
	if ctx.Err() != nil || e.inventory.Items(r.owner)[id] == nil {
		e.mu.Unlock()
		return errors.Join(context.Cause(ctx), errors.New("the release has been handed over"))
	}
	identity, retrigger := e.identityOf(r), ""
	if r.order.feature != nil && digest != uninstallDigest {
		retrigger = r.order.feature.Settings.Retrigger
	}
	j := e.jobs[id]
	if j == nil || j.interrupted || j.digest != digest || j.retrigger != retrigger || j.worker.identity != identity {
		j = &job{digest: digest, retrigger: retrigger, worker: &worker{Engine: e, identity: identity}}
		e.startJob(id, j, act)
	}
	j.worker.owner = r.owner
	e.mu.Unlock()

	select {
	case <-j.done:
		return j.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (e *Engine) startJob(id inventory.ID, j *job, act releaseAction) {
	ctx, cancel := context.WithCancelCause(e.lifetime)
	j.cancel, j.done = cancel, make(chan struct{})
	previous := e.jobs[id]
	if previous != nil {
		previous.interrupt()
	}
	e.jobs[id] = j
	e.tasks.Go(func() {
		defer close(j.done)
		defer cancel(nil)
		if previous != nil {
			<-previous.done
		}
		j.err = j.worker.work(ctx, func() (err error) {
			defer func() {
				if cause := recover(); cause != nil {
					err = fmt.Errorf("the Helm action panicked: %v", cause)
				}
			}()
			host, err := j.worker.hostFor(ctx, id)
			if err != nil {
				return err
			}
			return act(ctx, host)
		})
		e.locked(func() {
			if e.jobs[id] == j {
				delete(e.jobs, id)
			}
		})
	})
}
