package garbage

import (
	"context"

	"k8s.io/apimachinery/pkg/util/sets"

	"capstan.dev/capstan/controllers/hub/revisions"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
)

// frozenInUse returns, by name, the revisions and clusters' content that are named, and the content that each of them names in turn.
func (c *Collector) frozenInUse(ctx context.Context) (map[string][]content.Ref, error) {
	revisionIDs, contentIDs := c.namedIDs()
	frozen := map[string][]content.Ref{}
	if err := addRefs(ctx, frozen, c.frozen, revisionIDs, c.Revisions.Load); err != nil {
		return nil, err
	}
	if err := addRefs(ctx, frozen, c.frozen, contentIDs, c.Revisions.LoadClusterContent); err != nil {
		return nil, err
	}
	c.frozen = frozen
	return frozen, nil
}

func addRefs[T interface{ Refs() []content.Ref }](
	ctx context.Context, frozen, known map[string][]content.Ref, ids sets.Set[string], load func(context.Context, string) (T, error),
) error {
	for id := range ids.Delete("") {
		name := revisions.ContentName(id)
		if refs, found := known[name]; found {
			frozen[name] = refs
			continue
		}
		switch value, err := load(ctx, id); {
		case err == nil:
			frozen[name] = append(frozen[name], value.Refs()...)
		case !content.IsLost(err):
			return err
		}
	}
	return nil
}

func (c *Collector) namedIDs() (revisionIDs, contentIDs sets.Set[string]) {
	revisionIDs, contentIDs = sets.New[string](), sets.New[string]()
	for _, profile := range c.Profiles.List("") {
		ofRevisions, ofContent := c.Revisions.Needs(profile)
		revisionIDs.Insert(ofRevisions...)
		contentIDs.Insert(ofContent...)

		for _, summary := range c.Summaries.OfProfile(fleet.ProfileIDOf(profile)) {
			spec := &summary.Spec
			revisionIDs.Insert(spec.Revision, spec.Rollout.LastGoodRevision, spec.Rollout.LiveRevision)
			contentIDs.Insert(spec.ClusterContent, spec.Rollout.LastGoodClusterContent, spec.Rollout.PromotedClusterContent)
		}
	}
	return revisionIDs, contentIDs
}
