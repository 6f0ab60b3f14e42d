package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	discoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type faultKind string

const (
	killHub          faultKind = "hub killed"
	killAgent        faultKind = "agent killed"
	killHubAtWrite   faultKind = "hub killed at its n-th write"
	killAgentAtWrite faultKind = "agent killed at its n-th write"
	restartServer    faultKind = "API server restarted"
	restartEtcd      faultKind = "etcd restarted"
	cutLink          faultKind = "link cut"
	slowLink         faultKind = "link slowed"
	refuseRequests   faultKind = "requests refused with 429 or 500"
	throttleWrites   faultKind = "writes that succeeded answered with 429"
	failWrites       faultKind = "writes that succeeded answered with 500"
	timeOutWrites    faultKind = "writes that succeeded answered with 504, or never"
	expireWatches    faultKind = "watches expired with 410"
	breakGroup       faultKind = "API group broken"
	stopCharts       faultKind = "chart server down"
)

// ambushTime is how long a fault waits for the requests that it is meant for.
const ambushTime = 8 * time.Second

type fault struct {
	at   time.Duration
	kind faultKind
	// route names the program by its start, and the API server by its end.
	route  route
	length time.Duration
	// count is the write at which to kill, or how many requests to spoil.
	count int
	// variant picks one of the two forms that a kind may have.
	variant bool
}

func (f fault) String() string {
	return fmt.Sprintf("%s (%s, %s, n=%d, variant=%t)", f.kind, f.route, f.length, f.count, f.variant)
}

// inflict returns when a fault is over, and reports whether it hit anything. Ambushes end with ctx.
func (r *run) inflict(ctx context.Context, f fault) (struck bool) {
	l := r.links[f.route]
	switch f.kind {
	case killHub, killAgent:
		return r.programs[f.route.from].crash(f.length / 4)
	case killHubAtWrite, killAgentAtWrite:
		return r.killAtWrite(ctx, f)
	case restartServer:
		return r.servers[f.route.to].crash(0)
	case restartEtcd:
		return r.etcd.crash(f.length / 4)
	case cutLink:
		defer l.cut()()
		time.Sleep(f.length)
		return true
	case slowLink:
		latency, before := int64(f.count)*int64(30*time.Millisecond), l.delays.Load()
		l.latency.Add(latency)
		defer l.latency.Add(-latency)
		time.Sleep(f.length)
		return l.delays.Load() > before
	case refuseRequests:
		return refuse(ctx, l, f)
	case throttleWrites, failWrites, timeOutWrites:
		return misreport(ctx, l, f)
	case expireWatches:
		return expire(l, f)
	case breakGroup:
		return r.breakGroup(f)
	case stopCharts:
		r.charts.TakeDown()
		defer r.charts.BringUp()
		time.Sleep(f.length)
		return true
	default:
		panic("unknown fault: " + f.kind)
	}
}

// killAtWrite kills a program just after a write has landed, or in the variant just before. It hears no answer.
func (r *run) killAtWrite(ctx context.Context, f fault) bool {
	var writes atomic.Int64
	reached, killed := make(chan struct{}), make(chan struct{})
	defer close(killed)
	for route, l := range r.links {
		if route.from != f.route.from {
			continue
		}
		defer l.meddle(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
			if !isWork(request) || writes.Add(1) != int64(f.count) {
				next.ServeHTTP(w, request)
				return
			}
			if !f.variant {
				next.ServeHTTP(httptest.NewRecorder(), request)
			}
			close(reached)
			<-killed
			panic(http.ErrAbortHandler)
		})()
	}
	return ambush(ctx, reached) && r.programs[f.route.from].crash(0)
}

// ambush reports whether something was sprung in time.
func ambush(ctx context.Context, sprung <-chan struct{}) bool {
	select {
	case <-sprung:
		return true
	case <-ctx.Done():
	case <-time.After(ambushTime):
	}
	return false
}

// quota is a number of requests to spoil.
type quota struct {
	size  int64
	taken atomic.Int64
	spent chan struct{}
}

func newQuota(size int) *quota { return &quota{size: int64(size), spent: make(chan struct{})} }

func (q *quota) take() bool {
	taken := q.taken.Add(1)
	if taken == q.size {
		close(q.spent)
	}
	return taken <= q.size
}

// await reports whether any of the quota was used in time.
func (q *quota) await(ctx context.Context) bool { return ambush(ctx, q.spent) || q.taken.Load() > 0 }

