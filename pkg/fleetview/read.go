// Package fleetview is the CLI's read model: it turns the status of clusters,
// profiles and summaries into views for people and programs to read.
package fleetview

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

const (
	// Up to this many clusters are asked for by name.
	maxNamedInSelector = 50

	// Beyond this many clusters, a profile's folded tree does without their objects.
	maxDetailed = 20

	parallelReads = 8
)

// ClusterTree returns a cluster, with its profiles below it.
func ClusterTree(ctx context.Context, c client.Reader, cluster *fleet.Cluster) (Node, error) {
	state, err := ReadClusterState(ctx, c, cluster)
	if err != nil {
		return Node{}, err
	}
	deployed, err := ReadDeployed(ctx, c, cluster.ID)
	if err != nil {
		return Node{}, err
	}
	return clusterTree(state, deployed), nil
}

// ProfileTree returns a profile, with its clusters below it. Their objects are read if the clusters are few, or if every one is to be shown.
func ProfileTree(ctx context.Context, c client.Reader, profile configv1.AnyProfile, inFull bool) (Node, error) {
	summaries, err := SummariesOf(ctx, c, fleet.ProfileIDOf(profile))
	if err != nil {
		return Node{}, err
	}
	deployed := make([]Deployed, len(summaries))
	if spec := profile.GetSpec(); len(spec.PolicyRefs)+len(spec.KustomizationRefs) > 0 && (inFull || len(summaries) <= maxDetailed) {
		reads, ctx := errgroup.WithContext(ctx)
		reads.SetLimit(parallelReads)
		for i := range summaries {
			reads.Go(func() error {
				id, cluster, _ := fleet.PairOf(&summaries[i])
				all, err := ReadDeployed(ctx, c, cluster)
				deployed[i] = Deployed{id: all[id]}
				return err
			})
		}
		if err := reads.Wait(); err != nil {
			return Node{}, err
		}
	}
	return profileTree(profile, summaries, deployed), nil
}

// SummariesOf returns a profile's.
func SummariesOf(ctx context.Context, c client.Reader, profile fleet.ProfileID) ([]configv1.ClusterSummary, error) {
	summaries, err := listSummaries(ctx, c, client.InNamespace(profile.Namespace), profile.SummaryLabels())
	return slices.DeleteFunc(summaries, func(summary configv1.ClusterSummary) bool {
		id, _, _ := fleet.PairOf(&summary)
		return id != profile
	}), err
}

// listSummaries is for a list that a label narrows. The caller has the last word, from the summaries' specs.
// It is not paged, so that an API server of any version answers from its cache.
func listSummaries(ctx context.Context, c client.Reader, options ...client.ListOption) ([]configv1.ClusterSummary, error) {
	var summaries configv1.ClusterSummaryList
	if err := c.List(ctx, &summaries, options...); err != nil {
		return nil, fmt.Errorf("listing ClusterSummaries: %w", err)
	}
	return summaries.Items, nil
}

// OfClusters narrows a list of summaries or configurations to those of some clusters, if they are few. It may let others through.
func OfClusters(clusters []fleet.ClusterID) client.ListOption {
	selector := labels.NewSelector()
	if len(clusters) <= maxNamedInSelector {
		values := []string{""} // A requirement needs one, and no cluster has this.
		for _, cluster := range clusters {
			values = append(values, fleet.LabelValue(cluster.Name))
		}
		if named, err := labels.NewRequirement(configv1.ClusterNameLabel, selection.In, values); err == nil {
			selector = selector.Add(*named)
		}
	}
	return client.MatchingLabelsSelector{Selector: selector}
}

// ClustersOf returns the test of whether a profile selects a cluster, as the hub has found.
func ClustersOf(ctx context.Context, c client.Reader, profile configv1.AnyProfile) (func(fleet.ClusterID) bool, error) {
	status, found := profile.GetStatus(), sets.New[fleet.ClusterID]()
	for _, ref := range status.MatchingClusters {
		found.Insert(fleet.ClusterID{Type: fleet.TypeOfGroup(ref.GroupVersionKind().Group), Namespace: ref.Namespace, Name: fleet.LabelValue(ref.Name)})
	}
	// The list in status is capped.
	if len(status.MatchingClusters) < int(status.Clusters.Matched) {
		summaries := fleet.MetadataList(configv1.GroupVersion.WithKind(configv1.ClusterSummaryKind))
		if err := c.List(ctx, summaries, client.InNamespace(profile.GetNamespace()), fleet.ProfileIDOf(profile).SummaryLabels()); err != nil {
			return nil, fmt.Errorf("listing ClusterSummaries: %w", err)
		}
		for _, summary := range summaries.Items {
			found.Insert(fleet.ClusterID{
				Type: configv1.ClusterType(summary.Labels[configv1.ClusterTypeLabel]), Namespace: summary.Namespace, Name: summary.Labels[configv1.ClusterNameLabel],
			})
		}
	}
	return func(id fleet.ClusterID) bool {
		id.Name = fleet.LabelValue(id.Name)
		return found.Has(id)
	}, nil
}

// Deployed is what each profile owns on one cluster. It is nil if that is not known.
type Deployed map[fleet.ProfileID][]configv1.DeployedFeature

// ReadDeployed returns nil for a user who may not read it, since the views can do without.
func ReadDeployed(ctx context.Context, c client.Reader, cluster fleet.ClusterID) (Deployed, error) {
	var configuration configv1.ClusterConfiguration
	switch err := c.Get(ctx, cluster.AgentKey(), &configuration); {
	case apierrors.IsForbidden(err):
		return nil, nil
	case client.IgnoreNotFound(err) != nil:
		return nil, fmt.Errorf("reading ClusterConfiguration %s: %w", cluster.AgentKey(), err)
	}
	return DeployedIn(&configuration), nil
}

// DeployedIn returns what a ClusterConfiguration lists.
func DeployedIn(configuration *configv1.ClusterConfiguration) Deployed {
	deployed := Deployed{}
	for _, owned := range configuration.Status.ClusterProfileResources {
		deployed[fleet.ProfileID{Name: owned.ClusterProfileName}] = owned.Features
	}
	for _, owned := range configuration.Status.ProfileResources {
		deployed[fleet.ProfileID{Namespace: configuration.Namespace, Name: owned.ProfileName}] = owned.Features
	}
	return deployed
}

// ReadyOf returns a summary's Ready condition, which is zero until the hub has reported on its current spec.
func ReadyOf(summary *configv1.ClusterSummary) metav1.Condition {
	if summary.Status.ObservedGeneration != summary.Generation {
		return metav1.Condition{}
	}
	return fleet.Condition(summary.Status.Conditions, configv1.ReadyCondition)
}

// ProfileReady is ReadyOf for a profile.
func ProfileReady(profile configv1.AnyProfile) metav1.Condition {
	if profile.GetStatus().ObservedGeneration != profile.GetGeneration() {
		return metav1.Condition{}
	}
	return fleet.Condition(profile.GetStatus().Conditions, configv1.ReadyCondition)
}
