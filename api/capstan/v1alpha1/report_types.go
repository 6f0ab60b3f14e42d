package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Report is an agent's account of its cluster. The hub creates one in each
// cluster's mailbox, the agent fills it in, and the hub turns it into the
// status of that cluster and its ClusterSummaries, which is where to read it.
//
// +kubebuilder:object:root=true
type Report struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is empty until the agent first reports.
	// +optional
	Spec ReportSpec `json:"spec,omitzero"`
}

// ReportSpec is the part of a Report that the agent writes.
type ReportSpec struct {
	// format is the version of the layout of data.
	// +kubebuilder:validation:Minimum=-2147483648
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	Format int32 `json:"format,omitempty"`

	// data is the account itself, as gzipped JSON.
	// +optional
	// +kubebuilder:validation:MaxLength=1048576
	Data []byte `json:"data,omitempty"`
}

// ReportList is a list of Reports.
//
// +kubebuilder:object:root=true
type ReportList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Report `json:"items"`
}
