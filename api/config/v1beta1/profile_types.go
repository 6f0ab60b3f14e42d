package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// AnyProfile is a ClusterProfile or a Profile.
// +kubebuilder:object:generate=false
type AnyProfile interface {
	metav1.Object
	runtime.Object
	GetSpec() *ProfileSpec
	GetStatus() *ProfileStatus
}

// ClusterProfile names a set of add-ons and the clusters that get them. It
// reaches clusters in every namespace.
// +kubebuilder:object:root=true
// +kubebuilder:storageversion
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
	Spec ProfileSpec `json:"spec,omitempty"`

	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status ProfileStatus `json:"status,omitzero"`
}

// GetSpec implements AnyProfile.
func (p *ClusterProfile) GetSpec() *ProfileSpec { return &p.Spec }

// GetStatus implements AnyProfile.
func (p *ClusterProfile) GetStatus() *ProfileStatus { return &p.Status }

// ClusterProfileList is a list of ClusterProfiles.
// +kubebuilder:object:root=true
type ClusterProfileList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ClusterProfile `json:"items"`
}

// Profile names a set of add-ons and the clusters that get them. It reaches
// only the clusters and sources of its own namespace.
// +kubebuilder:object:root=true
// +kubebuilder:storageversion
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
	Spec ProfileSpec `json:"spec,omitempty"`

	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status ProfileStatus `json:"status,omitzero"`
}

// GetSpec implements AnyProfile.
func (p *Profile) GetSpec() *ProfileSpec { return &p.Spec }

// GetStatus implements AnyProfile.
func (p *Profile) GetStatus() *ProfileStatus { return &p.Status }

// ProfileList is a list of Profiles.
// +kubebuilder:object:root=true
type ProfileList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Profile `json:"items"`
}
