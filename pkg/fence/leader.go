package fence

import (
	"bytes"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"capstan.dev/capstan/pkg/broadcast"
)

var (
	errDeposed = errors.New("another replica has been the leader since")
	errLapsed  = errors.New("the leader's Lease has lapsed, and it is stopping")
)

// Leader is a lock for client-go's leader election that knows when it may be acted on.
// So an election may go on trying to renew it for longer than it lasts.
// Once another has held it, it is never taken again: what this process remembers is out of date.
type Leader struct {
	resourcelock.Interface

	// duration is how long a renewal lasts, and trust how long it is relied on.
	duration, trust time.Duration

	// early is the record that Observe has read, if any, and earlyAt is when.
	early   []byte
	earlyAt time.Time

	term Term
	// began is when the latest term without a break did. It is nil in a process that has never led.
	began             atomic.Pointer[time.Time]
	deposed, stopping atomic.Bool
	changed           broadcast.Signal
}

// NewLeader wraps a lock. duration replaces the election's own, and trust must be shorter by the time that a write may be under way.
func NewLeader(lock resourcelock.Interface, duration, trust time.Duration) *Leader {
	return &Leader{Interface: lock, duration: duration, trust: trust}
}

// Observe has the time until the election begins count towards the lapse of another's Lease.
// A manager fills its cache first, which in a large hub takes longer than that. It must be called before the election.
func (l *Leader) Observe(ctx context.Context) {
	if _, raw, err := l.Interface.Get(ctx); err == nil {
		l.early, l.earlyAt = raw, time.Now()
	}
}

// Permit waits while a renewal is overdue, until Start has returned. It does not hold up a process that has never led, whose controllers are not running.
func (l *Leader) Permit(ctx context.Context) error {
	for {
		changed := l.changed.Next()
		switch {
		case l.deposed.Load():
			return errDeposed
		case l.began.Load() == nil, l.term.Runs():
			return nil
		case l.stopping.Load():
			return errLapsed
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Since returns since when the lock has been held without a break. During one, that is now.
func (l *Leader) Since() time.Time {
	if !l.term.Runs() {
		return time.Now()
	}
	return *l.began.Load()
}

// Start implements manager.Runnable. It fails once another holds the lock, where the election would go on trying.
func (l *Leader) Start(ctx context.Context) error {
	defer l.changed.Notify()
	defer l.stopping.Store(true)
	for {
		changed := l.changed.Next()
		if l.deposed.Load() && ctx.Err() == nil {
			return errDeposed
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil
		}
	}
}

// Get implements resourcelock.Interface.
func (l *Leader) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	if err == nil && l.began.Load() != nil && record.HolderIdentity != l.Identity() {
		l.deposed.Store(true)
		l.changed.Notify()
	}
	if err == nil && l.early != nil && bytes.Equal(raw, l.early) {
		record.LeaseDurationSeconds = max(record.LeaseDurationSeconds-int(time.Since(l.earlyAt)/time.Second), 0)
	}
	return record, raw, err
}

// Create implements resourcelock.Interface.
func (l *Leader) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Create)
}

// Update implements resourcelock.Interface.
func (l *Leader) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Update)
}

func (l *Leader) write(
	ctx context.Context, record resourcelock.LeaderElectionRecord, send func(context.Context, resourcelock.LeaderElectionRecord) error,
) error {
	if l.deposed.Load() {
		return errDeposed
	}
	defer l.changed.Notify()
	if record.HolderIdentity != l.Identity() {
		l.deposed.Store(true) // It is stepping down.
		return send(ctx, record)
	}
	asked := time.Now()
	record.LeaseDurationSeconds = int(l.duration / time.Second)
	if err := send(ctx, record); err != nil {
		return err
	}
	if !l.term.Runs() {
		l.began.Store(new(time.Now()))
	}
	l.term.EndAt(asked.Add(l.trust))
	return nil
}
