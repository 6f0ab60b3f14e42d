package v1beta1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// ClusterType is the kind of object that stands for a cluster.
// +kubebuilder:validation:Enum=Sveltos;Capi
type ClusterType string

// The values of ClusterType.
const (
	ClusterTypeSveltos ClusterType = "Sveltos"
	ClusterTypeCapi    ClusterType = "Capi"
)

// FeatureID is one of the three ways in which a profile delivers add-ons.
// +kubebuilder:validation:Enum=Resources;Helm;Kustomize
type FeatureID string

// The values of FeatureID.
const (
	FeatureResources FeatureID = "Resources"
	FeatureHelm      FeatureID = "Helm"
	FeatureKustomize FeatureID = "Kustomize"
)

// FeatureStatus is the state of one feature on one cluster. The schema leaves
// it open, so that summaries last written by Sveltos stay valid.
type FeatureStatus string

// The values of FeatureStatus.
const (
	FeatureProvisioning FeatureStatus = "Provisioning"
	FeatureProvisioned  FeatureStatus = "Provisioned"
	FeatureFailed       FeatureStatus = "Failed"
	FeatureRemoving     FeatureStatus = "Removing"

	// FeatureDryRun means that the feature's changes have been predicted, and none was made.
	FeatureDryRun FeatureStatus = "DryRun"
)

// DryRunReason is why a profile or summary is not Ready once its ClusterReports are filled in.
const DryRunReason = "DryRun"

// HelmReleaseStatus says whether a profile holds a release.
type HelmReleaseStatus string

// The values of HelmReleaseStatus.
const (
	HelmReleaseManaging HelmReleaseStatus = "Managing"
	HelmReleaseConflict HelmReleaseStatus = "Conflict"
)

// DriftState says what became of a drifted object.
type DriftState string

// The values of DriftState.
const (
	DriftRepaired     DriftState = "Repaired"
	DriftDetected     DriftState = "Detected"
	DriftHeld         DriftState = "Held"
	DriftContested    DriftState = "Contested"
	DriftRepairFailed DriftState = "RepairFailed"
)

// ClusterSummary is the progress of one profile on one cluster. The hub writes
// it, in the cluster's namespace; to change what is deployed, edit the profile.
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=capstan
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.clusterName`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Healthy",type=string,JSONPath=`.status.conditions[?(@.type=="Healthy")].status`
// +kubebuilder:printcolumn:name="Resources",type=string,JSONPath=`.status.featureSummaries[?(@.featureID=="Resources")].status`
// +kubebuilder:printcolumn:name="Helm",type=string,JSONPath=`.status.featureSummaries[?(@.featureID=="Helm")].status`
// +kubebuilder:printcolumn:name="Kustomize",type=string,JSONPath=`.status.featureSummaries[?(@.featureID=="Kustomize")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Profile",type=string,JSONPath=`.spec.profile.name`,priority=1
// +kubebuilder:printcolumn:name="Revision",type=string,JSONPath=`.status.revision`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type ClusterSummary struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec ClusterSummarySpec `json:"spec,omitzero"`

	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status ClusterSummaryStatus `json:"status,omitzero"`
}

// ClusterSummaryList is a list of ClusterSummaries.
// +kubebuilder:object:root=true
type ClusterSummaryList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ClusterSummary `json:"items"`
}

// ClusterSummarySpec pairs a cluster with a revision of a profile.
// ---
// Only the hub writes it, so the API server is spared tracking who set which field.
// +structType=atomic
type ClusterSummarySpec struct {
	// clusterNamespace is the namespace of the cluster's object on the hub.
	// +required
	ClusterNamespace string `json:"clusterNamespace"`

	// clusterName is the name of the cluster's object on the hub.
	// +required
	ClusterName string `json:"clusterName"`

	// clusterType is Sveltos for a SveltosCluster, or Capi for a Cluster API Cluster.
	// +required
	ClusterType ClusterType `json:"clusterType"`

	// clusterUID tells the cluster's object from an earlier one of the same name.
	// +optional
	ClusterUID types.UID `json:"clusterUID,omitempty"`

	// profile names the profile.
	// +optional
	Profile ProfileReference `json:"profile,omitzero"`

	// revision is the revision of the profile that the cluster should run. It is
	// empty while the cluster waits for its first turn.
	// +optional
	Revision string `json:"revision,omitempty"`

	// clusterContent identifies the content that is named for this cluster alone,
	// as it was when the cluster's turn came. Empty means that it is read as it is now.
	// +optional
	ClusterContent string `json:"clusterContent,omitempty"`

	// rollout is what the hub must remember about this cluster to pace and undo changes.
	// +optional
	Rollout SummaryRollout `json:"rollout,omitzero"`

	// leaving is true when the cluster no longer matches, and the withdrawal is
	// held, or only predicted by a dry run.
	// +optional
	Leaving bool `json:"leaving,omitempty"`

	// clusterProfileSpec is the profile's spec at that revision, with templates
	// unexpanded.
	// +optional
	ClusterProfileSpec ProfileSpec `json:"clusterProfileSpec,omitempty"`
}

