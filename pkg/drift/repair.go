package drift

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/cache"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/health"
	"capstan.dev/capstan/pkg/redact"
)

const (
	// After freeRepairs with less than calm between them, it is a fight, and each repair waits twice as long as the last.
	freeRepairs    = 10
	calm           = time.Minute
	maxRepairDelay = 5 * time.Minute

	// unwatchedInterval is how often an object is read that has lost its label, and with it its watch.
	unwatchedInterval = time.Minute
)

// tracked is a Target and what is known about it.
type tracked struct {
	seenFinished atomic.Bool

	// mu is held for a whole check, and guards what changes below.
	mu sync.Mutex
	Target
	retired bool

	// manifest replaces Desired, which takes ten times the memory.
	manifest []byte

	// outstanding is drift that has not been repaired.
	outstanding *outstanding
	fight       fight
}

type outstanding struct {
	change
	hash  string
	since time.Time
}

func newTracked(target Target) (*tracked, error) {
	manifest, err := target.Desired.MarshalJSON()
	target.Desired = nil
	return &tracked{Target: target, manifest: manifest}, err
}

func (t *tracked) watchKey() watchKey {
	watched := watchKey{access: t.Access, resource: t.Resource.GroupVersionResource, selector: t.Selector}
	if t.Access.ByNamespace {
		watched.namespace = t.ID.Namespace
	}
	return watched
}

func (t *tracked) name() cache.ObjectName { return cache.NewObjectName(t.ID.Namespace, t.ID.Name) }

func (t *tracked) retire() {
	if t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.retired = true
	}
}

func (d *Detector) noteFinished(t *tracked, finished bool) {
	if finished && !t.Finished {
		t.Finished = true
		d.observer.Finished(t.Owner, t.ID)
	}
}

// check compares one object with its baseline and acts. It returns when to look again without an event.
func (d *Detector) check(ctx context.Context, t *tracked, seen *sighting) (again time.Duration, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.retired {
		return 0, nil
	}
	d.noteFinished(t, t.seenFinished.Load() || seen != nil && seen.finished)
	if seen != nil && seen.fingerprint == t.Fingerprint && t.outstanding == nil {
		return 0, nil
	}

	desired := &unstructured.Unstructured{}
	if err := desired.UnmarshalJSON(t.manifest); err != nil {
		return 0, err
	}
	live, err := t.Access.Objects.Get(ctx, t.Handle)
	if apierrors.IsForbidden(err) {
		return 0, d.failed(ctx, t, change{}, err) // It will not pass by itself, and the object is unprotected.
	}
	if err != nil {
		return 0, err // A failed read is no finding: it says nothing about the object.
	}
	// A watch that has yet to list may never see it.
	d.noteFinished(t, live != nil && health.IsFinished(live))
	switch {
	case live == nil && health.RunsToEnd(t.ID.GroupKind()) && (t.Finished || expires(desired)):
		return 0, nil
	case live != nil && live.GetDeletionTimestamp() != nil:
		return 0, nil // It is made again when the watch says that it is gone.
	}

	var hash string
	if live != nil {
		if hash = Baseline(desired, live, t.Options.Excluded); hash == t.Baseline {
			d.verified(t, desired, live)
			return 0, nil
		}
	}
	if t.outstanding == nil || t.outstanding.hash != hash {
		found, err := d.diagnose(ctx, t, desired, live)
		if err != nil {
			return 0, d.failed(ctx, t, change{}, err)
		}
		if live != nil && len(found.fields) == 0 {
			d.verified(t, desired, live)
			return 0, nil
		}
		since := d.clock.Now()
		if t.outstanding != nil {
			since = t.outstanding.since
		}
		t.outstanding = &outstanding{change: found, hash: hash, since: since}
	}
	return d.respond(ctx, t, desired, live, seen != nil)
}

// expires is true of a Job that the cluster deletes when it has ended, perhaps while nobody is watching.
func expires(job *unstructured.Unstructured) bool {
	_, found, _ := unstructured.NestedFieldNoCopy(job.Object, "spec", "ttlSecondsAfterFinished")
	return found
}

func (d *Detector) diagnose(ctx context.Context, t *tracked, desired, live *unstructured.Unstructured) (change, error) {
	if live == nil {
		return change{}, nil
	}
	// On the version that was read, or a write in between would show as drift.
	desired = desired.DeepCopy()
	desired.SetResourceVersion(live.GetResourceVersion())
	options := t.Options
	options.DryRun = true
	repaired, err := t.Access.Objects.Apply(ctx, t.Handle, desired, options)
	if err != nil {
		return change{}, err
	}
	return compare(live, repaired), nil
}

