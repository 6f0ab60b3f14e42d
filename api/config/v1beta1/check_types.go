package v1beta1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	libv1 "capstan.dev/capstan/api/lib/v1beta1"
)

// Check judges objects of the managed cluster. Every object that it lists must
// pass both script and evaluateCEL; with neither, existing is enough. Finding no
// object fails a check on deployment and passes one on removal. A kind that the
// cluster does not serve passes neither.
type Check struct {
	// name identifies the check in status.
	// +required
	Name string `json:"name"`

	// featureID is the feature that the check runs with.
	// +required
	FeatureID FeatureID `json:"featureID"`

	// group is the API group of the objects to list. Empty means the core group.
	// +optional
	Group string `json:"group,omitempty"`

	// version is the API version of the objects to list. Empty means the one that
	// the cluster prefers.
	// +optional
	Version string `json:"version,omitempty"`

	// kind is the kind of the objects to list. A check without one does not pass.
	// +optional
	Kind string `json:"kind,omitempty"`

	// namespace limits the list. Empty means every namespace.
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// labelFilters limit the list to objects for which all of them hold.
	// +listType=atomic
	// +optional
	LabelFilters []libv1.LabelFilter `json:"labelFilters,omitempty"`

	// script is Lua 5.1 that defines evaluate(), which sees one object as obj and
	// returns a table with the boolean healthy and an optional message.
	// +optional
	Script string `json:"script,omitempty"`

	// evaluateCEL lists rules, of which any one being true passes the object.
	// +listType=atomic
	// +optional
	EvaluateCEL []libv1.CELRule `json:"evaluateCEL,omitempty"`

	// metricSource is the Prometheus server that answers metricQueries. It is not
	// supported.
	// +optional
	MetricSource *MetricSource `json:"metricSource,omitempty"`

	// metricQueries are offered to script in the table metrics. They are not supported.
	// +listType=atomic
	// +optional
	MetricQueries []MetricQuery `json:"metricQueries,omitempty"`

	// jobCheck runs a Job, which must succeed. It is not supported.
	// +optional
	JobCheck *JobCheck `json:"jobCheck,omitempty"`
}

// MetricSource is a Prometheus server.
type MetricSource struct {
	// url is the server's address.
	// +required
	URL string `json:"url"`

	// path is the query endpoint. Empty means api/v1/query.
	// +optional
	Path string `json:"path,omitempty"`

	// secretRef names a Secret in the managed cluster with the key token, or
	// username and password. Empty means anonymous.
	// +optional
	SecretRef *corev1.SecretReference `json:"secretRef,omitempty"`
}

// MetricQuery is an instant query that yields one number.
type MetricQuery struct {
	// name is the result's key in the table metrics.
	// +required
	Name string `json:"name"`

	// query is PromQL.
	// +required
	Query string `json:"query"`
}

// JobCheck passes when a Job succeeds in the managed cluster.
type JobCheck struct {
	// jobRef names the ConfigMap or Secret on the hub that holds the Job, by kind,
	// namespace and name. The last two may be templates.
	// +required
	JobRef corev1.ObjectReference `json:"jobRef"`

	// timeout is how long the Job may take. Empty means 5m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration such as 90s or 1h30m"
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`
}
