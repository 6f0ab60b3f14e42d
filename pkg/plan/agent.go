package plan

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"capstan.dev/capstan/pkg/content"
)

// Steering is what a Plan says about the agent itself.
type Steering struct {
	Hub *Endpoint `json:"hub,omitempty"`

	// Agent is set once it has been this cluster's turn to be updated.
	Agent *Workload `json:"agent,omitempty"`

	// ConfirmedAt is when an operator last confirmed a restore of the hub, in Unix milliseconds.
	ConfirmedAt int64 `json:"confirmedAt,omitempty"`
}

// Endpoint is how an agent reaches its hub.
type Endpoint struct {
	URL string `json:"url"`

	// CA is empty when the hub's certificate is trusted by the system.
	CA []byte `json:"ca,omitempty"`
}

// Digest identifies the endpoint in a Report.
func (e Endpoint) Digest() string { return content.DigestOf(e) }

// EndpointState says, by digest, which Endpoint the agent uses, and which it has tried in vain.
type EndpointState struct {
	Running  string `json:"running,omitempty"`
	Rejected string `json:"rejected,omitempty"`
	Cause    string `json:"cause,omitempty"`
}

// Workload is the agent's own Deployment, as it should be.
type Workload struct {
	// Hash identifies the Deployment and its pull secrets.
	Hash string `json:"hash"`

	Deployment  *appsv1.Deployment `json:"deployment"`
	PullSecrets []corev1.Secret    `json:"pullSecrets,omitempty"`

	// Timeout is how long a new pod has to reach the hub before the change is undone.
	Timeout time.Duration `json:"timeout"`
}

// WorkloadState is what has become of the agent's own Deployment.
type WorkloadState struct {
	// Running is the hash of the last Workload whose pod reached the hub.
	Running string `json:"running,omitempty"`

	// Rejected is the hash of one that was undone or refused, and Cause says why.
	Rejected string `json:"rejected,omitempty"`
	Cause    string `json:"cause,omitempty"`

	// Unmanaged is set when there is no Deployment, as for an agent that is a plain process.
	Unmanaged bool `json:"unmanaged,omitempty"`
}
