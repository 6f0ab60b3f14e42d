// Package v1beta1 holds the kinds of config.projectsveltos.io: the profiles
// that users write, and the summaries that the hub derives from them.
//
// +kubebuilder:object:generate=true
// +groupName=config.projectsveltos.io
package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: "config.projectsveltos.io", Version: "v1beta1"}

// The kinds of this package.
const (
	ClusterProfileKind = "ClusterProfile"
	ProfileKind        = "Profile"
	ClusterSummaryKind = "ClusterSummary"
)

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&ClusterProfile{}, &ClusterProfileList{},
		&Profile{}, &ProfileList{},
		&ClusterPromotion{}, &ClusterPromotionList{},
		&ClusterSummary{}, &ClusterSummaryList{},
		&ClusterConfiguration{}, &ClusterConfigurationList{},
		&ClusterReport{}, &ClusterReportList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
