package preview

import (
	"context"
	"errors"
	"fmt"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/render"
)

// rendering is one profile's share of one cluster.
type rendering struct {
	// units has the same length and order for every profile.
	units []unit
	// volatile lists the sources that hold random values or the time.
	volatile []string

	// only is the cluster that it is for, if templates looked at that. Otherwise it holds for a whole namespace.
	only *fleet.Cluster
}

// unit is what one feature deploys to the cluster, or to the hub.
type unit struct {
	id      configv1.FeatureID
	local   bool
	feature plan.Feature
	// failure is why there is no feature.
	failure error
}

// unit returns an empty one if r is nil.
func (r *rendering) unit(i int) unit {
	if r == nil {
		return unit{}
	}
	return r.units[i]
}

// renderer renders the profiles of one world as the hub would.
type renderer struct {
	*world
	inputs   *inputs
	features []render.Feature

	freeze    freezer
	revisions *memo[fleet.ProfileID, *render.Revision]
	shared    *memo[sharingKey, *rendering]
}

type sharingKey struct {
	profile   fleet.ProfileID
	namespace string
	lagging   *render.Revision
}

// freezer returns the revision that a profile's clusters get in one world.
type freezer func(context.Context, fleet.ProfileID) (*render.Revision, error)

func newRenderer(w *world, f *fetcher, features []render.Feature, freeze freezer) *renderer {
	return &renderer{
		world: w, features: features, inputs: &inputs{fetcher: f, store: w.store, sources: newMemo[render.SourceKey, *render.Source](0)},
		freeze: freeze, revisions: newMemo[fleet.ProfileID, *render.Revision](0), shared: newMemo[sharingKey, *rendering](0),
	}
}

func (r *renderer) revision(ctx context.Context, id fleet.ProfileID) (*render.Revision, error) {
	return r.revisions.get(id, func() (*render.Revision, error) { return r.freeze(ctx, id) })
}

// render returns an error only for the trouble of this program, such as a right that its user lacks.
// The previous rendering, which may be nil, keeps random values still wherever the hub would.
// A lagging revision, if there is one, is rendered in place of the profile's.
func (r *renderer) render(ctx context.Context, id fleet.ProfileID, cluster *fleet.Cluster, lagging *render.Revision, previous *rendering) (*rendering, error) {
	work := func() (*rendering, error) { return r.renderAfresh(ctx, id, cluster, lagging, previous) }
	result, err := r.shared.get(sharingKey{id, cluster.ID.Namespace, lagging}, work)
	if err == nil && result.only != nil && result.only != cluster {
		result, err = work()
	}
	if err != nil {
		return nil, fmt.Errorf("rendering %s: %w", id, err)
	}
	return result, nil
}

func (r *renderer) renderAfresh(ctx context.Context, id fleet.ProfileID, cluster *fleet.Cluster, lagging *render.Revision, previous *rendering) (*rendering, error) {
	revision, freezeErr := r.revision(ctx, id)
	if lagging != nil {
		revision, freezeErr = lagging, nil
	}
	pass, result := render.NewPass(revision, cluster, r.inputs, render.Scratch{}), &rendering{}
	for _, local := range []bool{false, true} {
		for _, feature := range r.features {
			u, before := unit{id: feature.ID(), local: local, failure: freezeErr}, previous.unit(len(result.units)).feature
			switch {
			case freezeErr != nil:
			case !local:
				u.feature, u.failure = pass.Render(ctx, feature, &before)
			case feature.LocalItems(&revision.Spec) > 0:
				u.feature, u.failure = pass.RenderLocal(ctx, feature, &before)
			}
			if _, lasting := errors.AsType[*render.Error](u.failure); u.failure != nil && !lasting {
				return nil, u.failure
			}
			result.units = append(result.units, u)
		}
	}
	if result.volatile = pass.Volatile(); pass.ReadCluster() {
		result.only = cluster
	}
	return result, nil
}
