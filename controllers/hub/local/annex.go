package local

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
)

// SetHoldings implements engine.Annexes.
func (c courier) SetHoldings(holdings *plan.Holdings) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.holdings
	c.holdings = map[fleet.ClusterID][]plan.Holding{}
	for _, holding := range holdings.Features {
		if o, ordered := c.ledger.Orders[holding.Profile.String()]; ordered {
			holding.Profile = o.Pair.Profile.InPlan()
			c.holdings[o.Pair.Cluster] = append(c.holdings[o.Pair.Cluster], holding)
		}
	}
	clusters := sets.KeySet(before)
	for _, o := range c.ledger.Orders {
		clusters.Insert(o.Pair.Cluster)
	}
	for cluster := range clusters {
		if before == nil || !reflect.DeepEqual(before[cluster], c.holdings[cluster]) {
			c.holdingsChanged(cluster)
		}
	}
}

// SetPredictions implements engine.Annexes.
func (c courier) SetPredictions(predictions *plan.Predictions) {
	byPair := map[plan.Profile]*plan.Predictions{}
	for _, prediction := range predictions.Features {
		own := cmp.Or(byPair[prediction.Profile], &plan.Predictions{})
		own.Features, byPair[prediction.Profile] = append(own.Features, prediction), own
	}
	for profile, own := range byPair {
		byPair[profile] = own.Bounded()
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.predictions = byPair
	c.wakeAll()
	c.informed.Notify()
}

// OnHoldings has a function, which must not block, called for a cluster whose Holdings have changed. It is set before Start.
func (d *Deployer) OnHoldings(changed func(fleet.ClusterID)) { d.holdingsChanged = changed }

// Holdings returns what has been applied to the hub for a cluster, once that is known.
func (d *Deployer) Holdings(ctx context.Context, cluster fleet.ClusterID) (_ []plan.Holding, known bool, _ error) {
	if err := d.await(ctx, func() bool { return d.loaded }); err != nil {
		return nil, false, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.holdings != nil {
		return d.holdings[cluster], true, nil
	}
	for _, o := range d.ledger.Orders {
		if o.Pair.Cluster == cluster {
			return nil, false, nil
		}
	}
	return nil, true, nil
}

// Propose has features predicted, and not applied, afresh for each value of refresh. What has been applied is left alone meanwhile.
func (s *Share) Propose(features []plan.Feature, refresh string) {
	d := s.d
	d.mu.Lock()
	defer d.mu.Unlock()
	o, held := d.ledger.Orders[s.key]
	features = slices.DeleteFunc(slices.Clone(features), func(feature plan.Feature) bool {
		_, applied := o.Features[feature.ID]
		return !applied && len(feature.Parts) == 0
	})
	unchanged := o.DryRun && o.Refresh == refresh && slices.EqualFunc(o.Proposed, features, func(a, b plan.Feature) bool { return a.Hash == b.Hash })
	if !held && len(features) == 0 || unchanged && o.Withdrawal == nil {
		return
	}
	for i := range features {
		features[i].Since = d.ledger.Sequence + 1
	}
	d.set(order{Pair: s.pair, Features: o.Features, Paused: o.Paused, Protected: o.Protected, DryRun: true, Proposed: features, Refresh: refresh})
}

// Predicted returns the outcome of the last proposal of a feature, once that is known. It is zero if there was nothing to propose.
func (s *Share) Predicted(id configv1.FeatureID) (_ plan.Prediction, known bool) {
	d := s.d
	d.mu.Lock()
	defer d.mu.Unlock()
	proposed := d.ledger.Orders[s.key].proposal(id)
	if proposed == nil {
		return plan.Prediction{}, true
	}
	published := d.published.Entry(s.pair.inPlan()).Proposal(id)
	if own := d.predictions[s.pair.inPlan()]; own != nil && published != nil && d.published.Sequence >= proposed.Since {
		if predicted := own.Feature(s.pair.inPlan(), id); predicted != nil && predicted.Hash == published.Hash {
			return *predicted, true
		}
	}
	return plan.Prediction{Error: d.problem()}, d.problem() != ""
}

// EndDryRun undoes Propose.
func (s *Share) EndDryRun() {
	d := s.d
	d.mu.Lock()
	defer d.mu.Unlock()
	switch o := d.ledger.Orders[s.key]; {
	case !o.DryRun:
	case len(o.Features) == 0:
		delete(d.ledger.Orders, s.key)
		d.edited()
	default:
		o.DryRun, o.Proposed, o.Refresh = false, nil, ""
		d.set(o)
	}
}
