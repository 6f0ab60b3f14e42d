// Package fence keeps a program from writing once its Lease may be another's.
//
// A Lease alone does not: a process that was frozen, or cut off, carries on for
// a while before it learns that it has been replaced.
package fence

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/client-go/transport"
)

// Term is the time for which a Lease is known to be held. Its zero value has ended.
type Term struct{ end atomic.Pointer[time.Time] }

// EndAt extends the term, or cuts it short.
func (t *Term) EndAt(end time.Time) { t.end.Store(&end) }

// Runs asks both clocks, since the monotonic one stands still while a machine is suspended.
func (t *Term) Runs() bool {
	end, now := t.end.Load(), time.Now()
	return end != nil && now.Before(*end) && now.Round(0).Before(*end)
}

// Writes returns a wrapper that asks permit before each write, and fails the write with its error.
func Writes(permit func(context.Context) error) transport.WrapperFunc {
	return func(next http.RoundTripper) http.RoundTripper { return fenced{next: next, permit: permit} }
}

type fenced struct {
	next   http.RoundTripper
	permit func(context.Context) error
}

func (f fenced) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet {
		if err := f.permit(request.Context()); err != nil {
			if request.Body != nil {
				_ = request.Body.Close()
			}
			return nil, err
		}
	}
	return f.next.RoundTrip(request)
}

// WrappedRoundTripper lets client-go reach the connections.
func (f fenced) WrappedRoundTripper() http.RoundTripper { return f.next }
