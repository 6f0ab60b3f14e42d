package metrics

import (
	"errors"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

// Source is the kind of thing that the hub fetches.
type Source string

// The values of Source. An Artifact is a document or an archive, served by HTTP, by a registry or by Flux.
const (
	Chart    Source = "Chart"
	Git      Source = "Git"
	Artifact Source = "Artifact"
)

var leader = &gauge{name: "capstan_hub_leader", help: "1 in the replica that is at work, which alone serves the fleet's state."}

// Hub holds the hub's metrics. As an informer's handler it keeps counts of ClusterAgents,
// profiles and ClusterSummaries, so that a scrape lists nothing.
type Hub struct {
	fetchErrors   *prometheus.CounterVec
	fetchDuration *prometheus.HistogramVec

	mu        sync.Mutex
	leading   bool
	clusters  census[clusterFacts]
	profiles  census[profileFacts]
	summaries census[summaryFacts]
	changes   *changes
}

// NewHub registers the hub's metrics.
func NewHub(registry prometheus.Registerer, version string, clock clock.PassiveClock) (*Hub, error) {
	sources := []Source{Chart, Git, Artifact}
	h := &Hub{
		fetchErrors: newCounter("capstan_hub_fetch_errors_total", "Fetches and polls that failed.", "source", sources),
		fetchDuration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "capstan_hub_fetch_duration_seconds", Help: "Time that a fetch or a poll took, whatever its outcome.", Buckets: durationBuckets,
		}, []string{"source"}),
		clusters: newCensus[clusterFacts](), profiles: newCensus[profileFacts](), summaries: newCensus[summaryFacts](),
		changes: newChanges(clock),
	}
	for _, source := range sources {
		h.fetchDuration.WithLabelValues(string(source))
	}
	return h, register(registry, h, newInfo("capstan_hub_info", version), h.fetchErrors, h.fetchDuration, h.changes.deliveries, h.changes.drift)
}

func register(registry prometheus.Registerer, collectors ...prometheus.Collector) (err error) {
	for _, collector := range collectors {
		err = errors.Join(err, registry.Register(collector))
	}
	return err
}

// Lead has the fleet's state served. Call it once every object has been counted: half a count would read as a fleet that has shrunk.
func (h *Hub) Lead() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.leading = true
}

// Fetched records one fetch or poll.
func (h *Hub) Fetched(source Source, took time.Duration, err error) {
	h.fetchDuration.WithLabelValues(string(source)).Observe(took.Seconds())
	if err != nil {
		h.fetchErrors.WithLabelValues(string(source)).Inc()
	}
}

// OnAdd implements cache.ResourceEventHandler. What was there before the hub began is no change.
func (h *Hub) OnAdd(object any, isInInitialList bool) {
	if isInInitialList {
		h.OnUpdate(object, object)
	} else {
		h.OnUpdate(&configv1.ClusterSummary{}, object)
	}
}

// OnUpdate implements cache.ResourceEventHandler.
func (h *Hub) OnUpdate(before, after any) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch object := after.(type) {
	case *capstanv1.ClusterAgent:
		h.clusters.set(client.ObjectKeyFromObject(object), factsOfCluster(object))
	case configv1.AnyProfile:
		h.profiles.set(client.ObjectKeyFromObject(object), factsOfProfile(object))
	case *configv1.ClusterSummary:
		h.summaries.set(client.ObjectKeyFromObject(object), factsOfSummary(object))
		h.changes.note(before.(*configv1.ClusterSummary), object)
	}
}

// OnDelete implements cache.ResourceEventHandler.
func (h *Hub) OnDelete(deleted any) {
	if tombstone, ok := deleted.(toolscache.DeletedFinalStateUnknown); ok {
		deleted = tombstone.Obj
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	switch object := deleted.(type) {
	case *capstanv1.ClusterAgent:
		h.clusters.remove(client.ObjectKeyFromObject(object))
	case configv1.AnyProfile:
		h.profiles.remove(client.ObjectKeyFromObject(object))
	case *configv1.ClusterSummary:
		h.summaries.remove(client.ObjectKeyFromObject(object))
		delete(h.changes.givenAt, client.ObjectKeyFromObject(object))
	}
}

// Describe implements prometheus.Collector.
func (h *Hub) Describe(descs chan<- *prometheus.Desc) {
	descs <- leader.desc()
	newReading(fleetGauges...).describe(descs)
}

// Collect implements prometheus.Collector.
func (h *Hub) Collect(metrics chan<- prometheus.Metric) { h.read().collect(metrics) }

func (h *Hub) read() reading {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.leading {
		return newReading(leader)
	}
	r := newReading(append([]*gauge{leader}, fleetGauges...)...)
	r.add(leader, 1)
	for facts, count := range h.clusters.all() {
		facts.addTo(r, count)
	}
	for facts, count := range h.profiles.all() {
		facts.addTo(r, count)
	}
	for facts, count := range h.summaries.all() {
		facts.addTo(r, count)
	}
	return r
}