// ProfileReference names a ClusterProfile, or a Profile in the summary's namespace.
type ProfileReference struct {
	// kind is ClusterProfile or Profile.
	// +kubebuilder:validation:Enum=ClusterProfile;Profile
	// +required
	Kind string `json:"kind"`

	// name is the profile's name.
	// +required
	Name string `json:"name"`
}

// ClusterSummaryStatus is what the hub rendered and the cluster's agent reported.
// ---
// Only the hub writes it, so the API server is spared tracking who set which field.
// +structType=atomic
type ClusterSummaryStatus struct {
	// observedGeneration is the generation that this status describes. It is -1
	// until the hub has written a status.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// revision is the revision of the profile that this status describes.
	// +optional
	Revision string `json:"revision,omitempty"`

	// conditions are Ready (every feature is provisioned; Unknown while the
	// cluster is silent), Healthy (the deployed workloads are ready and
	// validateHealths pass), Reconciling, Stalled and Drifted.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// featureSummaries has an entry for each feature that the profile uses.
	// +listType=map
	// +listMapKey=featureID
	// +optional
	FeatureSummaries []FeatureSummary `json:"featureSummaries,omitempty"`

	// helmReleaseSummaries has an entry for each of the profile's releases.
	// +listType=atomic
	// +optional
	HelmReleaseSummaries []HelmReleaseSummary `json:"helmReleaseSummaries,omitempty"`

	// dependencies says which of the profiles in dependsOn are awaited.
	// +optional
	Dependencies string `json:"dependencies,omitempty"`

	// reconciliationSuspended is true while the summary or its cluster is paused.
	// A summary inherits the annotation cluster.x-k8s.io/paused from its profile.
	// +optional
	ReconciliationSuspended bool `json:"reconciliationSuspended,omitempty"`

	// suspensionReason says why it is paused.
	// +optional
	SuspensionReason string `json:"suspensionReason,omitempty"`

	// deployedGVKs is Sveltos's list of kinds to search when pruning. Capstan
	// does not fill it: each cluster keeps an inventory.
	// +listType=atomic
	// +optional
	DeployedGVKs []FeatureKinds `json:"deployedGVKs,omitempty"`

	// failureMessage is Sveltos's error for the summary as a whole. Capstan does
	// not fill it; see conditions.
	// +optional
	FailureMessage string `json:"failureMessage,omitempty"`

	// nextReconcileTime is when Sveltos would look again. Capstan does not fill it.
	// +optional
	NextReconcileTime *metav1.Time `json:"nextReconcileTime,omitempty"`
}

// FeatureSummary is the state of one feature on one cluster.
type FeatureSummary struct {
	// featureID is Resources, Helm or Kustomize.
	// +required
	FeatureID FeatureID `json:"featureID"`

	// status is Provisioning, Provisioned (this revision is applied and its
	// checks passed), Failed (the cluster keeps its last good state), Removing, or
	// DryRun (the ClusterReport says what would change).
	// +optional
	Status FeatureStatus `json:"status,omitempty"`

	// hash identifies the feature's rendered content.
	// +optional
	Hash []byte `json:"hash,omitempty"`

	// consecutiveFailures counts the failed attempts since the last success, if
	// the profile sets maxConsecutiveFailures.
	// +optional
	ConsecutiveFailures int32 `json:"consecutiveFailures,omitempty"`

	// failureReason is the kind of failure, in one CamelCase word.
	// +optional
	FailureReason string `json:"failureReason,omitempty"`

	// failureMessage is the cause of the failure.
	// +optional
	FailureMessage string `json:"failureMessage,omitempty"`

	// lastAppliedTime is when the feature was last deployed.
	// +optional
	LastAppliedTime *metav1.Time `json:"lastAppliedTime,omitempty"`

	// awaiting is a capped list of what the feature is waiting for.
	// +listType=atomic
	// +optional
	Awaiting []string `json:"awaiting,omitempty"`

	// drift is a capped list of the objects that were changed in the cluster.
	// +listType=atomic
	// +optional
	Drift []ObjectDrift `json:"drift,omitempty"`

	// resourceSummaryDeployed is Sveltos's note that drift is being watched.
	// Capstan does not fill it.
	// +optional
	ResourceSummaryDeployed *bool `json:"resourceSummaryDeployed,omitempty"`

	// deployedGroupVersionKind is an older form of deployedGVKs. Capstan does not
	// fill it.
	// +listType=atomic
	// +optional
	DeployedGroupVersionKind []string `json:"deployedGroupVersionKind,omitempty"`
}

