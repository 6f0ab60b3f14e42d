package v1beta1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// DefaultTier is the tier of a profile or reference that states none.
const DefaultTier int32 = 100

// SyncMode says when a profile's add-ons are deployed again.
// +kubebuilder:validation:Enum=Continuous;ContinuousWithDriftDetection;OneTime;DryRun
type SyncMode string

// The values of SyncMode.
const (
	SyncModeContinuous                   SyncMode = "Continuous"
	SyncModeContinuousWithDriftDetection SyncMode = "ContinuousWithDriftDetection"
	SyncModeOneTime                      SyncMode = "OneTime"
	SyncModeDryRun                       SyncMode = "DryRun"
)

// DriftPolicy says what is done about drift.
// +kubebuilder:validation:Enum=Repair;Report
type DriftPolicy string

// The values of DriftPolicy.
const (
	DriftPolicyRepair DriftPolicy = "Repair"
	DriftPolicyReport DriftPolicy = "Report"
)

// StopMatchingBehavior says what becomes of add-ons when their profile leaves a cluster.
// +kubebuilder:validation:Enum=WithdrawPolicies;LeavePolicies
type StopMatchingBehavior string

// The values of StopMatchingBehavior.
const (
	WithdrawPolicies StopMatchingBehavior = "WithdrawPolicies"
	LeavePolicies    StopMatchingBehavior = "LeavePolicies"
)

// HelmChartOrder says whether a profile's charts wait for one another.
// +kubebuilder:validation:Enum=Sequential;Parallel
type HelmChartOrder string

// The values of HelmChartOrder.
const (
	HelmChartOrderSequential HelmChartOrder = "Sequential"
	HelmChartOrderParallel   HelmChartOrder = "Parallel"
)

