package preview

import (
	"context"
	"slices"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

// visit is the planning for one cluster.
type visit struct {
	*planner
	cluster fleet.ClusterID
	// version is its Kubernetes version, or "".
	version string
	pairs   map[fleet.ProfileID]pair
}

// pair is a profile's share of the cluster before and after. A side is nil where it has none.
type pair struct{ from, to *rendering }

func (p *planner) visit(cluster fleet.ClusterID) *visit {
	return &visit{planner: p, cluster: cluster, version: kubernetesVersion(p.after.clusters[cluster]), pairs: map[fleet.ProfileID]pair{}}
}

// presence says whether the cluster has a profile deployed, and whether it would.
func (v *visit) presence(id fleet.ProfileID) (has, would bool) {
	has, would = v.before.has(id, v.cluster), v.after.has(id, v.cluster)
	after := v.after.profiles[id]
	if before := v.before.profiles[id]; has && (before.isDryRun() && (!would || !after.isDryRun()) || before.hasNeverRun()) {
		has = false
	}
	// A stalled profile stays as it is, and so does what a dry run no longer selects.
	if after != nil && (after.stalled != nil || has && after.isDryRun()) {
		would = has
	}
	return has, would
}

// mayDiffer reports whether a profile that stays on the cluster has to be rendered twice.
func (v *visit) mayDiffer(id fleet.ProfileID) bool {
	return (v.touchedProfiles.Has(id) || v.touchedClusters.Has(v.cluster)) && v.after.profiles[id].stalled == nil && !v.isOneTime(id)
}

func (v *visit) pair(ctx context.Context, id fleet.ProfileID) (result pair, err error) {
	if known, found := v.pairs[id]; found {
		return known, nil
	}
	has, would := v.presence(id)
	if has {
		if result.from, err = v.before.render(ctx, id, v.before.clusters[v.cluster], v.lagging(ctx, id, v.cluster), nil); err != nil {
			return result, err
		}
	}
	if has && would && !v.mayDiffer(id) {
		result.to = result.from
	} else if would {
		if result.to, err = v.after.render(ctx, id, v.after.clusters[v.cluster], nil, result.from); err != nil {
			return result, err
		}
	}
	v.pairs[id] = result
	return result, nil
}

func (v *visit) outcomes(ctx context.Context) (map[fleet.ProfileID]Outcome, error) {
	differences := map[fleet.ProfileID]*difference{}
	for _, id := range v.profiles {
		if has, would := v.presence(id); has == would && (!has || !v.mayDiffer(id)) {
			continue
		}
		sides, err := v.pair(ctx, id)
		if err != nil {
			return nil, err
		}
		differences[id] = v.difference(ctx, sides)
	}
	contest := v.contest(ctx, differences)

	outcomes := map[fleet.ProfileID]Outcome{}
	for id, d := range differences {
		if outcome := v.outcome(id, d, contest); !outcome.isEmpty() {
			outcomes[id] = outcome
		}
	}
	return outcomes, nil
}

func (v *visit) outcome(id fleet.ProfileID, d *difference, contest *contest) Outcome {
	sides := v.pairs[id]
	o := Outcome{Effect: EffectChange, Conflicts: contest.conflicts[id], Failures: d.failures, Approximations: d.approximations}
	switch {
	case sides.from == nil:
		o.Effect = EffectGain
	case sides.to == nil:
		o.Effect = EffectLoss
	}
	// Whoever edits a profile should learn that the edit would not get through, even if the cause is an old one.
	if v.isEdited(keyOfProfile(id)) {
		o.Failures = slices.Concat(d.failures, d.oldFailures)
	}

	left := o.Effect == EffectLoss && v.governing(id).GetSpec().StopMatchingBehavior == configv1.LeavePolicies
	for _, c := range d.changes {
		o.drops = o.drops || c.dropped && !c.charted
		switch heir, inherited := contest.heirs[c.id]; {
		case left:
			c.Change = Change{Action: ActionKeep, Object: c.Object, Detail: "left running, by LeavePolicies"}
		case c.dropped && inherited && !c.local:
			c.Change = Change{Action: ActionKeep, Object: c.Object, Detail: "handed over to " + heir.String()}
		case !c.dropped && c.Action == ActionCreate && contest.existing.Has(c.id) && c.Detail == "":
			c.Detail = "another profile has it now"
		}
		o.Changes = append(o.Changes, c.Change)
	}

	if o.Effect == EffectGain && v.before.has(id, v.cluster) && v.before.profiles[id].isDryRun() {
		o.Approximations = append(slices.Clip(o.Approximations), "the profile is in DryRun now, so it is taken to have deployed nothing")
	}
	if len(d.contested) > 0 {
		o.Approximations = slices.Concat(o.Approximations, contest.blindSpots(id))
	}
	return o
}
