package reconciling

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// syncTimeout replaces a default of two minutes, which a hub with 100,000 summaries comes close to.
const syncTimeout = 15 * time.Minute

// NewController begins a controller whose requests are of type R.
func NewController[R comparable](mgr manager.Manager, name string, workers int) *builder.TypedBuilder[R] {
	log := deferValues(mgr.GetLogger().WithValues("controller", name))
	return builder.TypedControllerManagedBy[R](mgr).Named(name).
		WithOptions(controller.TypedOptions[R]{MaxConcurrentReconciles: workers, CacheSyncTimeout: syncTimeout}).
		WithLogConstructor(func(request *R) logr.Logger {
			if request == nil {
				return log.V(1) // The framework's own account of starting up.
			}
			return log.WithValues("object", fmt.Sprint(*request))
		})
}

// Quiet retries a reconciler's errors with backoff, and logs one when it changes rather than on each try.
func Quiet[R comparable](inner reconcile.TypedReconciler[R]) reconcile.TypedReconciler[R] {
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[R](10*time.Millisecond, 15*time.Second)
	var lastErrors sync.Map
	return reconcile.TypedFunc[R](func(ctx context.Context, request R) (reconcile.Result, error) {
		result, err := inner.Reconcile(ctx, request)
		if err == nil {
			backoff.Forget(request)
			lastErrors.Delete(request)
			return result, nil
		}
		// A conflict only says that the cache was behind.
		if last, _ := lastErrors.Swap(request, err.Error()); last != err.Error() && !apierrors.IsConflict(err) && ctx.Err() == nil {
			logr.FromContextOrDiscard(ctx).Error(err, "Retrying")
		}
		return reconcile.Result{RequeueAfter: backoff.When(request)}, nil
	})
}
