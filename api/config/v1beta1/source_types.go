package v1beta1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DeploymentType says which cluster content is applied to.
// +kubebuilder:validation:Enum=Remote;Local
type DeploymentType string

// The values of DeploymentType.
const (
	DeploymentTypeRemote DeploymentType = "Remote"
	DeploymentTypeLocal  DeploymentType = "Local"
)

// PolicyRef is a source of manifests. Each data key or file holds YAML or JSON,
// with any number of documents. They are Go templates if the source has the
// annotation projectsveltos.io/template.
// +kubebuilder:validation:XValidation:rule="has(self.git) ? !has(self.kind) && !has(self.remoteURL) : has(self.kind) != has(self.remoteURL)",message="set exactly one of kind and remoteURL, or git alone"
type PolicyRef struct {
	// kind is ConfigMap or Secret, or one of Flux's GitRepository, OCIRepository
	// and Bucket. A Secret must have the type addons.projectsveltos.io/cluster-profile.
	// +kubebuilder:validation:Enum=ConfigMap;Secret;GitRepository;OCIRepository;Bucket
	// +optional
	Kind string `json:"kind,omitempty"`

	// name is the source's name on the hub. It may be a template.
	// +optional
	Name string `json:"name,omitempty"`

	// namespace is the source's namespace on the hub. It may be a template. Empty
	// means the cluster's namespace. A Profile reaches only its own.
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// remoteURL fetches the content from an address, in place of kind and name.
	// +optional
	RemoteURL *RemoteURL `json:"remoteURL,omitempty"`

	// git takes the content from a Git repository, in place of kind and name.
	// +optional
	Git *GitSource `json:"git,omitempty"`

	// optional treats a source that does not exist as empty, so that what it held
	// before is removed. By default a missing source fails the feature and removes
	// nothing. It excuses neither a source that cannot be read nor a missing path.
	// +optional
	Optional bool `json:"optional,omitempty"`

	// path is the file or directory to read, recursively, in a Flux source, a Git
	// repository or a tarball. It may be a template. Empty means the root.
	// +optional
	Path string `json:"path,omitempty"`

	// deploymentType is Remote, the meaning of empty, to apply the objects to the
	// managed cluster, or Local to apply them to the hub, once for each cluster.
	// +optional
	DeploymentType DeploymentType `json:"deploymentType,omitempty"`

	// tier settles a conflict between this profile's references over one object.
	// The lower number wins. Empty means 100.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	Tier int32 `json:"tier,omitempty"`

	// skipNamespaceCreation does not create the namespaces that the objects need.
	// The default is false.
	// +optional
	SkipNamespaceCreation bool `json:"skipNamespaceCreation,omitempty"`

	// force deletes and recreates an object when an immutable field changes. The
	// default is false.
	// +optional
	Force bool `json:"force,omitempty"`
}

// KustomizationRef is a Kustomize tree. A ConfigMap or Secret holds it as a
// tarball under the key kustomize.tar.gz.
// +kubebuilder:validation:XValidation:rule="has(self.git) ? !has(self.kind) && !has(self.remoteURL) : has(self.kind) != has(self.remoteURL)",message="set exactly one of kind and remoteURL, or git alone"
type KustomizationRef struct {
	// kind is ConfigMap or Secret, or one of Flux's GitRepository, OCIRepository
	// and Bucket. A Secret must have the type addons.projectsveltos.io/cluster-profile.
	// +kubebuilder:validation:Enum=ConfigMap;Secret;GitRepository;OCIRepository;Bucket
	// +optional
	Kind string `json:"kind,omitempty"`

	// name is the source's name on the hub. It may be a template.
	// +optional
	Name string `json:"name,omitempty"`

	// namespace is the source's namespace on the hub. It may be a template. Empty
	// means the cluster's namespace. A Profile reaches only its own.
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// remoteURL fetches the content from an address, in place of kind and name.
	// +optional
	RemoteURL *RemoteURL `json:"remoteURL,omitempty"`

	// git takes the content from a Git repository, in place of kind and name.
	// +optional
	Git *GitSource `json:"git,omitempty"`

	// optional treats a source that does not exist as empty, so that what it held
	// before is removed. By default a missing source fails the feature and removes
	// nothing. It excuses neither a source that cannot be read nor a missing path.
	// +optional
	Optional bool `json:"optional,omitempty"`

	// path is the directory to build. It may be a template. Empty means the root.
	// +optional
	Path string `json:"path,omitempty"`

	// components are added to the kustomization's own. They are relative to path
	// and may be templates.
	// +listType=atomic
	// +optional
	Components []string `json:"components,omitempty"`

	// targetNamespace is set on every namespaced object after the build.
	// References between objects are not rewritten. Empty leaves namespaces as built.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +optional
	TargetNamespace string `json:"targetNamespace,omitempty"`

	// values are variables, which may be templates. If there is any, each built
	// object is run as a Go template that sees just them, as in {{ .Zone }}.
	// +optional
	Values map[string]string `json:"values,omitempty"`

	// valuesFrom names ConfigMaps and Secrets in which each data key is one
	// variable. They override values, and those that are not templates override
	// those that are.
	// +listType=atomic
	// +optional
	ValuesFrom []ValueFrom `json:"valuesFrom,omitempty"`

	// deploymentType is Remote, the meaning of empty, to apply the objects to the
	// managed cluster, or Local to apply them to the hub, once for each cluster.
	// +optional
	DeploymentType DeploymentType `json:"deploymentType,omitempty"`

	// tier settles a conflict between this profile's references over one object.
	// The lower number wins. Empty means 100.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	Tier int32 `json:"tier,omitempty"`

	// skipNamespaceCreation does not create the namespaces that the objects need.
	// The default is false.
	// +optional
	SkipNamespaceCreation bool `json:"skipNamespaceCreation,omitempty"`

	// force deletes and recreates an object when an immutable field changes. The
	// default is false.
	// +optional
	Force bool `json:"force,omitempty"`
}

