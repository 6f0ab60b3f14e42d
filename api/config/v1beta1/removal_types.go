package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// RemovalPolicy says which removals wait for a confirmation. An edit to it makes no new revision.
type RemovalPolicy struct {
	// protected has every withdrawal wait, and every change that drops a release or
	// an object. What a chart does within its release is not held. The default is false.
	// +optional
	Protected bool `json:"protected,omitempty"`

	// brake holds a withdrawal from many clusters. It is on even when this is empty.
	// +optional
	Brake RemovalBrake `json:"brake,omitzero"`
}

// RemovalBrake holds withdrawals once they exceed both clusters and percent within window.
type RemovalBrake struct {
	// disabled switches the brake off. The default is false.
	// +optional
	Disabled bool `json:"disabled,omitempty"`

	// clusters is how many may always be withdrawn from. Empty means 10.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	Clusters *int32 `json:"clusters,omitempty"`

	// percent is the share of the profile's clusters that may always be withdrawn from. Empty means 50.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=99
	// +optional
	Percent *int32 `json:"percent,omitempty"`

	// window is how long a withdrawal counts towards the next. Empty means 10m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration such as 90s or 1h30m"
	// +optional
	Window *metav1.Duration `json:"window,omitempty"`

	// onDelete has the brake act when the profile is deleted too. The default is false.
	// +optional
	OnDelete bool `json:"onDelete,omitempty"`
}

// HoldReason says why a removal is held.
type HoldReason string

// The values of HoldReason.
const (
	// HeldByBrake is a withdrawal from more clusters than the brake allows.
	HeldByBrake HoldReason = "Brake"
	// HeldAsProtected is a withdrawal of a protected profile.
	HeldAsProtected HoldReason = "Protected"
	// HeldForItems is a revision that drops something from a protected profile.
	HeldForItems HoldReason = "DropsItems"
)

// HeldRemoval is a removal that waits for a confirmation. Undoing its cause cancels it.
type HeldRemoval struct {
	// id is the value of the annotation capstan.dev/confirm-removal that confirms this removal, and no other.
	// +required
	ID string `json:"id"`

	// reason is Brake or Protected for a withdrawal, and DropsItems for a revision that would uninstall something.
	// +required
	Reason HoldReason `json:"reason"`

	// count is the number of clusters.
	// +optional
	Count int32 `json:"count"`

	// clusters lists up to 1000 of them, as namespace/name.
	// +listType=atomic
	// +optional
	Clusters []string `json:"clusters,omitempty"`

	// items is a capped list of what a revision would uninstall.
	// +listType=atomic
	// +optional
	Items []string `json:"items,omitempty"`

	// command confirms it.
	// +optional
	Command string `json:"command,omitempty"`
}

// Withdrawals lists the clusters that left a profile at about one time.
type Withdrawals struct {
	// time is when.
	// +required
	Time metav1.Time `json:"time"`

	// clusters lists them, as namespace/name.
	// +listType=atomic
	// +optional
	Clusters []string `json:"clusters,omitempty"`
}
