package render

import (
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/util/sets"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

// Scratch is the Storage of a render that goes to no mailbox. Its content is inline.
type Scratch struct{}

// Put implements Storage.
func (Scratch) Put(_ context.Context, data []byte, _ bool) (content.Ref, error) {
	return content.Inline(data), nil
}

// Has implements Storage.
func (Scratch) Has(_ context.Context, ref content.Ref) (bool, error) { return ref.IsInline(), nil }

// Outline names what a revision gives a cluster.
type Outline struct {
	// Items holds each feature's objects or releases. They are not all there for one that has Failed.
	Items  map[configv1.FeatureID]sets.Set[Item]
	Failed map[configv1.FeatureID]bool
}

// Item is an object or a release.
type Item struct {
	inventory.ID
	// Local is set for one on the hub.
	Local bool
}

func (i Item) String() string {
	if i.Local {
		return i.ID.String() + " on the hub"
	}
	return i.ID.String()
}

// Outline renders the features, in a Pass whose Storage is Scratch.
func (p *Pass) Outline(ctx context.Context, features []Feature) (Outline, error) {
	outline := Outline{Items: map[configv1.FeatureID]sets.Set[Item]{}, Failed: map[configv1.FeatureID]bool{}}
	for _, feature := range features {
		items := sets.New[Item]()
		for _, local := range []bool{false, true} {
			parts, err := p.parts(ctx, feature, local, nil)
			if err == nil {
				err = addItems(items, feature.ID(), parts, local)
			}
			if isLasting(err) {
				outline.Failed[feature.ID()] = true
			} else if err != nil {
				return Outline{}, err
			}
		}
		outline.Items[feature.ID()] = items
	}
	return outline, nil
}

func addItems(items sets.Set[Item], feature configv1.FeatureID, parts []plan.Part, local bool) error {
	for _, part := range parts {
		var release plan.Release
		var objects plan.Objects
		if feature == configv1.FeatureHelm {
			if err := json.Unmarshal([]byte(part.Content.Inline), &release); err != nil {
				return err
			}
			if !release.Uninstall {
				items.Insert(Item{ID: inventory.ReleaseID(release.ReleaseName)})
			}
		} else if err := json.Unmarshal([]byte(part.Content.Inline), &objects); err != nil {
			return err
		}
		for _, object := range objects.Items {
			items.Insert(Item{ID: inventory.IDOf(object.Manifest), Local: local})
		}
	}
	return nil
}

// Drops lists what a cluster loses in going on to the next outline. A feature that does not render keeps what it has.
func (o Outline) Drops(next Outline) (dropped []string) {
	kept := sets.New[Item]()
	for _, items := range next.Items {
		kept = kept.Union(items)
	}
	for feature, items := range o.Items {
		if !next.Failed[feature] {
			for item := range items.Difference(kept) {
				dropped = append(dropped, item.String())
			}
		}
	}
	return dropped
}
