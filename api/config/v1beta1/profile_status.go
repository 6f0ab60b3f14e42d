package v1beta1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ProfileStatus rolls up the profile's ClusterSummaries, which hold the detail
// for each cluster.
// ---
// Only the hub writes it, so the API server is spared tracking who set which field.
// +structType=atomic
type ProfileStatus struct {
	// observedGeneration is the generation that this status describes. It is -1
	// until the hub has seen the profile.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// revision identifies the current spec together with the content that it names.
	// +optional
	Revision string `json:"revision,omitempty"`

	// runningRevision is the one that clusters are given when their turns come, which
	// none does during a pause; each summary names its own. It differs from revision
	// after a rollback or an undo, and the Ready condition then says why.
	// +optional
	RunningRevision string `json:"runningRevision,omitempty"`

	// conditions are Ready (the current generation is provisioned on every
	// matching cluster), Healthy, Reconciling, Stalled (someone must act), Drifted
	// and SourcesCurrent (False while a source cannot be polled).
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// clusters counts the profile's clusters by state.
	// +optional
	Clusters ClusterCounts `json:"clusters"`

	// readyClusters is the ready count out of the matched count, such as "2/3".
	// +optional
	ReadyClusters string `json:"readyClusters,omitempty"`

	// failures is a capped sample of what has failed, grouped by cause.
	// +listType=atomic
	// +optional
	Failures []FailureGroup `json:"failures,omitempty"`

	// progress names the clusters that a rollout is waiting on, or has passed over.
	// +optional
	Progress RolloutProgress `json:"progress,omitzero"`

	// rollout is what the hub has decided about the latest change.
	// +optional
	Rollout RolloutStatus `json:"rollout,omitzero"`

	// history lists the latest revisions, oldest first.
	// +listType=atomic
	// +optional
	History []RevisionRecord `json:"history,omitempty"`

	// heldRemovals lists the removals that wait for a confirmation.
	// +listType=atomic
	// +optional
	HeldRemovals []HeldRemoval `json:"heldRemovals,omitempty"`

	// recentWithdrawals is what the brake counts, as of the last withdrawal.
	// +listType=atomic
	// +optional
	RecentWithdrawals []Withdrawals `json:"recentWithdrawals,omitempty"`

	// observedRequests identifies the annotations to pause, undo, retry and confirm that this status has taken in.
	// +optional
	ObservedRequests string `json:"observedRequests,omitempty"`

	// observedPromotion is the value of the annotation capstan.dev/promoted that this status describes.
	// +optional
	ObservedPromotion string `json:"observedPromotion,omitempty"`

	// heldContent identifies the per-cluster content that waits for the next promotion, if any does.
	// +optional
	HeldContent string `json:"heldContent,omitempty"`

	// matchingClusters lists the clusters that the profile selects, up to 1,000.
	// +listType=atomic
	// +optional
	MatchingClusters []corev1.ObjectReference `json:"matchingClusters,omitempty"`

	// updatingClusters is Sveltos's record of the clusters taking a new spec.
	// Capstan does not fill it; see clusters and progress.
	// +optional
	UpdatingClusters *RolloutClusters `json:"updatingClusters,omitempty"`

	// updatedClusters is Sveltos's record of the clusters that took a new spec.
	// Capstan does not fill it; see clusters.
	// +optional
	UpdatedClusters *RolloutClusters `json:"updatedClusters,omitempty"`

	// failedClusters is Sveltos's list of clusters whose summary could not be
	// written. Capstan does not fill it; see failures.
	// +listType=atomic
	// +optional
	FailedClusters []FailedCluster `json:"failedClusters,omitempty"`

	// dependenciesHash is Sveltos's record of the profile's dependants. Capstan
	// does not fill it.
	// +optional
	DependenciesHash []byte `json:"dependenciesHash,omitempty"`

	// reconciliationSuspended is true while the profile is paused.
	// +optional
	ReconciliationSuspended bool `json:"reconciliationSuspended,omitempty"`

	// suspensionReason says why the profile is paused.
	// +optional
	SuspensionReason string `json:"suspensionReason,omitempty"`
}

// ClusterCounts counts a profile's clusters.
type ClusterCounts struct {
	// matched is the number of clusters that the profile selects.
	// +optional
	Matched int32 `json:"matched"`

	// ready is the number on which every feature is provisioned.
	// +optional
	Ready int32 `json:"ready"`

	// provisioning is the number on which work is under way.
	// +optional
	Provisioning int32 `json:"provisioning"`

	// failed is the number on which a feature has failed.
	// +optional
	Failed int32 `json:"failed"`

	// silent is the number whose agent has not joined or has stopped reporting, or that fail their own checks.
	// +optional
	Silent int32 `json:"silent"`

	// removing is the number from which the add-ons are being withdrawn.
	// +optional
	Removing int32 `json:"removing"`

	// drifted is the number on which an object differs from what was applied.
	// +optional
	Drifted int32 `json:"drifted"`

	// unhealthy is the number on which a workload or a health check has broken.
	// +optional
	Unhealthy int32 `json:"unhealthy,omitempty"`

	// waiting is the number that have not been given the latest change yet.
	// +optional
	Waiting int32 `json:"waiting,omitempty"`

	// held is the number that no longer match, and keep the add-ons for now.
	// +optional
	Held int32 `json:"held,omitempty"`
}

// RolloutProgress holds capped samples of clusters, as namespace/name.
type RolloutProgress struct {
	// updating are those that hold a slot.
	// +listType=atomic
	// +optional
	Updating []string `json:"updating,omitempty"`

	// skipped are those that were passed over because they are paused or not ready.
	// +listType=atomic
	// +optional
	Skipped []string `json:"skipped,omitempty"`

	// haltedAt is the cluster that is next in line and not ready, under silentClusters Halt.
	// +optional
	HaltedAt string `json:"haltedAt,omitempty"`
}

// FailureGroup is one cause of failure and the clusters that share it.
type FailureGroup struct {
	// featureID is the feature that failed.
	// +optional
	FeatureID FeatureID `json:"featureID,omitempty"`

	// reason is the kind of failure, in one CamelCase word.
	// +optional
	Reason string `json:"reason,omitempty"`

	// message is the cause.
	// +optional
	Message string `json:"message,omitempty"`

	// count is the number of clusters with this failure.
	// +optional
	Count int32 `json:"count"`

	// clusters is a capped sample of them, as namespace/name.
	// +listType=atomic
	// +optional
	Clusters []string `json:"clusters,omitempty"`
}

// RolloutClusters is a set of clusters and the spec that they were handed.
type RolloutClusters struct {
	// hash identifies the spec.
	// +optional
	Hash []byte `json:"hash,omitempty"`

	// clusters lists the clusters.
	// +listType=atomic
	// +optional
	Clusters []corev1.ObjectReference `json:"clusters,omitempty"`
}

// FailedCluster is a cluster whose summary could not be written.
type FailedCluster struct {
	// clusterRef names the cluster.
	// +optional
	ClusterRef corev1.ObjectReference `json:"clusterRef,omitzero"`

	// failureMessage is the cause.
	// +optional
	FailureMessage string `json:"failureMessage,omitempty"`

	// lastFailureTime is when it last happened.
	// +optional
	LastFailureTime *metav1.Time `json:"lastFailureTime,omitempty"`
}
