package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/task"
)

const (
	// progressInterval is how often a Report is sent while work goes on. The one that says it has ended goes at once.
	progressInterval = 500 * time.Millisecond

	// After a Report the next waits restFactor times as long as that one took, up to maxRest.
	// A hub with time to spare then hears everything at once, and a busy one gets fewer writes.
	restFactor = 4
	maxRest    = time.Second
)

// report keeps the hub's copy of the Report current.
func (e *Engine) report(ctx context.Context) {
	var due <-chan time.Time
	overdue := false
	for delays := task.Delays(retryDelay, 10*time.Second); ; {
		stirred, apisChanged := e.stirred.Next(), e.view.Changed()
		var report *plan.Report
		e.locked(func() {
			// Before the hub's Plan is known, a Report could only take back what the last one said.
			if (e.informed || e.problem != "") && (overdue || !e.isBusy()) {
				report = e.compose()
			} else if due == nil && e.informed {
				due = time.After(progressInterval)
			}
		})
		if report != nil {
			due, overdue = nil, false
			if began := time.Now(); e.mailbox.Send(ctx, report) == nil {
				delays = task.Delays(retryDelay, 10*time.Second)
				task.Pause(ctx, min(restFactor*time.Since(began), maxRest))
			} else {
				// The mailbox says why the hub cannot be reached.
				due, stirred, apisChanged = time.After(delays.Step()), nil, nil
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-stirred:
		case <-apisChanged:
		case <-due:
			overdue = true
		}
	}
}

// isBusy reports whether any run is at work on its first attempt, or any check or workload has yet to be looked at.
func (e *Engine) isBusy() bool {
	for _, r := range e.runs {
		working := r.state == configv1.FeatureProvisioning || r.state == configv1.FeatureRemoving
		if working && r.hold.isEmpty() || r.vitals != nil && r.vitals.health().State == "" {
			return true
		}
	}
	return e.clusterChecks.arePending()
}

func (e *Engine) compose() *plan.Report {
	report := &plan.Report{Agent: e.agent, Problem: e.problem, AwaitsConfirmation: e.held, Verdict: e.clusterChecks.verdict}
	if e.plan == nil {
		return report
	}
	report.Epoch, report.Sequence = e.plan.Epoch, e.plan.Sequence
	// The view was read before the Plan was, so this makes no request.
	if apis, err := e.view.Current(); err == nil {
		report.Agent.KubernetesVersion = apis.Version.GitVersion
	}

	awaited := map[inventory.Owner][]string{}
	for w, objects := range e.waits {
		awaited[w.owner] = append(awaited[w.owner], objects...)
	}
	unclaimed, unfinished := sets.New[string](), sets.New[string]()
	owners := make(map[string]inventory.Owner, len(e.runs))
	for owner := range e.runs {
		owners[owner.String()] = owner
	}
	for _, name := range slices.Sorted(maps.Keys(owners)) {
		owner := owners[name]
		r, record := e.runs[owner], e.inventory.Records[owner]
		switch {
		case r.order.feature != nil:
			report.Features = append(report.Features, describe(r, r.order.feature.Hash, record, awaited[owner]))
		case r.order.withdrawal != nil && r.state != configv1.FeatureProvisioned:
			unfinished.Insert(r.order.withdrawal.ID)
			if record != nil || !r.hold.isEmpty() {
				report.Features = append(report.Features, describe(r, r.order.withdrawal.ID, record, awaited[owner]))
			}
		case r.order.withdrawal == nil && !r.order.mentioned && record != nil:
			unclaimed.Insert(owner.Profile.String())
		}
	}
	for _, withdrawal := range e.plan.Withdrawals {
		if !unfinished.Has(withdrawal.ID) {
			report.Withdrawn = append(report.Withdrawn, withdrawal.ID)
		}
	}
	report.LeftBehind = maps.Clone(e.inventory.LeftBehind)
	report.Unclaimed = sets.List(unclaimed)
	return report
}

func describe(r *run, hash string, record *inventory.Record, awaited []string) plan.FeatureReport {
	slices.Sort(awaited)
	feature := plan.FeatureReport{
		Profile: r.owner.Profile, ID: r.owner.Feature, Hash: hash,
		Status: r.state, Reason: r.failure.reason, Message: r.failure.message,
		Awaiting: append(r.hold.all(), slices.Compact(awaited)...), AwaitedProfiles: r.hold.profiles,
	}
	if r.state == configv1.FeatureProvisioned {
		feature.Health = healthOf(r, record)
	}
	releases := inventory.Items{}
	if record != nil {
		feature.AppliedAt, feature.Drift = record.AppliedAt, slices.Clone(record.Drift)
		maps.Copy(releases, record.Items)
		if record.Failures.Hash == hash {
			feature.Failures = record.Failures.Count
		}
	}
	failedRepair := slices.IndexFunc(feature.Drift, func(d configv1.ObjectDrift) bool { return d.State == configv1.DriftRepairFailed })
	if failedRepair >= 0 && feature.Status == configv1.FeatureProvisioned {
		finding := feature.Drift[failedRepair]
		feature.Status, feature.Reason = configv1.FeatureFailed, plan.ReasonRepairFailed
		feature.Message = finding.Object + " has drifted and cannot be repaired: " + finding.Message
	}
	if r.owner.Feature != configv1.FeatureHelm {
		return feature
	}

	for id := range r.releaseErrors {
		releases[id] = cmp.Or(releases[id], &inventory.Item{Release: &inventory.Release{}})
	}
	for _, id := range releases.InOrder() {
		deployed := releases[id].Release
		release := plan.ReleaseReport{ReleaseName: id.ReleaseName(), Chart: deployed.ChartName, Version: deployed.ChartVersion, Warning: deployed.OutdatedCRDs}
		if err := r.releaseErrors[id]; err != nil {
			release.Conflict, release.Message = is[*conflictError](err), err.Error()
		}
		feature.Releases = append(feature.Releases, release)
	}
	return feature
}
