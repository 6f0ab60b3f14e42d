// Package presence is the Lease by which a hub says that it is at work, and in which version.
// The Lease of leader election cannot: a hub may run without one.
package presence

import (
	"context"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1ac "k8s.io/client-go/applyconfigurations/coordination/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/task"
)

// ElectionLeaseName names the Lease of the hub's leader election.
const ElectionLeaseName = "capstan-hub"

const (
	leaseName = "capstan-hub-presence"
	holder    = "capstan-hub"

	versionAnnotation = "capstan.dev/version"

	renewInterval = 5 * time.Second
	// Lapse is how long after its last renewal a hub is taken to be gone.
	Lapse = 4 * renewInterval
)

// Hub is what the last hub to work has said of itself. It is zero if none ever has.
type Hub struct {
	Version string
	// Seen is by the hub's own clock.
	Seen time.Time
	// Stopped is set if it ended in good order.
	Stopped bool
}

// IsRunning goes by the reader's clock.
func (h Hub) IsRunning(now time.Time) bool { return !h.Stopped && now.Sub(h.Seen) < Lapse }

// Announce renews the Lease until ctx ends, and then gives it up.
func Announce(ctx context.Context, c client.Writer, version string) {
	write := func(ctx context.Context, identity string) {
		ctx, cancel := context.WithTimeout(ctx, renewInterval)
		defer cancel()
		lease := coordinationv1ac.Lease(leaseName, mailbox.SystemNamespace).WithAnnotations(map[string]string{versionAnnotation: version}).
			WithSpec(coordinationv1ac.LeaseSpec().WithHolderIdentity(identity).WithLeaseDurationSeconds(int32(Lapse.Seconds())).WithRenewTime(metav1.NowMicro()))
		if err := c.Apply(ctx, lease, client.FieldOwner(holder), client.ForceOwnership); err != nil {
			// The controllers say so if the API server is away.
			logr.FromContextOrDiscard(ctx).V(1).Info("Cannot renew the hub's presence", "error", err)
		}
	}
	for working := true; working; working = task.Pause(ctx, renewInterval) {
		write(ctx, holder)
	}
	write(context.WithoutCancel(ctx), "")
}

// Read returns what the Lease says. A hub from before there was one is known by its election, with no version.
func Read(ctx context.Context, c client.Reader) (Hub, error) {
	for _, name := range []string{leaseName, ElectionLeaseName} {
		var lease coordinationv1.Lease
		if err := c.Get(ctx, client.ObjectKey{Namespace: mailbox.SystemNamespace, Name: name}, &lease); client.IgnoreNotFound(err) != nil {
			return Hub{}, fmt.Errorf("looking for a running hub: %w", err)
		}
		if lease.Spec.RenewTime != nil {
			return Hub{Version: lease.Annotations[versionAnnotation], Seen: lease.Spec.RenewTime.Time, Stopped: ptr.Deref(lease.Spec.HolderIdentity, "") == ""}, nil
		}
	}
	return Hub{}, nil
}
