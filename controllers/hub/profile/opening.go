package profile

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/fleet"
)

const openingPoll = 20 * time.Millisecond

// AwaitOpening returns once a new leader has taken up each of its profiles. Sources
// that hang could delay that, so it waits no longer than their reconciles are allowed.
func (r *Reconciler) AwaitOpening(ctx context.Context) {
	profiles, err := fleet.ListProfiles(ctx, r.Client, "")
	reconciling.LogLookUp(ctx, err)
	var patience time.Duration
	for _, profile := range profiles {
		patience += time.Duration(clustersOf(profile)) * timePerCluster
	}
	_ = wait.PollUntilContextTimeout(ctx, openingPoll, patience, true, func(ctx context.Context) (bool, error) {
		profiles = slices.DeleteFunc(profiles, func(profile configv1.AnyProfile) bool { return r.isTakenUp(ctx, fleet.ProfileIDOf(profile)) })
		return len(profiles) == 0, nil
	})
}

// isTakenUp is true of a profile that is gone.
func (r *Reconciler) isTakenUp(ctx context.Context, id fleet.ProfileID) bool {
	profile, err := fleet.GetProfile(ctx, r.Client, id, client.UnsafeDisableDeepCopy)
	reconciling.LogLookUp(ctx, err)
	r.mu.Lock()
	defer r.mu.Unlock()
	return profile == nil || r.memories[id] != nil
}
