package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Conditions of a ClusterAgent.
const (
	// ReadyCondition is True while the cluster is connected and following its
	// Plan, Unknown while it is silent, and False for any other cause.
	ReadyCondition = "Ready"

	// UpToDateCondition says whether a pull agent runs with the image, settings,
	// hub URL and CA that the hub has for it.
	UpToDateCondition = "UpToDate"
)

// Reasons of the Ready condition.
const (
	ConnectedReason      = "Connected"
	NeverConnectedReason = "NeverConnected"
	SilentReason         = "Silent"

	// UnsupportedReason and InvalidSpecReason freeze the cluster: nothing is deployed or removed.
	UnsupportedReason = "Unsupported"
	InvalidSpecReason = "InvalidSpec"

	// JoinFailedReason: the hub cannot use the cluster's kubeconfig, to install the agent or to serve it without one.
	JoinFailedReason = "JoinFailed"

	// AgentFailingReason: the agent is connected, but cannot follow its Plan or report on it.
	AgentFailingReason = "AgentFailing"

	// RestoreUnconfirmedReason: the hub has gone back in time, and the agent awaits "capstanctl confirm restore".
	RestoreUnconfirmedReason = "RestoreUnconfirmed"
)

// Reasons of the UpToDate condition.
const (
	UpToDateReason = "UpToDate"

	// WaitingForTurnReason: maxUpdate agents are being updated, or have failed to be.
	WaitingForTurnReason = "WaitingForTurn"
	UpdatingReason       = "Updating"

	// UpdateFailedReason: the new settings did not work, and the agent runs with the old ones.
	UpdateFailedReason = "UpdateFailed"
)

// Mode says what applies a cluster's add-ons.
// +kubebuilder:validation:Enum=Pull;Agentless
type Mode string

const (
	// ModePull has an agent in the cluster do it.
	ModePull Mode = "Pull"
	// ModeAgentless has the hub do it, with the cluster's kubeconfig.
	ModeAgentless Mode = "Agentless"
)

// ClusterAgent is the state of the link between the hub and one cluster, of
// either kind. The hub writes it, beside the cluster, as "sveltos--NAME" or "capi--NAME".
//
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.status.clusterName`
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=`.status.mode`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Since",type=date,JSONPath=`.status.conditions[?(@.type=="Ready")].lastTransitionTime`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.kubernetesVersion`
// +kubebuilder:printcolumn:name="Agent",type=string,JSONPath=`.status.agentVersion`
// +kubebuilder:printcolumn:name="Settings",type=string,JSONPath=`.status.conditions[?(@.type=="UpToDate")].reason`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type ClusterAgent struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// status changes when the link does, never on a heartbeat.
	// +optional
	Status ClusterAgentStatus `json:"status,omitzero"`
}

// ClusterAgentStatus is what the hub knows of a cluster's agent.
type ClusterAgentStatus struct {
	// clusterName is the name of the cluster, which is in the same namespace.
	// +optional
	ClusterName string `json:"clusterName,omitempty"`

	// clusterType is Sveltos or Capi.
	// +optional
	ClusterType string `json:"clusterType,omitempty"`

	// clusterUID is that of the cluster's object on the hub. A new cluster under the same name inherits nothing.
	// +optional
	ClusterUID types.UID `json:"clusterUID,omitempty"`

	// mode is Pull or Agentless.
	// +optional
	Mode Mode `json:"mode,omitempty"`

	// conditions are Ready and, for a pull agent, UpToDate.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// lastContact is when a silent cluster was last heard, or when a connected one connected.
	// +optional
	LastContact *metav1.Time `json:"lastContact,omitempty"`

	// kubernetesVersion is the cluster's, as last reported.
	// +optional
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`

	// agentVersion is the agent's, as last reported.
	// +optional
	AgentVersion string `json:"agentVersion,omitempty"`

	// mailbox is the hub namespace through which the agent gets its Plan and reports.
	// +optional
	Mailbox string `json:"mailbox,omitempty"`

	// paused says why nothing is being deployed, removed or repaired. It is empty otherwise.
	// +optional
	Paused string `json:"paused,omitempty"`

	// unclaimed names the profiles, as Kind/name, whose add-ons the cluster keeps though the hub does not know them.
	// +optional
	// +listType=atomic
	Unclaimed []string `json:"unclaimed,omitempty"`
}

// ClusterAgentList is a list of ClusterAgents.
//
// +kubebuilder:object:root=true
type ClusterAgentList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ClusterAgent `json:"items"`
}