// ObjectDrift is a change made to a deployed object by someone else. It names
// fields and never shows their values.
type ObjectDrift struct {
	// object is the kind and name, such as "Deployment web/frontend".
	// +required
	Object string `json:"object"`

	// fields lists the fields that changed. It is empty for a deleted object.
	// +listType=atomic
	// +optional
	Fields []string `json:"fields,omitempty"`

	// manager is the field manager that changed them, if it is known.
	// +optional
	Manager string `json:"manager,omitempty"`

	// state is Repaired; Detected (left, by driftPolicy); Held (left until the time
	// in the object's annotation capstan.dev/hold-repair-until); Contested (the
	// other writer keeps changing it, so repairs back off); or RepairFailed.
	// +optional
	State DriftState `json:"state,omitempty"`

	// message adds detail, such as why a repair failed.
	// +optional
	Message string `json:"message,omitempty"`

	// time is when the drift was seen.
	// +optional
	Time metav1.Time `json:"time,omitzero"`
}

// HelmReleaseSummary is the state of one release on one cluster.
type HelmReleaseSummary struct {
	// releaseName is the release's name.
	// +required
	ReleaseName string `json:"releaseName"`

	// releaseNamespace is the release's namespace.
	// +required
	ReleaseNamespace string `json:"releaseNamespace"`

	// status is Managing, or Conflict when another profile holds the release.
	// +optional
	Status HelmReleaseStatus `json:"status,omitempty"`

	// conflictMessage names the profile that holds the release.
	// +optional
	ConflictMessage string `json:"conflictMessage,omitempty"`

	// failureMessage is why the last operation on the release failed.
	// +optional
	FailureMessage string `json:"failureMessage,omitempty"`

	// warning says what needs attention though the release is deployed, such as a CRD that is out of date.
	// +optional
	Warning string `json:"warning,omitempty"`

	// chartName is the chart's name.
	// +optional
	ChartName string `json:"chartName,omitempty"`

	// chartVersion is the chart's version.
	// +optional
	ChartVersion string `json:"chartVersion,omitempty"`

	// repositoryName is Sveltos's copy of the spec's field. Capstan does not fill it.
	// +optional
	RepositoryName string `json:"repositoryName,omitempty"`

	// repoURL is Sveltos's copy of repositoryURL. Capstan does not fill it.
	// +optional
	RepoURL string `json:"repoURL,omitempty"`

	// credentialsSecretRef is Sveltos's note of the repository's Secret. Capstan
	// does not fill it.
	// +optional
	CredentialsSecretRef *corev1.SecretReference `json:"credentialsSecretRef,omitempty"`

	// valuesHash is Sveltos's hash of the values. Capstan does not fill it; the
	// feature's hash covers them.
	// +optional
	ValuesHash []byte `json:"valuesHash,omitempty"`

	// patchesHash is Sveltos's hash of the patches. Capstan does not fill it; the
	// feature's hash covers them.
	// +optional
	PatchesHash []byte `json:"patchesHash,omitempty"`

	// needsRedeploy is Sveltos's mark on a drifted release. Capstan does not fill it.
	// +optional
	NeedsRedeploy bool `json:"needsRedeploy,omitempty"`

	// latestVersion is the newest version that Sveltos saw. Capstan does not fill it.
	// +optional
	LatestVersion string `json:"latestVersion,omitempty"`

	// latestPatchVersion is the newest patch version that Sveltos saw. Capstan does
	// not fill it.
	// +optional
	LatestPatchVersion string `json:"latestPatchVersion,omitempty"`

	// lastCheckedTime is when Sveltos looked for newer versions. Capstan does not
	// fill it.
	// +optional
	LastCheckedTime *metav1.Time `json:"lastCheckedTime,omitempty"`
}

// FeatureKinds lists the kinds that one feature deployed.
type FeatureKinds struct {
	// featureID is the feature.
	// +required
	FeatureID FeatureID `json:"featureID"`

	// deployedGroupVersionKind lists the kinds, as Kind.version.group.
	// +listType=atomic
	// +optional
	DeployedGroupVersionKind []string `json:"deployedGroupVersionKind,omitempty"`
}
