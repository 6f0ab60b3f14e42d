package inputs

import (
	"errors"
	"fmt"
	"maps"
	"time"

	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/render"
	"capstan.dev/capstan/pkg/source"
	"capstan.dev/capstan/pkg/task"
)

const (
	// snapshotLife is how long a download is kept for selections that are yet to be asked for.
	snapshotLife = 15 * time.Second
	// snapshotRoom bounds the bytes of all that are kept so.
	snapshotRoom = 256 << 20

	// gathering lets the selections of one profile, or of many clusters, share a poll.
	gathering = 50 * time.Millisecond
)

// poller keeps the selections of one origin current, for as long as anybody reads them.
type poller struct {
	*treeFetcher
	id     string
	origin source.Origin
	asked  chan struct{}

	// wanted and view are guarded by the fetcher.
	wanted map[string]render.TreeRequest
	view   view

	// The rest is run's. packed holds the lasting answers for version, and snapshot is nil once it is old.
	version  string
	packed   view
	snapshot *source.Snapshot
}

func (p *poller) nudge() {
	select {
	case p.asked <- struct{}{}:
	default:
	}
}

func (p *poller) run() {
	delays := task.Delays(firstRetryDelay, maxRetryDelay)
	for task.Pause(p.lifetime, gathering) {
		wanted, interval := p.stillWanted()
		if len(wanted) == 0 {
			return
		}
		next, retry := p.poll(wanted)
		if p.lifetime.Err() != nil {
			return
		}
		p.publish(next)
		if retry {
			interval = min(interval, delays.Step())
		} else {
			delays = task.Delays(firstRetryDelay, maxRetryDelay)
		}
		p.wait(interval, len(p.packed) < len(wanted))
	}
}

// wait returns when it is time to poll, or when something new is asked for.
// While something is left to pack, the snapshot is kept for it.
func (p *poller) wait(interval time.Duration, unfinished bool) {
	var held int64
	defer func() { p.room.Release(held) }()
	if p.snapshot != nil && p.room.TryAcquire(p.snapshot.Size()) {
		held = p.snapshot.Size()
	} else {
		p.snapshot = nil
	}

	due, old := time.After(interval), time.After(snapshotLife)
	for waiting := true; waiting; {
		select {
		case <-old:
		case <-due:
			waiting = false
		case <-p.asked:
			return
		case <-p.lifetime.Done():
			return
		}
		if !unfinished {
			p.room.Release(held)
			p.snapshot, held = nil, 0
		}
	}
}

// stillWanted drops what nobody reads, and the poller itself if that is all. It returns the rest, and their shortest interval.
func (p *poller) stillWanted() (wanted map[string]render.TreeRequest, interval time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	select {
	case <-p.asked:
	default:
	}
	view := maps.Clone(p.view)
	for selection, request := range p.wanted {
		if !p.tracker.isRead(selectionKey(p.id, selection)) {
			delete(p.wanted, selection)
			delete(view, selection)
		} else if interval == 0 || request.Interval < interval {
			interval = request.Interval
		}
	}
	if p.view = view; len(p.wanted) == 0 {
		delete(p.pollers, p.id)
	}
	maps.DeleteFunc(p.packed, func(selection string, _ answer) bool {
		_, current := view[selection]
		return !current
	})
	return maps.Clone(p.wanted), interval
}

// poll answers every selection, and reports whether it is worth trying again soon.
func (p *poller) poll(wanted map[string]render.TreeRequest) (next view, retry bool) {
	defer p.turns.take(p.origin)()
	known := p.version
	if p.snapshot == nil && len(p.packed) < len(wanted) {
		known = ""
	}
	began := time.Now()
	snapshot, err := p.trees.Download(p.lifetime, p.origin, known)
	p.observer.tree(p.origin, began, err)
	switch {
	case err == nil && snapshot.Version == p.version:
		p.snapshot = snapshot
	case err == nil:
		p.snapshot, p.version, p.packed = snapshot, snapshot.Version, view{}
	case errors.Is(err, source.ErrUnchanged):
		err = nil
	}

	next = view{}
	for selection, request := range wanted {
		found, packed := p.packed[selection]
		if err != nil {
			found = answer{err: err}
		} else if !packed {
			found = p.pack(request.Selection)
		}
		if found.mayPass() {
			retry = true
		} else if err == nil {
			p.packed[selection] = found
		}
		next[selection] = found
	}
	return next, retry
}

func (p *poller) pack(selection source.Selection) answer {
	bundle, err := p.trees.Pack(p.lifetime, p.snapshot, selection)
	tree := render.Tree{Revision: p.snapshot.Revision, Digest: bundle.Digest, Name: bundle.Name, Version: bundle.Version}
	if err != nil {
		return answer{tree, err}
	}
	archive, err := p.depot.Put(p.lifetime, mailbox.ContentNamespace, bundle.Archive)
	if err != nil {
		return answer{err: &source.Error{Kind: source.Unreachable, Cause: fmt.Errorf("storing it: %w", err)}}
	}
	tree.Archive, tree.Archive.Shared = archive, true
	return answer{tree: tree}
}

// mayPass reports whether a failure can end without a change to the origin's content.
func (a answer) mayPass() bool {
	failure, ok := errors.AsType[*source.Error](a.err)
	return ok && (failure.Kind == source.Unreachable || failure.Kind == source.DependencyFailed)
}

// equals ignores the revision, so that a commit to other files wakes nobody.
func (a answer) equals(b answer) bool {
	return a.tree.Archive == b.tree.Archive && a.tree.Digest == b.tree.Digest && fmt.Sprint(a.err) == fmt.Sprint(b.err)
}

func (p *poller) publish(next view) {
	p.mu.Lock()
	changed := !maps.EqualFunc(p.view, next, answer.equals)
	p.view = next
	p.mu.Unlock()
	if changed {
		p.tracker.changed(originKey(p.id))
	}
}

// redo has a selection packed and stored again.
func (p *poller) redo(selection string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.view = maps.Clone(p.view)
	delete(p.view, selection)
	p.nudge()
}
