package drift

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/inventory"
)

const workers = 4

// Access is the cluster as a target's owner may use it. Targets with equal ones share their watches.
type Access struct {
	Dynamic dynamic.Interface
	Objects *apply.Client

	// ByNamespace has each namespace watched apart, for an owner who may not see them all.
	ByNamespace bool
}

// Target is an object to keep as it was deployed.
type Target struct {
	apply.Handle
	Owner  inventory.Owner
	Access Access

	// MayRepair, if set, is asked before each repair.
	MayRepair func(context.Context) error

	// SkipNamespace keeps a repair from creating the object's namespace.
	SkipNamespace bool

	// Selector is a label selector that the object matches.
	Selector string

	Desired *unstructured.Unstructured
	Options apply.Options

	// Confidential values are masked in errors.
	Confidential []string

	// Leave has drift reported and not repaired.
	Leave bool

	Baseline string
	Finished bool

	// Fingerprint is that of the server's answer to a write just made, if any. It saves a read.
	Fingerprint string
}

// Observer is told what the Detector finds. It must not call the Detector.
type Observer interface {
	// AwaitTurn holds up each check for as long as none may be made. It returns false if ctx ends.
	AwaitTurn(ctx context.Context) bool

	// Drifted reports drift and what was done about it.
	Drifted(owner inventory.Owner, finding configv1.ObjectDrift)

	// Verified reports an object that is as desired, with its baseline.
	Verified(owner inventory.Owner, live *unstructured.Unstructured, baseline string)

	// Finished reports a Job or Pod that has ended.
	Finished(owner inventory.Owner, id inventory.ID)
}

// Detector watches the targets of one cluster.
type Detector struct {
	observer Observer
	clock    clock.PassiveClock
	queue    workqueue.TypedRateLimitingInterface[key]

	mu      sync.Mutex
	targets map[key]*tracked
	watches map[watchKey]*kindWatch
	stopped bool
	running sync.WaitGroup
}

// An object that is shared is a target once for each field manager.
type key struct {
	id      inventory.ID
	manager string
}

// NewDetector returns a Detector, which repairs while Run runs.
func NewDetector(observer Observer, clock clock.PassiveClock) *Detector {
	return &Detector{
		observer: observer, clock: clock,
		queue:   workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[key](100*time.Millisecond, 30*time.Second)),
		targets: map[key]*tracked{}, watches: map[watchKey]*kindWatch{},
	}
}

// Run checks and repairs until ctx ends.
func (d *Detector) Run(ctx context.Context) {
	for range workers {
		d.running.Go(func() {
			for d.checkNext(ctx) {
			}
		})
	}
	<-ctx.Done()
	d.queue.ShutDown()
	d.mu.Lock()
	d.stopped = true
	for _, watch := range d.watches {
		watch.stop()
	}
	d.mu.Unlock()
	d.running.Wait()
}

// Watch starts to keep a target, or replaces one.
func (d *Detector) Watch(target Target) error {
	k := key{target.ID, target.Options.Manager}
	if _, ignored := target.Desired.GetAnnotations()[configv1.DriftDetectionIgnoreAnnotation]; ignored {
		d.Forget(k.id, k.manager)
		return nil
	}
	t, err := newTracked(target)
	if err != nil {
		return err
	}

	d.mu.Lock()
	if d.stopped {
		d.mu.Unlock()
		return nil
	}
	replaced := d.remove(k)
	watch := d.watchOf(t.watchKey())
	d.targets[k] = t
	watch.targets[t.name()] = append(watch.targets[t.name()], k)
	d.mu.Unlock()

	replaced.retire()
	d.queue.Add(k)
	return nil
}

// Forget stops keeping an object. No repair of it is under way once it returns.
func (d *Detector) Forget(id inventory.ID, manager string) {
	d.mu.Lock()
	forgotten := d.remove(key{id, manager})
	d.mu.Unlock()
	forgotten.retire()
}

// Sweep ends the watches that no target needs. It is apart from Forget, since
// an object is forgotten for a moment whenever it is deployed.
func (d *Detector) Sweep() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for watched, watch := range d.watches {
		if len(watch.targets) == 0 {
			watch.stop()
			delete(d.watches, watched)
		}
	}
}

func (d *Detector) remove(k key) *tracked {
	t := d.targets[k]
	if t == nil {
		return nil
	}
	delete(d.targets, k)
	watch := d.watches[t.watchKey()]
	var others []key
	for _, other := range watch.targets[t.name()] {
		if other != k {
			others = append(others, other)
		}
	}
	if watch.targets[t.name()] = others; others == nil {
		delete(watch.targets, t.name())
	}
	return t
}

func (d *Detector) checkNext(ctx context.Context) bool {
	k, shutDown := d.queue.Get()
	if shutDown {
		return false
	}
	defer d.queue.Done(k)
	if !d.observer.AwaitTurn(ctx) {
		return false
	}

	d.mu.Lock()
	t := d.targets[k]
	var informer cache.SharedIndexInformer
	if t != nil {
		informer = d.watches[t.watchKey()].informer
	}
	d.mu.Unlock()
	if t == nil {
		d.queue.Forget(k)
		return true
	}

	item, _, _ := informer.GetStore().GetByKey(t.name().String())
	seen, _ := item.(*sighting)
	again, err := d.check(ctx, t, seen)
	switch {
	case err != nil, again == 0 && !informer.HasSynced():
		// Until the watch has listed, a deletion sends no event.
		d.queue.AddRateLimited(k)
	case again > 0:
		d.queue.AddAfter(k, again)
	default:
		d.queue.Forget(k)
	}
	return true
}
