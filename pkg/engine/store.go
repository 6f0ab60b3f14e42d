package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"sync"
	"time"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/task"
)

const (
	inventoryName = "capstan-inventory"
	lastPlanName  = "capstan-plan"

	// housekeepingDelay gathers the edits that nothing waits for, such as a baseline, into one write.
	housekeepingDelay = 200 * time.Millisecond
	flushTimeout      = 5 * time.Second
)

// store is the engine's state in its cluster.
type store struct {
	// withoutPlan is set if the last Plan is neither kept nor believed.
	withoutPlan bool

	// lastPlan and storedPlan belong to housekeeping.
	lastPlan   *content.Document[plan.Plan]
	storedPlan plan.Position

	// saving is held while the inventory is written, and guards the rest.
	saving sync.Mutex
	// The inventory is encoded under the engine's lock and written outside it.
	inventory *content.Document[json.RawMessage]
	attempts  int
	lastErr   error
}

func newStore(secrets corev1client.SecretInterface, withoutPlan bool) *store {
	return &store{
		withoutPlan: withoutPlan,
		lastPlan:    content.NewDocument[plan.Plan](secrets, lastPlanName, plan.Format),
		inventory:   content.NewDocument[json.RawMessage](secrets, inventoryName, inventory.Format),
	}
}

// editCount tracks which edits of the inventory are stored.
type editCount struct {
	made, stored int
	// last is when the latest was made.
	last time.Time

	// attempts counts the writes that have begun.
	attempts int

	// additions holds the edit that listed each item, until that edit is stored.
	additions map[listing]int
}

type listing struct {
	owner inventory.Owner
	id    inventory.ID
}

func (e *Engine) edited() {
	e.edits.made++
	e.edits.last = time.Now()
	e.stirred.Notify()
}

func (e *Engine) added(owner inventory.Owner, id inventory.ID) {
	e.edited()
	if e.edits.additions == nil {
		e.edits.additions = map[listing]int{}
	}
	e.edits.additions[listing{owner, id}] = e.edits.made
}

// isStored reports whether an item would be remembered after a crash. Nothing is created before that.
func (e *Engine) isStored(owner inventory.Owner, id inventory.ID) (stored bool) {
	e.locked(func() { stored = e.edits.additions[listing{owner, id}] == 0 })
	return stored
}

// commit stores the edits made so far. Each write is of the whole inventory, so it lets
// the work in hand finish first, and all who ask before it begins share it.
func (e *Engine) commit(ctx context.Context) error {
	var asked editCount
	if e.locked(func() { asked = e.edits }); asked.stored >= asked.made {
		return nil
	}

	s := e.store
	s.saving.Lock()
	defer s.saving.Unlock()
	if s.attempts > asked.attempts {
		return s.lastErr
	}
	var stored bool
	if e.locked(func() { stored = e.edits.stored >= asked.made }); stored {
		return nil
	}
	e.slots.letWorkFinish(ctx)

	var snapshot json.RawMessage
	var edits int
	var err error
	e.locked(func() {
		e.edits.attempts++
		edits, s.attempts = e.edits.made, e.edits.attempts
		e.inventory.Compact()
		snapshot, err = json.Marshal(e.inventory)
	})
	if err != nil {
		s.lastErr = err
		return err
	}
	if s.lastErr = overwrite(ctx, s.inventory, &snapshot); s.lastErr == nil {
		e.locked(func() {
			e.edits.stored = edits
			maps.DeleteFunc(e.edits.additions, func(_ listing, edit int) bool { return edit <= edits })
		})
	}
	return s.lastErr
}

// overwrite saves a document that has one writer. A failed write may have
// succeeded after all, so the stored version is read again before a second try.
func overwrite[T any](ctx context.Context, document *content.Document[T], value *T) error {
	err := document.Save(ctx, value)
	if err != nil {
		version := document.Version()
		if _, _ = document.Load(ctx); document.Version() != version {
			err = document.Save(ctx, value)
		}
	}
	return err
}

func (e *Engine) flush(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
	defer cancel()
	if err := e.commit(ctx); err != nil {
		e.log.Error(err, "Could not store the inventory")
	}
}

// restore loads the engine's state, however long that takes: without the
// inventory nothing can be done safely. It returns false if ctx ends first.
func (e *Engine) restore(ctx context.Context) bool {
	err := task.Delays(retryDelay, 10*time.Second).DelayFunc().Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		err := e.load(ctx)
		if ctx.Err() == nil {
			e.locked(func() { e.setProblem(err) })
			e.stirred.Notify()
		}
		return err == nil, nil
	})
	return err == nil
}

func (e *Engine) load(ctx context.Context) error {
	if _, err := e.view.Current(); err != nil {
		return err
	}
	encoded, err := e.store.inventory.Load(ctx)
	if err != nil {
		return err
	}
	restored := &inventory.Inventory{}
	if encoded != nil {
		if restored, err = inventory.Decode(*encoded); err != nil {
			return fmt.Errorf("reading the %s: %w", inventoryName, err)
		}
	}

	last := e.store.firstPlan(ctx, restored.Position)
	e.store.storedPlan = last.Position()
	e.locked(func() {
		e.inventory = restored
		e.accept(last)
	})
	return nil
}

// firstPlan returns the Plan that bridges the time until the hub answers.
func (s *store) firstPlan(ctx context.Context, stored plan.Position) *plan.Plan {
	if s.withoutPlan {
		return &plan.Plan{Paused: true} // The hub's may be, and then nothing must be repaired.
	}
	// It can be done without. One older than the inventory would undo what was done since.
	last, _ := s.lastPlan.Load(ctx)
	if last == nil || stored.Epoch != "" && (last.Epoch != stored.Epoch || !last.Follows(stored)) {
		return &plan.Plan{}
	}
	return last
}

// keepHouse stores whatever has changed, and drops content that is no longer needed.
func (e *Engine) keepHouse(ctx context.Context) {
	var lastErr string
	for delays := task.Delays(retryDelay, time.Minute); ; {
		stirred := e.stirred.Next()
		delay := housekeepingDelay
		if err := e.tidy(ctx); err == nil {
			lastErr, delays = "", task.Delays(retryDelay, time.Minute)
			select {
			case <-stirred:
			case <-ctx.Done():
			}
		} else if delay = delays.Step(); err.Error() != lastErr && ctx.Err() == nil {
			lastErr = err.Error()
			e.log.Error(err, "Could not store the engine's state")
		}
		if !task.Pause(ctx, delay) {
			return
		}
	}
}

func (e *Engine) tidy(ctx context.Context) error {
	e.slots.letWorkFinish(ctx)
	var current *plan.Plan
	var busy bool
	e.locked(func() { current, busy = e.plan, e.isBusy() })

	if !e.store.withoutPlan && current.Epoch != "" && current.Position() != e.store.storedPlan {
		if err := overwrite(ctx, e.store.lastPlan, current); err != nil {
			return err
		}
		e.store.storedPlan = current.Position()
	}
	if err := e.commit(ctx); err != nil || busy {
		return err
	}
	return e.contents.retain(ctx, e.neededContent)
}

// neededContent lists the content of the Plan, and that of what is deployed.
func (e *Engine) neededContent() (refs []content.Ref) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, r := range e.runs {
		if r.order.feature != nil {
			refs = append(refs, r.order.feature.Refs()...)
		}
	}
	for _, entry := range e.plan.Entries {
		for _, feature := range entry.Proposed {
			refs = append(refs, feature.Refs()...)
		}
	}
	for _, record := range e.inventory.Records {
		refs = append(refs, record.Feature.Refs()...)
	}
	return refs
}
