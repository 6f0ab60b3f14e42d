package sandbox

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"time"
)

// auditPolicy records what service accounts ask. In a sandbox only Capstan's
// programs use them, and tests that act as one: controller managers and status writers do not.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived, ResponseStarted]
rules:
- level: Metadata
  userGroups: ["system:serviceaccounts"]
`

// Audit is an API server's record of the requests that service accounts made.
type Audit struct {
	log   Log
	since time.Time
}

// Request is one request that an API server has answered.
type Request struct {
	User string
	Verb string
	// Resource is such as "secrets" or "clusterprofiles/status", and empty for discovery.
	Resource        string
	Namespace, Name string
	URI             string
	Code            int
}

// IsWrite reports whether the request asked for a change, even as a dry run.
func (r Request) IsWrite() bool {
	return !slices.Contains([]string{"get", "list", "watch"}, r.Verb)
}

// Succeeded reports whether the API server did as asked.
func (r Request) Succeeded() bool {
	return r.Code < http.StatusBadRequest
}

// Requests are in the order in which they were answered.
type Requests []Request

// Where returns the requests that keep accepts.
func (r Requests) Where(keep func(Request) bool) Requests {
	return slices.DeleteFunc(slices.Clone(r), func(request Request) bool { return !keep(request) })
}

// Counts tallies the requests under keys such as "patch leases".
func (r Requests) Counts() map[string]int {
	counts := map[string]int{}
	for _, request := range r {
		counts[request.Verb+" "+request.Resource]++
	}
	return counts
}

// FromNow returns the same record without the requests made so far. One can have had its effect and not be recorded yet.
func (a Audit) FromNow() Audit {
	return Audit{a.log.FromNow(), time.Now()}
}

// Requests reads the record.
func (a Audit) Requests() (Requests, error) {
	lines, err := a.log.Lines()
	if err != nil {
		return nil, err
	}
	requests := make(Requests, 0, len(lines))
	for _, line := range lines {
		var event struct {
			Verb, RequestURI string
			User             struct{ Username string }
			ObjectRef        struct{ Resource, Subresource, Namespace, Name string }
			ResponseStatus   struct{ Code int }
			Received         time.Time `json:"requestReceivedTimestamp"`
		}
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			return nil, fmt.Errorf("reading %s: %w", a.log.Path, err)
		}
		if event.Received.Before(a.since) {
			continue
		}
		requests = append(requests, Request{
			User:      event.User.Username,
			Verb:      event.Verb,
			Resource:  path.Join(event.ObjectRef.Resource, event.ObjectRef.Subresource),
			Namespace: event.ObjectRef.Namespace,
			Name:      event.ObjectRef.Name,
			URI:       event.RequestURI,
			Code:      event.ResponseStatus.Code,
		})
	}
	return requests, nil
}
