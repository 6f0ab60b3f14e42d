package local

import (
	"cmp"
	"context"
	"maps"
	"slices"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
)

// Share is what one profile applies to the hub for one cluster.
type Share struct {
	d    *Deployer
	pair pair
	key  string
}

func (d *Deployer) shareOf(p pair) *Share { return &Share{d: d, pair: p, key: p.key()} }

// Open returns a Share. After a restart it waits until what is applied is known again, so that no status flickers.
func (d *Deployer) Open(ctx context.Context, profile fleet.ProfileID, cluster fleet.ClusterID) (*Share, error) {
	s := d.shareOf(pair{Profile: profile, Cluster: cluster})
	return s, d.await(ctx, func() bool {
		o, held := d.ledger.Orders[s.key]
		return d.loaded && (!held || d.resumed || d.report != nil && (!o.DryRun || d.predictions != nil))
	})
}

// Holds reports whether anything has been ordered, and not withdrawn yet.
func (s *Share) Holds() bool {
	s.d.mu.Lock()
	defer s.d.mu.Unlock()
	return len(s.d.ledger.Orders[s.key].Features) > 0
}

// Latest returns the last render of a feature that was applied, or nil.
func (s *Share) Latest(id configv1.FeatureID) *plan.Feature {
	s.d.mu.Lock()
	defer s.d.mu.Unlock()
	if feature, found := s.d.ledger.Orders[s.key].Features[id]; found {
		return new(feature) // With &feature, a miss would allocate too.
	}
	return nil
}

// Reusable returns, as one feature, the parts that the next render may reuse: those applied, and those proposed.
func (s *Share) Reusable(id configv1.FeatureID) *plan.Feature {
	s.d.mu.Lock()
	defer s.d.mu.Unlock()
	o := s.d.ledger.Orders[s.key]
	return &plan.Feature{ID: id, Parts: slices.Concat(o.Features[id].Parts, cmp.Or(o.proposal(id), &plan.Feature{}).Parts)}
}

// Pause stops or resumes all work on what has been ordered, repairs included.
func (s *Share) Pause(paused bool) {
	s.d.mu.Lock()
	defer s.d.mu.Unlock()
	if o, held := s.d.ledger.Orders[s.key]; held && o.Paused != paused {
		o.Paused = paused
		s.d.set(o)
	}
}

// Protect says whether what has been ordered is that of a protected profile.
func (s *Share) Protect(protected bool) {
	s.d.mu.Lock()
	defer s.d.mu.Unlock()
	if o, held := s.d.ledger.Orders[s.key]; held && o.Protected != protected {
		o.Protected = protected
		s.d.set(o)
	}
}

// Apply orders a complete render of a feature, unless it has been, and returns its state.
func (s *Share) Apply(revision string, feature plan.Feature) plan.FeatureReport {
	s.d.mu.Lock()
	defer s.d.mu.Unlock()
	o := s.d.ledger.Orders[s.key]
	last, held := o.Features[feature.ID]
	if !held && len(feature.Parts) == 0 && o.Withdrawal == nil {
		return plan.FeatureReport{ID: feature.ID, Status: configv1.FeatureProvisioned}
	}
	if last.Hash != feature.Hash || o.Yielding || o.Withdrawal != nil {
		feature.Revision, feature.Since = revision, s.d.ledger.Sequence+1
		features := map[configv1.FeatureID]plan.Feature{}
		maps.Copy(features, o.Features)
		features[feature.ID] = feature
		s.d.set(order{Pair: s.pair, Features: features, Protected: o.Protected})
	}
	return s.state(feature.ID)
}

// State returns the state of the last render that was applied, which is zero if there is none.
func (s *Share) State(id configv1.FeatureID) plan.FeatureReport {
	s.d.mu.Lock()
	defer s.d.mu.Unlock()
	return s.state(id)
}

func (s *Share) state(id configv1.FeatureID) plan.FeatureReport {
	d := s.d
	ordered, held := d.ledger.Orders[s.key].Features[id]
	switch {
	case !held:
		return plan.FeatureReport{}
	case d.report != nil && d.report.Sequence >= ordered.Since:
		published, reported := d.published.Entry(s.pair.inPlan()).Feature(id), d.report.Feature(s.pair.inPlan(), id)
		if published != nil && reported != nil && reported.Hash == published.Hash {
			return *reported
		}
	}
	if problem := d.problem(); problem != "" {
		return plan.FeatureReport{ID: id, Status: configv1.FeatureFailed, Reason: plan.ReasonDeliveryFailed, Message: problem}
	}
	return plan.FeatureReport{ID: id, Status: configv1.FeatureProvisioning}
}

// Yield lets any other profile take the objects over in place, ahead of their withdrawal.
func (s *Share) Yield() {
	s.d.mu.Lock()
	defer s.d.mu.Unlock()
	if o, held := s.d.ledger.Orders[s.key]; held && !o.Yielding {
		o.Yielding = true
		s.d.set(o)
	}
}

// Withdraw removes the objects, or with leave only lets go of them. Until that is done it says what is unfinished.
// A removal is not begun while anything is awaited.
func (s *Share) Withdraw(leave bool, awaited []string) (done bool, unfinished []plan.FeatureReport) {
	d := s.d
	d.mu.Lock()
	defer d.mu.Unlock()
	o, held := d.ledger.Orders[s.key]
	if !held {
		return true, nil
	}
	if leave || len(awaited) == 0 || o.isEmpty() {
		o = d.withdraw(o, leave)
	}
	for _, id := range slices.Sorted(maps.Keys(o.Features)) {
		state := plan.FeatureReport{ID: id, Status: configv1.FeatureRemoving}
		if o.Withdrawal == nil {
			state.Awaiting = awaited
		} else if d.report != nil {
			if reported := d.report.Feature(s.pair.inPlan(), id); reported != nil && reported.Hash == o.Withdrawal.ID {
				state = *reported
			}
		}
		unfinished = append(unfinished, state)
	}
	return false, unfinished
}
