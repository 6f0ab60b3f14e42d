package reconciling

import (
	"context"

	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

const (
	profileIndex   = "profile"
	clusterIndex   = "cluster"
	dependantIndex = "dependant"
)

// Summaries looks ClusterSummaries up in the cache.
type Summaries struct {
	Cached[*configv1.ClusterSummary]
}

// IndexSummaries adds to a cache the indexes that Summaries needs.
func IndexSummaries(ctx context.Context, informers cache.Informers) (*Summaries, error) {
	cached, err := Cache(ctx, informers, &configv1.ClusterSummary{}, toolscache.Indexers{
		profileIndex: func(object any) ([]string, error) {
			profile, _, _ := fleet.PairOf(object.(*configv1.ClusterSummary))
			return []string{profile.String()}, nil
		},
		clusterIndex: byCluster,
		dependantIndex: func(object any) ([]string, error) {
			if len(object.(*configv1.ClusterSummary).Spec.ClusterProfileSpec.DependsOn) == 0 {
				return nil, nil
			}
			return byCluster(object)
		},
	})
	return &Summaries{cached}, err
}

func byCluster(object any) ([]string, error) {
	_, cluster, _ := fleet.PairOf(object.(*configv1.ClusterSummary))
	return []string{clusterValue(cluster)}, nil
}

func clusterValue(id fleet.ClusterID) string { return string(id.Type) + "/" + id.String() }

// OfProfile returns a profile's summaries.
func (s *Summaries) OfProfile(id fleet.ProfileID) []*configv1.ClusterSummary {
	return s.By(profileIndex, id.String())
}

// OfCluster returns a cluster's summaries.
func (s *Summaries) OfCluster(id fleet.ClusterID) []*configv1.ClusterSummary {
	return s.By(clusterIndex, clusterValue(id))
}

// DependantsIn is OfCluster for those that depend on any other.
func (s *Summaries) DependantsIn(id fleet.ClusterID) []*configv1.ClusterSummary {
	return s.By(dependantIndex, clusterValue(id))
}
