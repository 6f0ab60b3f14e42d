package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

const (
	// ClusterPromotionKind is the kind of a ClusterPromotion.
	ClusterPromotionKind = "ClusterPromotion"

	// PromotionLabel, on a ClusterProfile, names the promotion that writes it.
	PromotionLabel = "capstan.dev/promotion"

	// ApproveAnnotation, on a ClusterPromotion, approves the changes that it lists
	// with commas between, each as a stage's awaitingApproval gives it.
	ApproveAnnotation = "capstan.dev/approve"

	// ClusterPromotionFinalizer holds a promotion until its profiles are dealt with.
	ClusterPromotionFinalizer = "clusterpromotionfinalizer.projectsveltos.io"
)

// ClusterPromotion rolls one profile through stages. Each stage is a
// ClusterProfile, named <promotion>-<stage>. The first follows every change; a
// later one keeps its revision, content included, until the stage before it has passed.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=capstan
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Stage",type=string,JSONPath=`.status.currentStageName`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type ClusterPromotion struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec ClusterPromotionSpec `json:"spec"`

	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status ClusterPromotionStatus `json:"status,omitzero"`
}

// ClusterPromotionList is a list of ClusterPromotions.
//
// +kubebuilder:object:root=true
type ClusterPromotionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ClusterPromotion `json:"items"`
}

// ClusterPromotionSpec says what is rolled out, and through which stages.
type ClusterPromotionSpec struct {
	// profileSpec is a profile's spec without clusterSelector, clusterRefs and
	// setRefs, since the stages choose the clusters.
	// +required
	ProfileSpec ProfileSpec `json:"profileSpec"`

	// stages get each change in this order.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +required
	Stages []Stage `json:"stages"`

	// preserveClusterProfilesOnDelete leaves the stages' profiles, and so their
	// add-ons, when the promotion is deleted. The default is false.
	// +optional
	PreserveClusterProfilesOnDelete bool `json:"preserveClusterProfilesOnDelete,omitempty"`
}

// Stage is a group of clusters that gets a change together.
type Stage struct {
	// name is unique among the stages.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +required
	Name string `json:"name"`

	// clusterSelector picks the stage's clusters, as in a ClusterProfile.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	ClusterSelector ClusterSelector `json:"clusterSelector,omitzero"`

	// trigger says when a change goes on from this stage to the next, once it is
	// provisioned and healthy on all of this stage's clusters. Empty means at once.
	// The last stage's has nothing to do.
	// +optional
	Trigger *Trigger `json:"trigger,omitempty"`
}

// Trigger is automatic or manual.
// +kubebuilder:validation:XValidation:rule="has(self.auto) != has(self.manual)",message="set exactly one of auto and manual"
type Trigger struct {
	// auto promotes without anyone's word.
	// +optional
	Auto *AutoTrigger `json:"auto,omitempty"`

	// manual waits for an approval too.
	// +optional
	Manual *ManualTrigger `json:"manual,omitempty"`
}

// Trial is what a change goes through in a stage after it has arrived.
type Trial struct {
	// delay is how long the stage must stay provisioned and healthy without a break.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration such as 90s or 1h30m"
	// +optional
	Delay *metav1.Duration `json:"delay,omitempty"`

	// preHealthCheckDeployment is applied to the stage's clusters after the delay,
	// afresh for each change, and removed when the change is promoted.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	PreHealthCheckDeployment []PolicyRef `json:"preHealthCheckDeployment,omitempty"`

	// postDelayHealthChecks must then pass on all of the stage's clusters. Their featureID plays no part.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	PostDelayHealthChecks []Check `json:"postDelayHealthChecks,omitempty"`
}

// AutoTrigger promotes a change that has passed its trial.
type AutoTrigger struct {
	Trial `json:",inline"`

	// promotionWindow limits when. Empty means at any time.
	// +optional
	PromotionWindow *PromotionWindow `json:"promotionWindow,omitempty"`
}

// PromotionWindow is a pair of cron schedules, in UTC unless they start with CRON_TZ=.
type PromotionWindow struct {
	// from is when the window opens.
	// +required
	From string `json:"from"`

	// to is when it closes.
	// +required
	To string `json:"to"`
}

// ManualTrigger promotes a change that has passed its trial and is approved. To approve one
// change by name, run "capstanctl rollout approve", or set the annotation capstan.dev/approve.
type ManualTrigger struct {
	Trial `json:",inline"`

	// approved approves the change that is in this stage when it is set.
	// +optional
	Approved bool `json:"approved,omitempty"`

	// automaticReset has the hub take approved back once that change is promoted
	// or replaced. Empty means true. With false, approved stands for every change.
	// +optional
	AutomaticReset *bool `json:"automaticReset,omitempty"`
}

// ClusterPromotionStatus says how far changes have come.
type ClusterPromotionStatus struct {
	// observedGeneration is the generation that this status describes. It is -1
	// until the hub has seen the promotion.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions are Ready (the latest change is provisioned and healthy in every stage), Reconciling and Stalled.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// currentStageName is the stage that the latest change has reached.
	// +optional
	CurrentStageName string `json:"currentStageName,omitempty"`

	// lastPromotionTime is when a change last went from one stage to the next.
	// +optional
	LastPromotionTime *metav1.Time `json:"lastPromotionTime,omitempty"`

	// stages has an entry for each stage.
	// +listType=atomic
	// +optional
	Stages []StageStatus `json:"stages,omitempty"`

	// profileSpecHash is Sveltos's hash of profileSpec. Capstan does not fill it; see each stage's revision.
	// +optional
	ProfileSpecHash []byte `json:"profileSpecHash,omitempty"`

	// stagesHash is Sveltos's hash of stages. Capstan does not fill it.
	// +optional
	StagesHash []byte `json:"stagesHash,omitempty"`
}

// StageStatus is the state of one stage.
type StageStatus struct {
	// name is the stage's.
	// +required
	Name string `json:"name"`

	// clusterProfile names the stage's profile, once a change has reached it.
	// +optional
	ClusterProfile string `json:"clusterProfile,omitempty"`

	// revision is the first stage's name for the revision that this stage has.
	// +optional
	Revision string `json:"revision,omitempty"`

	// change identifies what would go on to the next stage. It is empty if that has it all.
	// +optional
	Change string `json:"change,omitempty"`

	// awaitingApproval is set while the change lacks an approval, to the value of
	// the annotation capstan.dev/approve that would give it.
	// +optional
	AwaitingApproval string `json:"awaitingApproval,omitempty"`

	// approvedChange is the change that the trigger's approved was set for.
	// +optional
	ApprovedChange string `json:"approvedChange,omitempty"`

	// currentStatusDescription says what the stage is waiting for.
	// +optional
	CurrentStatusDescription string `json:"currentStatusDescription,omitempty"`

	// failureMessage says why the stage, or its checks, failed.
	// +optional
	FailureMessage string `json:"failureMessage,omitempty"`

	// lastUpdateReconciledTime is when the revision reached this stage.
	// +optional
	LastUpdateReconciledTime *metav1.Time `json:"lastUpdateReconciledTime,omitempty"`

	// lastSuccessfulAppliedTime is since when the change has been provisioned and healthy here without a break.
	// +optional
	LastSuccessfulAppliedTime *metav1.Time `json:"lastSuccessfulAppliedTime,omitempty"`

	// lastStatusCheckTime is when Sveltos last looked. Capstan watches, and does not fill it.
	// +optional
	LastStatusCheckTime *metav1.Time `json:"lastStatusCheckTime,omitempty"`
}
