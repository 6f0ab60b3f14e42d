// Package reload restarts a workload when a ConfigMap or Secret that it mounts changes.
//
// Each object is watched by name, so that no more rights are needed than to the objects themselves.
package reload

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"

	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/task"
)

const (
	// fieldManager is not the one that deploys, whose next apply would take the mark off again.
	fieldManager = "capstan-reloader"

	// settleDelay makes one restart of changes that come together, and none of one that is repaired at once.
	settleDelay = time.Second
)

// Keeper is what following one workload needs from its caller.
type Keeper interface {
	// AwaitTurn waits for as long as nothing may be restarted. It returns false if ctx ends.
	AwaitTurn(ctx context.Context) bool

	// MayRestart is asked before each restart, and returns why there must be none.
	MayRestart(ctx context.Context) error

	// Baseline returns what was last passed to Advance, also before a restart of the program.
	Baseline() Baseline

	// Advance is given a new baseline, and the mounts for which the workload has been restarted.
	Advance(baseline Baseline, restartedFor []string)

	// Hindered is told why the workload cannot be followed, and nil when it can.
	Hindered(err error)
}

// Follow restarts a workload whenever that is due, until ctx ends. The workload need not exist yet.
func Follow(ctx context.Context, client dynamic.Interface, workload inventory.ID, keeper Keeper) {
	f := &follower{client: client, workload: workload, keeper: keeper}
	for delays := task.Delays(settleDelay, time.Minute); keeper.AwaitTurn(ctx); {
		switch existed, err := f.pass(ctx); {
		case ctx.Err() != nil:
		case err != nil:
			keeper.Hindered(err)
			task.Pause(ctx, delays.Step())
		case existed:
			delays = task.Delays(settleDelay, time.Minute)
			task.Pause(ctx, settleDelay)
		default:
			// It has just been created, and what changes before it is first seen restarts nothing.
			task.Pause(ctx, settleDelay/20)
		}
	}
}

type follower struct {
	client   dynamic.Interface
	workload inventory.ID
	keeper   Keeper
}

// pass brings the workload up to date, and returns when anything that it read has changed.
func (f *follower) pass(ctx context.Context) (existed bool, _ error) {
	var watching sync.WaitGroup
	defer watching.Wait()
	watchCtx, stale := context.WithCancel(ctx)
	defer stale()

	read := func(endpoint dynamic.ResourceInterface, name string, essence func(*unstructured.Unstructured) string) (*unstructured.Unstructured, error) {
		live, watcher, err := open(ctx, endpoint, name)
		if err == nil {
			watching.Go(func() {
				defer stale()
				defer watcher.Stop()
				awaitChange(watchCtx, watcher, live, essence)
			})
		}
		return live, err
	}

	workload, err := read(f.workloads(), f.workload.Name, mountsDigest)
	if err != nil {
		return false, err
	}
	if workload != nil {
		mounts, err := mountsOf(workload)
		if err != nil {
			return false, err
		}
		seen := make([]sighting, len(mounts))
		for i, m := range mounts {
			endpoint := f.client.Resource(schema.GroupVersionResource{Version: "v1", Resource: m.resource}).Namespace(f.workload.Namespace)
			seen[i].mount = m
			if seen[i].live, err = read(endpoint, m.name, dataDigest); err != nil {
				return false, err
			}
		}
		if err := f.restartIfDue(ctx, workload, seen); err != nil {
			return false, err
		}
	}
	f.keeper.Hindered(nil)
	<-watchCtx.Done()
	return workload != nil, nil
}

func (f *follower) workloads() dynamic.ResourceInterface {
	resource, _ := meta.UnsafeGuessKindToResource(f.workload.GroupKind().WithVersion("v1"))
	return f.client.Resource(resource).Namespace(f.workload.Namespace)
}

func (f *follower) restartIfDue(ctx context.Context, workload *unstructured.Unstructured, seen []sighting) error {
	baseline := f.keeper.Baseline()
	next, changed := baseline.advance(workload, seen)
	if len(changed) > 0 {
		if err := f.keeper.MayRestart(ctx); err != nil {
			return err
		}
		patch := fmt.Appendf(nil, `{"metadata":{"uid":%q},"spec":{"template":{"metadata":{"annotations":{%q:%q}}}}}`, workload.GetUID(), Annotation, markFor(seen))
		if _, err := f.workloads().Patch(ctx, f.workload.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager}); err != nil {
			return fmt.Errorf("restarting it: %w", err)
		}
	}
	if !maps.Equal(baseline, next) {
		f.keeper.Advance(next, changed)
	}
	return nil
}

// open returns an object, or nil if there is none, and a watch of all that happens to it from then on.
func open(ctx context.Context, endpoint dynamic.ResourceInterface, name string) (live *unstructured.Unstructured, _ watch.Interface, _ error) {
	options := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()}
	list, err := endpoint.List(ctx, options)
	if err != nil {
		return nil, nil, err
	}
	if len(list.Items) > 0 {
		live = &list.Items[0]
	}
	options.ResourceVersion = list.GetResourceVersion()
	watcher, err := endpoint.Watch(ctx, options)
	return live, watcher, err
}

// awaitChange returns when an object's essence is no longer that of the one that was read, or the watch has ended.
func awaitChange(ctx context.Context, watcher watch.Interface, read *unstructured.Unstructured, essence func(*unstructured.Unstructured) string) {
	var known string
	if read != nil {
		known = essence(read)
	}
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-watcher.ResultChan():
			live, ok := event.Object.(*unstructured.Unstructured)
			if !ok || event.Type != watch.Modified || essence(live) != known {
				return
			}
		}
	}
}

// mountsDigest is all of a workload that matters here. Its status changes all the time.
func mountsDigest(workload *unstructured.Unstructured) string {
	return fmt.Sprint(mountsOf(workload))
}
