// Package v1alpha1 exists for controller-gen alone: it adds the deprecated
// version to the profile CRDs. Spec and status are those of v1beta1, so the
// API server converts between the two without a webhook.
//
// +groupName=config.projectsveltos.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

// ClusterProfile is the deprecated name of the v1beta1 kind, with the same fields.
// +kubebuilder:deprecatedversion:warning="config.projectsveltos.io/v1alpha1 ClusterProfile is deprecated; change apiVersion to config.projectsveltos.io/v1beta1"
// +kubebuilder:resource:scope=Cluster,categories=capstan
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.readyClusters`,description="Ready clusters out of those matched"
// +kubebuilder:printcolumn:name="Failed",type=integer,JSONPath=`.status.clusters.failed`,description="Clusters on which a feature has failed"
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=`.spec.syncMode`,priority=1
// +kubebuilder:printcolumn:name="Healthy",type=string,JSONPath=`.status.conditions[?(@.type=="Healthy")].status`,priority=1
// +kubebuilder:printcolumn:name="Revision",type=string,JSONPath=`.status.runningRevision`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type ClusterProfile struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec configv1.ProfileSpec `json:"spec,omitempty"`

	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status configv1.ProfileStatus `json:"status,omitzero"`
}

// Profile is the deprecated name of the v1beta1 kind, with the same fields.
// +kubebuilder:deprecatedversion:warning="config.projectsveltos.io/v1alpha1 Profile is deprecated; change apiVersion to config.projectsveltos.io/v1beta1"
// +kubebuilder:resource:scope=Namespaced,categories=capstan
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.readyClusters`,description="Ready clusters out of those matched"
// +kubebuilder:printcolumn:name="Failed",type=integer,JSONPath=`.status.clusters.failed`,description="Clusters on which a feature has failed"
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=`.spec.syncMode`,priority=1
// +kubebuilder:printcolumn:name="Healthy",type=string,JSONPath=`.status.conditions[?(@.type=="Healthy")].status`,priority=1
// +kubebuilder:printcolumn:name="Revision",type=string,JSONPath=`.status.runningRevision`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type Profile struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec configv1.ProfileSpec `json:"spec,omitempty"`

	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status configv1.ProfileStatus `json:"status,omitzero"`
}
