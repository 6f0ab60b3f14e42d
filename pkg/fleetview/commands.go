package fleetview

import (
	"fmt"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

// ExplainCommand returns the command that explains a profile on a cluster.
func ExplainCommand(profile fleet.ProfileID, cluster fleet.ClusterID) string {
	return fmt.Sprintf("capstanctl explain %s --cluster %s -n %s", ProfileArgument(profile), cluster.Name, cluster.Namespace)
}

// DescribeClusterCommand returns the command that shows a cluster's tree.
func DescribeClusterCommand(namespace, name string) string {
	return fmt.Sprintf("capstanctl describe cluster %s -n %s", name, namespace)
}

// ProfileArgument names a profile in a command whose -n is a cluster's, where a bare name would first mean a Profile.
func ProfileArgument(id fleet.ProfileID) string { return strings.ToLower(id.Kind()) + "/" + id.Name }

// HowToResume says what ends a cluster's pause, or one of them if it has several.
func HowToResume(cluster *fleet.Cluster) (text, command string) {
	id, annotations := cluster.ID, cluster.Object.GetAnnotations()
	_, byCommand := annotations[capstanv1.PausedAnnotation]
	_, annotated := annotations[configv1.ClusterPausedAnnotation]
	text = "To resume it:"
	if id.Type == configv1.ClusterTypeCapi {
		text = `That pause is Cluster API's own, as during "clusterctl move". To resume both:`
	}
	registered, _ := cluster.Object.(*libv1.SveltosCluster)
	switch {
	case byCommand:
		return "To resume it:", fmt.Sprintf("capstanctl resume cluster %s -n %s", id.Name, id.Namespace)
	case annotated:
		return text, Kubectl("annotate", id, configv1.ClusterPausedAnnotation+"-")
	case registered != nil && !registered.Spec.Paused:
		return "Wait for its window to open, or change spec.activeWindow:", Kubectl("edit", id, "")
	}
	return text, Kubectl("patch", id, `--type merge -p '{"spec":{"paused":false}}'`)
}

// Kubectl returns a command of kubectl's that acts on a cluster's object.
func Kubectl(verb string, cluster fleet.ClusterID, arguments string) string {
	resource := strings.ToLower(libv1.SveltosClusterKind)
	if cluster.Type == configv1.ClusterTypeCapi {
		resource = "clusters." + clusterv1.GroupVersion.Group
	}
	return strings.TrimSpace(fmt.Sprintf("kubectl %s %s %s -n %s %s", verb, resource, cluster.Name, cluster.Namespace, arguments))
}
