// Package v1alpha1 holds Capstan's own kinds, labels and annotations.
//
// +kubebuilder:object:generate=true
// +groupName=capstan.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the group and version of the kinds in this package.
var GroupVersion = schema.GroupVersion{Group: "capstan.dev", Version: "v1alpha1"}

// AddToScheme registers the kinds of this package.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &AgentConfig{}, &AgentConfigList{}, &ClusterAgent{}, &ClusterAgentList{}, &Report{}, &ReportList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
