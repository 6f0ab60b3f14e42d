package v1beta1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// AnySet is a ClusterSet or a Set.
// +kubebuilder:object:generate=false
type AnySet interface {
	metav1.Object
	runtime.Object
	GetSpec() *SetSpec
	GetStatus() *SetStatus
}

// SetSpec picks a number of working clusters out of those that match.
type SetSpec struct {
	// clusterSelector matches clusters by label. Empty matches none.
	// +optional
	ClusterSelector metav1.LabelSelector `json:"clusterSelector,omitzero"`

	// clusterRefs names clusters, in addition to those that clusterSelector
	// matches. Each needs apiVersion, kind and name, and in a ClusterSet also namespace.
	// +listType=atomic
	// +optional
	ClusterRefs []corev1.ObjectReference `json:"clusterRefs,omitempty"`

	// maxReplicas is how many of them to pick. Empty or 0 picks none.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	MaxReplicas int32 `json:"maxReplicas,omitempty"`
}

// SetStatus says which clusters are picked.
type SetStatus struct {
	// observedGeneration is the generation that this status describes. It is -1
	// until the hub has seen the set.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions has Ready, which is true while maxReplicas working clusters are picked.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// matchingClusterRefs lists the clusters that could be picked.
	// +listType=atomic
	// +optional
	MatchingClusterRefs []corev1.ObjectReference `json:"matchingClusterRefs,omitempty"`

	// selectedClusterRefs lists those that are. A pick lasts until the cluster
	// stops matching, or goes down while another can take its place.
	// +listType=atomic
	// +optional
	SelectedClusterRefs []corev1.ObjectReference `json:"selectedClusterRefs,omitempty"`
}

// ClusterSet picks a number of clusters, from any namespace, and replaces one that goes down.
// A ClusterProfile that names it in setRefs follows the picks.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=capstan
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ClusterSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec SetSpec `json:"spec,omitempty"`

	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status SetStatus `json:"status,omitzero"`
}

// GetSpec implements AnySet.
func (s *ClusterSet) GetSpec() *SetSpec { return &s.Spec }

// GetStatus implements AnySet.
func (s *ClusterSet) GetStatus() *SetStatus { return &s.Status }

// ClusterSetList is a list of ClusterSets.
//
// +kubebuilder:object:root=true
type ClusterSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ClusterSet `json:"items"`
}

// Set picks a number of clusters, from its own namespace, and replaces one that goes down.
// A Profile that names it in setRefs follows the picks.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Namespaced,categories=capstan
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Set struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec SetSpec `json:"spec,omitempty"`

	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status SetStatus `json:"status,omitzero"`
}

// GetSpec implements AnySet.
func (s *Set) GetSpec() *SetSpec { return &s.Spec }

// GetStatus implements AnySet.
func (s *Set) GetStatus() *SetStatus { return &s.Status }

// SetList is a list of Sets.
//
// +kubebuilder:object:root=true
type SetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Set `json:"items"`
}
