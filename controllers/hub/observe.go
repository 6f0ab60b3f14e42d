package hub

import (
	"context"
	"errors"
	"fmt"

	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/metrics"
	"capstan.dev/capstan/pkg/presence"
)

// addObservers has the replica that leads say so, to capstanctl and to Prometheus.
func addObservers(mgr manager.Manager, options Options) error {
	return errors.Join(
		mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
			presence.Announce(log.IntoContext(ctx, mgr.GetLogger()), mgr.GetClient(), options.Version)
			return nil
		})),
		mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
			if err := countFleet(ctx, mgr.GetCache(), options.Metrics); err != nil && ctx.Err() == nil {
				return fmt.Errorf("counting the fleet for its metrics: %w", err)
			}
			return nil
		})),
	)
}

func countFleet(ctx context.Context, informers cache.Informers, counts *metrics.Hub) error {
	var counted []toolscache.InformerSynced
	for _, kind := range []client.Object{&capstanv1.ClusterAgent{}, &configv1.ClusterProfile{}, &configv1.Profile{}, &configv1.ClusterSummary{}} {
		informer, err := informers.GetInformer(ctx, kind)
		if err != nil {
			return err
		}
		registration, err := informer.AddEventHandler(counts)
		if err != nil {
			return err
		}
		counted = append(counted, registration.HasSynced)
	}
	if toolscache.WaitForCacheSync(ctx.Done(), counted...) {
		counts.Lead()
	}
	return nil
}
