package plan

// Reasons for which a feature fails. They appear as failureReason.
const (
	// ReasonRenderFailed: the hub could not turn the profile's inputs into content.
	ReasonRenderFailed = "RenderFailed"
	// ReasonSourceMissing: a source, a path in it, or a hub object that the profile names does not exist.
	ReasonSourceMissing = "SourceMissing"
	// ReasonFetchFailed: the hub could not fetch a chart or a tree of files.
	ReasonFetchFailed = "FetchFailed"
	// ReasonValueMissing: a template reads a key that this cluster lacks.
	ReasonValueMissing = "ValueMissing"
	// ReasonDeliveryFailed: the Plan or its content did not reach the agent.
	ReasonDeliveryFailed = "DeliveryFailed"
	// ReasonConflict: another profile owns an object or a release.
	ReasonConflict = "Conflict"
	// ReasonAPIUnavailable: the cluster does not serve an object's kind.
	ReasonAPIUnavailable = "APIUnavailable"
	// ReasonDeployFailed: the cluster refused an object, or a Helm action failed.
	ReasonDeployFailed = "DeployFailed"
	// ReasonCheckFailed: a check of the profile does not pass.
	ReasonCheckFailed = "CheckFailed"
	// ReasonRemovalFailed: something that is withdrawn could not be removed.
	ReasonRemovalFailed = "RemovalFailed"
	// ReasonRepairFailed: drift could not be repaired.
	ReasonRepairFailed = "RepairFailed"
)
