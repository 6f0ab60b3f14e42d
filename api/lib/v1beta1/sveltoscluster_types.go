package v1beta1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// ReadyCondition is true while the hub is in touch with the cluster.
const ReadyCondition = "Ready"

// Reasons for ReadyCondition.
const (
	ConnectedReason      = "Connected"
	NeverConnectedReason = "NeverConnected"
	SilentReason         = "Silent"
	UnsupportedReason    = "Unsupported"

	// ChecksPendingReason: the agent is connected, and has not run the cluster's checks yet.
	ChecksPendingReason = "ChecksPending"
	// ReadinessCheckFailedReason: spec.readinessChecks have not passed yet, and nothing new is deployed.
	ReadinessCheckFailedReason = "ReadinessCheckFailed"
	// LivenessCheckFailedReason: the agent is connected, but one of spec.livenessChecks does not pass.
	LivenessCheckFailedReason = "LivenessCheckFailed"
)

// ConnectionStatus says whether the hub is in touch with a cluster.
// +kubebuilder:validation:Enum=Healthy;Down
type ConnectionStatus string

// The values of ConnectionStatus.
const (
	ConnectionHealthy ConnectionStatus = "Healthy"
	ConnectionDown    ConnectionStatus = "Down"
)

// SveltosCluster is a managed cluster that Cluster API did not make. Profiles
// select it by its labels. "capstanctl register cluster" creates one.
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=capstan
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=boolean,JSONPath=`.status.ready`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.version`,description="Kubernetes version"
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Since",type=date,JSONPath=`.status.conditions[?(@.type=="Ready")].lastTransitionTime`,description="How long it has been connected or silent"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Agent",type=string,JSONPath=`.status.agentVersion`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type SveltosCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec SveltosClusterSpec `json:"spec,omitempty"`

	// +optional
	Status SveltosClusterStatus `json:"status,omitzero"`
}

// SveltosClusterList is a list of SveltosClusters.
// +kubebuilder:object:root=true
type SveltosClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []SveltosCluster `json:"items"`
}

// SveltosClusterSpec says how a cluster is reached and what templates know about
// it. A cluster that sets a field which this release does not implement is not
// Ready, and names the field in its status.
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.pullMode) || !oldSelf.pullMode || (has(self.pullMode) && self.pullMode)",message="pullMode cannot be switched off"
// +kubebuilder:validation:XValidation:rule="!has(self.workloadIdentity) || !has(self.kubeconfigName) || size(self.kubeconfigName) == 0",message="set at most one of kubeconfigName and workloadIdentity"
type SveltosClusterSpec struct {
	// pullMode means that an agent in the cluster fetches its work, and the hub
	// holds no credential for the cluster. The default is false. Once true, it
	// cannot change.
	// +optional
	PullMode bool `json:"pullMode,omitempty"`

	// kubeconfigName is the Secret, in the same namespace, through which the hub
	// reaches a cluster that is not in pull mode. Empty means
	// <name>-sveltos-kubeconfig.
	// +optional
	KubeconfigName string `json:"kubeconfigName,omitempty"`

	// kubeconfigKeyName is the key in that Secret. Empty means "kubeconfig", or else its only key.
	// +optional
	KubeconfigKeyName string `json:"kubeconfigKeyName,omitempty"`

	// paused stops deployment and removal. The cluster keeps matching. The
	// default is false.
	// +optional
	Paused bool `json:"paused,omitempty"`

	// activeWindow pauses the cluster outside a recurring window. Empty means
	// always active. Schedules are in UTC, unless they start with CRON_TZ=.
	// +optional
	ActiveWindow *ActiveWindow `json:"activeWindow,omitempty"`

	// data is a free map of strings, which templates read as .Cluster.spec.data.
	// +optional
	Data map[string]string `json:"data,omitempty"`

	// templateValues is a free, nested object, which templates read as
	// .ClusterValues. It is merged over the YAML in the annotation
	// capstan.dev/template-values. A template that reads a missing key fails for
	// this cluster alone.
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	TemplateValues *runtime.RawExtension `json:"templateValues,omitempty"`

	// consecutiveFailureThreshold is the number of missed heartbeats after which the
	// connection counts as Down. One is due every 30s by default. Empty means 3.
	// +kubebuilder:validation:Minimum=-2147483648
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	ConsecutiveFailureThreshold *int32 `json:"consecutiveFailureThreshold,omitempty"`

	// readinessChecks must pass once, and once more after each edit to them. Until
	// then the cluster is not ready, and nothing new is deployed to it.
	// +listType=atomic
	// +optional
	ReadinessChecks []ClusterCheck `json:"readinessChecks,omitempty"`

	// livenessChecks must keep passing. When one has failed for 10s, the cluster is
	// not ready and its connectionStatus is Down. It still takes changes.
	// +listType=atomic
	// +optional
	LivenessChecks []ClusterCheck `json:"livenessChecks,omitempty"`

	// tokenRequestRenewalOption has the hub renew the token in the kubeconfig.
	// Empty means that it is never renewed.
	// +optional
	TokenRequestRenewalOption *TokenRequestRenewalOption `json:"tokenRequestRenewalOption,omitempty"`

	// workloadIdentity reaches the cluster with the hub's cloud identity, in
	// place of a kubeconfig.
	// +optional
	WorkloadIdentity *WorkloadIdentity `json:"workloadIdentity,omitempty"`
}

// ActiveWindow is a recurring period in which a cluster takes changes.
type ActiveWindow struct {
	// from is the cron schedule on which the cluster is unpaused.
	// +kubebuilder:validation:MinLength=1
	// +required
	From string `json:"from"`

	// to is the cron schedule on which the cluster is paused.
	// +kubebuilder:validation:MinLength=1
	// +required
	To string `json:"to"`
}

// TokenRequestRenewalOption says how a kubeconfig's token is renewed.
type TokenRequestRenewalOption struct {
	// renewTokenRequestInterval is the time between renewals.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration such as 90s or 1h30m"
	// +required
	RenewTokenRequestInterval metav1.Duration `json:"renewTokenRequestInterval"`

	// tokenDuration is the lifetime asked for. Empty means twice
	// renewTokenRequestInterval. Less than 10m is never asked for.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration such as 90s or 1h30m"
	// +optional
	TokenDuration *metav1.Duration `json:"tokenDuration,omitempty"`

	// saNamespace is the namespace of the ServiceAccount in the cluster. Empty
	// means that of the kubeconfig's own.
	// +optional
	SANamespace string `json:"saNamespace,omitempty"`

	// saName is the name of the ServiceAccount in the cluster. Empty means the
	// kubeconfig's own.
	// +optional
	SAName string `json:"saName,omitempty"`

	// kubeconfigKeyName is the key of the Secret that the renewed kubeconfig is
	// written to. Empty means the key that it was read from.
	// +optional
	KubeconfigKeyName string `json:"kubeconfigKeyName,omitempty"`
}

// WorkloadIdentity reaches a cloud provider's managed cluster.
type WorkloadIdentity struct {
	// provider is AWS, GCP or Azure. The field of the same name holds its settings.
	// +kubebuilder:validation:Enum=AWS;GCP;Azure
	// +required
	Provider string `json:"provider"`

	// endpoint is the URL of the cluster's API server.
	// +optional
	Endpoint string `json:"endpoint,omitempty"`

	// caSecretRef names the Secret that holds the API server's authority.
	// +optional
	CASecretRef *corev1.SecretReference `json:"caSecretRef,omitempty"`

	// aws holds the EKS cluster's name, region and role.
	// +optional
	AWS map[string]string `json:"aws,omitempty"`

	// gcp holds the GKE cluster's project, name and location.
	// +optional
	GCP map[string]string `json:"gcp,omitempty"`

	// azure holds the AKS cluster's tenant, client, subscription, resource group and name.
	// +optional
	Azure map[string]string `json:"azure,omitempty"`
}

// SveltosClusterStatus is what the hub knows of the cluster.
type SveltosClusterStatus struct {
	// ready is true once the agent has joined, for as long as it keeps reporting and
	// the cluster's checks pass. One that is not ready keeps matching and keeps its add-ons.
	// +optional
	Ready bool `json:"ready"`

	// conditions holds the Ready condition of the cluster's ClusterAgent: True while
	// it is connected, Unknown while it is silent, and False with any other cause.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// version is the cluster's Kubernetes version.
	// +optional
	Version string `json:"version,omitempty"`

	// agentVersion is the version of the cluster's agent.
	// +optional
	AgentVersion string `json:"agentVersion,omitempty"`

	// mailbox is the namespace on the hub through which the agent gets its work
	// and reports.
	// +optional
	Mailbox string `json:"mailbox,omitempty"`

	// unclaimed lists profiles whose add-ons the cluster still runs although the
	// hub neither asks for them nor has withdrawn them. They are kept.
	// +listType=atomic
	// +optional
	Unclaimed []string `json:"unclaimed,omitempty"`

	// connectionStatus is Healthy or Down.
	// +optional
	ConnectionStatus ConnectionStatus `json:"connectionStatus,omitempty"`

	// failureMessage says why the cluster is not ready.
	// +optional
	FailureMessage string `json:"failureMessage,omitempty"`

	// agentLastReportTime is when the agent was last heard, as of the last change
	// to this status. Heartbeats alone do not update it.
	// +optional
	AgentLastReportTime *metav1.Time `json:"agentLastReportTime,omitempty"`

	// connectionFailures is consecutiveFailureThreshold while the connection is Down, and otherwise 0.
	// +optional
	ConnectionFailures int32 `json:"connectionFailures,omitempty"`

	// nextPause is when activeWindow next closes.
	// +optional
	NextPause *metav1.Time `json:"nextPause,omitempty"`

	// nextUnpause is when activeWindow next opens.
	// +optional
	NextUnpause *metav1.Time `json:"nextUnpause,omitempty"`

	// activeWindowHash is Sveltos's record of activeWindow. Capstan does not fill it.
	// +optional
	ActiveWindowHash []byte `json:"activeWindowHash,omitempty"`

	// lastReconciledTokenRequestAt is when the kubeconfig's token was last
	// renewed. It is not filled in pull mode.
	// +optional
	LastReconciledTokenRequestAt string `json:"lastReconciledTokenRequestAt,omitempty"`
}
