package inventory

import (
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
)

// Rank is a claimant's standing in a conflict.
type Rank struct {
	Profile plan.Profile
	Tier    int32
}

// Displaces reports whether a newcomer takes what a holder still wants.
func (r Rank) Displaces(holder Rank) bool {
	tenant := r.Profile.Kind == configv1.ProfileKind && holder.Profile.Kind != configv1.ProfileKind
	return !tenant && r.Tier < holder.Tier
}
