package selection

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

// Keep has a profile stay on those of its clusters that come to match one of the selectors.
func Keep(profile *configv1.ClusterProfile, selectors []configv1.ClusterSelector) {
	var texts []string
	for _, selector := range selectors {
		// One that matches nothing prints as nothing, which would be read back as matching all.
		if parsed, err := selector.Parse(); err == nil && parsed.String() != "" {
			texts = append(texts, parsed.String())
		}
	}
	if len(texts) > 0 {
		metav1.SetMetaDataAnnotation(&profile.ObjectMeta, capstanv1.KeepClustersAnnotation, strings.Join(texts, ";"))
	}
}

// Keeps reports whether a profile stays on a cluster that it does not select, if it is there already.
// A selector that cannot be read keeps every cluster.
func Keeps(profile configv1.AnyProfile, cluster *fleet.Cluster) bool {
	listed := profile.GetAnnotations()[capstanv1.KeepClustersAnnotation]
	return listed != "" && inReach(profile.GetNamespace(), cluster) && slices.ContainsFunc(strings.Split(listed, ";"), func(text string) bool {
		selector, err := labels.Parse(text)
		return err != nil || selector.Matches(labels.Set(cluster.Labels))
	})
}
