package engine

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/drift"
	"capstan.dev/capstan/pkg/helm"
	"capstan.dev/capstan/pkg/inventory"
)

// releaseHost is the engine as a Helm action sees it.
type releaseHost struct {
	*worker
	id         inventory.ID
	permit     *permit
	exclusions drift.Exclusions

	// propagation is set for an uninstall. An upgrade always prunes in the background.
	propagation metav1.DeletionPropagation
}

// hostFor returns the host of one action, or why the worker's identity may not have the release.
// Helm's own errors would not tell a lack of rights from another failure.
func (w *worker) hostFor(ctx context.Context, id inventory.ID) (*releaseHost, error) {
	h := &releaseHost{worker: w, id: id}
	w.locked(func() { h.permit = w.newPermit(w.owner.Profile, w.identity) })
	return h, h.permit.check(ctx, id)
}

func (h *releaseHost) editRelease(edit func(*inventory.Item)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if item, _ := h.inventory.Release(h.id); item != nil {
		edit(item)
		h.edited()
	}
}

// stopRepairs leaves the release's objects to Helm.
func (h *releaseHost) stopRepairs() {
	var objects []inventory.ID
	h.locked(func() {
		listed, _ := h.itemsOn(shelf{release: &h.id})
		objects = listed.InOrder()
	})
	for _, id := range objects {
		unlock := h.locks.lock(id)
		h.detector.Forget(id, "")
		unlock()
	}
}

// noteAction has the run log that it changed the cluster. The engine must be locked.
func (h *releaseHost) noteAction(acted bool) {
	if r := h.runs[h.owner]; r != nil && acted {
		r.acted = true
	}
}

func (h *releaseHost) Excluded(object *unstructured.Unstructured) []string {
	return h.exclusions.For(object)
}

// Own needs no write: Helm has stored the revision, from which a later action learns the same.
//
// It lists only what the identity may write. A tenant can edit its releases' records,
// and an object that was listed on their word could be kept from every other profile.
func (h *releaseHost) Own(ctx context.Context, objects []apply.Handle) error {
	refused := map[inventory.ID]bool{}
	for _, object := range objects {
		err := h.permit.check(ctx, object.ID)
		if refused[object.ID] = isRefusal(err); err != nil && !refused[object.ID] {
			return fmt.Errorf("%s: %w", object.ID, err)
		}
	}
	h.editRelease(func(release *inventory.Item) {
		listed := release.Release.Objects
		for i, object := range objects {
			if refused[object.ID] {
				continue
			}
			if listed[object.ID] == nil {
				listed[object.ID] = &inventory.Item{}
			}
			listed[object.ID].Position, listed[object.ID].Version = i, object.Resource.Version
		}
	})
	return nil
}

// Adopt must be stored first: once Helm has marked an object, nothing else tells that it was there before.
func (h *releaseHost) Adopt(_ context.Context, objects []helm.Object) error {
	h.editRelease(func(release *inventory.Item) {
		for _, object := range objects {
			release.Release.Objects[object.ID] = &inventory.Item{
				Version: object.Resource.Version, Adopted: apply.Predates(object.Manifest), Inherited: true,
			}
		}
	})
	if err := h.record(); err != nil {
		return fmt.Errorf("%s cannot be taken over until that is recorded: %w", objects[0].ID, err)
	}
	return nil
}

func (h *releaseHost) HeldElsewhere(id inventory.ID) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	listed, _ := h.itemsOn(shelf{release: &h.id})
	return listed[id] == nil && len(h.inventory.Holdings(id)) > 0
}

func (h *releaseHost) Written(desired, live *unstructured.Unstructured) {
	apply.Normalize(desired)
	id, baseline := inventory.IDOf(live), drift.Baseline(desired, live, h.Excluded(desired))
	h.editItem(shelf{release: &h.id}, id, func(item *inventory.Item) {
		item.Finished = item.Finished && item.UID == live.GetUID()
		item.UID, item.Baseline = live.GetUID(), baseline
		h.clearFinding(h.owner, id)
	})
}

func (h *releaseHost) Prune(ctx context.Context, keep func(inventory.ID) bool, await bool) error {
	return h.removeObjects(ctx, shelf{release: &h.id, propagation: h.propagation}, keep, await)
}