func (d *Detector) respond(ctx context.Context, t *tracked, desired, live *unstructured.Unstructured, watched bool) (time.Duration, error) {
	what := "it was changed"
	if live == nil {
		what = "it was deleted"
	}
	now := d.clock.Now()
	heldUntil, holdErr := holdOf(live)
	switch {
	case t.Leave:
		d.report(t, t.outstanding.change, configv1.DriftDetected, what+", and driftPolicy is Report")
		if !watched && live != nil {
			return unwatchedInterval, nil
		}
		return 0, nil
	case now.Before(heldUntil):
		d.report(t, t.outstanding.change, configv1.DriftHeld, what+", and repair is held until "+heldUntil.UTC().Format(time.RFC3339))
		return heldUntil.Sub(now), nil
	case holdErr != nil:
		// Someone is at work on it, and undoing that over a typo would be worse than waiting.
		d.report(t, t.outstanding.change, configv1.DriftHeld, what+", and repair is held: "+holdErr.Error())
		return 0, nil
	}
	if wait := t.fight.nextRepair(t.outstanding.since).Sub(now); wait > 0 {
		d.report(t, t.outstanding.change, configv1.DriftContested, what+" again after many repairs, so repair is backing off; add the field to driftExclusions to give it up")
		return wait, nil
	}

	repaired, err := t.repair(ctx, desired, live == nil)
	if err != nil {
		return 0, d.failed(ctx, t, t.outstanding.change, err)
	}
	t.fight.repaired(t.outstanding.since, now)
	d.report(t, t.outstanding.change, configv1.DriftRepaired, what+", and has been repaired")
	d.verified(t, desired, repaired)
	return 0, nil
}

func (t *tracked) repair(ctx context.Context, desired *unstructured.Unstructured, missing bool) (*unstructured.Unstructured, error) {
	if t.MayRepair != nil {
		if err := t.MayRepair(ctx); err != nil {
			return nil, err
		}
	}
	if missing && t.ID.Namespace != "" && !t.SkipNamespace {
		if err := t.Access.Objects.EnsureNamespace(ctx, t.ID.Namespace, nil); err != nil {
			return nil, err
		}
	}
	return t.Access.Objects.Apply(ctx, t.Handle, desired, t.Options)
}

func holdOf(live *unstructured.Unstructured) (time.Time, error) {
	if live == nil {
		return time.Time{}, nil
	}
	value, found := live.GetAnnotations()[capstanv1.HoldRepairAnnotation]
	if !found {
		return time.Time{}, nil
	}
	until, err := time.Parse(time.RFC3339, value)
	if err != nil {
		return time.Time{}, fmt.Errorf("annotation %s is %q, not a time such as 2030-01-02T15:04:05Z", capstanv1.HoldRepairAnnotation, value)
	}
	return until, nil
}

func (d *Detector) verified(t *tracked, desired, live *unstructured.Unstructured) {
	t.outstanding = nil
	t.Baseline, t.Fingerprint = Baseline(desired, live, t.Options.Excluded), Fingerprint(live)
	d.observer.Verified(t.Owner, live, t.Baseline)
}

func (d *Detector) failed(ctx context.Context, t *tracked, found change, err error) error {
	t.Fingerprint = ""
	if ctx.Err() == nil && !isTransient(err) {
		d.report(t, found, configv1.DriftRepairFailed, redact.Values(err, t.Confidential).Error())
	}
	return err
}

func isTransient(err error) bool {
	_, unreachable := errors.AsType[*url.Error](err)
	return unreachable || apierrors.IsConflict(err) || apierrors.IsTooManyRequests(err)
}

func (d *Detector) report(t *tracked, found change, state configv1.DriftState, message string) {
	d.observer.Drifted(t.Owner, configv1.ObjectDrift{
		Object: t.ID.String(), Fields: found.fields, Manager: found.manager,
		State: state, Message: message, Time: metav1.NewTime(d.clock.Now().Truncate(time.Second)),
	})
}

// fight counts the repairs of an object that has not stayed right for long since the first.
type fight struct {
	repairs int
	last    time.Time
}

// nextRepair returns the earliest time to repair drift that appeared at since.
func (f fight) nextRepair(since time.Time) time.Time {
	if f.repairs < freeRepairs || since.Sub(f.last) >= calm {
		return time.Time{}
	}
	return f.last.Add(min(time.Second<<min(f.repairs-freeRepairs+1, 16), maxRepairDelay))
}

func (f *fight) repaired(since, now time.Time) {
	if since.Sub(f.last) >= calm {
		f.repairs = 0
	}
	f.repairs, f.last = f.repairs+1, now
}
