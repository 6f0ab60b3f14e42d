// Package clusterset decides which clusters a ClusterSet or a Set picks.
package clusterset

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/selection"
)

// Picks are a set's clusters, sorted.
type Picks struct {
	Matching, Selected []*fleet.Cluster
}

// Evaluate keeps the set's earlier picks that work, and fills up with others that do. A pick
// that is down gives way only to one that works, since dropping it withdraws its add-ons.
func Evaluate(set libv1.AnySet, clusters []*fleet.Cluster) (Picks, error) {
	spec := set.GetSpec()
	// A set matches clusters just as a profile of its scope would.
	targets, err := selection.Of(&configv1.Profile{
		ObjectMeta: metav1.ObjectMeta{Namespace: set.GetNamespace()},
		Spec:       configv1.ProfileSpec{ClusterSelector: configv1.ClusterSelector{LabelSelector: spec.ClusterSelector}, ClusterRefs: spec.ClusterRefs},
	})
	if err != nil {
		return Picks{}, err
	}
	matching := slices.DeleteFunc(slices.Clone(clusters), func(c *fleet.Cluster) bool { return c.Deleting() || !targets.Include(c) })
	slices.SortFunc(matching, byID)

	earlier := map[fleet.ClusterID]bool{}
	for _, ref := range set.GetStatus().SelectedClusterRefs {
		earlier[fleet.IDOfReference(ref)] = true
	}
	var kept, fresh, unjoined, down []*fleet.Cluster
	for _, cluster := range matching {
		switch {
		case earlier[cluster.ID] && (cluster.Ready || awaitsAgent(cluster)):
			kept = append(kept, cluster)
		case earlier[cluster.ID]:
			down = append(down, cluster)
		case cluster.Frozen():
		case cluster.Ready:
			fresh = append(fresh, cluster)
		case awaitsAgent(cluster):
			unjoined = append(unjoined, cluster)
		}
	}
	selected := slices.Concat(kept, fresh, unjoined, down)
	selected = selected[:min(len(selected), int(spec.MaxReplicas))]
	slices.SortFunc(selected, byID)
	return Picks{Matching: matching, Selected: selected}, nil
}

// awaitsAgent is true of a Cluster API cluster that is up and has no agent yet. It gets none until it is picked.
func awaitsAgent(cluster *fleet.Cluster) bool {
	reason := cluster.ReadyReason()
	return cluster.ID.Type == configv1.ClusterTypeCapi && !cluster.Uninitialized && (reason == "" || reason == capstanv1.NeverConnectedReason)
}

func byID(a, b *fleet.Cluster) int { return a.ID.Compare(b.ID) }

// References returns clusters as a set's status lists them.
func References(clusters []*fleet.Cluster) (refs []corev1.ObjectReference) {
	for _, cluster := range clusters {
		refs = append(refs, cluster.ID.Reference())
	}
	return refs
}
