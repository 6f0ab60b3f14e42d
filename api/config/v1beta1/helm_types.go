package v1beta1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// HelmChartAction says whether a release should exist.
// +kubebuilder:validation:Enum=Install;Uninstall
type HelmChartAction string

// The values of HelmChartAction.
const (
	HelmChartActionInstall   HelmChartAction = "Install"
	HelmChartActionUninstall HelmChartAction = "Uninstall"
)

// HelmChart is one Helm release. The hub fetches the chart, so a managed
// cluster needs no route to the repository.
// +kubebuilder:validation:XValidation:rule="has(self.repositoryURL) != has(self.git)",message="set exactly one of repositoryURL and git"
// +kubebuilder:validation:XValidation:rule="!has(self.repositoryURL) || !(self.repositoryURL.startsWith('http') || self.repositoryURL.startsWith('oci://')) || (has(self.chartName) && size(self.chartName) > 0 && has(self.chartVersion) && size(self.chartVersion) > 0)",message="chartName and chartVersion are required for an HTTP or OCI repository"
type HelmChart struct {
	// repositoryURL is an http:// or https:// chart repository, an oci:// path
	// without the chart's name, or a directory of a Flux source, written
	// gitrepository://NAMESPACE/NAME/PATH (likewise ocirepository and bucket).
	// +kubebuilder:validation:MinLength=1
	// +optional
	RepositoryURL string `json:"repositoryURL,omitempty"`

	// git takes the chart from a directory of a Git repository, in place of repositoryURL.
	// +optional
	Git *GitChart `json:"git,omitempty"`

	// repositoryName is the alias that "helm repo add" would be given. Its only
	// effect is that the prefix "<repositoryName>/" is dropped from chartName.
	// +optional
	RepositoryName string `json:"repositoryName,omitempty"`

	// chartName is the chart in the repository, such as "web" or "acme/web".
	// It is required, and is not used for Git or a Flux source.
	// +optional
	ChartName string `json:"chartName,omitempty"`

	// chartVersion is the chart's version, with or without a leading "v", or a range,
	// which is resolved when the spec changes. A lower version than the installed one
	// is a downgrade. It is required, and is not used for Git or a Flux source.
	// +optional
	ChartVersion string `json:"chartVersion,omitempty"`

	// releaseName is the release's name. With releaseNamespace it identifies the
	// release: changing either removes one release and installs another.
	// +kubebuilder:validation:MinLength=1
	// +required
	ReleaseName string `json:"releaseName"`

	// releaseNamespace is the release's namespace in the managed cluster.
	// +kubebuilder:validation:MinLength=1
	// +required
	ReleaseNamespace string `json:"releaseNamespace"`

	// values is a string of YAML, not a map. Empty means the chart's defaults.
	// +optional
	Values string `json:"values,omitempty"`

	// valuesFrom names ConfigMaps and Secrets in which each data key holds a
	// values document. They are merged over values in list order, keys sorted.
	// Maps merge deeply; scalars and lists are replaced. The release is never
	// installed without them.
	// +listType=atomic
	// +optional
	ValuesFrom []ValueFrom `json:"valuesFrom,omitempty"`

	// helmChartAction is Install, the meaning of empty, or Uninstall, which
	// ensures that the release is absent.
	// +optional
	HelmChartAction HelmChartAction `json:"helmChartAction,omitempty"`

	// options tune Helm's operations.
	// +optional
	Options *HelmOptions `json:"options,omitempty"`

	// registryCredentialsConfig says how the hub reaches the repository. Empty
	// means anonymously, trusting the system's certificate authorities.
	// +optional
	RegistryCredentialsConfig *RegistryCredentialsConfig `json:"registryCredentialsConfig,omitempty"`

	// signatureVerification requires a Cosign signature on an OCI chart.
	// +optional
	SignatureVerification *SignatureVerification `json:"signatureVerification,omitempty"`

	// provenanceVerification requires a valid provenance file for a chart from a
	// repository or a registry.
	// +optional
	ProvenanceVerification *ProvenanceVerification `json:"provenanceVerification,omitempty"`
}

// GitChart is a chart's source in a Git repository.
type GitChart struct {
	GitRepository `json:",inline"`

	// path is the directory that holds Chart.yaml. Empty means the root.
	// +optional
	Path string `json:"path,omitempty"`
}

