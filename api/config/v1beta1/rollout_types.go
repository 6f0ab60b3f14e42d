package v1beta1

// SummaryRollout is one cluster's place in the rollout of a profile.
type SummaryRollout struct {
	// lastGoodRevision is the last revision that was provisioned and healthy here.
	// +optional
	LastGoodRevision string `json:"lastGoodRevision,omitempty"`

	// lastGoodClusterContent is the clusterContent that went with it.
	// +optional
	LastGoodClusterContent string `json:"lastGoodClusterContent,omitempty"`
}
