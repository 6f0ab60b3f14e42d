package v1beta1

// Patch changes objects before they are applied.
type Patch struct {
	// patch is a string that holds a JSON patch (RFC 6902), or a strategic merge
	// patch with metadata.name. It may be a template.
	// +required
	Patch string `json:"patch"`

	// target picks the objects to patch. Empty means the object that a strategic
	// merge patch names.
	// +optional
	Target *PatchSelector `json:"target,omitempty"`
}

// PatchSelector picks objects as Kustomize does. Every field that is set must
// match, and an empty one matches anything.
type PatchSelector struct {
	// group is a regular expression for the API group.
	// +optional
	Group string `json:"group,omitempty"`

	// version is a regular expression for the API version.
	// +optional
	Version string `json:"version,omitempty"`

	// kind is a regular expression for the kind.
	// +optional
	Kind string `json:"kind,omitempty"`

	// namespace is a regular expression for the namespace.
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// name is a regular expression for the name.
	// +optional
	Name string `json:"name,omitempty"`

	// labelSelector is a selector string, such as "app=web,tier!=db".
	// +optional
	LabelSelector string `json:"labelSelector,omitempty"`

	// annotationSelector is a selector string that is matched against annotations.
	// +optional
	AnnotationSelector string `json:"annotationSelector,omitempty"`
}

// DriftExclusion names fields whose changes are not drift.
type DriftExclusion struct {
	// paths are JSON pointers, such as /spec/replicas.
	// +listType=atomic
	// +optional
	Paths []string `json:"paths,omitempty"`

	// target picks the objects. Empty means all of the profile's.
	// +optional
	Target *PatchSelector `json:"target,omitempty"`
}
