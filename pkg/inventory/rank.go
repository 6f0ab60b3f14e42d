package inventory

import (
	"cmp"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
)

// Rank is a claimant's standing in a conflict.
type Rank struct {
	Profile plan.Profile
	Tier    int32
	// Protected is set if the claimant loses nothing without a confirmation.
	Protected bool
	// Uninstalls is set if it wants a release only to remove it.
	Uninstalls bool
}

// Displaces reports whether a newcomer takes what a holder still wants.
func (r Rank) Displaces(holder Rank) bool {
	tenant := r.Profile.Kind == configv1.ProfileKind && holder.Profile.Kind != configv1.ProfileKind
	return !tenant && r.Tier < holder.Tier && !r.Endangers(holder)
}

// Endangers reports whether a newcomer could remove, without a confirmation, what a protected holder has.
func (r Rank) Endangers(holder Rank) bool {
	return holder.Protected && (!r.Protected || r.Uninstalls)
}

// Compare orders those who wait for the same item: ClusterProfiles first, and then by tier.
func (r Rank) Compare(other Rank) int {
	switch mine, theirs := r.Profile.Kind == configv1.ProfileKind, other.Profile.Kind == configv1.ProfileKind; {
	case mine == theirs:
		return cmp.Compare(r.Tier, other.Tier)
	case mine:
		return 1
	default:
		return -1
	}
}
