package profile

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/types"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/inputs"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/render"
)

// frozen is a profile's last freezing, and what it stays right for.
type frozen struct {
	uid        types.UID
	generation int64
	reader     *inputs.Reader

	// revision is empty while a chart is being fetched.
	revision string
}

func (r *Reconciler) setFrozen(id fleet.ProfileID, next *frozen) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if previous := r.frozen[id]; previous != nil {
		previous.reader.Close()
	}
	if r.frozen[id] = next; next == nil {
		delete(r.frozen, id)
	}
}

// freeze returns the id of the profile's present revision, or render.ErrPending.
// Sources are read from the API server, so one written just before the spec is never missed.
func (r *Reconciler) freeze(ctx context.Context, profile configv1.AnyProfile) (string, error) {
	id := fleet.ProfileIDOf(profile)
	r.mu.Lock()
	result := r.frozen[id]
	r.mu.Unlock()

	if result == nil || result.uid != profile.GetUID() || result.generation != profile.GetGeneration() || result.reader.Stale() {
		result = &frozen{uid: profile.GetUID(), generation: profile.GetGeneration(), reader: r.Inputs.NewReader(func() { r.inputChanged.Wake(id) })}
		var err error
		if result.revision, err = r.publishRevision(ctx, profile, result.reader); err != nil && !errors.Is(err, render.ErrPending) {
			result.reader.Close()
			return "", err
		}
		r.setFrozen(id, result)
	}
	if result.revision == "" {
		return "", render.ErrPending
	}
	return result.revision, nil
}

func (r *Reconciler) publishRevision(ctx context.Context, profile configv1.AnyProfile, reader *inputs.Reader) (string, error) {
	previousID, _ := r.Revisions.Current(profile)
	previous, err := r.Revisions.Load(ctx, previousID)
	if err != nil && !content.IsLost(err) {
		return "", err
	}
	revision, err := render.Freeze(ctx, profile, reader, previous)
	if err != nil {
		return "", err
	}
	return r.Revisions.Publish(ctx, profile, revision, reader.Stale)
}
