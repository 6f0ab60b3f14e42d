package host

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"capstan.dev/capstan/pkg/engine"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/task"
)

var errLockLost = errors.New("another engine has had the cluster's lock since")

// tenure is one engine's unbroken hold on the lock. What the engine remembers is right only for that long.
type tenure struct {
	lock *lock
	// ended is called once, when the lock turns out to be lost.
	ended func()

	renewing sync.Mutex
	lost     bool
}

// keep renews the lock until ctx ends or it is lost.
func (t *tenure) keep(ctx context.Context) {
	for task.Pause(ctx, renewInterval) {
		t.renewing.Lock()
		err := t.renew(ctx)
		if t.renewing.Unlock(); errors.Is(err, errLockLost) {
			return
		}
	}
}

// permit is asked before each write. If a renewal is overdue, as after a freeze, it makes one first.
func (t *tenure) permit(ctx context.Context) error {
	if t.lock.term.Runs() {
		return nil
	}
	t.renewing.Lock()
	defer t.renewing.Unlock()
	if t.lock.term.Runs() {
		return nil
	}
	return t.renew(ctx)
}

func (t *tenure) renew(ctx context.Context) error {
	if t.lost {
		return errLockLost
	}
	switch held, err := t.lock.renew(ctx); {
	case err != nil:
		return fmt.Errorf("renewing the cluster's lock: %w", err)
	case !held:
		t.lost = true
		t.ended()
		return errLockLost
	default:
		return nil
	}
}

// fencedMailbox keeps an engine that has been replaced from overwriting its successor's Report.
type fencedMailbox struct {
	engine.Mailbox
	tenure *tenure
}

func (m fencedMailbox) Send(ctx context.Context, report *plan.Report) error {
	if err := m.tenure.permit(ctx); err != nil {
		return err
	}
	return m.Mailbox.Send(ctx, report)
}
