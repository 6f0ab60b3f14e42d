package engine

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

// driftObserver writes the detector's findings into the inventory, where they survive a restart.
type driftObserver struct{ *Engine }

func (o driftObserver) AwaitTurn(ctx context.Context) bool { return o.awaitUnpaused(ctx) }

func (o driftObserver) Drifted(owner inventory.Owner, finding configv1.ObjectDrift) {
	o.mu.Lock()
	defer o.mu.Unlock()
	record := o.inventory.Records[owner]
	if record == nil {
		return
	}
	var changed bool
	if record.Drift, changed = withFinding(record.Drift, finding); changed {
		o.log.Info("Drift", "profile", owner.Profile.String(), "feature", owner.Feature,
			"object", finding.Object, "state", finding.State, "fields", finding.Fields, "manager", finding.Manager)
		o.observer.Drifted(finding.State)
		o.edited()
	}
	if r := o.runs[owner]; owner.Feature == configv1.FeatureHelm && !isOutstanding(finding) && r != nil && !r.checking {
		r.checking = true
		o.tasks.Go(func() { o.checkReleases(o.lifetime, r) })
	}
}

func (o driftObserver) Verified(owner inventory.Owner, live *unstructured.Unstructured, baseline string) {
	id := inventory.IDOf(live)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.clearFinding(owner, id)
	for _, holding := range o.inventory.Holdings(id) {
		if item := holding.Item; holding.Owner == owner && (item.Baseline != baseline || item.UID != live.GetUID()) {
			item.Baseline, item.UID = baseline, live.GetUID()
			o.edited()
		}
	}
}

func (o driftObserver) Finished(owner inventory.Owner, id inventory.ID) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, holding := range o.inventory.Holdings(id) {
		if holding.Owner == owner {
			holding.Item.Finished = true
			o.edited()
		}
	}
}

// clearFinding forgets drift that is no longer there. A repair stays, as history.
func (e *Engine) clearFinding(owner inventory.Owner, id inventory.ID) {
	record := e.inventory.Records[owner]
	if record == nil {
		return
	}
	if i := slices.IndexFunc(record.Drift, func(d configv1.ObjectDrift) bool { return d.Object == id.String() && isOutstanding(d) }); i >= 0 {
		record.Drift = slices.Delete(record.Drift, i, i+1)
		e.edited()
	}
}

func isOutstanding(finding configv1.ObjectDrift) bool { return finding.State != configv1.DriftRepaired }

// withFinding keeps one finding per object: all that are outstanding, then the latest repairs.
func withFinding(findings []configv1.ObjectDrift, finding configv1.ObjectDrift) (_ []configv1.ObjectDrift, changed bool) {
	var outstanding, repaired []configv1.ObjectDrift
	for i, f := range append([]configv1.ObjectDrift{finding}, findings...) {
		switch again := i > 0 && f.Object == finding.Object; {
		case again && isOutstanding(f) && f.State == finding.State && f.Message == finding.Message &&
			f.Manager == finding.Manager && slices.Equal(f.Fields, finding.Fields):
			return findings, false
		case again:
		case isOutstanding(f):
			outstanding = append(outstanding, f)
		case len(repaired) < plan.MaxListed:
			repaired = append(repaired, f)
		}
	}
	return append(outstanding, repaired...), true
}
