package local

import (
	"fmt"
	"maps"
	"math"
	"slices"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/plan"
)

// defaultIdentity applies the items of profiles that name no ServiceAccount, so that none has the hub's own rights.
var defaultIdentity = plan.Identity{Namespace: mailbox.SystemNamespace, Name: "capstan-local"}

// confine keeps a Profile to the objects of its own namespace.
func confine(profile plan.Profile, id inventory.ID) error {
	if own := namespaceOf(profile); profile.Kind == configv1.ProfileKind && (own == "" || id.Namespace != own) {
		return fmt.Errorf("on the hub, a Profile reaches only objects in its own namespace, %s", own)
	}
	return nil
}

// compose returns the engine's Plan.
func compose(l ledger, known *parts) (*plan.Plan, error) {
	known.begin()
	keys := slices.Sorted(maps.Keys(l.Orders))
	keepers, err := keepersOf(l, keys, known)
	if err != nil {
		return nil, err
	}
	composed := &plan.Plan{Sequence: l.Sequence}
	for _, key := range keys {
		o := l.Orders[key]
		if o.Withdrawal != nil {
			withdrawal := *o.Withdrawal
			withdrawal.Paused = o.Paused && !withdrawal.Leave
			composed.Withdrawals = append(composed.Withdrawals, withdrawal)
			continue
		}
		entry, err := keepers.entryOf(o, known)
		if err != nil {
			return nil, err
		}
		composed.Entries = append(composed.Entries, entry)
	}
	return composed, nil
}

func (k keepers) entryOf(o order, known *parts) (plan.Entry, error) {
	entry := plan.Entry{Profile: o.Pair.inPlan(), Paused: o.Paused, Protected: o.Protected && !o.Yielding, DryRun: o.DryRun, Refresh: o.Refresh}
	features, into := o.Proposed, &entry.Proposed
	if !o.DryRun {
		features, into = nil, &entry.Features
		for _, id := range plan.FeatureIDs {
			if feature, found := o.Features[id]; found {
				features = append(features, feature)
			}
		}
	}
	for _, rendered := range features {
		feature, err := k.narrow(o, rendered, known)
		if err != nil {
			return entry, err
		}
		*into = append(*into, feature)
	}
	return entry, nil
}

// keepers says which cluster's share applies an object that a profile renders
// for several, as it does when the name is no template. They would all conflict otherwise.
type keepers map[profileObject]claim

type profileObject struct {
	profile fleet.ProfileID
	id      inventory.ID
}

type claim struct {
	cluster  fleet.ClusterID
	digest   string
	revision string
	since    int64
}

func claimOf(o order, feature plan.Feature, object objectOutline) (profileObject, claim) {
	return profileObject{o.Pair.Profile, object.id},
		claim{cluster: o.Pair.Cluster, digest: object.digest, revision: feature.Revision, since: feature.Since}
}

// keepersOf gives each object to the first cluster that has its newest revision.
func keepersOf(l ledger, keys []string, known *parts) (keepers, error) {
	k := keepers{}
	for _, key := range keys {
		o := l.Orders[key]
		if o.Withdrawal != nil {
			continue
		}
		for _, feature := range o.Features {
			for _, part := range feature.Parts {
				outline, err := known.outlineOf(part)
				if err != nil {
					return nil, err
				}
				for _, object := range outline.objects {
					name, c := claimOf(o, feature, object)
					if keeper, found := k[name]; !found || c.digest != keeper.digest && c.revision != keeper.revision && c.since > keeper.since {
						k[name] = c
					}
				}
			}
		}
	}
	return k, nil
}

// narrow returns a feature as the engine gets it. Two clusters that want different
// content under one name at one revision both keep the object, and so one reports the conflict.
func (k keepers) narrow(o order, rendered plan.Feature, known *parts) (plan.Feature, error) {
	narrowed := slices.Clone(rendered.Parts)
	for i, part := range narrowed {
		ref, err := known.without(part, func(object objectOutline) bool {
			name, c := claimOf(o, rendered, object)
			keeper, kept := k[name]
			return kept && keeper.cluster != c.cluster && (o.DryRun || keeper.digest == c.digest || keeper.revision != c.revision)
		})
		if err != nil {
			return plan.Feature{}, err
		}
		narrowed[i].Content = ref
	}

	settings := rendered.Settings
	if settings.Identity.IsZero() {
		settings.Identity = defaultIdentity
	}
	if o.Yielding {
		settings.Tier, settings.ContinueOnConflict = math.MaxInt32, true
	}
	feature := plan.NewFeature(rendered.ID, settings, narrowed)
	feature.Revision = rendered.Revision
	return feature, nil
}
