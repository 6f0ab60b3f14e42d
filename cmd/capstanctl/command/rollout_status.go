package command

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/printable"
)

const statusInterval = 500 * time.Millisecond

type rolloutStatusOptions struct {
	watch, skipSilent bool
	timeout           time.Duration
}

func newRolloutStatus(hub *connection) *cobra.Command {
	var options rolloutStatusOptions
	cmd := &cobra.Command{
		Use:   "status NAME",
		Short: "Follow a rollout until it ends",
		Long: `Print a line whenever the rollout moves, until the latest change is provisioned
and healthy on every cluster.

The exit code is 1 if a cluster fails or turns unhealthy, the change is rolled
back, a removal is held, the spec is refused, or the timeout passes.`,
		Example: `  # Apply a change, and wait for it.
  kubectl apply -f cni.yaml && capstanctl rollout status cni --timeout 30m

  # Look once.
  capstanctl rollout status clusterpromotion/cni --watch=false`,
	}
	cmd.Flags().BoolVarP(&options.watch, "watch", "w", true, "Keep following until the rollout ends")
	cmd.Flags().DurationVar(&options.timeout, "timeout", 0, "How long to follow it; 0 means for ever")
	cmd.Flags().BoolVar(&options.skipSilent, "skip-silent", false, "Do not wait for a profile's clusters that are paused or not ready")
	return onSubject(cmd, hub, options.run)
}

func (o *rolloutStatusOptions) run(cmd *cobra.Command, s subject) error {
	if o.timeout < 0 {
		return withHelpHint(cmd, errors.New("--timeout must not be negative"))
	}
	var timeout <-chan time.Time
	if o.timeout > 0 {
		timeout = time.After(o.timeout)
	}
	for shown := ""; ; {
		progress, err := o.read(cmd.Context(), s)
		switch {
		case apierrors.IsNotFound(err):
			return fmt.Errorf("%s has been deleted", s)
		case err != nil && (!o.watch || isRefusal(err) || cmd.Context().Err() != nil):
			return err
		case err != nil:
			progress.Line = "cannot read it, and will try again: " + err.Error()
		case progress.Outcome == fleetview.Failed:
			return fmt.Errorf("%s: %s", s, progress.Line)
		}
		if progress.Line != shown {
			shown = progress.Line
			if _, err := fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n", s, printable.Line(shown)); err != nil {
				return err
			}
		}
		if progress.Outcome == fleetview.Succeeded || !o.watch {
			return nil
		}
		select {
		case <-time.After(statusInterval):
		case <-timeout:
			return fmt.Errorf("gave up waiting for %s after %s", s, o.timeout)
		case <-cmd.Context().Done():
			return cmd.Context().Err()
		}
	}
}

func (o *rolloutStatusOptions) read(ctx context.Context, s subject) (fleetview.Progress, error) {
	// Reading into an object that has been used would keep the annotations that are gone.
	object := reflect.New(reflect.TypeOf(s.Object).Elem()).Interface().(client.Object)
	if err := s.hub.Get(ctx, client.ObjectKeyFromObject(s), object); err != nil {
		return fleetview.Progress{}, err
	}
	promotion, ok := object.(*configv1.ClusterPromotion)
	if !ok {
		return fleetview.ProfileProgress(object.(configv1.AnyProfile), o.skipSilent), nil
	}
	stages, err := fleetview.ProfilesOf(ctx, s.hub, promotion)
	if err != nil {
		return fleetview.Progress{}, err
	}
	return fleetview.PromotionProgress(promotion, stages), nil
}
