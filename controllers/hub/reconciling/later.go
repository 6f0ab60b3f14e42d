package reconciling

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// After returns a manager whose controllers start, in the leader, only once await has returned.
func After(mgr manager.Manager, await func(context.Context)) manager.Manager {
	return later{Manager: mgr, await: await}
}

type later struct {
	manager.Manager
	await func(context.Context)
}

func (l later) Add(runnable manager.Runnable) error {
	return l.Manager.Add(manager.RunnableFunc(func(ctx context.Context) error {
		if l.await(ctx); ctx.Err() != nil {
			return nil //nolint:nilerr // The manager is stopping, which is no failure.
		}
		return runnable.Start(ctx)
	}))
}
