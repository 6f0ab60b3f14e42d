package reconciling

import (
	"context"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// After returns a manager whose controllers start, in the leader, together once await has returned.
func After(mgr manager.Manager, await func(context.Context)) manager.Manager {
	var once sync.Once
	return later{Manager: mgr, await: func(ctx context.Context) { once.Do(func() { await(ctx) }) }}
}

type later struct {
	manager.Manager
	await func(context.Context)
}

func (l later) Add(runnable manager.Runnable) error {
	return l.Manager.Add(manager.RunnableFunc(func(ctx context.Context) error {
		l.await(ctx)
		return runnable.Start(ctx)
	}))
}
