package reconciling

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

const (
	profileIndex   = "profile"
	clusterIndex   = "cluster"
	dependantIndex = "dependant"
)

// AddIndexes adds the cache indexes behind this file's look-ups.
func AddIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	return errors.Join(
		indexer.IndexField(ctx, &configv1.ClusterSummary{}, profileIndex, func(object client.Object) []string {
			profile, _, _ := fleet.PairOf(object.(*configv1.ClusterSummary))
			return []string{profile.String()}
		}),
		indexer.IndexField(ctx, &configv1.ClusterSummary{}, clusterIndex, func(object client.Object) []string {
			_, cluster, _ := fleet.PairOf(object.(*configv1.ClusterSummary))
			return []string{clusterValue(cluster)}
		}),
		indexer.IndexField(ctx, &configv1.ClusterSummary{}, dependantIndex, func(object client.Object) []string {
			summary := object.(*configv1.ClusterSummary)
			if len(summary.Spec.ClusterProfileSpec.DependsOn) == 0 {
				return nil
			}
			_, cluster, _ := fleet.PairOf(summary)
			return []string{clusterValue(cluster)}
		}),
	)
}

func clusterValue(id fleet.ClusterID) string { return string(id.Type) + "/" + id.String() }

// SummariesOfProfile returns a profile's summaries. They share memory with the cache.
func SummariesOfProfile(ctx context.Context, cache client.Reader, id fleet.ProfileID) ([]configv1.ClusterSummary, error) {
	return summaries(ctx, cache, client.MatchingFields{profileIndex: id.String()})
}

// SummariesOfCluster returns a cluster's summaries. They share memory with the cache.
func SummariesOfCluster(ctx context.Context, cache client.Reader, id fleet.ClusterID) ([]configv1.ClusterSummary, error) {
	return summaries(ctx, cache, client.MatchingFields{clusterIndex: clusterValue(id)})
}

// DependantsInCluster is SummariesOfCluster for those that depend on any other.
func DependantsInCluster(ctx context.Context, cache client.Reader, id fleet.ClusterID) ([]configv1.ClusterSummary, error) {
	return summaries(ctx, cache, client.MatchingFields{dependantIndex: clusterValue(id)})
}

func summaries(ctx context.Context, cache client.Reader, fields client.MatchingFields) ([]configv1.ClusterSummary, error) {
	var list configv1.ClusterSummaryList
	err := cache.List(ctx, &list, fields, client.UnsafeDisableDeepCopy)
	return list.Items, err
}

// LogLookUp is for event handlers, which cannot return an error. A cache that has started gives none.
func LogLookUp(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Could not map an event")
	}
}
