package inputs

import (
	"sync"

	"capstan.dev/capstan/pkg/source"
)

// fetchesPerHost bounds the memory, and the load on a server, when each cluster has its own branch or credentials.
const fetchesPerHost = 8

// turns has fetches queue by host, so that one which does not answer holds up no other.
type turns struct {
	mu    sync.Mutex
	hosts map[string]*queue
}

type queue struct {
	active chan struct{}
	users  int
}

// take waits for a turn, which every fetch ends within its time limit.
func (t *turns) take(origin source.Origin) (done func()) {
	host := origin.Host()
	t.mu.Lock()
	q := t.hosts[host]
	if q == nil {
		q = &queue{active: make(chan struct{}, fetchesPerHost)}
		t.hosts[host] = q
	}
	q.users++
	t.mu.Unlock()

	q.active <- struct{}{}
	return func() {
		<-q.active
		t.mu.Lock()
		defer t.mu.Unlock()
		if q.users--; q.users == 0 {
			delete(t.hosts, host)
		}
	}
}
