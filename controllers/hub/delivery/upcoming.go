package delivery

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/inputs"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/render"
)

// upcoming is what a revision would bring to a cluster that waits for its turn, and what that stays right for.
type upcoming struct {
	revision string
	reader   *inputs.Reader
	// clusterVersion is empty if no template read the cluster.
	clusterVersion string

	objects, releases []plan.ObjectName
	// unknown is set if there may be more, once a source has been fetched or the hub's own trouble has passed.
	unknown bool
}

// reserveUpcoming tells each waiting share what it is about to deploy, so that no other profile removes that meanwhile, and
// reports whether there was any. That is worth a render only if the Plan is being written anyway, or already says so.
func (r *Reconciler) reserveUpcoming(ctx context.Context, box *Box, cluster *fleet.Cluster, old *plan.Plan, shares []share, writing bool) bool {
	needed := map[plan.Profile]*upcoming{}
	for i := range shares {
		s := &shares[i]
		entry := old.Entry(s.profile)
		if s.upcomingRevision == "" || !writing && (entry == nil || len(entry.Upcoming) == 0 && !entry.Pending) {
			continue
		}
		u := box.upcoming[s.profile]
		if u == nil || u.revision != s.upcomingRevision || u.unknown || u.reader.Stale() || u.clusterVersion != "" && u.clusterVersion != cluster.Object.GetResourceVersion() {
			u = r.lookAhead(ctx, box, cluster, s.upcomingRevision, entry)
		}
		needed[s.profile], s.upcoming, s.pending = u, u.objects, s.pending || u.unknown
		// Releases have no Local items to wait for, so otherwise the agent has claimed them itself.
		if s.waiting {
			s.upcoming = slices.Concat(u.releases, u.objects)
		}
	}
	box.keepUpcoming(needed)
	return len(needed) > 0
}

func (b *Box) keepUpcoming(needed map[plan.Profile]*upcoming) {
	for profile, u := range b.upcoming {
		if needed[profile] != u {
			u.reader.Close()
		}
	}
	b.upcoming = needed
}

// lookAhead renders a revision and stores nothing. Like any other, one that fails to render reserves only its releases.
func (r *Reconciler) lookAhead(ctx context.Context, box *Box, cluster *fleet.Cluster, id string, entry *plan.Entry) *upcoming {
	u := &upcoming{revision: id, reader: r.Inputs.NewReader(box.wake)}
	revision, err := r.Revisions.Load(ctx, id)
	if err != nil {
		u.unknown = !content.IsLost(err)
		return u
	}
	pass := render.NewPass(revision, cluster, u.reader, render.Scratch{})
	for _, release := range pass.Releases(ctx) {
		u.releases = append(u.releases, plan.ObjectName(inventory.ReleaseID(release)))
	}
	for _, feature := range r.Features {
		if feature.ID() == configv1.FeatureHelm {
			continue
		}
		rendered, err := pass.Render(ctx, feature, nil)
		if _, lasting := errors.AsType[*render.Error](err); err != nil && !lasting {
			u.unknown = true
		}
		u.objects = append(u.objects, namesOfNewParts(rendered, entry.LastOrdered(feature.ID()))...)
	}
	if pass.ReadCluster() {
		u.clusterVersion = cluster.Object.GetResourceVersion()
	}
	slices.SortFunc(u.objects, func(a, b plan.ObjectName) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	u.objects = slices.Compact(u.objects)
	return u
}

// namesOfNewParts leaves out the parts that are published, for which the agent has made its own claims.
func namesOfNewParts(rendered plan.Feature, published *plan.Feature) (names []plan.ObjectName) {
	for _, part := range rendered.Parts {
		if published != nil && slices.ContainsFunc(published.Parts, func(known plan.Part) bool { return known.Inputs == part.Inputs }) {
			continue
		}
		var objects plan.Objects
		_ = json.Unmarshal([]byte(part.Content.Inline), &objects) // It has only just been encoded.
		for _, object := range objects.Items {
			names = append(names, plan.ObjectName(inventory.IDOf(object.Manifest)))
		}
	}
	return names
}
