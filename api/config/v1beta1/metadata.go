package v1beta1

import corev1 "k8s.io/api/core/v1"

// Labels that the hub puts on a ClusterSummary. A value too long for a label
// is cut and hashed, so the summary's spec is the authority.
const (
	ClusterNameLabel        = "projectsveltos.io/cluster-name"
	ClusterTypeLabel        = "projectsveltos.io/cluster-type"
	ClusterProfileNameLabel = "projectsveltos.io/cluster-profile-name"
	ProfileNameLabel        = "projectsveltos.io/profile-name"
)

// Labels on a profile that name the ServiceAccount whose rights it runs with.
const (
	ServiceAccountNameLabel      = "projectsveltos.io/serviceaccount-name"
	ServiceAccountNamespaceLabel = "projectsveltos.io/serviceaccount-namespace"
)

// Annotations that users set. For the switches among them only presence
// counts, so the value "false" also means on.
const (
	// TemplateAnnotation marks a source's data as Go templates.
	TemplateAnnotation = "projectsveltos.io/template"
	// LuaAnnotation marks a source's data as Lua scripts that return manifests.
	LuaAnnotation = "projectsveltos.io/lua"
	// SubresourcesAnnotation lists, on a source, the subresources that its objects are also applied to.
	SubresourcesAnnotation = "projectsveltos.io/subresources"
	// DriftDetectionIgnoreAnnotation exempts one manifest from drift detection.
	DriftDetectionIgnoreAnnotation = "projectsveltos.io/driftDetectionIgnore"
	// ForceRecreateAnnotation lets one manifest be recreated when an immutable field changes.
	ForceRecreateAnnotation = "projectsveltos.io/forceRecreate"
	// ProfilePausedAnnotation stops a profile's changes from reaching its summaries.
	ProfilePausedAnnotation = "profile.projectsveltos.io/paused"
	// ClusterPausedAnnotation stops deployment and removal.
	ClusterPausedAnnotation = "cluster.x-k8s.io/paused"
	// RetriggerAnnotation, on a summary, has everything applied again when its value changes.
	RetriggerAnnotation = "projectsveltos.io/retrigger"
	// ShardKeyAnnotation names the controller shard that serves a cluster.
	ShardKeyAnnotation = "sharding.projectsveltos.io/key"
)

// ContentSecretType is the type that a Secret must have before a profile may
// use it as manifests, values or patches. It is the owner's consent.
const ContentSecretType corev1.SecretType = "addons.projectsveltos.io/cluster-profile"

// Finalizers that hold an object until its add-ons have been withdrawn.
const (
	ClusterProfileFinalizer = "clusterprofilefinalizer.projectsveltos.io"
	ProfileFinalizer        = "profilefinalizer.projectsveltos.io"
	ClusterSummaryFinalizer = "clustersummaryfinalizer.projectsveltos.io"
)
