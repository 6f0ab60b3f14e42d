// Package selection decides which clusters a profile is for.
package selection

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

// Targets is a profile's own choice of clusters, by selector and by name.
type Targets struct {
	namespace string
	selector  labels.Selector
	named     sets.Set[fleet.ClusterID]
}

// Of returns a profile's targets. On an error the profile is neither for nor against any cluster.
func Of(profile configv1.AnyProfile) (*Targets, error) {
	spec := profile.GetSpec()
	selector, err := spec.ClusterSelector.Parse()
	if err != nil {
		return nil, fmt.Errorf("spec.clusterSelector: %w", err)
	}
	targets := &Targets{namespace: profile.GetNamespace(), selector: selector, named: sets.New[fleet.ClusterID]()}
	for i, ref := range spec.ClusterRefs {
		id := fleet.IDOfReference(ref)
		id.Namespace = cmp.Or(id.Namespace, targets.namespace)
		switch {
		case id.Type == "":
			err = fmt.Errorf("apiVersion is %q, and neither %s nor %s", ref.APIVersion, libv1.GroupVersion, clusterv1.GroupVersion)
		case id.Name == "" || id.Namespace == "":
			err = fmt.Errorf("it needs a name and a namespace, and has %q", id)
		case targets.namespace != "" && id.Namespace != targets.namespace:
			err = fmt.Errorf("a Profile reaches only its own namespace, not %s", id.Namespace)
		}
		if err != nil {
			return nil, fmt.Errorf("spec.clusterRefs[%d]: %w", i, err)
		}
		targets.named.Insert(id)
	}
	return targets, nil
}

// Include reports whether a cluster is a target. Its readiness plays no part.
func (t *Targets) Include(cluster *fleet.Cluster) bool {
	return inReach(t.namespace, cluster) && (t.named.Has(cluster.ID) || t.selector.Matches(labels.Set(cluster.Labels)))
}

// inReach reports whether a profile of a namespace may have a cluster at all.
func inReach(namespace string, cluster *fleet.Cluster) bool {
	_, emptied := cluster.Object.GetAnnotations()[capstanv1.WithdrawAllAnnotation]
	return !emptied && (namespace == "" || cluster.ID.Namespace == namespace)
}