// ProfileSpec says which clusters get which add-ons, and how. The add-ons fall
// into three features that proceed independently: Resources (policyRefs), Helm
// (helmCharts) and Kustomize (kustomizationRefs). A profile that sets a field
// which this release does not implement is Stalled, names the field in its
// status, and changes nothing.
// +kubebuilder:validation:XValidation:rule="!has(self.driftPolicy) || self.syncMode == 'ContinuousWithDriftDetection'",message="driftPolicy needs syncMode ContinuousWithDriftDetection"
type ProfileSpec struct {
	// clusterSelector picks clusters by label. Write an object with matchLabels
	// and matchExpressions, or a string such as "zone=eu,size in (s,m)". Empty
	// picks no cluster. To pick every cluster, ask for the absence of a label
	// that none has: "!never". A misspelt key or a bad expression stalls the
	// profile.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	ClusterSelector ClusterSelector `json:"clusterSelector,omitzero"`

	// clusterRefs names clusters, in addition to those that clusterSelector
	// picks. Each needs apiVersion, kind and name, and in a ClusterProfile also
	// namespace.
	// +listType=atomic
	// +optional
	ClusterRefs []corev1.ObjectReference `json:"clusterRefs,omitempty"`

	// setRefs names ClusterSets (in a ClusterProfile) or Sets (in a Profile)
	// whose selected clusters get the add-ons too. While one of them does not
	// exist, the profile is withdrawn from no cluster.
	// +listType=atomic
	// +optional
	SetRefs []string `json:"setRefs,omitempty"`

	// syncMode says when add-ons are deployed again.
	// Continuous, the default: whenever the spec or content that it names
	// changes. Edits made in the cluster stay until then.
	// ContinuousWithDriftDetection: also when a deployed object is edited or
	// deleted in the cluster.
	// OneTime: never. A cluster keeps what the profile said when it first matched.
	// DryRun: nothing is changed, and the changes that would be made are reported.
	// +kubebuilder:default=Continuous
	// +optional
	SyncMode SyncMode `json:"syncMode,omitempty"`

	// driftPolicy says what syncMode ContinuousWithDriftDetection does about an
	// edited or deleted object. Repair, the meaning of empty, restores it.
	// Report shows it in status and leaves it.
	// +optional
	DriftPolicy DriftPolicy `json:"driftPolicy,omitempty"`

	// tier settles a conflict between profiles over one object or release. The
	// lower number wins, and at equal tiers the first to claim it keeps it. A
	// Profile never displaces a ClusterProfile. The default is 100.
	// +kubebuilder:default=100
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	Tier int32 `json:"tier,omitempty"`

	// continueOnConflict goes on to a feature's later items after one is lost to
	// another profile. The feature still ends Failed. The default is false.
	// +optional
	ContinueOnConflict bool `json:"continueOnConflict,omitempty"`

	// continueOnError goes on to a feature's later items after one fails to
	// apply. The feature still ends Failed, and a missing source or a rendering
	// error still stops all of it. The default is false.
	// +optional
	ContinueOnError bool `json:"continueOnError,omitempty"`

	// maxUpdate limits how many clusters take a change at once, be it to the spec
	// or to content: a number, or a percentage of the matching clusters, rounded
	// up. A cluster holds its slot until it is provisioned and healthy. First
	// installs count too. Empty, 0 and 0% mean no limit.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^((100|[0-9]{1,2})%|[0-9]+)$`
	// +kubebuilder:validation:XValidation:rule="type(self) == string || (self >= -2147483648 && self <= 2147483647)",message="must fit in 32 bits"
	// +optional
	MaxUpdate *intstr.IntOrString `json:"maxUpdate,omitempty"`

	// rollout sets the order in which clusters take a change, and what happens when it fails.
	// +optional
	Rollout RolloutPolicy `json:"rollout,omitzero"`

	// removal says which removals wait for a confirmation.
	// +optional
	Removal RemovalPolicy `json:"removal,omitzero"`

	// stopMatchingBehavior says what becomes of the add-ons when a cluster stops
	// matching or the profile is deleted. WithdrawPolicies, the default, removes
	// them. LeavePolicies leaves them running, unmanaged. An entry dropped from a
	// profile that still matches is removed under either setting.
	// +kubebuilder:default=WithdrawPolicies
	// +optional
	StopMatchingBehavior StopMatchingBehavior `json:"stopMatchingBehavior,omitempty"`

	// reloader restarts this profile's Deployments, StatefulSets and DaemonSets
	// when a ConfigMap or Secret that they mount changes. The default is false.
	// +optional
	Reloader bool `json:"reloader,omitempty"`

	// maxConsecutiveFailures stops retrying a feature after this many failures in
	// a row, until one of its inputs changes. Removal is always retried. Empty
	// means no limit.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	MaxConsecutiveFailures *int32 `json:"maxConsecutiveFailures,omitempty"`

	// dependsOn names profiles, of the same kind and namespace, that must be
	// provisioned on a cluster before this one. They are deployed to this
	// profile's clusters whatever their own selectors say, and removed after it.
	// +listType=atomic
	// +optional
	DependsOn []string `json:"dependsOn,omitempty"`

	// templateResourceRefs offers objects of the hub to templates, as
	// .MgmtResources and through getResource.
	// +listType=map
	// +listMapKey=identifier
	// +optional
	TemplateResourceRefs []TemplateResourceRef `json:"templateResourceRefs,omitempty"`

	// helmCharts lists the Helm releases to keep in each cluster. Every text
	// field of an entry is a Go template that sees .Cluster and .ClusterValues.
	// +listType=atomic
	// +optional
	HelmCharts []HelmChart `json:"helmCharts,omitempty"`

	// helmChartOrder says whether charts wait for one another. Sequential, the
	// meaning of empty, starts each once the one before it has finished, its wait
	// included. Parallel starts them all at once.
	// +optional
	HelmChartOrder HelmChartOrder `json:"helmChartOrder,omitempty"`

	// policyRefs lists sources of plain YAML or JSON manifests to apply.
	// +listType=atomic
	// +optional
	PolicyRefs []PolicyRef `json:"policyRefs,omitempty"`

	// kustomizationRefs lists Kustomize trees to build and apply.
	// +listType=atomic
	// +optional
	KustomizationRefs []KustomizationRef `json:"kustomizationRefs,omitempty"`

	// patches change the objects of all three features before they are applied,
	// in list order.
	// +listType=atomic
	// +optional
	Patches []Patch `json:"patches,omitempty"`

	// patchesFrom names ConfigMaps and Secrets with further patches, applied
	// after the inline ones: first those that are templates, then the others.
	// Each data key holds one {patch, target} pair.
	// +listType=atomic
	// +optional
	PatchesFrom []ValueFrom `json:"patchesFrom,omitempty"`

	// driftExclusions names fields that others may change, such as the replicas
	// of a Deployment with an autoscaler. They are set when an object is created
	// and left alone afterwards.
	// +listType=atomic
	// +optional
	DriftExclusions []DriftExclusion `json:"driftExclusions,omitempty"`

	// preDeployChecks must pass before their feature is deployed.
	// +listType=atomic
	// +optional
	PreDeployChecks []Check `json:"preDeployChecks,omitempty"`

	// validateHealths must pass before their feature counts as Provisioned.
	// +listType=atomic
	// +optional
	ValidateHealths []Check `json:"validateHealths,omitempty"`

	// preDeleteChecks must pass before their feature is removed.
	// +listType=atomic
	// +optional
	PreDeleteChecks []Check `json:"preDeleteChecks,omitempty"`

	// postDeleteChecks must pass before their feature counts as removed.
	// +listType=atomic
	// +optional
	PostDeleteChecks []Check `json:"postDeleteChecks,omitempty"`

	// extraLabels are put on every deployed object, replacing equal keys.
	// It is an older form of what patches do.
	// +optional
	ExtraLabels map[string]string `json:"extraLabels,omitempty"`

	// extraAnnotations are put on every deployed object, replacing equal keys.
	// It is an older form of what patches do.
	// +optional
	ExtraAnnotations map[string]string `json:"extraAnnotations,omitempty"`
}

// WithReachOf returns a shallow copy of the spec that takes from another who gets
// it, how fast, and how it leaves. Those fields are no part of a revision.
func (s ProfileSpec) WithReachOf(other *ProfileSpec) ProfileSpec {
	s.ClusterSelector, s.ClusterRefs, s.SetRefs = other.ClusterSelector, other.ClusterRefs, other.SetRefs
	s.MaxUpdate, s.Rollout, s.Removal, s.StopMatchingBehavior = other.MaxUpdate, other.Rollout, other.Removal, other.StopMatchingBehavior
	return s
}
