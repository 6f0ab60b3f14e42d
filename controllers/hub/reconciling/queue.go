package reconciling

import (
	"context"
	"math/bits"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	// few is how many requests one event may cause and still be served first.
	few = 8

	// urgent is the priority of work that overtakes even that of other single events.
	urgent = 1

	// ordinary is the priority of a single event's work.
	ordinary = 0

	// background is the priority of work that nobody is waiting for, or that comes for the whole fleet at once.
	background = -8
)

// add queues the requests that one event causes. The more they are, the later they
// are served, so that a change to one cluster overtakes a change to all.
func add[R comparable](queue workqueue.TypedRateLimitingInterface[R], requests ...R) {
	var options priorityqueue.AddOpts
	if len(requests) > few {
		options.Priority = new(-bits.Len(uint(len(requests))))
	}
	queue.(priorityqueue.PriorityQueue[R]).AddWithOpts(options, requests...)
}

// AddFirst queues a request ahead of all others. Its retries inherit that, and so do requeues that do not go through InTurn.
// The caller must limit how often it does so.
func AddFirst[R comparable](queue workqueue.TypedRateLimitingInterface[R], request R) {
	queue.(priorityqueue.PriorityQueue[R]).AddWithOpts(priorityqueue.AddOpts{Priority: new(urgent)}, request)
}

// AddSoon queues a request as that of a single event, even at the start, when all other objects are queued in the background.
func AddSoon[R comparable](queue workqueue.TypedRateLimitingInterface[R], request R) {
	queue.(priorityqueue.PriorityQueue[R]).AddWithOpts(priorityqueue.AddOpts{Priority: new(ordinary)}, request)
}

// InTurn has a result's requeue wait its turn, however the request was queued.
func InTurn(result reconcile.Result) reconcile.Result {
	result.Priority = new(ordinary)
	return result
}

// AddLater queues requests in the background, after a delay. All events within the delay share one reconcile.
func AddLater[R comparable](queue workqueue.TypedRateLimitingInterface[R], delay time.Duration, requests ...R) {
	queue.(priorityqueue.PriorityQueue[R]).AddWithOpts(priorityqueue.AddOpts{After: delay, Priority: new(background)}, requests...)
}

// Enqueue is a handler that reconciles whatever an object maps to.
func Enqueue[R comparable](requests func(context.Context, client.Object) []R) handler.TypedEventHandler[client.Object, R] {
	return Handle(func(ctx context.Context, object client.Object, queue workqueue.TypedRateLimitingInterface[R]) {
		add(queue, requests(ctx, object)...)
	})
}

// Handle is a handler that is given each object that changes: as it was, and as it is.
func Handle[R comparable](changed func(context.Context, client.Object, workqueue.TypedRateLimitingInterface[R])) handler.TypedEventHandler[client.Object, R] {
	return handler.TypedFuncs[client.Object, R]{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, queue workqueue.TypedRateLimitingInterface[R]) {
			changed(ctx, e.Object, queue)
		},
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, queue workqueue.TypedRateLimitingInterface[R]) {
			changed(ctx, e.ObjectOld, queue)
			changed(ctx, e.ObjectNew, queue)
		},
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, queue workqueue.TypedRateLimitingInterface[R]) {
			changed(ctx, e.Object, queue)
		},
	}
}
