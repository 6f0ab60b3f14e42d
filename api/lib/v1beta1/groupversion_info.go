// Package v1beta1 holds the kinds of lib.projectsveltos.io: the clusters that
// are registered with a hub, and sets of them.
//
// +kubebuilder:object:generate=true
// +groupName=lib.projectsveltos.io
package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: "lib.projectsveltos.io", Version: "v1beta1"}

// SveltosClusterKind is the kind of a SveltosCluster.
const SveltosClusterKind = "SveltosCluster"

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&SveltosCluster{}, &SveltosClusterList{},
		&ClusterSet{}, &ClusterSetList{},
		&Set{}, &SetList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
