package summary

import (
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/pkg/fleet"
)

// setSettled must clear the mark before the profile is read, or news of it could pass unseen.
func (r *Reconciler) setSettled(key client.ObjectKey, settled bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if last := r.renderings[key]; last != nil {
		last.settled = settled
	}
}

// unsettledOf lists the summaries on which any news of their profile can bear, and not only a change of its terms.
func (r *Reconciler) unsettledOf(profile fleet.ProfileID) []client.ObjectKey {
	keys := keysOf(r.Summaries.OfProfile(profile))
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(keys, func(key client.ObjectKey) bool { return r.renderings[key] != nil && r.renderings[key].settled })
}