// refuse fails some of the next requests of any kind, which never reach the API server.
func refuse(ctx context.Context, l *link, f fault) bool {
	var requests atomic.Int64
	q := newQuota(f.count)
	defer l.meddle(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		// Spread out, they also hit the middle of a piece of work.
		switch {
		case requests.Add(1)%3 != 0 || !q.take():
			next.ServeHTTP(w, request)
		case f.variant:
			answer(w, http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests)
		default:
			answer(w, http.StatusInternalServerError, metav1.StatusReasonInternalError)
		}
	})()
	return q.await(ctx)
}

// misreport lets writes succeed, and says that they have not.
func misreport(ctx context.Context, l *link, f fault) bool {
	q := newQuota(f.count)
	defer l.meddle(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if !isWork(request) {
			next.ServeHTTP(w, request)
			return
		}
		truth := httptest.NewRecorder()
		next.ServeHTTP(truth, request)
		switch {
		case truth.Code >= http.StatusMultipleChoices || !q.take():
			relay(w, truth, truth.Body.Bytes())
		case f.kind == throttleWrites:
			answer(w, http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests)
		case f.kind == failWrites:
			answer(w, http.StatusInternalServerError, metav1.StatusReasonInternalError)
		case f.variant:
			pause(request.Context(), f.length/4)
			panic(http.ErrAbortHandler)
		default:
			pause(request.Context(), f.length/4)
			answer(w, http.StatusGatewayTimeout, metav1.StatusReasonTimeout)
		}
	})()
	return q.await(ctx)
}

// expire ends a link's watches, and has those that resume do so from a version that the API server has long forgotten.
func expire(l *link, f fault) bool {
	var resumed atomic.Bool
	defer l.meddle(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if query := request.URL.Query(); isWatch(request) && len(query.Get("resourceVersion")) > 1 && !query.Has("sendInitialEvents") {
			resumed.Store(true)
			query.Set("resourceVersion", "1")
			request = request.Clone(request.Context())
			request.URL.RawQuery = query.Encode()
		}
		next.ServeHTTP(w, request)
	})()
	l.endWatches(isWatch)
	time.Sleep(f.length)
	return resumed.Load()
}

// breakGroup registers an API that has no backend. In a spoke, it also has the group of
// the deployed Widgets fail as an aggregated one does: stale in discovery, and answering 503 or 404.
func (r *run) breakGroup(f fault) bool {
	if f.route.to != hubName {
		defer r.links[f.route].meddle(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
			switch {
			case request.URL.Path == "/apis":
				discoverAsStale(w, request, next)
			case !strings.HasPrefix(request.URL.Path, "/apis/"+widgetGroup+"/"):
				next.ServeHTTP(w, request)
			case f.variant:
				http.NotFound(w, request)
			default:
				http.Error(w, "service unavailable", http.StatusServiceUnavailable)
			}
		})()
	}
	cluster, group := r.clusters[f.route.to], fmt.Sprintf("dead-%d.example.com", f.at.Milliseconds())
	service := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": map[string]any{"name": "v1." + group},
		"spec": map[string]any{
			"group": group, "version": "v1", "groupPriorityMinimum": int64(100), "versionPriority": int64(100),
			"service": map[string]any{"namespace": "default", "name": "missing"},
		},
	}}
	r.insist(func(ctx context.Context) error { return client.IgnoreAlreadyExists(cluster.Create(ctx, service)) })
	time.Sleep(f.length)
	r.insist(func(ctx context.Context) error { return client.IgnoreNotFound(cluster.Delete(ctx, service)) })
	return true
}

func discoverAsStale(w http.ResponseWriter, request *http.Request, next http.Handler) {
	request = request.Clone(request.Context())
	request.Header.Del("Accept-Encoding")
	truth := httptest.NewRecorder()
	next.ServeHTTP(truth, request)

	body := truth.Body.Bytes()
	var groups discoveryv2.APIGroupDiscoveryList
	if json.Unmarshal(body, &groups) == nil && len(groups.Items) > 0 {
		for i := range groups.Items {
			if groups.Items[i].Name == widgetGroup {
				groups.Items[i].Versions = []discoveryv2.APIVersionDiscovery{{Version: "v1", Freshness: discoveryv2.DiscoveryFreshnessStale}}
			}
		}
		body = mustJSON(groups)
	}
	relay(w, truth, body)
}

func relay(w http.ResponseWriter, truth *httptest.ResponseRecorder, body []byte) {
	maps.Copy(w.Header(), truth.Header())
	w.Header().Del("Content-Length")
	w.WriteHeader(truth.Code)
	_, _ = w.Write(body)
}

func answer(w http.ResponseWriter, code int, reason metav1.StatusReason) {
	if code == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1") // With it, client-go sends the request again by itself.
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_, _ = w.Write(mustJSON(metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure, Code: int32(code), Reason: reason, Message: "injected: " + http.StatusText(code),
	}))
}

func mustJSON[T any](value T) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}
