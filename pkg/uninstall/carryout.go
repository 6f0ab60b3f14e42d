package uninstall

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/pkg/install"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/presence"
)

const (
	concurrency  = 16
	pollInterval = 250 * time.Millisecond

	// stopPatience outlasts a pod's grace period, and then the presence of a hub that had to be killed.
	stopPatience = 40*time.Second + presence.Lapse
)

// CarryOut deletes what the plan holds, and tells of each step. If it fails, a new plan takes up what is left.
func (p *Plan) CarryOut(ctx context.Context, c client.Client, tell func(step string)) error {
	if p.Withdraw {
		if err := withdraw(ctx, c, tell); err != nil {
			return err
		}
	}

	tell("Stopping the hub")
	if err := install.RememberHubFlags(ctx, c); err != nil {
		return err
	}
	if err := deleteParts(ctx, c, p.Program); err != nil {
		return err
	}
	if err := awaitStopped(ctx, c); err != nil {
		return fmt.Errorf("%w\nOnly its Deployment was deleted. Stop capstan-hub where it runs, or whatever brings its Deployment back, and run this command again.", err)
	}
	// This also disarms a pod that is cut off from the API server now, and comes back later.
	if err := deleteParts(ctx, c, p.Rights); err != nil {
		return err
	}

	tell("Taking the hub's finalizers off")
	if err := releaseAll(ctx, c, p.finalized); err != nil {
		return err
	}
	// An earlier run may have left its orders, which the next hub would carry out.
	if err := forgetWithdrawal(ctx, c); err != nil {
		return err
	}

	// A cluster may have joined since the plan was made.
	if err := p.findMailboxes(ctx, c); err != nil {
		return err
	}
	if len(p.Mailboxes) > 0 {
		tell("Revoking the agents' credentials")
		if err := each(ctx, p.Mailboxes, func(ctx context.Context, name string) error { return mailbox.Delete(ctx, c, name) }); err != nil {
			return err
		}
	}
	if len(p.Kinds) > 0 {
		tell("Deleting the CRDs")
		if err := deleteKinds(ctx, c, p.Kinds); err != nil {
			return err
		}
	}
	// These are not awaited: Kubernetes finishes them, and any broken API group would hold them up.
	return deleteParts(ctx, c, p.Spaces)
}

// awaitStopped goes by whether the hub's presence is still being renewed, and so needs no agreement between clocks.
func awaitStopped(ctx context.Context, c client.Reader) error {
	ctx, cancel := context.WithTimeout(ctx, stopPatience)
	defer cancel()
	var lastSeen time.Time
	since := time.Now()
	return install.Await(ctx, "the hub to stop", pollInterval, func(ctx context.Context) error {
		hub, err := presence.Read(ctx, c)
		if err != nil || hub.Stopped || hub.Seen.IsZero() {
			return err
		}
		if !hub.Seen.Equal(lastSeen) {
			lastSeen, since = hub.Seen, time.Now()
		}
		if time.Since(since) < presence.Lapse {
			return errors.New("it may still be at work")
		}
		return nil
	})
}

func deleteParts(ctx context.Context, c client.Client, parts []install.Part) error {
	for _, part := range parts {
		if part.Live.DeletionTimestamp != nil {
			continue
		}
		err := c.Delete(ctx, part.Wanted, client.Preconditions{UID: &part.Live.UID}, client.PropagationPolicy(metav1.DeletePropagationBackground))
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting %s: %w", part, err)
		}
	}
	return nil
}

func each[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrency)
	for _, item := range items {
		group.Go(func() error { return do(ctx, item) })
	}
	return group.Wait()
}
