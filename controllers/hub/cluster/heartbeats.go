package cluster

import (
	"sync"
	"time"
)

// heartbeats holds when the hub last saw each mailbox's Lease renewed. It goes
// by the hub's own clock, so an agent's being wrong does no harm.
type heartbeats struct {
	mu    sync.Mutex
	heard map[string]time.Time
}

// beat notes a heartbeat, and returns the one before.
func (h *heartbeats) beat(mailbox string, at time.Time) (previous time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.heard == nil {
		h.heard = map[string]time.Time{}
	}
	previous, h.heard[mailbox] = h.heard[mailbox], at
	return previous
}

// last returns the latest heartbeat, or the zero time if there has been none since the hub started.
func (h *heartbeats) last(mailbox string) time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.heard[mailbox]
}

func (h *heartbeats) forget(mailbox string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.heard, mailbox)
}
