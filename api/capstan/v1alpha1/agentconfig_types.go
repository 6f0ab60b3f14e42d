package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// FleetAgentConfigName names the AgentConfig, in the hub's capstan-system, that applies to every cluster.
const FleetAgentConfigName = "fleet"

// AgentConfig says how agents run. The one named "fleet" in capstan-system
// applies to every cluster. One with a cluster's name, in that cluster's
// namespace, overrides it field by field for that cluster.
//
// Whoever can write one chooses what runs as cluster-admin in those clusters.
//
// +kubebuilder:object:root=true
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io="
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io/move="
// +kubebuilder:printcolumn:name="Image",type=string,JSONPath=`.spec.image`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type AgentConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the settings. An agent keeps its old ones until a pod with the new ones has reached the hub.
	// +optional
	Spec AgentConfigSpec `json:"spec,omitzero"`
}

// AgentConfigSpec holds an agent's settings. One that is unset is inherited.
type AgentConfigSpec struct {
	// image holds /capstan-agent. The default is the hub's own image, so that agents follow its version.
	// +optional
	Image string `json:"image,omitempty"`

	// imagePullSecrets names Secrets of type kubernetes.io/dockerconfigjson in
	// this object's namespace. They are copied to the clusters.
	// +optional
	// +listType=atomic
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty"`

	// resources replaces the agent container's requests and limits.
	// +optional
	Resources *corev1.ResourceRequirements `json:"resources,omitempty"`

	// tolerations replaces the agent's tolerations. By default an agent on the host network tolerates
	// the taints of control plane nodes, and of nodes that still lack a CNI or a cloud provider.
	// +optional
	// +listType=atomic
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`

	// proxy is the way from the cluster to the hub. The cluster's own API server is never reached through it.
	// +optional
	Proxy *Proxy `json:"proxy,omitempty"`

	// hubURL is where the agent reaches the hub's API server. The default is the
	// --hub-url of "capstanctl init". An agent moves to a new one only once it has reached the hub there.
	// +optional
	// +kubebuilder:validation:Pattern=`^https://[^\s/]+(/\S*)?$`
	HubURL string `json:"hubURL,omitempty"`

	// hostNetwork lets the agent run before there is a CNI or cluster DNS. The
	// default is true for Cluster API clusters, and false for others.
	// +optional
	HostNetwork *bool `json:"hostNetwork,omitempty"`

	// apiServerEndpoint is the host:port at which the agent reaches its own
	// cluster's API server without kube-proxy. The default is a Cluster API
	// cluster's controlPlaneEndpoint, and otherwise the kubernetes Service.
	// +optional
	// +kubebuilder:validation:Pattern=`^\S+:[0-9]{1,5}$`
	APIServerEndpoint string `json:"apiServerEndpoint,omitempty"`

	// updateTimeout is how long a pod with new settings has to reach the hub
	// before the old agent undoes the change. The default is 10m.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(s|m|h)){1,3}$`
	UpdateTimeout *metav1.Duration `json:"updateTimeout,omitempty"`

	// maxUpdate is how many agents take new settings at once: a number, or a
	// percentage that is rounded up. One that fails keeps its place, so a bad
	// change stops there. The default is 10%. Only the fleet's AgentConfig sets it.
	// +optional
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 1 && self <= 2147483647 : self.matches('^(100|[1-9][0-9]?)%$')",message="must be at least 1, or from 1% to 100%"
	MaxUpdate *intstr.IntOrString `json:"maxUpdate,omitempty"`
}

// Proxy is an HTTP proxy.
type Proxy struct {
	// url is the proxy's address, such as http://proxy.example.com:3128. Empty means no proxy.
	// +optional
	// +kubebuilder:validation:Pattern=`^((https?|socks5)://\S+)?$`
	URL string `json:"url,omitempty"`
}

// AgentConfigList is a list of AgentConfigs.
//
// +kubebuilder:object:root=true
type AgentConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []AgentConfig `json:"items"`
}
