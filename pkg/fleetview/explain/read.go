package explain

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/fleetview"
)

// Read returns the facts about a cluster that FindCluster has found.
func Read(ctx context.Context, c client.Reader, cluster *fleet.Cluster, now time.Time) (*Facts, error) {
	f := &Facts{}
	reads, ctx := errgroup.WithContext(ctx)
	reads.Go(func() error {
		state, err := fleetview.ReadClusterState(ctx, c, cluster)
		f.Cluster = fleet.NewCluster(cluster.Object, &capstanv1.ClusterAgent{Status: state.Agent}, now)
		f.Summaries = slices.DeleteFunc(state.Summaries, func(summary configv1.ClusterSummary) bool {
			return summary.Spec.ClusterUID != "" && summary.Spec.ClusterUID != cluster.Object.GetUID()
		})
		return err
	})
	reads.Go(func() (err error) {
		f.Profiles, err = fleetview.Scope{Hub: c, Namespace: cluster.ID.Namespace}.Profiles(ctx)
		return err
	})
	reads.Go(func() (err error) {
		f.Sets, err = readSets(ctx, c, cluster.ID.Namespace)
		return err
	})
	reads.Go(func() (err error) {
		f.Deployed, err = fleetview.ReadDeployed(ctx, c, cluster.ID)
		return err
	})
	return f, reads.Wait()
}

func readSets(ctx context.Context, c client.Reader, namespace string) (sets []libv1.AnySet, _ error) {
	var clusterWide libv1.ClusterSetList
	if err := c.List(ctx, &clusterWide); err != nil && !apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("listing ClusterSets: %w", err)
	}
	var namespaced libv1.SetList
	if err := c.List(ctx, &namespaced, client.InNamespace(namespace)); err != nil && !apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("listing Sets: %w", err)
	}
	for i := range clusterWide.Items {
		sets = append(sets, &clusterWide.Items[i])
	}
	for i := range namespaced.Items {
		sets = append(sets, &namespaced.Items[i])
	}
	return sets, nil
}
