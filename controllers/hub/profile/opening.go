package profile

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

const openingPoll = 20 * time.Millisecond

// AwaitOpening returns once a new leader has taken up each of its profiles. Sources
// that hang could delay that, so it waits no longer than their reconciles are allowed.
func (r *Reconciler) AwaitOpening(ctx context.Context) {
	profiles := r.Profiles.List("")
	var patience time.Duration
	for _, profile := range profiles {
		patience += time.Duration(clustersOf(profile)) * timePerCluster
	}
	_ = wait.PollUntilContextTimeout(ctx, openingPoll, patience, true, func(context.Context) (bool, error) {
		profiles = slices.DeleteFunc(profiles, func(profile configv1.AnyProfile) bool { return r.isTakenUp(fleet.ProfileIDOf(profile)) })
		return len(profiles) == 0, nil
	})
}

// isTakenUp is true of a profile that is gone.
func (r *Reconciler) isTakenUp(id fleet.ProfileID) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.Profiles.Get(id) == nil || r.memories[id] != nil
}
