// Package fleetview is the CLI's read model: it turns the status of clusters,
// profiles and summaries into trees for people to read.
package fleetview

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

// Cluster returns a cluster, with its profiles below it.
func Cluster(ctx context.Context, c client.Reader, cluster *fleet.Cluster) (Node, error) {
	state, err := ReadClusterState(ctx, c, cluster)
	if err != nil {
		return Node{}, err
	}
	return clusterTree(state), nil
}

// Profile returns a profile, with its clusters below it. It takes the first of
// that name in the given namespaces, where "" stands for the ClusterProfiles.
func Profile(ctx context.Context, c client.Reader, name string, namespaces ...string) (Node, error) {
	var forbidden error
	for _, namespace := range namespaces {
		node, err := readProfile(ctx, c, client.ObjectKey{Namespace: namespace, Name: name})
		switch {
		case apierrors.IsNotFound(err):
		case apierrors.IsForbidden(err):
			// A tenant may read its Profiles and no ClusterProfile.
			forbidden = err
		default:
			return node, err
		}
	}
	if forbidden != nil {
		return Node{}, forbidden
	}
	known := slices.Concat(
		list(ctx, c, configv1.GroupVersion.WithKind(configv1.ClusterProfileKind)),
		list(ctx, c, configv1.GroupVersion.WithKind(configv1.ProfileKind)))
	return Node{}, fmt.Errorf("there is no profile %q; %s", name, suggest(name, known, "kubectl get clusterprofiles,profiles -A"))
}

func readProfile(ctx context.Context, c client.Reader, key client.ObjectKey) (Node, error) {
	var profile configv1.AnyProfile = &configv1.ClusterProfile{}
	kind, label := configv1.ClusterProfileKind, configv1.ClusterProfileNameLabel
	if key.Namespace != "" {
		profile, kind, label = &configv1.Profile{}, configv1.ProfileKind, configv1.ProfileNameLabel
	}
	if err := c.Get(ctx, key, profile); err != nil {
		return Node{}, fmt.Errorf("reading %s %s: %w", kind, key.Name, err)
	}

	summaries, err := listSummaries(ctx, c, key.Namespace, label, key.Name)
	if err != nil {
		return Node{}, err
	}
	return profileTree(kind, profile, slices.DeleteFunc(summaries, func(summary configv1.ClusterSummary) bool {
		return summary.Spec.Profile != configv1.ProfileReference{Kind: kind, Name: key.Name}
	})), nil
}

// listSummaries narrows the list by a label. The caller has the last word,
// from the summaries' specs.
func listSummaries(ctx context.Context, c client.Reader, namespace, label, name string) ([]configv1.ClusterSummary, error) {
	var summaries configv1.ClusterSummaryList
	value := fleet.Fit(name, validation.DNS1123LabelMaxLength)
	if err := c.List(ctx, &summaries, client.InNamespace(namespace), client.MatchingLabels{label: value}); err != nil {
		return nil, fmt.Errorf("listing ClusterSummaries: %w", err)
	}
	return summaries.Items, nil
}
