package engine

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"capstan.dev/capstan/pkg/inventory"
)

// shelf is where items are listed: in an owner's record, or under one release, whoever owns that.
type shelf struct {
	owner   inventory.Owner
	release *inventory.ID

	// propagation says what becomes of the dependants of what is deleted. Empty means background.
	propagation metav1.DeletionPropagation
}

// itemsOn returns what a shelf lists, and whose that is. The engine must be locked.
func (e *Engine) itemsOn(s shelf) (inventory.Items, inventory.Owner) {
	if s.release == nil {
		return e.inventory.Items(s.owner), s.owner
	}
	if item, owner := e.inventory.Release(*s.release); item != nil {
		return item.Release.Objects, owner
	}
	return nil, s.owner
}

// itemOn returns a copy of an item. The engine must not be locked.
func (e *Engine) itemOn(s shelf, id inventory.ID) (item inventory.Item, listed bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if items, _ := e.itemsOn(s); items[id] != nil {
		return *items[id], true
	}
	return item, false
}

// editItem changes an item, if it is still on the shelf.
func (e *Engine) editItem(s shelf, id inventory.ID, edit func(*inventory.Item)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if items, _ := e.itemsOn(s); items[id] != nil {
		edit(items[id])
		e.edited()
	}
}

// drop takes an item off a shelf, and leaves the cluster as it is. The engine must be locked.
func (e *Engine) drop(s shelf, id inventory.ID) {
	items, owner := e.itemsOn(s)
	if items[id] == nil {
		return
	}
	delete(items, id)
	e.clearFinding(owner, id)
	if r := e.runs[owner]; r != nil {
		r.acted = true
	}
	e.edited()
	e.changed.Notify()
}
