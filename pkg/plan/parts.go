package plan

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"capstan.dev/capstan/pkg/patch"
)

// Objects is the content of a part of the Resources or Kustomize feature.
type Objects struct {
	Items []Object `json:"items"`

	// Confidential objects came from a Secret, so no value of theirs may be shown.
	Confidential bool `json:"confidential,omitempty"`
	// Secrets lists values that a template or a patch took from a Secret, and that may not be shown.
	Secrets []string `json:"secrets,omitempty"`

	Options ObjectOptions `json:"options,omitzero"`
}

// ObjectOptions are those of a policyRef or a kustomizationRef.
type ObjectOptions struct {
	// Tier ranks the part among the profile's others. Zero means the default.
	Tier                  int32    `json:"tier,omitempty"`
	Force                 bool     `json:"force,omitempty"`
	SkipNamespaceCreation bool     `json:"skipNamespaceCreation,omitempty"`
	Subresources          []string `json:"subresources,omitempty"`
}

// Object is a manifest and its place in its source, such as `key "a.yaml", document 2`.
type Object struct {
	Origin   string                     `json:"origin,omitempty"`
	Manifest *unstructured.Unstructured `json:"manifest"`
}

// ReleaseName identifies a Helm release in a cluster.
type ReleaseName struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func (r ReleaseName) String() string { return r.Namespace + "/" + r.Name }

// Validate says why Helm would refuse the name.
func (r ReleaseName) Validate() error {
	const maxLength = 53
	if len(r.Name) > maxLength || len(validation.IsDNS1123Subdomain(r.Name)) > 0 {
		return fmt.Errorf("releaseName %q is not at most %d lower-case letters, digits, '-' and '.'", r.Name, maxLength)
	}
	if problems := validation.IsDNS1123Label(r.Namespace); len(problems) > 0 {
		return fmt.Errorf("releaseNamespace %q: %s", r.Namespace, strings.Join(problems, "; "))
	}
	return nil
}

// Release is the content of a part of the Helm feature.
type Release struct {
	ReleaseName

	// Values are all of the release's values, merged.
	Values json.RawMessage `json:"values"`

	// Confidential lists the values that came from a Secret and may not be shown.
	Confidential []string `json:"confidential,omitempty"`

	Options ReleaseOptions `json:"options"`

	// Edits are made to what the chart renders.
	Edits patch.Edits `json:"edits,omitzero"`
	// Uninstall asks that the release be absent. Its part has no Chart.
	Uninstall bool `json:"uninstall,omitempty"`
}

// DefaultRecoverAfter is what a RecoverAfter of nil stands for.
const DefaultRecoverAfter = 5

// ReleaseOptions are a chart's options, with defaults filled in by the hub.
type ReleaseOptions struct {
	Wait        bool          `json:"wait,omitempty"`
	WaitForJobs bool          `json:"waitForJobs,omitempty"`
	Atomic      bool          `json:"atomic,omitempty"`
	Timeout     time.Duration `json:"timeout,omitempty"`

	SkipCRDs        bool `json:"skipCRDs,omitempty"`
	CreateNamespace bool `json:"createNamespace,omitempty"`
	MaxHistory      int  `json:"maxHistory,omitempty"`

	NoInstallHooks   bool `json:"noInstallHooks,omitempty"`
	NoUpgradeHooks   bool `json:"noUpgradeHooks,omitempty"`
	NoUninstallHooks bool `json:"noUninstallHooks,omitempty"`

	Labels      map[string]string `json:"labels,omitempty"`
	Description string            `json:"description,omitempty"`

	SkipSchemaValidation bool `json:"skipSchemaValidation,omitempty"`
	RunTests             bool `json:"runTests,omitempty"`
	// PostRenderStrategy is empty for combined.
	PostRenderStrategy string `json:"postRenderStrategy,omitempty"`

	NoReplace              bool `json:"noReplace,omitempty"`
	TakeOwnershipOnInstall bool `json:"takeOwnershipOnInstall,omitempty"`
	// RecoverAfter is nil for the default.
	RecoverAfter *int32 `json:"recoverAfter,omitempty"`

	TakeOwnershipOnUpgrade bool `json:"takeOwnershipOnUpgrade,omitempty"`
	UpgradeCRDs            bool `json:"upgradeCRDs,omitempty"`
	Force                  bool `json:"force,omitempty"`
	ReuseValues            bool `json:"reuseValues,omitempty"`
	ResetThenReuseValues   bool `json:"resetThenReuseValues,omitempty"`
	CleanupOnFail          bool `json:"cleanupOnFail,omitempty"`
	SubNotes               bool `json:"subNotes,omitempty"`

	KeepHistory bool `json:"keepHistory,omitempty"`
	// DeletionPropagation is empty for background.
	DeletionPropagation string `json:"deletionPropagation,omitempty"`
}
