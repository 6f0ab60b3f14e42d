// Package reconciling holds what the hub's controllers need beyond controller-runtime.
package reconciling

import (
	"context"
	"sync/atomic"
	"time"

	"k8s.io/client-go/util/workqueue"
)

// Trigger is a source through which other code wakes a controller. Its zero value is ready.
type Trigger[R comparable] struct {
	queue atomic.Pointer[workqueue.TypedRateLimitingInterface[R]]
}

// Start implements source.TypedSource.
func (t *Trigger[R]) Start(_ context.Context, queue workqueue.TypedRateLimitingInterface[R]) error {
	t.queue.Store(&queue)
	return nil
}

// Wake asks for a reconcile. Before the controller starts it does nothing, since all is reconciled then.
func (t *Trigger[R]) Wake(request R) { t.WakeAll([]R{request}) }

// WakeAll is Wake for all that one event concerns.
func (t *Trigger[R]) WakeAll(requests []R) {
	if queue := t.queue.Load(); queue != nil {
		add(*queue, requests...)
	}
}

// WakeLater is WakeAll in the background, after a delay.
func (t *Trigger[R]) WakeLater(delay time.Duration, requests ...R) {
	if queue := t.queue.Load(); queue != nil {
		AddLater(*queue, delay, requests...)
	}
}

func (t *Trigger[R]) String() string { return "trigger" }
