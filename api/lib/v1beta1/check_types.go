package v1beta1

// ClusterCheck judges a cluster by objects in it.
type ClusterCheck struct {
	// name identifies the check in status.
	// +required
	Name string `json:"name"`

	// resourceSelectors pick the objects that condition sees.
	// +listType=atomic
	// +optional
	ResourceSelectors []ResourceSelector `json:"resourceSelectors,omitempty"`

	// condition is Lua that defines evaluate(), which sees the selected objects as
	// the list resources and returns a table with the boolean result and an optional
	// message. Empty means that some object must be selected.
	// +optional
	Condition string `json:"condition,omitempty"`
}

// ResourceSelector picks objects of one kind.
// +kubebuilder:pruning:PreserveUnknownFields
type ResourceSelector struct {
	// group is the API group. Empty means the core group.
	// +optional
	Group string `json:"group,omitempty"`

	// version is the API version. Empty means the one that the cluster prefers.
	// +optional
	Version string `json:"version,omitempty"`

	// kind is the kind.
	// +required
	Kind string `json:"kind"`

	// namespace limits the selection. Empty means every namespace.
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// name limits the selection. Empty means any name.
	// +optional
	Name string `json:"name,omitempty"`

	// labelFilters keep the objects for which all of them hold.
	// +listType=atomic
	// +optional
	LabelFilters []LabelFilter `json:"labelFilters,omitempty"`

	// evaluate is Lua that defines evaluate(), which sees one object as obj and returns
	// a table with the boolean matching. Empty keeps all.
	// +optional
	Evaluate string `json:"evaluate,omitempty"`

	// evaluateCEL keeps the objects for which any rule is true. Empty keeps all.
	// +listType=atomic
	// +optional
	EvaluateCEL []CELRule `json:"evaluateCEL,omitempty"`
}

// LabelOperation is the comparison that a LabelFilter makes.
// +kubebuilder:validation:Enum=Equal;Different;Has;DoesNotHave
type LabelOperation string

// The values of LabelOperation.
const (
	LabelEqual       LabelOperation = "Equal"
	LabelDifferent   LabelOperation = "Different"
	LabelHas         LabelOperation = "Has"
	LabelDoesNotHave LabelOperation = "DoesNotHave"
)

// LabelFilter is a test of one label.
type LabelFilter struct {
	// key is the label's key.
	// +required
	Key string `json:"key"`

	// operation is Equal or Different, which compare with value, or Has or
	// DoesNotHave, which look at the key alone.
	// +required
	Operation LabelOperation `json:"operation"`

	// value is what Equal and Different compare with.
	// +optional
	Value string `json:"value,omitempty"`
}

// CELRule is a test of one object.
type CELRule struct {
	// name identifies the rule in messages.
	// +required
	Name string `json:"name"`

	// rule is a boolean CEL expression that sees the object as resource. A rule
	// that fails to evaluate counts as false.
	// +required
	Rule string `json:"rule"`
}
