package engine

import (
	"fmt"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

// order is what a Plan asks of one feature of one profile. With neither a
// feature nor a withdrawal, it asks that what is there be kept.
type order struct {
	feature    *plan.Feature
	withdrawal *plan.Withdrawal

	// mentioned is set when the Plan has an entry for the profile, but not this feature.
	mentioned bool

	// dryRun is set when that entry is in DryRun mode, so that what is there is not even repaired.
	dryRun bool

	// paused is set while the profile alone is paused. Nothing is begun or repaired for it.
	paused bool
}

// key differs between orders that ask for different things.
func (o order) key() string {
	switch {
	case o.feature != nil:
		return fmt.Sprint(o.feature.Hash, o.feature.Refs(), o.paused) // Content can move, and a run must not go on looking in the old place.
	case o.withdrawal != nil:
		return fmt.Sprint(o.withdrawal.ID, o.withdrawal.Leave, content.DigestOf(o.withdrawal.Checks), o.withdrawal.DependsOn, o.paused)
	default:
		return fmt.Sprint(o.mentioned, o.dryRun, o.paused)
	}
}

// removesAll reports whether the order is to remove everything that the feature holds.
func (o order) removesAll() bool {
	return o.withdrawal != nil && !o.withdrawal.Leave || o.feature != nil && len(o.feature.Parts) == 0
}

// keepsOnly reports whether the order changes nothing.
func (o order) keepsOnly() bool { return o.feature == nil && o.withdrawal == nil }

// busyState is that of a run that is carrying the order out.
func (o order) busyState() configv1.FeatureStatus {
	if o.withdrawal != nil || o.removesAll() {
		return configv1.FeatureRemoving
	}
	return configv1.FeatureProvisioning
}

// maxFailures is zero if attempts are not limited.
func (o order) maxFailures() int32 {
	if o.feature == nil {
		return 0
	}
	return o.feature.Settings.MaxFailures
}

// interrupts reports whether the order ends a Helm action that is deploying the part with this digest.
func (o order) interrupts(digest string) bool {
	switch {
	case digest == uninstallDigest:
		return !o.removesAll()
	case o.feature == nil:
		return o.removesAll()
	}
	for _, part := range o.feature.Parts {
		if part.Digest() == digest {
			return false
		}
	}
	return true
}

// ordersOf returns the order for each feature that the Plan names, and for each of those given.
func ordersOf(p *plan.Plan, known []inventory.Owner) map[inventory.Owner]order {
	orders := map[inventory.Owner]order{}
	for _, owner := range known {
		entry := p.Entry(owner.Profile)
		orders[owner] = order{mentioned: entry != nil, dryRun: entry != nil && entry.DryRun, paused: entry != nil && entry.Paused}
	}
	for i, withdrawal := range p.Withdrawals {
		for _, id := range plan.FeatureIDs {
			orders[inventory.Owner{Profile: withdrawal.Profile, Feature: id}] = order{withdrawal: &p.Withdrawals[i], paused: withdrawal.Paused}
		}
	}
	for _, entry := range p.Entries {
		for i, feature := range entry.Features {
			orders[inventory.Owner{Profile: entry.Profile, Feature: feature.ID}] = order{feature: &entry.Features[i], paused: entry.Paused}
		}
	}
	delete(orders, leftovers)
	return orders
}

// accept makes a Plan the current one, and replaces the runs whose orders it changes.
func (e *Engine) accept(next *plan.Plan) {
	e.plan = next
	for _, owner := range returned(e.inventory, next) {
		// An engine that has seen the Plans in between only stores its position, to spare the next one the doubt.
		if e.edited(); !e.following {
			e.reopen(owner)
		}
	}
	if next.Epoch != "" && advance(e.inventory, next) {
		e.edited()
	}
	e.followClusterChecks(next.Checks)

	var known []inventory.Owner
	for owner := range e.inventory.Records {
		known = append(known, owner)
	}
	for owner, r := range e.runs {
		if r.hasEnded() && e.inventory.Records[owner] == nil && r.order.keepsOnly() {
			delete(e.runs, owner)
		} else {
			known = append(known, owner)
		}
	}
	for owner, order := range ordersOf(next, known) {
		if r := e.runs[owner]; r == nil || r.order.key() != order.key() {
			e.start(owner, order)
		}
		e.noteDependencies(e.runs[owner])
	}
	e.changed.Notify()
}

// reopen has a feature that is recorded as complete applied again. A Job that has run is not run again.
func (e *Engine) reopen(owner inventory.Owner) {
	record := e.inventory.Records[owner]
	record.Complete = false
	for _, item := range record.Items {
		if !item.Finished {
			item.Digest = ""
		}
	}
	if r := e.runs[owner]; r != nil {
		e.start(owner, r.order)
	}
}

// start replaces an owner's run. A Helm action that the new order still wants goes on undisturbed.
func (e *Engine) start(owner inventory.Owner, order order) {
	previous := e.runs[owner]
	if previous != nil {
		previous.cancel()
		previous.vitals.end()
		if previous.preview.interrupt != nil {
			previous.preview.interrupt()
		}
	}
	for _, j := range e.jobs {
		if j.worker.owner == owner && order.interrupts(j.digest) {
			j.interrupt()
		}
	}

	r := newRun(owner, order)
	e.runs[owner] = r
	record := e.inventory.Records[owner]
	if record != nil && order.feature != nil && record.Redirect(order.feature.Hash) {
		e.edited()
	}
	// A run that was at work may change the cluster until it has ended.
	settled := previous == nil || previous.order.keepsOnly() || previous.state == configv1.FeatureProvisioned
	switch {
	case order.withdrawal != nil:
		r.claims, r.state = claims{}, configv1.FeatureRemoving
	case order.feature == nil && !order.mentioned:
		r.claims = claims{}
	case order.feature == nil:
		r.claims = claimsOn(e.inventory.Items(owner))
	case record != nil && record.Complete && !record.Unverified && record.Feature.Hash == order.feature.Hash && settled:
		r.claims, r.state = claimsOn(record.Items), configv1.FeatureProvisioned
	case len(order.feature.Parts) == 0:
		r.claims, r.state = claims{}, configv1.FeatureRemoving
		if record == nil && previous.hasEnded() {
			r.state = configv1.FeatureProvisioned
		}
	case e.hasGivenUp(r):
		r.state, r.failure = configv1.FeatureFailed, failure{record.Failures.Reason, record.Failures.Message}
	default:
		r.state = configv1.FeatureProvisioning
	}
	if r.state == configv1.FeatureProvisioned {
		e.followHealth(r)
	}
	e.launch(r, previous)
}
