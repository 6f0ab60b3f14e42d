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

// IsDue reports whether Follow has yet to restart a workload for what it mounts now. It only reads.
func IsDue(ctx context.Context, client dynamic.Interface, id inventory.ID, baseline Baseline) (bool, error) {
	if len(baseline) == 0 {
		return false, nil
	}
	f := &follower{client: client, workload: id}
	workload, seen, err := f.look(func(endpoint dynamic.ResourceInterface, name string, _ essence) (*unstructured.Unstructured, error) {
		live, _, err := find(ctx, endpoint, name)
		return live, err
	})
	if workload == nil {
		return false, err
	}
	_, changed := baseline.advance(workload, seen)
	return len(changed) > 0, nil
}

// essence returns the part of an object whose change matters.
type essence func(*unstructured.Unstructured) string

// reader returns an object, or nil if there is none.
type reader func(endpoint dynamic.ResourceInterface, name string, essence essence) (*unstructured.Unstructured, error)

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

	read := func(endpoint dynamic.ResourceInterface, name string, essence essence) (*unstructured.Unstructured, error) {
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

	workload, seen, err := f.look(read)
	if workload != nil {
		err = f.restartIfDue(ctx, workload, seen)
	}
	if err != nil {
		return false, err
	}
	f.keeper.Hindered(nil)
	<-watchCtx.Done()
	return workload != nil, nil
}

// look returns the workload, or nil, and its mounts.
func (f *follower) look(read reader) (*unstructured.Unstructured, []sighting, error) {
	workload, err := read(f.workloads(), f.workload.Name, mountsDigest)
	if workload == nil || err != nil {
		return nil, nil, err
	}
	mounts, err := mountsOf(workload)
	if err != nil {
		return nil, nil, err
	}
	seen := make([]sighting, len(mounts))
	for i, m := range mounts {
		endpoint := f.client.Resource(schema.GroupVersionResource{Version: "v1", Resource: m.resource}).Namespace(f.workload.Namespace)
		seen[i].mount = m
		if seen[i].live, err = read(endpoint, m.name, dataDigest); err != nil {
			return nil, nil, err
		}
	}
	return workload, seen, nil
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

// find returns an object, or nil if there is none, and the options for a watch of it from then on.
func find(ctx context.Context, endpoint dynamic.ResourceInterface, name string) (live *unstructured.Unstructured, _ metav1.ListOptions, _ error) {
	options := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()}
	list, err := endpoint.List(ctx, options)
	if err != nil {
		return nil, options, err
	}
	if len(list.Items) > 0 {
		live = &list.Items[0]
	}
	options.ResourceVersion = list.GetResourceVersion()
	return live, options, nil
}

// open is find with that watch.
func open(ctx context.Context, endpoint dynamic.ResourceInterface, name string) (*unstructured.Unstructured, watch.Interface, error) {
	live, options, err := find(ctx, endpoint, name)
	if err != nil {
		return nil, nil, err
	}
	watcher, err := endpoint.Watch(ctx, options)
	return live, watcher, err
}

// awaitChange returns when an object's essence is no longer that of the one that was read, or the watch has ended.
func awaitChange(ctx context.Context, watcher watch.Interface, read *unstructured.Unstructured, essence essence) {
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
