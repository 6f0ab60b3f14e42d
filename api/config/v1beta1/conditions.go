package v1beta1

// Condition types of profiles and summaries. The first three follow kstatus.
const (
	// ReadyCondition is true when the current generation is provisioned.
	ReadyCondition = "Ready"
	// ReconcilingCondition is true while work is under way.
	ReconcilingCondition = "Reconciling"
	// StalledCondition is true when nothing will happen until someone acts.
	StalledCondition = "Stalled"
	// DriftedCondition is true while a deployed object differs from what was applied.
	DriftedCondition = "Drifted"
	// HealthyCondition is true while the deployed workloads are ready and validateHealths pass.
	HealthyCondition = "Healthy"
	// SourcesCurrentCondition is present, and false, while a source cannot be polled and its last content is used.
	SourcesCurrentCondition = "SourcesCurrent"
)

// Reasons for the Ready condition of profiles and summaries.
const (
	ProvisionedReason  = "Provisioned"
	ProvisioningReason = "Provisioning"
	FailedReason       = "Failed"
	RemovingReason     = "Removing"

	// ClusterNotReadyReason means that a summary's cluster has not joined or is silent.
	ClusterNotReadyReason = "ClusterNotReady"
	// ClustersNotReadyReason means that some of a profile's clusters have not joined or are silent.
	ClustersNotReadyReason = "ClustersNotReady"
	// NoMatchingClustersReason means that a profile is ready because it has nothing to do.
	NoMatchingClustersReason = "NoMatchingClusters"
	// InvalidSpecReason means that a profile is stalled by a mistake in its spec.
	InvalidSpecReason = "InvalidSpec"
	// UnsupportedReason means that a profile is stalled by a field that is not implemented.
	UnsupportedReason = "Unsupported"

	// PausedReason means that a profile has changes that its pause keeps from its clusters.
	PausedReason = "Paused"
	// RolledBackReason means that a change failed, and that the clusters are given what they had before.
	RolledBackReason = "RolledBack"
	// UndoneReason means that the clusters are given an earlier revision, because someone asked.
	UndoneReason = "Undone"
	// RemovalHeldReason means that a removal waits for a confirmation.
	RemovalHeldReason = "RemovalHeld"
	// InvalidDependencyReason means that a prerequisite does not exist, or depends on the profile in turn.
	InvalidDependencyReason = "InvalidDependency"
	// SetUnavailableReason means that a set in setRefs does not exist or has not picked its clusters.
	SetUnavailableReason = "SetUnavailable"
)

// Reasons for the Healthy condition.
const (
	HealthyReason = "Healthy"
	// ProgressingReason means that workloads have not been ready since they were last applied.
	ProgressingReason = "Progressing"
	// UnhealthyReason means that a workload has failed or stopped being ready, or that a check has stopped passing.
	UnhealthyReason = "Unhealthy"
)
