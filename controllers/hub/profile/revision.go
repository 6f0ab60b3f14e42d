package profile

import (
	"context"
	"errors"
	"fmt"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/inputs"
	"capstan.dev/capstan/controllers/hub/revisions"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/render"
)

var (
	errBadPin     = errors.New("annotation " + capstanv1.PinnedRevisionAnnotation)
	errNoIdentity = errors.New("this hub requires every Profile to name a ServiceAccount")
)

// frozen is a profile's last freezing, and what it stays right for.
type frozen struct {
	stamp  revisions.Stamp
	reader *inputs.Reader

	// id is empty while something is being fetched.
	id       string
	revision *render.Revision
}

func (r *Reconciler) newReader(profile configv1.AnyProfile) *inputs.Reader {
	id := fleet.ProfileIDOf(profile)
	return r.Inputs.NewReader(func() { r.inputChanged.Wake(id) })
}

// freeze returns the profile's present revision, or render.ErrPending.
// Sources are read from the API server, so one written just before the spec is never missed.
func (r *Reconciler) freeze(ctx context.Context, mem *memory, profile configv1.AnyProfile) (*frozen, error) {
	if stamp := revisions.StampOf(profile); mem.frozen == nil || mem.frozen.stamp != stamp || mem.frozen.reader.Stale() {
		next := &frozen{stamp: stamp, reader: r.newReader(profile)}
		var err error
		if next.revision, err = r.revisionOf(ctx, profile, next.reader); err == nil {
			next.id, err = r.Revisions.Store(ctx, next.revision)
		}
		if err != nil && !errors.Is(err, render.ErrPending) {
			next.reader.Close()
			return nil, err
		}
		mem.setFrozen(next)
	}
	if mem.frozen.id == "" {
		return nil, render.ErrPending
	}
	return mem.frozen, nil
}

func (r *Reconciler) revisionOf(ctx context.Context, profile configv1.AnyProfile, reader *inputs.Reader) (*render.Revision, error) {
	if pinned := profile.GetAnnotations()[capstanv1.PinnedRevisionAnnotation]; pinned != "" {
		return r.borrow(ctx, profile, pinned)
	}
	previousID, _ := r.Revisions.Current(profile)
	previous, err := r.Revisions.Load(ctx, previousID)
	if err != nil && !content.IsLost(err) {
		return nil, err
	}
	return render.Freeze(ctx, profile, reader, previous)
}

// borrow returns a ClusterProfile's stored revision as that of another.
func (r *Reconciler) borrow(ctx context.Context, profile configv1.AnyProfile, id string) (*render.Revision, error) {
	stored, err := r.Revisions.Load(ctx, id)
	switch {
	case content.IsLost(err):
		return nil, fmt.Errorf("%w: %w", errBadPin, err)
	case err != nil:
		return nil, err
	case stored.Profile.Name == "" || stored.Profile.Namespace != "":
		return nil, fmt.Errorf("%w: %s is not the revision of a ClusterProfile", errBadPin, id)
	}
	borrowed := *stored
	borrowed.Profile = fleet.ProfileIDOf(profile)
	return &borrowed, nil
}

// earlier returns a revision to go back to. That must be no way for a tenant to regain the agent's rights.
func (r *Reconciler) earlier(ctx context.Context, id string) (*render.Revision, error) {
	revision, err := r.Revisions.Load(ctx, id)
	if err == nil && r.RequireIdentity && revision.Profile.Namespace != "" && revision.Identity.Name == "" {
		return nil, fmt.Errorf("%w, and revision %s names none", errNoIdentity, id)
	}
	return revision, err
}

// changesOf says how a revision differs from the last in a profile's history.
func (r *Reconciler) changesOf(ctx context.Context, profile configv1.AnyProfile, latest *frozen) ([]string, error) {
	history := profile.GetStatus().History
	if len(history) == 0 {
		return []string{"first revision"}, nil
	}
	last := history[len(history)-1].Revision
	if last == latest.id {
		return nil, nil
	}
	previous, err := r.Revisions.Load(ctx, last)
	if content.IsLost(err) {
		return []string{"unknown, since the revision before it is no longer stored"}, nil
	}
	if err != nil {
		return nil, err
	}
	return latest.revision.Changes(previous), nil
}
