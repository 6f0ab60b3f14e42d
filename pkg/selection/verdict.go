package selection

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/rollout"
)

// Verdict is what a profile says about a cluster.
type Verdict int

const (
	// Undecided profiles, which do not exist or cannot be understood, order nothing.
	Undecided Verdict = iota
	// Wanted means that the profile is to be deployed.
	Wanted
	// Unwanted means that it is to be withdrawn.
	Unwanted
	// Held means that it stays as it is for now, and its summary with it, even if that is deleted.
	Held
)

// claim is how strongly a cluster is asked for.
type claim int

const (
	unclaimed claim = iota
	// kept clusters stay if they have the profile, and do not get it otherwise.
	kept
	claimed
)

// Judge returns a profile's verdict on a cluster. The profile may be nil, and so may their summary.
func (c *Catalog) Judge(profile configv1.AnyProfile, cluster *fleet.Cluster, summary *configv1.ClusterSummary) Verdict {
	return c.Judging(profile)(cluster, summary)
}

// Judging returns Judge for one profile, to be asked about many clusters.
func (c *Catalog) Judging(profile configv1.AnyProfile) func(*fleet.Cluster, *configv1.ClusterSummary) Verdict {
	if profile == nil {
		return func(*fleet.Cluster, *configv1.ClusterSummary) Verdict { return Undecided }
	}
	own, deleting, paused := c.entryOf(profile), profile.GetDeletionTimestamp() != nil, rollout.IsPaused(profile)
	claimants := c.claimants(own)
	return func(cluster *fleet.Cluster, summary *configv1.ClusterSummary) Verdict {
		if own.targets == nil && !deleting {
			return Undecided
		}
		strongest := unclaimed
		for _, claimant := range claimants {
			strongest = max(strongest, min(c.claimOf(claimant.entry, cluster), claimant.utmost))
			if strongest == unclaimed && summary != nil && Keeps(claimant.profile, cluster) {
				strongest = kept
			}
		}
		switch {
		case summary == nil && strongest == unclaimed:
			return Unwanted
		case summary == nil && (strongest == kept || paused):
			return Undecided
		case summary == nil:
			return Wanted
		case paused && summary.DeletionTimestamp != nil:
			return Held // Nothing would replace it.
		case strongest != unclaimed:
			return Wanted
		case IsFrozen(profile) || NeedsClearance(profile, summary) || !deleting && c.isStalled(profile):
			return Held
		default:
			return Unwanted
		}
	}
}

// claimant is a profile whose clusters another gets too, as far as the dependants between them allow.
type claimant struct {
	*entry
	utmost claim
}

// claimants returns a profile and its dependants. One that is being deleted passes nothing on.
func (c *Catalog) claimants(own *entry) []claimant {
	if own.profile.GetDeletionTimestamp() != nil {
		return nil
	}
	all := []claimant{{own, claimed}}
	for i := 0; i < len(all) && !c.rules.ManualDependencies; i++ {
		for _, id := range c.dependants[fleet.ProfileIDOf(all[i].profile)] {
			next := claimant{c.entries[id], all[i].utmost}
			if next.inert {
				next.utmost = kept
			}
			known := slices.ContainsFunc(all, func(known claimant) bool {
				return fleet.ProfileIDOf(known.profile) == id && known.utmost >= next.utmost
			})
			if !known && next.profile.GetDeletionTimestamp() == nil {
				all = append(all, next)
			}
		}
	}
	return all
}

func (c *Catalog) claimOf(e *entry, cluster *fleet.Cluster) claim {
	switch {
	case !inReach(e.profile.GetNamespace(), cluster):
		return unclaimed
	case e.targets == nil:
		return kept
	case e.targets.Include(cluster):
		return claimed
	}
	result := unclaimed
	for _, name := range e.profile.GetSpec().SetRefs {
		set := c.picksFor(e.profile, name)
		if set.clusters.Has(cluster.ID) {
			return claimed
		}
		if set.doubt != "" {
			result = kept
		}
	}
	return result
}

// IsSuspended reports whether a summary's share of the Plan is to stay as it is.
// The summary, which may be nil, inherits that from its profile.
func IsSuspended(profile configv1.AnyProfile, summary *configv1.ClusterSummary) bool {
	_, byProfile := profile.GetAnnotations()[configv1.ClusterPausedAnnotation]
	return byProfile || summary != nil && metav1.HasAnnotation(summary.ObjectMeta, configv1.ClusterPausedAnnotation)
}

// IsFrozen reports whether a profile has either of the annotations under which it is neither deployed anew nor withdrawn.
func IsFrozen(profile configv1.AnyProfile) bool {
	return IsSuspended(profile, nil) || rollout.IsPaused(profile)
}

// IsAbandoned reports whether someone has asked to end a removal where it stands.
func IsAbandoned(profile configv1.AnyProfile, summary *configv1.ClusterSummary) bool {
	_, byProfile := profile.GetAnnotations()[capstanv1.AbandonRemovalAnnotation]
	return byProfile || metav1.HasAnnotation(summary.ObjectMeta, capstanv1.AbandonRemovalAnnotation)
}

// Uninstalls reports whether withdrawing a summary would remove anything from its cluster.
func Uninstalls(profile configv1.AnyProfile, summary *configv1.ClusterSummary) bool {
	return !IsAbandoned(profile, summary) && !rollout.LeavesAddOns(profile)
}

// NeedsClearance reports whether a summary's withdrawal has to be cleared, and has not been.
// Deleting a summary is no clearance, since the garbage collector and people do that too.
func NeedsClearance(profile configv1.AnyProfile, summary *configv1.ClusterSummary) bool {
	return summary.Spec.Rollout.Clearance == "" && (summary.Spec.Leaving || rollout.GuardsWithdrawals(profile) && Uninstalls(profile, summary))
}
