package metrics

import (
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
)

var (
	active       = &gauge{name: "capstan_agent_active", help: "1 in the agent that serves the cluster, which alone serves the cluster's state."}
	hubConnected = &gauge{name: "capstan_agent_hub_connected", help: "1 if the last heartbeat reached the hub."}
	planHeld     = &gauge{name: "capstan_agent_plan_held", help: "1 while the agent cannot follow the latest Plan, or awaits the confirmation of a restore."}
	features     = &gauge{name: "capstan_agent_features", help: "Features of profiles, by state.", labels: []string{"state"}, always: []string{
		string(configv1.FeatureProvisioning), string(configv1.FeatureProvisioned), string(configv1.FeatureFailed), string(configv1.FeatureRemoving),
	}}
	unhealthyFeatures = &gauge{name: "capstan_agent_unhealthy_features", help: "Provisioned features whose workloads or checks have broken."}
	driftedObjects    = &gauge{name: "capstan_agent_drifted_objects", help: "Objects that differ from what was applied."}
	unclaimedProfiles = &gauge{name: "capstan_agent_unclaimed_profiles", help: "Profiles whose add-ons are kept though the Plan does not mention them."}

	agentGauges = []*gauge{active, hubConnected, planHeld, features, unhealthyFeatures, driftedObjects, unclaimedProfiles}
)

// AgentState is how an agent's cluster stands.
type AgentState struct {
	Report    *plan.Report
	Connected bool
}

// Agent holds an agent's metrics. It implements engine.Observer.
type Agent struct {
	deployments *prometheus.HistogramVec
	failures    *prometheus.CounterVec
	drift       *prometheus.CounterVec

	state atomic.Pointer[func() AgentState]
}

// NewAgent registers an agent's metrics.
func NewAgent(registry prometheus.Registerer, version string) (*Agent, error) {
	a := &Agent{
		deployments: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "capstan_agent_deploy_duration_seconds", Help: "Time that a successful attempt to deploy a feature took, waits included.", Buckets: durationBuckets,
		}, []string{"feature"}),
		failures: newCounter("capstan_agent_failures_total", "Attempts to deploy or remove a feature that failed, by reason.", "reason", failureReasons),
		drift:    newCounter("capstan_agent_drift_total", "Findings of drift, by what became of the object.", "state", plan.DriftStates),
	}
	for _, feature := range plan.FeatureIDs {
		a.deployments.WithLabelValues(string(feature))
	}
	return a, register(registry, a, newInfo("capstan_agent_info", version), a.deployments, a.failures, a.drift)
}

// Serve has each scrape ask for the cluster's state, until stop is called.
func (a *Agent) Serve(state func() AgentState) (stop func()) {
	a.state.Store(&state)
	return func() { a.state.CompareAndSwap(&state, nil) }
}

// Deployed implements engine.Observer.
func (a *Agent) Deployed(feature configv1.FeatureID, took time.Duration) {
	a.deployments.WithLabelValues(string(feature)).Observe(took.Seconds())
}

// Failed implements engine.Observer.
func (a *Agent) Failed(reason string) { a.failures.WithLabelValues(knownReason(reason)).Inc() }

// Drifted implements engine.Observer.
func (a *Agent) Drifted(state configv1.DriftState) { a.drift.WithLabelValues(string(state)).Inc() }

// Describe implements prometheus.Collector.
func (a *Agent) Describe(descs chan<- *prometheus.Desc) { newReading(agentGauges...).describe(descs) }

// Collect implements prometheus.Collector.
func (a *Agent) Collect(metrics chan<- prometheus.Metric) {
	if state := a.state.Load(); state != nil {
		(*state)().read().collect(metrics)
	} else {
		newReading(active).collect(metrics)
	}
}

func (s AgentState) read() reading {
	r := newReading(agentGauges...)
	r.add(active, 1)
	r.addIf(s.Connected, hubConnected, 1)
	r.addIf(s.Report.Problem != "" || s.Report.AwaitsConfirmation, planHeld, 1)
	r.add(unclaimedProfiles, len(s.Report.Unclaimed))
	for _, feature := range s.Report.Features {
		r.add(features, 1, string(feature.Status))
		r.addIf(feature.Health.State == plan.Unhealthy, unhealthyFeatures, 1)
		for _, finding := range feature.Drift {
			r.addIf(finding.State != configv1.DriftRepaired, driftedObjects, 1)
		}
	}
	return r
}
