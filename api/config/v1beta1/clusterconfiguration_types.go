package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ClusterConfiguration lists what is deployed for one cluster, by profile and
// feature. The hub writes it, in the cluster's namespace, from the inventory
// that the cluster's agent keeps. Editing or deleting it changes nothing.
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=capstan
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels.projectsveltos\.io/cluster-name`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ClusterConfiguration struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Status ClusterConfigurationStatus `json:"status,omitzero"`
}

// ClusterConfigurationList is a list of ClusterConfigurations.
// +kubebuilder:object:root=true
type ClusterConfigurationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ClusterConfiguration `json:"items"`
}

// ClusterConfigurationStatus is a cluster's inventory.
type ClusterConfigurationStatus struct {
	// clusterProfileResources has an entry for each ClusterProfile that owns something.
	// +listType=atomic
	// +optional
	ClusterProfileResources []ClusterProfileResources `json:"clusterProfileResources,omitempty"`

	// profileResources has an entry for each Profile that owns something.
	// +listType=atomic
	// +optional
	ProfileResources []ProfileResources `json:"profileResources,omitempty"`
}

// ClusterProfileResources is what one ClusterProfile owns.
type ClusterProfileResources struct {
	// clusterProfileName is the ClusterProfile's name.
	// +required
	ClusterProfileName string `json:"clusterProfileName"`

	// Features has an entry for each feature that owns something.
	// +listType=atomic
	// +optional
	Features []DeployedFeature `json:"Features,omitempty"`
}

// ProfileResources is what one Profile owns.
type ProfileResources struct {
	// profileName is the Profile's name.
	// +required
	ProfileName string `json:"profileName"`

	// Features has an entry for each feature that owns something.
	// +listType=atomic
	// +optional
	Features []DeployedFeature `json:"Features,omitempty"`
}

// DeployedFeature is what one feature of a profile owns.
type DeployedFeature struct {
	// featureID is Resources, Helm or Kustomize.
	// +required
	FeatureID FeatureID `json:"featureID"`

	// resources lists the objects of the Resources or Kustomize feature.
	// +listType=atomic
	// +optional
	Resources []DeployedResource `json:"resources,omitempty"`

	// charts lists the releases of the Helm feature.
	// +listType=atomic
	// +optional
	Charts []DeployedChart `json:"charts,omitempty"`

	// omitted counts the objects and releases that are left out, to keep this object small.
	// +optional
	Omitted int32 `json:"omitted,omitempty"`
}

// ResourceName identifies an object.
type ResourceName struct {
	// group is the object's API group, and empty for the core group.
	// +optional
	Group string `json:"group"`

	// version is the object's API version, without the group.
	// +optional
	Version string `json:"version"`

	// kind is the object's kind.
	// +required
	Kind string `json:"kind"`

	// namespace is empty for an object that has none.
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// name is the object's name.
	// +required
	Name string `json:"name"`
}

// DeployedResource is an object that a feature owns.
type DeployedResource struct {
	ResourceName `json:",inline"`

	// lastAppliedTime is when its feature was last deployed in full.
	// +optional
	LastAppliedTime *metav1.Time `json:"lastAppliedTime,omitempty"`

	// deploymentType is Remote for an object in the cluster, and Local for one on the hub.
	// +optional
	DeploymentType DeploymentType `json:"deploymentType,omitempty"`
}

// DeployedChart is a release that a profile owns.
type DeployedChart struct {
	// releaseName is the release's name.
	// +required
	ReleaseName string `json:"releaseName"`

	// namespace is the release's namespace.
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// repoURL is the repository that the profile names for the release. It is
	// empty if that, or the release's name, is a template.
	// +optional
	RepoURL string `json:"repoURL,omitempty"`

	// chartName is the name of the chart that was last deployed.
	// +optional
	ChartName string `json:"chartName,omitempty"`

	// chartVersion is its version.
	// +optional
	ChartVersion string `json:"chartVersion,omitempty"`

	// appVersion is Sveltos's copy of the chart's field. Capstan does not fill it.
	// +optional
	AppVersion string `json:"appVersion,omitempty"`

	// icon is Sveltos's copy of the chart's field. Capstan does not fill it.
	// +optional
	Icon string `json:"icon,omitempty"`

	// lastAppliedTime is when its feature was last deployed in full.
	// +optional
	LastAppliedTime *metav1.Time `json:"lastAppliedTime,omitempty"`
}
