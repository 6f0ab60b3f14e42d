package upgrade

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/pkg/install"
	"capstan.dev/capstan/pkg/presence"
	"capstan.dev/capstan/pkg/version"
)

// Apply carries the plan out, and tells of each step. The agents are offered the new image
// only once the hub works with it, so one that is bad, or cannot be pulled, reaches no cluster.
func (p Plan) Apply(ctx context.Context, c client.Client, patience time.Duration, tell func(step string)) error {
	switch {
	case len(p.Obstacles) > 0:
		return errors.New("nothing was changed.\n" + strings.Join(p.Obstacles, "\n"))
	case p.NeedsImage:
		return fmt.Errorf("nothing was changed, because the hub's image %s is not known to hold version %s\nName one that does with --image.", p.From.Image, p.To.Version)
	}

	tell("Applying the CRDs, the roles and the hub's Deployment")
	if err := install.HubAlone(ctx, c, p.To.Image); err != nil || p.To.Image == "" {
		return err
	}
	tell("Waiting for the hub to work with " + p.To.Image)
	if err := p.awaitHub(ctx, c, patience, tell); err != nil {
		return fmt.Errorf("%w\nThe agents have not been touched, and the add-ons keep running. \"capstanctl doctor\" may say more; then run this command again.", err)
	}

	tell("Offering the image to the agents")
	settings, err := install.ReadSettings(ctx, c)
	if err != nil {
		return err
	}
	settings.Image = p.To.Image
	_, err = install.Hub(ctx, c, settings)
	return err
}

// awaitHub asks for more than a pod that is ready, which it is before it has begun to lead.
func (p Plan) awaitHub(ctx context.Context, c client.Reader, patience time.Duration, tell func(string)) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := install.AwaitHub(ctx, c); err != nil {
		return err
	}
	before, err := presence.Read(ctx, c)
	if err != nil {
		return err
	}
	return install.Await(ctx, "the hub to work", 500*time.Millisecond, func(ctx context.Context) error {
		switch hub, err := presence.Read(ctx, c); {
		case err != nil:
			return err
		case hub.Stopped || hub.Seen.Equal(before.Seen):
			return errors.New("it has not said that it does")
		case hub.Version == p.To.Version:
		case hub.Version == p.From.Version:
			return fmt.Errorf("it still has version %s, and not %s", hub.Version, p.To.Version)
		case version.IsNewer(p.From.Version, hub.Version):
			return fmt.Errorf("the image holds version %s, which is older than %s", hub.Version, p.From.Version)
		default:
			tell(fmt.Sprintf("Warning: the image holds version %s, and the CRDs and roles are those of %s.", hub.Version, p.To.Version))
		}
		return nil
	})
}
