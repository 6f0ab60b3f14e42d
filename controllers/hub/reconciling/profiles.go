package reconciling

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/selection"
)

// Profiles looks profiles, and the sets that they name, up in the cache, as Cached does.
type Profiles struct {
	// Rules are those of its catalogs.
	Rules selection.Rules

	clusterProfiles, profiles Cached[configv1.AnyProfile]
	clusterSets, sets         Cached[libv1.AnySet]
}

// CacheProfiles has the kinds cached that Profiles needs.
func CacheProfiles(ctx context.Context, informers cache.Informers, rules selection.Rules) (*Profiles, error) {
	p := &Profiles{Rules: rules}
	var errs [4]error
	p.clusterProfiles, errs[0] = Cache[configv1.AnyProfile](ctx, informers, &configv1.ClusterProfile{}, nil)
	p.profiles, errs[1] = Cache[configv1.AnyProfile](ctx, informers, &configv1.Profile{}, nil)
	p.clusterSets, errs[2] = Cache[libv1.AnySet](ctx, informers, &libv1.ClusterSet{}, nil)
	p.sets, errs[3] = Cache[libv1.AnySet](ctx, informers, &libv1.Set{}, nil)
	return p, errors.Join(errs[:]...)
}

// Get returns a profile, or nil if there is none.
func (p *Profiles) Get(id fleet.ProfileID) configv1.AnyProfile {
	if id.Namespace == "" {
		return p.clusterProfiles.Get(client.ObjectKey(id))
	}
	return p.profiles.Get(client.ObjectKey(id))
}

// List returns the profiles that can reach the clusters of a namespace, or all if it is empty.
func (p *Profiles) List(namespace string) []configv1.AnyProfile {
	return append(p.clusterProfiles.In(""), p.profiles.In(namespace)...)
}

// Sets is List for sets.
func (p *Profiles) Sets(namespace string) []libv1.AnySet {
	return append(p.clusterSets.In(""), p.sets.In(namespace)...)
}

// Catalog returns the one for the clusters of a namespace, or for all if it is empty.
func (p *Profiles) Catalog(namespace string) *selection.Catalog {
	return selection.NewCatalog(p.List(namespace), p.Sets(namespace), p.Rules)
}
