package profile

import (
	"context"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/render"
)

// memory is what is kept of a profile between reconciles, only to spare work. One reconcile at a time uses it.
type memory struct {
	uid types.UID

	frozen   *frozen
	contents readings[frozenContent]
	outlines readings[render.Outline]

	// These are the writes that the cache has not been seen to have.
	profileWrite  *write
	summaryWrites []*write

	counts        counts
	edit          ticket
	lastDeparture time.Time

	// byStandingAlone is set between reconciles if the last one needed of each cluster only the verdict and what standsTheSame compares. Events read it too.
	byStandingAlone atomic.Bool
}

func (r *Reconciler) memoryOf(profile configv1.AnyProfile) *memory {
	r.mu.Lock()
	defer r.mu.Unlock()
	id := fleet.ProfileIDOf(profile)
	if mem := r.memories[id]; mem == nil || mem.uid != profile.GetUID() {
		mem.close()
		r.memories[id] = &memory{uid: profile.GetUID(), contents: readings[frozenContent]{}, outlines: readings[render.Outline]{}}
	}
	return r.memories[id]
}

func (r *Reconciler) goesByStandingAlone(id fleet.ProfileID) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.memories[id] != nil && r.memories[id].byStandingAlone.Load()
}

func (r *Reconciler) forget(id fleet.ProfileID) {
	r.Revisions.Forget(id)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.memories[id].close()
	delete(r.memories, id)
}

func (m *memory) close() {
	if m == nil {
		return
	}
	m.setFrozen(nil)
	m.contents.retain(nil)
	m.outlines.retain(nil)
}

func (m *memory) setFrozen(next *frozen) {
	if m.frozen != nil {
		m.frozen.reader.Close()
	}
	m.frozen = next
}

func (m *memory) contentIDs() (ids []string) {
	for _, reading := range m.contents {
		ids = append(ids, reading.value.id)
	}
	return ids
}

// write is one that the cache may not have seen yet.
type write struct {
	key client.ObjectKey
	at  time.Time

	// version is empty for a deletion.
	version string
}

func wrote(object client.Object) *write {
	return &write{key: client.ObjectKeyFromObject(object), at: time.Now(), version: object.GetResourceVersion()}
}

// shows reports whether a cached object, which is empty if there is none, has the write behind it.
func (w *write) shows(cached client.Object) bool {
	if w.version == "" {
		return cached.GetResourceVersion() == "" || cached.GetDeletionTimestamp() != nil
	}
	order, err := resourceversion.CompareResourceVersion(cached.GetResourceVersion(), w.version)
	return err == nil && order >= 0
}

// cacheLag returns how long to wait for the cache, or 0 if it has all that was written. That keeps a
// profile from being decided on as it was before its last decision, which could hand out a slot twice.
func (r *Reconciler) cacheLag(ctx context.Context, mem *memory, profile configv1.AnyProfile) (time.Duration, error) {
	if w := mem.profileWrite; w != nil {
		if behind, err := r.lacks(ctx, w, profile); behind || err != nil {
			return w.patience(), err
		}
		mem.profileWrite = nil
	}
	for ; len(mem.summaryWrites) > 0; mem.summaryWrites = mem.summaryWrites[1:] {
		w, cached := mem.summaryWrites[0], &configv1.ClusterSummary{}
		if err := r.Client.Get(ctx, w.key, cached, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
			return 0, err
		}
		if behind, err := r.lacks(ctx, w, cached); behind || err != nil {
			return w.patience(), err
		}
	}
	mem.summaryWrites = nil
	return 0, nil
}

// patience grows with a write's age, since the cache mostly has it within milliseconds.
func (w *write) patience() time.Duration {
	return min(max(time.Since(w.at)/4, 2*time.Millisecond), reconciling.MaxLag)
}

// lacks asks the API server about a write that is long in coming: someone may have undone it.
func (r *Reconciler) lacks(ctx context.Context, w *write, cached client.Object) (bool, error) {
	if w.shows(cached) {
		return false, nil
	}
	if time.Since(w.at) < reconciling.MaxLag {
		return true, nil
	}
	live := cached.DeepCopyObject().(client.Object)
	err := r.APIReader.Get(ctx, w.key, live)
	if apierrors.IsNotFound(err) {
		return cached.GetResourceVersion() != "", nil
	}
	return err != nil || live.GetResourceVersion() != cached.GetResourceVersion(), err
}
