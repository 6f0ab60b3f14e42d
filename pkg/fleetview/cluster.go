package fleetview

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

// FindCluster returns the SveltosCluster of a name, or else the Cluster API
// Cluster. A type that is not empty allows only that one. Only ID and Object are set.
func FindCluster(ctx context.Context, c client.Reader, key client.ObjectKey, only configv1.ClusterType) (*fleet.Cluster, error) {
	candidates := []struct {
		clusterType configv1.ClusterType
		object      client.Object
	}{{configv1.ClusterTypeSveltos, &libv1.SveltosCluster{}}, {configv1.ClusterTypeCapi, &clusterv1.Cluster{}}}

	var forbidden error
	var hidden string
	var searched []configv1.ClusterType
	for _, candidate := range candidates {
		if only != "" && only != candidate.clusterType {
			continue
		}
		switch err := c.Get(ctx, key, candidate.object); {
		case err == nil:
			return &fleet.Cluster{ID: fleet.ClusterID{Type: candidate.clusterType, Namespace: key.Namespace, Name: key.Name}, Object: candidate.object}, nil
		case apierrors.IsNotFound(err):
			searched = append(searched, candidate.clusterType)
		case meta.IsNoMatchError(err) && candidate.clusterType == configv1.ClusterTypeCapi:
		case apierrors.IsForbidden(err):
			// A tenant may be able to read one kind only.
			forbidden, hidden = fmt.Errorf("reading cluster %s: %w", key, err), kindOf(candidate.clusterType).Kind+"s"
		default:
			return nil, fmt.Errorf("reading cluster %s: %w", key, err)
		}
	}
	switch {
	case len(searched) == 0 && forbidden != nil:
		return nil, forbidden
	case len(searched) == 0:
		return nil, fmt.Errorf("there is no Cluster API cluster %s: the hub does not serve %s", key, clusterv1.GroupVersion)
	}

	// A tenant may list only its own namespace.
	var known []client.ObjectKey
	for _, clusterType := range searched {
		known = slices.Concat(known, keysOf(ctx, c, kindOf(clusterType), ""), keysOf(ctx, c, kindOf(clusterType), key.Namespace))
	}
	return nil, fmt.Errorf("there is no cluster %q in namespace %q; %s%s", key.Name, key.Namespace, suggest(key.Name, known, "capstanctl get clusters -A"), notSearched(hidden))
}

func kindOf(clusterType configv1.ClusterType) schema.GroupVersionKind {
	if clusterType == configv1.ClusterTypeCapi {
		return clusterv1.GroupVersion.WithKind(clusterv1.ClusterKind)
	}
	return libv1.GroupVersion.WithKind(libv1.SveltosClusterKind)
}

// ClusterState is what the hub says of a cluster.
type ClusterState struct {
	ID        fleet.ClusterID
	Summaries []configv1.ClusterSummary

	// Agent is empty if the hub has not reported on the cluster.
	Agent capstanv1.ClusterAgentStatus
}

// ReadClusterState reads the agent's status last, so that it is no older than the summaries.
func ReadClusterState(ctx context.Context, c client.Reader, cluster *fleet.Cluster) (ClusterState, error) {
	id := cluster.ID
	summaries, err := listSummaries(ctx, c, client.InNamespace(id.Namespace), client.MatchingLabels{configv1.ClusterNameLabel: fleet.LabelValue(id.Name)})
	if err != nil {
		return ClusterState{}, err
	}
	state := ClusterState{ID: id, Summaries: slices.DeleteFunc(summaries, func(summary configv1.ClusterSummary) bool {
		return summary.Spec.ClusterName != id.Name || summary.Spec.ClusterType != id.Type
	})}

	var agent capstanv1.ClusterAgent
	if err := c.Get(ctx, id.AgentKey(), &agent); client.IgnoreNotFound(err) != nil {
		return ClusterState{}, fmt.Errorf("reading ClusterAgent %s: %w", id.AgentKey(), err)
	}
	// One left by an earlier cluster of this name says nothing about this one.
	if agent.Status.ClusterUID == cluster.Object.GetUID() {
		state.Agent = agent.Status
	}
	return state, nil
}

// Ready returns the Ready condition of the cluster's agent, or nil.
func (s ClusterState) Ready() *metav1.Condition {
	return meta.FindStatusCondition(s.Agent.Conditions, capstanv1.ReadyCondition)
}
