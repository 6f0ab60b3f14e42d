package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Action is what deploying a profile would do to an object or a release.
type Action string

// The values of Action.
const (
	NoAction       Action = "No Action"
	DeleteAction   Action = "Delete"
	ConflictAction Action = "Conflict"
	ErrorAction    Action = "Error"

	// These are of objects.
	CreateAction Action = "Create"
	UpdateAction Action = "Update"

	// These are of releases.
	InstallAction      Action = "Install"
	UpgradeAction      Action = "Upgrade"
	UpdateValuesAction Action = "Update Values"
)

// ClusterReport says what a profile whose syncMode is DryRun would change in
// one cluster. The hub writes it, in the cluster's namespace, and deletes it
// when the profile leaves that mode. Read it with "capstanctl show dryrun".
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=capstan
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.clusterName`
// +kubebuilder:printcolumn:name="Profile",type=string,JSONPath=`.spec.profile.name`
// +kubebuilder:printcolumn:name="Changes",type=string,JSONPath=`.status.changes`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Revision",type=string,JSONPath=`.status.revision`,priority=1
type ClusterReport struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec ClusterReportSpec `json:"spec,omitzero"`

	// +optional
	Status ClusterReportStatus `json:"status,omitzero"`
}

// ClusterReportList is a list of ClusterReports.
// +kubebuilder:object:root=true
type ClusterReportList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ClusterReport `json:"items"`
}

// ClusterReportSpec names the cluster and the profile.
type ClusterReportSpec struct {
	// clusterNamespace is the namespace of the cluster's object on the hub.
	// +required
	ClusterNamespace string `json:"clusterNamespace"`

	// clusterName is the name of the cluster's object on the hub.
	// +required
	ClusterName string `json:"clusterName"`

	// profile names the profile.
	// +optional
	Profile ProfileReference `json:"profile,omitzero"`
}

// ClusterReportStatus is what the cluster's agent predicts.
type ClusterReportStatus struct {
	// revision is the revision of the profile that the prediction is for.
	// +optional
	Revision string `json:"revision,omitempty"`

	// changes counts the changes, such as "2 to create, 1 to delete".
	// +optional
	Changes string `json:"changes,omitempty"`

	// failures has an entry for each feature about which nothing can be predicted.
	// +listType=atomic
	// +optional
	Failures []FeatureFailure `json:"failures,omitempty"`

	// releaseReports has an entry for each release.
	// +listType=atomic
	// +optional
	ReleaseReports []ReleaseReport `json:"releaseReports,omitempty"`

	// helmResourceReports has an entry for each object that a release would change.
	// +listType=atomic
	// +optional
	HelmResourceReports []ResourceReport `json:"helmResourceReports,omitempty"`

	// resourceReports has an entry for each object of policyRefs.
	// +listType=atomic
	// +optional
	ResourceReports []ResourceReport `json:"resourceReports,omitempty"`

	// kustomizeResourceReports has an entry for each object of kustomizationRefs.
	// +listType=atomic
	// +optional
	KustomizeResourceReports []ResourceReport `json:"kustomizeResourceReports,omitempty"`

	// omitted counts the entries that are left out, to keep this object small.
	// Those that say No Action go first.
	// +optional
	Omitted int32 `json:"omitted,omitempty"`
}

// FeatureFailure says why nothing can be predicted about a feature.
type FeatureFailure struct {
	// featureID is Resources, Helm or Kustomize.
	// +required
	FeatureID FeatureID `json:"featureID"`

	// message is the cause.
	// +optional
	Message string `json:"message,omitempty"`
}

// ReleaseReport is what would happen to one release.
type ReleaseReport struct {
	// chartName is the name of the release, not of its chart, as in Sveltos.
	// +required
	ReleaseName string `json:"chartName"`

	// releaseNamespace is the release's namespace.
	// +required
	ReleaseNamespace string `json:"releaseNamespace"`

	// chartVersion is the version that would run, or that would be uninstalled.
	// +optional
	ChartVersion string `json:"chartVersion,omitempty"`

	// action is No Action, Install, Upgrade, Update Values, Delete, Conflict or Error.
	// +optional
	Action Action `json:"action,omitempty"`

	// message explains the action.
	// +optional
	Message string `json:"message,omitempty"`
}

// ResourceReport is what would happen to one object.
type ResourceReport struct {
	// resource identifies the object.
	// +required
	Resource ResourceName `json:"resource"`

	// action is No Action, Create, Update, Delete, Conflict or Error.
	// +optional
	Action Action `json:"action,omitempty"`

	// message explains the action. For an update it ends in a unified diff, in
	// which secret values are masked.
	// +optional
	Message string `json:"message,omitempty"`

	// deploymentType is Local for an object on the hub, and otherwise empty.
	// +optional
	DeploymentType DeploymentType `json:"deploymentType,omitempty"`
}
