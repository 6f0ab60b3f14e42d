package reconciling

import (
	"context"
	"fmt"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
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

// Summaries looks ClusterSummaries up in the cache. It returns the cache's own objects, which must not be changed,
// since a client's List would copy each of them. It knows all of them once the manager starts its controllers.
type Summaries struct{ indexer toolscache.Indexer }

// IndexSummaries adds to a cache the indexes that Summaries needs.
func IndexSummaries(ctx context.Context, informers cache.Informers) (*Summaries, error) {
	informer, err := informers.GetInformer(ctx, &configv1.ClusterSummary{})
	if err != nil {
		return nil, err
	}
	indexed, ok := informer.(toolscache.SharedIndexInformer)
	if !ok {
		return nil, fmt.Errorf("the informer is a %T, which shows no index", informer)
	}
	return &Summaries{indexed.GetIndexer()}, indexed.AddIndexers(toolscache.Indexers{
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
}

func byCluster(object any) ([]string, error) {
	_, cluster, _ := fleet.PairOf(object.(*configv1.ClusterSummary))
	return []string{clusterValue(cluster)}, nil
}

func clusterValue(id fleet.ClusterID) string { return string(id.Type) + "/" + id.String() }

// OfProfile returns a profile's summaries.
func (s *Summaries) OfProfile(id fleet.ProfileID) []*configv1.ClusterSummary {
	return s.by(profileIndex, id.String())
}

// OfCluster returns a cluster's summaries.
func (s *Summaries) OfCluster(id fleet.ClusterID) []*configv1.ClusterSummary {
	return s.by(clusterIndex, clusterValue(id))
}

// DependantsIn is OfCluster for those that depend on any other.
func (s *Summaries) DependantsIn(id fleet.ClusterID) []*configv1.ClusterSummary {
	return s.by(dependantIndex, clusterValue(id))
}

func (s *Summaries) by(index, value string) []*configv1.ClusterSummary {
	objects, err := s.indexer.ByIndex(index, value)
	utilruntime.Must(err) // It fails only for an index that was never added.
	summaries := make([]*configv1.ClusterSummary, len(objects))
	for i, object := range objects {
		summaries[i] = object.(*configv1.ClusterSummary)
	}
	return summaries
}
