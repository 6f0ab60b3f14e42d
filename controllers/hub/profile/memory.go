package profile

import (
	"context"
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

	// The cache takes a kind's changes in order, so once it has the last write it has them all.
	profileWrite, summaryWrite *write

	statusWritten, lastDeparture time.Time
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

// shows reports whether a cached object, which may be nil, has the write behind it.
func (w *write) shows(cached client.Object) bool {
	if w.version == "" {
		return cached == nil || cached.GetDeletionTimestamp() != nil
	}
	if cached == nil {
		return false
	}
	order, err := resourceversion.CompareResourceVersion(cached.GetResourceVersion(), w.version)
	return err == nil && order >= 0
}

// cacheIsBehind keeps a profile from being decided on as it was before its last decision, which could hand out a slot twice.
func (r *Reconciler) cacheIsBehind(ctx context.Context, mem *memory, profile configv1.AnyProfile, summaries []configv1.ClusterSummary) (bool, error) {
	if behind, err := r.lacks(ctx, mem.profileWrite, profile, profile.DeepCopyObject().(client.Object)); behind || err != nil {
		return true, err
	}
	var cached client.Object
	for i := range summaries {
		if mem.summaryWrite != nil && client.ObjectKeyFromObject(&summaries[i]) == mem.summaryWrite.key {
			cached = &summaries[i]
		}
	}
	if behind, err := r.lacks(ctx, mem.summaryWrite, cached, &configv1.ClusterSummary{}); behind || err != nil {
		return true, err
	}
	mem.profileWrite, mem.summaryWrite = nil, nil
	return false, nil
}

// lacks asks the API server, into live, about a write that is long in coming: someone may have undone it.
func (r *Reconciler) lacks(ctx context.Context, w *write, cached, live client.Object) (bool, error) {
	if w == nil || w.shows(cached) {
		return false, nil
	}
	if time.Since(w.at) < reconciling.MaxLag {
		return true, nil
	}
	err := r.APIReader.Get(ctx, w.key, live)
	if apierrors.IsNotFound(err) {
		return cached != nil, nil
	}
	if err == nil && cached == nil {
		// It is not among the profile's if it has been made to name another.
		return r.Client.Get(ctx, w.key, live) != nil, nil
	}
	return err != nil || live.GetResourceVersion() != cached.GetResourceVersion(), err
}
