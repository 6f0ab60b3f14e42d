package engine

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/drift"
	"capstan.dev/capstan/pkg/inventory"
)

// uninstallDigest stands for the part of a job that uninstalls.
const uninstallDigest = "uninstall"

// job is the one Helm action that runs on a release. It outlives the run that
// began it, so that an edit to one chart of a profile does not fail another's wait.
type job struct {
	digest string
	worker *worker
	cancel context.CancelCauseFunc
	done   chan struct{}
	err    error

	// interrupted is guarded by Engine.mu.
	interrupted bool
}

func (j *job) interrupt() {
	j.interrupted = true
	j.cancel(errSuperseded)
}

// runJob returns the outcome of the job with this digest, which it starts unless
// it is under way. Any other job on the release is interrupted, and ends first.
func (e *Engine) runJob(ctx context.Context, r *run, id inventory.ID, digest string, act func(context.Context, *worker) error) error {
	e.mu.Lock()
	if ctx.Err() != nil || e.inventory.Items(r.owner)[id] == nil {
		e.mu.Unlock()
		return errors.Join(context.Cause(ctx), errors.New("the release has been handed over"))
	}
	j := e.jobs[id]
	if j == nil || j.digest != digest || j.interrupted {
		j = e.startJob(id, digest, act)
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

func (e *Engine) startJob(id inventory.ID, digest string, act func(context.Context, *worker) error) *job {
	ctx, cancel := context.WithCancelCause(e.lifetime)
	previous, j := e.jobs[id], &job{digest: digest, worker: &worker{Engine: e}, cancel: cancel, done: make(chan struct{})}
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
			return act(ctx, j.worker)
		})
		e.locked(func() {
			if e.jobs[id] == j {
				delete(e.jobs, id)
			}
		})
	})
	return j
}

// releaseHost is the engine as a Helm action sees it.
type releaseHost struct {
	*worker
	id         inventory.ID
	exclusions drift.Exclusions
}

func (h *releaseHost) editRelease(edit func(*inventory.Item)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if item, _ := h.inventory.Release(h.id); item != nil {
		edit(item)
		h.edited()
	}
}

func (h *releaseHost) Excluded(object *unstructured.Unstructured) []string {
	return h.exclusions.For(object)
}

// Own needs no write: Helm has stored the revision, from which a later action learns the same.
func (h *releaseHost) Own(objects []apply.Handle) {
	h.editRelease(func(release *inventory.Item) {
		listed := release.Release.Objects
		for i, object := range objects {
			if listed[object.ID] == nil {
				listed[object.ID] = &inventory.Item{}
			}
			listed[object.ID].Position, listed[object.ID].Version = i, object.Resource.Version
		}
	})
}

func (h *releaseHost) Written(desired, live *unstructured.Unstructured) {
	apply.Normalize(desired)
	id, baseline := inventory.IDOf(live), drift.Baseline(desired, live, h.Excluded(desired))
	h.editItem(shelf{release: &h.id}, id, func(item *inventory.Item) {
		item.Finished = item.Finished && item.UID == live.GetUID()
		item.UID, item.Baseline = live.GetUID(), baseline
		h.clearFinding(h.owner, id)
	})
}

func (h *releaseHost) Prune(ctx context.Context, keep func(inventory.ID) bool, await bool) error {
	return h.removeObjects(ctx, shelf{release: &h.id}, keep, await)
}
