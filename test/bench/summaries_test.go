package bench

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/wire"
	"capstan.dev/capstan/pkg/broadcast"
	"capstan.dev/capstan/test/sandbox"
)

// census counts a hub's ClusterSummaries.
type census struct {
	total int
	// ready counts those that are ready at their latest generation.
	ready map[edition]int
}

// edition tells the states of a profile apart, by the values of its first chart.
type edition struct{ profile, values string }

// provisioned returns on how many clusters a profile of the workload is ready with a round's values.
func (c census) provisioned(profile, round int) int {
	return c.ready[edition{appName(profile), appValues(profile, round)}]
}

func noSummaries(c census) bool { return c.total == 0 }

// summaries keeps a census by watch.
type summaries struct {
	mu      sync.Mutex
	census  census
	changed broadcast.Signal
}

// standing is all that is kept of a summary, so that a hundred thousand fit.
type standing struct {
	metav1.PartialObjectMetadata
	edition edition
	ready   bool
}

// followSummaries watches until ctx ends.
func followSummaries(ctx context.Context, hub *sandbox.Cluster) (*summaries, error) {
	config := rest.CopyConfig(hub.Config)
	config.DisableCompression = true // That would count as the API server's work.
	watcher, err := wire.NewWatcher(config)
	if err != nil {
		return nil, err
	}
	watches, err := cache.New(config, cache.Options{
		Scheme: hub.Scheme(), DefaultTransform: standingOf, NewInformer: watcher.Serving(toolscache.NewSharedIndexInformer),
	})
	if err != nil {
		return nil, err
	}
	informer, err := watches.GetInformer(ctx, &configv1.ClusterSummary{})
	if err != nil {
		return nil, err
	}
	s := &summaries{census: census{ready: map[edition]int{}}}
	if _, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(added any) { s.replace(nil, added) },
		UpdateFunc: s.replace,
		DeleteFunc: func(deleted any) { s.replace(deleted, nil) },
	}); err != nil {
		return nil, err
	}
	go func() { _ = watches.Start(ctx) }() // It fails only if it was started before.
	if !watches.WaitForCacheSync(ctx) {
		return nil, errors.New("the summaries could not be listed")
	}
	return s, nil
}

func standingOf(object any) (any, error) {
	summary, ok := object.(*configv1.ClusterSummary)
	if !ok {
		return object, nil
	}
	kept := &standing{edition: edition{profile: summary.Spec.Profile.Name}}
	kept.Namespace, kept.Name, kept.ResourceVersion = summary.Namespace, summary.Name, summary.ResourceVersion
	if charts := summary.Spec.ClusterProfileSpec.HelmCharts; len(charts) > 0 {
		kept.edition.values = charts[0].Values
	}
	kept.ready = summary.Status.ObservedGeneration == summary.Generation && summary.Status.Revision == summary.Spec.Revision &&
		meta.IsStatusConditionTrue(summary.Status.Conditions, configv1.ReadyCondition)
	return kept, nil
}

func (s *summaries) replace(before, after any) {
	if missed, ok := before.(toolscache.DeletedFinalStateUnknown); ok {
		before = missed.Obj
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.census.add(before, -1)
	s.census.add(after, 1)
	s.changed.Notify()
}

func (c *census) add(object any, count int) {
	if summary, ok := object.(*standing); ok {
		c.total += count
		if summary.ready {
			c.ready[summary.edition] += count
		}
	}
}

// await returns as soon as done holds.
func (s *summaries) await(ctx context.Context, limit time.Duration, done func(census) bool) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for {
		s.mu.Lock()
		changed, reached, total := s.changed.Next(), done(s.census), s.census.total
		s.mu.Unlock()
		if reached {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return fmt.Errorf("waiting for %d summaries: %w", total, ctx.Err())
		}
	}
}