// RegistryCredentialsConfig serves HTTP repositories and OCI registries alike.
// Its Secrets stay on the hub and may have any type.
type RegistryCredentialsConfig struct {
	// credentials names a Secret with the keys username and password, or of type
	// kubernetes.io/dockerconfigjson with an entry for the repository's host.
	// An empty namespace means the cluster's.
	// +optional
	Credentials *corev1.SecretReference `json:"credentials,omitempty"`

	// key is the key of credentials that holds the Docker config. Empty means
	// the Secret's only key.
	// +optional
	Key string `json:"key,omitempty"`

	// ca names a Secret whose key ca.crt holds the authorities to trust. An empty
	// namespace means the cluster's.
	// +optional
	CA *corev1.SecretReference `json:"ca,omitempty"`

	// insecureSkipTLSVerify accepts any certificate. The default is false.
	// +optional
	InsecureSkipTLSVerify bool `json:"insecureSkipTLSVerify,omitempty"`

	// plainHTTP talks to an OCI registry without TLS. The default is false.
	// +optional
	PlainHTTP bool `json:"plainHTTP,omitempty"`
}

// SignatureVerification says whose Cosign signature is trusted.
type SignatureVerification struct {
	// provider is PublicKey, which uses secretRef, or Keyless, which uses
	// matchOIDCIdentity.
	// +kubebuilder:validation:Enum=PublicKey;Keyless
	// +optional
	Provider string `json:"provider,omitempty"`

	// secretRef names a Secret whose key cosign.pub holds the public key.
	// +optional
	SecretRef *corev1.SecretReference `json:"secretRef,omitempty"`

	// matchOIDCIdentity lists the trusted signers. One match suffices.
	// +listType=atomic
	// +optional
	MatchOIDCIdentity []OIDCIdentity `json:"matchOIDCIdentity,omitempty"`
}

// OIDCIdentity matches the certificate of a keyless signature.
type OIDCIdentity struct {
	// issuer is a regular expression for the OIDC issuer.
	// +optional
	Issuer string `json:"issuer,omitempty"`

	// subject is a regular expression for the signer.
	// +optional
	Subject string `json:"subject,omitempty"`
}

// ProvenanceVerification says whose PGP signature is trusted.
type ProvenanceVerification struct {
	// keyringSecretRef names a Secret whose key keyring.gpg holds the public keys.
	// +optional
	KeyringSecretRef *corev1.SecretReference `json:"keyringSecretRef,omitempty"`
}

