// Package metrics is what the hub and the agent serve to Prometheus. docs/observing.md lists it.
//
// No series is about a profile on a cluster. A label either has a fixed set of values,
// each of which is served from the start, or names one profile, one cluster or a version.
package metrics

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"capstan.dev/capstan/pkg/plan"
)

// otherReason stands for a reason that this release does not know. An agent can report any.
const otherReason = "Other"

var (
	failureReasons = []string{
		plan.ReasonRenderFailed, plan.ReasonSourceMissing, plan.ReasonFetchFailed, plan.ReasonValueMissing, plan.ReasonDeliveryFailed,
		plan.ReasonConflict, plan.ReasonAPIUnavailable, plan.ReasonDeployFailed, plan.ReasonCheckFailed, plan.ReasonRemovalFailed,
		plan.ReasonRepairFailed, plan.ReasonPredictionFailed, otherReason,
	}

	// durationBuckets reach from a ConfigMap to a chart that waits for its pods.
	durationBuckets = []float64{0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800}
)

func knownReason(reason string) string {
	if slices.Contains(failureReasons, reason) {
		return reason
	}
	return otherReason
}

// newCounter returns a counter with one label. Its series start at zero, so that their first rise shows as one.
func newCounter[V ~string](name, help, label string, values []V) *prometheus.CounterVec {
	counter := prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
	for _, value := range values {
		counter.WithLabelValues(string(value))
	}
	return counter
}

func newInfo(name, version string) prometheus.Collector {
	return prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: name, Help: "Always 1; the label is the program's version.", ConstLabels: prometheus.Labels{"version": version},
	}, func() float64 { return 1 })
}

// gauge is worked out at each scrape.
type gauge struct {
	name, help string
	labels     []string

	// always lists the values of the first label that are served even at zero.
	always []string
}

func (g *gauge) desc() *prometheus.Desc { return prometheus.NewDesc(g.name, g.help, g.labels, nil) }

// labelValues has room for the labels of any gauge.
type labelValues [2]string

// reading is the gauges' values at one scrape.
type reading map[*gauge]map[labelValues]float64

func newReading(gauges ...*gauge) reading {
	r := reading{}
	for _, g := range gauges {
		r[g] = map[labelValues]float64{}
		if len(g.labels) == 0 {
			r.add(g, 0)
		}
		for _, value := range g.always {
			r.add(g, 0, value)
		}
	}
	return r
}

func (r reading) add(g *gauge, count int, values ...string) {
	var key labelValues
	copy(key[:], values)
	r[g][key] += float64(count)
}

func (r reading) addIf(holds bool, g *gauge, count int, values ...string) {
	if holds {
		r.add(g, count, values...)
	}
}

func (r reading) describe(descs chan<- *prometheus.Desc) {
	for g := range r {
		descs <- g.desc()
	}
}

func (r reading) collect(metrics chan<- prometheus.Metric) {
	for g, series := range r {
		desc := g.desc()
		for values, value := range series {
			metric, err := prometheus.NewConstMetric(desc, prometheus.GaugeValue, value, values[:len(g.labels)]...)
			if err != nil {
				metric = prometheus.NewInvalidMetric(desc, err)
			}
			metrics <- metric
		}
	}
}