// RemoteURL is content that the hub fetches and polls.
type RemoteURL struct {
	// url is an http://, https:// or oci:// address. For policyRefs it serves YAML
	// or JSON, plain, gzipped or in a tar; for kustomizationRefs, a tarball.
	// +kubebuilder:validation:Pattern=`^(https?|oci)://`
	// +required
	URL string `json:"url"`

	// interval is the time between fetches, at least a second. Empty means 5m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration such as 90s or 1h30m"
	// +optional
	Interval *metav1.Duration `json:"interval,omitempty"`

	// secretRef names a Secret with the key token, or username and password, and
	// optionally caFile. Name and namespace may be templates. Empty means anonymous.
	// +optional
	SecretRef *corev1.SecretReference `json:"secretRef,omitempty"`

	// template treats the fetched manifests as a Go template. It is for
	// policyRefs only. The default is false.
	// +optional
	Template bool `json:"template,omitempty"`

	// insecureSkipTLSVerify accepts any certificate. The default is false.
	// +optional
	InsecureSkipTLSVerify bool `json:"insecureSkipTLSVerify,omitempty"`

	// plainHTTP talks to an OCI registry without TLS. The default is false.
	// +optional
	PlainHTTP bool `json:"plainHTTP,omitempty"`
}

// GitRepository is a commit that the hub fetches and polls for. Its strings may be templates.
// +kubebuilder:validation:XValidation:rule="(has(self.branch) ? 1 : 0) + (has(self.tag) ? 1 : 0) + (has(self.commit) ? 1 : 0) <= 1",message="set at most one of branch, tag and commit"
type GitRepository struct {
	// url is an https://, http:// or ssh:// address, or USER@HOST:PATH.
	// +kubebuilder:validation:MinLength=1
	// +required
	URL string `json:"url"`

	// branch is the branch to follow. Without a branch, tag or commit, the
	// repository's default branch is followed.
	// +optional
	Branch string `json:"branch,omitempty"`

	// tag is the tag to follow.
	// +optional
	Tag string `json:"tag,omitempty"`

	// commit is the commit to use, written in full.
	// +optional
	Commit string `json:"commit,omitempty"`

	// interval is the time between polls, at least a second. Empty means 1m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h))+$`
	// +optional
	Interval *metav1.Duration `json:"interval,omitempty"`

	// secretRef names a Secret of any type. For HTTPS it has the keys username and
	// password, or bearerToken, and optionally ca.crt. For SSH it has identity and
	// known_hosts, and password if the key is locked. An empty namespace means the
	// cluster's. Empty means anonymous.
	// +optional
	SecretRef *corev1.SecretReference `json:"secretRef,omitempty"`

	// insecureSkipTLSVerify accepts any certificate. The default is false.
	// +optional
	InsecureSkipTLSVerify bool `json:"insecureSkipTLSVerify,omitempty"`
}

// GitSource is files in a Git repository.
type GitSource struct {
	GitRepository `json:",inline"`

	// paths are files and directories, besides the reference's own path. A policyRef
	// deploys the YAML and JSON files in them. A kustomizationRef's build sees only
	// them, or the whole repository if there are none. They may be templates.
	// +listType=atomic
	// +optional
	Paths []string `json:"paths,omitempty"`

	// template treats the manifests as Go templates. It is for policyRefs only.
	// The default is false.
	// +optional
	Template bool `json:"template,omitempty"`
}

// ValueFrom names a ConfigMap or Secret on the hub, all of whose data keys are
// used. They are Go templates if it has the annotation projectsveltos.io/template.
type ValueFrom struct {
	// kind is ConfigMap or Secret. A Secret must have the type
	// addons.projectsveltos.io/cluster-profile.
	// +kubebuilder:validation:Enum=ConfigMap;Secret
	// +required
	Kind string `json:"kind"`

	// name is the object's name. It may be a template.
	// +kubebuilder:validation:MinLength=1
	// +required
	Name string `json:"name"`

	// namespace is the object's namespace. It may be a template. Empty means the
	// cluster's namespace. A Profile reaches only its own.
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// optional skips the object if it does not exist. By default that fails the
	// feature.
	// +optional
	Optional bool `json:"optional,omitempty"`
}

// TemplateResourceRef offers one object of the hub to templates. A change to it
// renders them again.
type TemplateResourceRef struct {
	// identifier is the name by which templates know the object.
	// +required
	Identifier string `json:"identifier"`

	// resource names the object by apiVersion, kind, namespace and name. The last
	// two may be templates. An empty namespace means the cluster's.
	// +required
	Resource corev1.ObjectReference `json:"resource"`

	// optional leaves the identifier undefined if the object does not exist. By
	// default that is a failure.
	// +optional
	Optional bool `json:"optional,omitempty"`

	// ignoreStatusChanges hides the object's status from templates, so that its
	// changes render nothing. The default is false.
	// +optional
	IgnoreStatusChanges bool `json:"ignoreStatusChanges,omitempty"`

	// watchFields lists dotted paths, and hides every other field. It overrides
	// ignoreStatusChanges. Empty means the whole object.
	// +listType=atomic
	// +optional
	WatchFields []string `json:"watchFields,omitempty"`
}