// HelmOptions mirror the flags of the helm command. A switch is off unless its
// description says otherwise.
type HelmOptions struct {
	// wait keeps the release Provisioning until its workloads are ready.
	// +optional
	Wait bool `json:"wait,omitempty"`

	// waitForJobs makes wait cover Jobs too.
	// +optional
	WaitForJobs bool `json:"waitForJobs,omitempty"`

	// atomic undoes a failed install or upgrade. It implies wait.
	// +optional
	Atomic bool `json:"atomic,omitempty"`

	// timeout bounds each wait for readiness or for a hook. Empty means 5m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration such as 90s or 1h30m"
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`

	// skipCRDs leaves out the chart's crds directory.
	// +optional
	SkipCRDs bool `json:"skipCRDs,omitempty"`

	// skipSchemaValidation does not check values against values.schema.json.
	// +optional
	SkipSchemaValidation bool `json:"skipSchemaValidation,omitempty"`

	// disableOpenAPIValidation does not check manifests against the cluster's
	// OpenAPI schema before sending them.
	// +optional
	DisableOpenAPIValidation bool `json:"disableOpenAPIValidation,omitempty"`

	// disableHooks runs no hook in any operation.
	// +optional
	DisableHooks bool `json:"disableHooks,omitempty"`

	// dependencyUpdate fetches subcharts that the chart names but lacks.
	// +optional
	DependencyUpdate bool `json:"dependencyUpdate,omitempty"`

	// enableClientCache keeps a registry's access token from one fetch to the next.
	// +optional
	EnableClientCache bool `json:"enableClientCache,omitempty"`

	// passCredentialsAll sends the repository's credentials to whichever hosts its
	// index and the chart's dependencies name.
	// +optional
	PassCredentialsAll bool `json:"passCredentialsAll,omitempty"`

	// labels are recorded on the release, not on its objects.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// description is shown by "helm history". Empty means Helm's own text.
	// +optional
	Description string `json:"description,omitempty"`

	// runTests runs the chart's test hooks after an install or upgrade. A failed
	// test fails the feature.
	// +optional
	RunTests bool `json:"runTests,omitempty"`

	// postRenderStrategy says how patches treat hooks: together with the other
	// objects (combined, the meaning of empty), apart from them (separate), or
	// not at all (nohooks).
	// +kubebuilder:validation:Enum=combined;separate;nohooks
	// +optional
	PostRenderStrategy string `json:"postRenderStrategy,omitempty"`

	// installOptions apply to installs only.
	// +optional
	InstallOptions HelmInstallOptions `json:"installOptions,omitzero"`

	// upgradeOptions apply to upgrades only.
	// +optional
	UpgradeOptions HelmUpgradeOptions `json:"upgradeOptions,omitzero"`

	// uninstallOptions apply to uninstalls only.
	// +optional
	UninstallOptions HelmUninstallOptions `json:"uninstallOptions,omitzero"`
}

// HelmInstallOptions mirror the flags of "helm install".
type HelmInstallOptions struct {
	// createNamespace creates releaseNamespace if it is missing. Empty means true.
	// +optional
	CreateNamespace *bool `json:"createNamespace,omitempty"`

	// replace reuses the name of an uninstalled release whose history was kept.
	// Empty means true.
	// +optional
	Replace *bool `json:"replace,omitempty"`

	// disableHooks runs no install hook. The default is false.
	// +optional
	DisableHooks bool `json:"disableHooks,omitempty"`

	// takeOwnership absorbs existing objects that lack Helm's marks. The default
	// is false.
	// +optional
	TakeOwnership bool `json:"takeOwnership,omitempty"`

	// recoverAfterConsecutiveFailures clears the release's history after this many
	// failed installs in a row. Empty means 5.
	// +kubebuilder:validation:Minimum=-2147483648
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	RecoverAfterConsecutiveFailures *int32 `json:"recoverAfterConsecutiveFailures,omitempty"`
}

// HelmUpgradeOptions mirror the flags of "helm upgrade". Every switch is off by default.
type HelmUpgradeOptions struct {
	// maxHistory is the number of revisions kept. Empty means 2, and 0 means all.
	// +kubebuilder:validation:Minimum=-2147483648
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	MaxHistory *int32 `json:"maxHistory,omitempty"`

	// disableHooks runs no upgrade hook.
	// +optional
	DisableHooks bool `json:"disableHooks,omitempty"`

	// takeOwnership absorbs existing objects that lack Helm's marks.
	// +optional
	TakeOwnership bool `json:"takeOwnership,omitempty"`

	// upgradeCRDs applies the chart's crds directory before upgrading. Helm
	// itself only ever creates those CRDs.
	// +optional
	UpgradeCRDs bool `json:"upgradeCRDs,omitempty"`

	// force replaces objects instead of patching them.
	// +optional
	Force bool `json:"force,omitempty"`

	// resetValues starts from the chart's defaults, forgetting the last release's values.
	// +optional
	ResetValues bool `json:"resetValues,omitempty"`

	// reuseValues merges the new values over the last release's.
	// +optional
	ReuseValues bool `json:"reuseValues,omitempty"`

	// resetThenReuseValues starts from the new chart's defaults, then applies the
	// last release's values, then the new ones.
	// +optional
	ResetThenReuseValues bool `json:"resetThenReuseValues,omitempty"`

	// cleanupOnFail deletes the objects that a failed upgrade created.
	// +optional
	CleanupOnFail bool `json:"cleanupOnFail,omitempty"`

	// subNotes renders the notes of subcharts too.
	// +optional
	SubNotes bool `json:"subNotes,omitempty"`

	// recreate is accepted and has no effect.
	// +optional
	Recreate bool `json:"recreate,omitempty"`
}

// HelmUninstallOptions mirror the flags of "helm uninstall".
type HelmUninstallOptions struct {
	// keepHistory keeps the release's records. The default is false.
	// +optional
	KeepHistory bool `json:"keepHistory,omitempty"`

	// deletionPropagation says how dependents of the release's objects are
	// deleted: background (the meaning of empty), foreground or orphan.
	// +kubebuilder:validation:Enum=background;foreground;orphan
	// +optional
	DeletionPropagation string `json:"deletionPropagation,omitempty"`

	// disableHooks runs no delete hook. The default is false.
	// +optional
	DisableHooks bool `json:"disableHooks,omitempty"`
}
