package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// SilentClusterPolicy says what a rollout does when a cluster that is not ready is next in line.
// +kubebuilder:validation:Enum=Skip;Halt
type SilentClusterPolicy string

// The values of SilentClusterPolicy.
const (
	SilentClustersSkip SilentClusterPolicy = "Skip"
	SilentClustersHalt SilentClusterPolicy = "Halt"
)

// RolloutPolicy says how a change travels through a profile's clusters. An edit to it makes no new revision.
type RolloutPolicy struct {
	// orderBy is the key of a cluster label. Under maxUpdate, clusters take their
	// turns in the order of its values: numbers first, by size, then text, then the
	// clusters without the label. Ties, and an empty orderBy, go by namespace and name.
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$`
	// +optional
	OrderBy string `json:"orderBy,omitempty"`

	// silentClusters says what happens when a cluster that is not ready is next
	// in line. Skip, the meaning of empty, goes on, and gives it a turn when it is
	// back. Halt waits for it. One that falls silent during its turn keeps its slot under both.
	// +optional
	SilentClusters SilentClusterPolicy `json:"silentClusters,omitempty"`

	// rollback, even if it is {}, returns clusters to the last good revision when a new one fails.
	// +optional
	Rollback *RollbackPolicy `json:"rollback,omitempty"`

	// historyLimit is how many revisions are kept to return to. Empty means 10.
	// +kubebuilder:validation:Minimum=2
	// +kubebuilder:validation:Maximum=50
	// +optional
	HistoryLimit int32 `json:"historyLimit,omitempty"`
}

// RollbackPolicy says when a change has failed.
type RollbackPolicy struct {
	// failureBudget is how many clusters may fail without a rollback: a number, or a
	// percentage of the matching clusters, rounded down. Empty means none. A failed
	// cluster keeps its slot, so a budget of maxUpdate or more stops a rollout without undoing it.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^((100|[0-9]{1,2})%|[0-9]{1,9})$`
	// +kubebuilder:validation:XValidation:rule="type(self) == string || (self >= 0 && self <= 2147483647)",message="must not be negative, and must fit in 32 bits"
	// +optional
	FailureBudget *intstr.IntOrString `json:"failureBudget,omitempty"`

	// deadline is how long a cluster has to become provisioned and healthy once its
	// turn has come. One that gets there, and then breaks within this time or before
	// the rollout has ended, has failed too. Empty means 10m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s')",message="must be a duration of at least 1s, such as 90s or 1h30m"
	// +optional
	Deadline *metav1.Duration `json:"deadline,omitempty"`
}

// RolloutStatus is what the hub has decided about a profile's latest change.
type RolloutStatus struct {
	// lastGoodRevision is where a rollback of the present revision would lead.
	// +optional
	LastGoodRevision string `json:"lastGoodRevision,omitempty"`

	// revisionsInUse lists the revisions that summaries may name.
	// +listType=atomic
	// +optional
	RevisionsInUse []string `json:"revisionsInUse,omitempty"`

	// startedAt is when clusters began to take turns at the latest change.
	// +optional
	StartedAt *metav1.MicroTime `json:"startedAt,omitempty"`

	// finishedAt is when the last of them was done, apart from any that were skipped.
	// +optional
	FinishedAt *metav1.MicroTime `json:"finishedAt,omitempty"`

	// rollback is set from an automatic rollback until an input changes or someone asks for a retry.
	// +optional
	Rollback *Rollback `json:"rollback,omitempty"`
}

// Rollback is a change that failed, and is not tried again.
type Rollback struct {
	// id is the value of the annotation capstan.dev/retry that tries it again.
	// +required
	ID string `json:"id"`

	// revision is the one that failed.
	// +required
	Revision string `json:"revision"`

	// to is the revision that runs instead. It is the same one if only content that is named per cluster failed.
	// +required
	To string `json:"to"`

	// clusterContent identifies the per-cluster content that was part of the change.
	// +listType=atomic
	// +optional
	ClusterContent []string `json:"clusterContent,omitempty"`

	// cause says which clusters failed, and how.
	// +optional
	Cause string `json:"cause,omitempty"`

	// time is when it was decided.
	// +optional
	Time metav1.Time `json:"time,omitzero"`
}

// RevisionOutcome says what became of a revision.
type RevisionOutcome string

// The values of RevisionOutcome.
const (
	RevisionProgressing RevisionOutcome = "Progressing"
	RevisionDeployed    RevisionOutcome = "Deployed"
	RevisionSuperseded  RevisionOutcome = "Superseded"
	RevisionRolledBack  RevisionOutcome = "RolledBack"
	RevisionUndone      RevisionOutcome = "Undone"
	RevisionDryRun      RevisionOutcome = "DryRun"
)

// RevisionRecord is an entry in a profile's history.
type RevisionRecord struct {
	// number counts the profile's changes. A revision that comes back gets a new one.
	// +required
	Number int64 `json:"number"`

	// revision identifies the spec and its content.
	// +required
	Revision string `json:"revision"`

	// time is when the hub first saw it.
	// +optional
	Time metav1.Time `json:"time,omitzero"`

	// changes is a capped list of what differs from the revision before it. It holds no content.
	// +listType=atomic
	// +optional
	Changes []string `json:"changes,omitempty"`

	// outcome is Progressing, Deployed (provisioned and healthy on the clusters that
	// could take it), Superseded (replaced before that), RolledBack, Undone or DryRun.
	// +optional
	Outcome RevisionOutcome `json:"outcome,omitempty"`

	// deployedAt is when it became Deployed.
	// +optional
	DeployedAt *metav1.MicroTime `json:"deployedAt,omitempty"`
}

// Turn is how far a cluster has come with the revision that its summary names.
type Turn string

// The values of Turn.
const (
	// TurnUpdating holds one of the slots of maxUpdate.
	TurnUpdating Turn = "Updating"
	// TurnReturning was sent back by a rollback, and holds no slot.
	TurnReturning Turn = "Returning"
	// TurnPassed has been provisioned and healthy.
	TurnPassed Turn = "Passed"
)

// SummaryRollout is one cluster's place in the rollout of a profile.
type SummaryRollout struct {
	// turn is Updating, Returning or Passed. It is empty without maxUpdate and rollback.
	// +optional
	Turn Turn `json:"turn,omitempty"`

	// since is when the turn began. It is empty while the cluster is paused in the middle of it.
	// +optional
	Since *metav1.MicroTime `json:"since,omitempty"`

	// brokenBefore is true if the cluster was failing before the change, and so does not count against it.
	// +optional
	BrokenBefore bool `json:"brokenBefore,omitempty"`

	// lastGoodRevision is the earlier revision that was provisioned and healthy here.
	// +optional
	LastGoodRevision string `json:"lastGoodRevision,omitempty"`

	// lastGoodClusterContent is the clusterContent that went with it.
	// +optional
	LastGoodClusterContent string `json:"lastGoodClusterContent,omitempty"`

	// liveRevision is what the cluster goes on running during a dry run.
	// +optional
	LiveRevision string `json:"liveRevision,omitempty"`

	// promotion identifies the promotion that promotedClusterContent came with.
	// +optional
	Promotion string `json:"promotion,omitempty"`

	// promotedClusterContent is the clusterContent that a pinned profile gives this cluster.
	// +optional
	PromotedClusterContent string `json:"promotedClusterContent,omitempty"`

	// clearance is the id of the withdrawal that this cluster is part of, once that may go ahead.
	// +optional
	Clearance string `json:"clearance,omitempty"`
}
