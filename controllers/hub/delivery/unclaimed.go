package delivery

import (
	"context"
	"fmt"
	"slices"
	"strings"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/selection"
)

// withUnclaimed adds the withdrawals that an operator has asked for by name.
// Each holds only if the profile is still unclaimed, and has not come back meanwhile.
func withUnclaimed(shares []share, agent *capstanv1.ClusterAgent, old *plan.Plan, report *plan.Report) []share {
	for name := range strings.SplitSeq(agent.Annotations[capstanv1.RemoveUnclaimedAnnotation], ",") {
		name = strings.TrimSpace(name)
		var profile plan.Profile
		if profile.Kind, profile.Name, _ = strings.Cut(name, "/"); !slices.Contains(report.Unclaimed, name) || old.Withdrawal(profile) != nil {
			continue
		}
		i := slices.IndexFunc(shares, func(s share) bool { return s.profile == profile })
		if i < 0 {
			i, shares = len(shares), append(shares, share{profile: profile, verdict: selection.Unwanted})
		}
		if s := &shares[i]; s.verdict == selection.Unwanted && !s.hasSummary {
			s.withdrawal = &plan.Withdrawal{ID: fmt.Sprintf("unclaimed-%d-%s", old.Sequence, name), Profile: profile}
		}
	}
	return shares
}

// acknowledgeUnclaimed takes the request off once the Plan has all that follows from it, so that it is never obeyed twice.
func (r *Reconciler) acknowledgeUnclaimed(ctx context.Context, cluster *fleet.Cluster) error {
	if _, asked := cluster.Agent.Annotations[capstanv1.RemoveUnclaimedAnnotation]; !asked || cluster.Frozen() {
		return nil
	}
	agent := cluster.Agent.DeepCopy()
	delete(agent.Annotations, capstanv1.RemoveUnclaimedAnnotation)
	return r.Client.Update(ctx, agent)
}
