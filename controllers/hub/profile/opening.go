package profile

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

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
	_ = wait.PollUntilContextTimeout(ctx, openingPoll, patience, true, func(context.Context) (bool, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		return !slices.ContainsFunc(profiles, func(profile configv1.AnyProfile) bool { return r.memories[fleet.ProfileIDOf(profile)] == nil }), nil
	})
}
