package health

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"

	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/task"
)

// rewatchDelay paces a wait whose watch broke.
const rewatchDelay = time.Second

// Await returns once every object has reached the goal, or with what is still
// lacking when ctx ends. It tells progress what is awaited each time that changes.
func Await(ctx context.Context, client *apply.Client, objects []apply.Handle, goal Goal, progress func(awaited []string)) error {
	var mu sync.Mutex
	lacking := make([]string, len(objects))
	awaited := func() []string {
		return slices.DeleteFunc(slices.Clone(lacking), func(s string) bool { return s == "" })
	}

	group, groupCtx := errgroup.WithContext(ctx)
	for i, object := range objects {
		note := func(lack string) {
			if lack != "" {
				lack = object.ID.String() + ": " + lack
			}
			mu.Lock()
			defer mu.Unlock()
			if lacking[i] != lack {
				lacking[i] = lack
				progress(awaited())
			}
		}
		group.Go(func() error {
			if err := follow(groupCtx, client, object, goal, note); err != nil {
				return fmt.Errorf("%s: %w", object.ID, err)
			}
			return nil
		})
	}
	err := group.Wait()
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("%w waiting for %s", context.Cause(ctx), strings.Join(awaited(), "; "))
	}
	return err
}

func follow(ctx context.Context, client *apply.Client, object apply.Handle, goal Goal, note func(lack string)) error {
	var failure error
	settled := func(live *unstructured.Unstructured) bool {
		var lack string
		lack, failure = goal(live)
		note(lack)
		return lack == "" || failure != nil
	}
	for {
		live, err := client.Get(ctx, object)
		if err == nil && (settled(live) || watchUntil(ctx, client, object, settled)) {
			return failure
		}
		if err != nil && ctx.Err() == nil {
			note(err.Error())
		}
		if !task.Pause(ctx, rewatchDelay) {
			return ctx.Err()
		}
	}
}

// watchUntil follows an object until it is settled. It returns false if the watch ends first.
func watchUntil(ctx context.Context, client *apply.Client, object apply.Handle, settled func(*unstructured.Unstructured) bool) bool {
	options := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", object.ID.Name).String()}
	watcher, err := client.Endpoint(object).Watch(ctx, options)
	if err != nil {
		return false
	}
	defer watcher.Stop()
	// A deletion between the read and the watch would send no event.
	if live, err := client.Get(ctx, object); err != nil || settled(live) {
		return err == nil
	}
	for event := range watcher.ResultChan() {
		live, ok := event.Object.(*unstructured.Unstructured)
		if !ok || event.Type == watch.Error {
			return false
		}
		if event.Type == watch.Deleted {
			live = nil
		}
		if settled(live) {
			return true
		}
	}
	return false
}
