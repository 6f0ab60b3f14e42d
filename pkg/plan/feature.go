package plan

import (
	"slices"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
)

// Feature is a complete render of one feature. One without parts is an order to remove all.
type Feature struct {
	ID configv1.FeatureID `json:"id"`

	// Hash covers the settings and the content of the parts, and nothing else.
	Hash string `json:"hash"`

	// Revision and Since are the revision and the sequence that brought this hash.
	Revision string `json:"revision,omitempty"`
	Since    int64  `json:"since,omitempty"`

	Settings Settings `json:"settings,omitzero"`
	Parts    []Part   `json:"parts,omitempty"`
}

// Settings say how a feature is deployed and kept.
type Settings struct {
	Tier       int32                     `json:"tier,omitempty"`
	Mode       configv1.SyncMode         `json:"mode,omitempty"`
	LeaveDrift bool                      `json:"leaveDrift,omitempty"`
	Exclusions []configv1.DriftExclusion `json:"exclusions,omitempty"`
	Parallel   bool                      `json:"parallel,omitempty"`

	ContinueOnConflict bool `json:"continueOnConflict,omitempty"`
	ContinueOnError    bool `json:"continueOnError,omitempty"`
	// MaxFailures ends the retries of one hash. Zero means no limit.
	MaxFailures int32  `json:"maxFailures,omitempty"`
	Reloader    bool   `json:"reloader,omitempty"`
	Checks      Checks `json:"checks,omitzero"`

	// Identity is the ServiceAccount whose rights every read and write has. Zero means the agent's own.
	Identity Identity `json:"identity,omitzero"`
	// Retrigger has everything applied again when it changes.
	Retrigger string `json:"retrigger,omitempty"`
}

// DetectsDrift reports whether deployed objects are to be watched.
func (s Settings) DetectsDrift() bool {
	return s.Mode == configv1.SyncModeContinuousWithDriftDetection
}

// Part is the render of one item of a profile: a policyRef, a kustomizationRef or a chart.
type Part struct {
	// Source says to a person where the part came from.
	Source string `json:"source"`

	// Inputs is the digest of all that rendering read. While it is the same the
	// part is reused, so that random values and timestamps in it hold still.
	Inputs string `json:"inputs"`

	// Content is a Release in the Helm feature, and Objects otherwise.
	Content content.Ref `json:"content"`
	Chart   *Chart      `json:"chart,omitempty"`
}

// Chart is a chart archive that the hub has fetched.
type Chart struct {
	// Request is the digest of what was asked for: repository, name, version and credentials.
	Request string      `json:"request"`
	Name    string      `json:"name"`
	Version string      `json:"version"`
	Archive content.Ref `json:"archive"`
}

// NewFeature returns the feature with its hash.
func NewFeature(id configv1.FeatureID, settings Settings, parts []Part) Feature {
	if len(parts) == 0 {
		settings = Settings{}
	}
	hashed := struct {
		ID       configv1.FeatureID `json:"id"`
		Settings Settings           `json:"settings"`
		Parts    []string           `json:"parts,omitempty"`
	}{ID: id, Settings: settings}
	for _, part := range parts {
		hashed.Parts = append(hashed.Parts, part.Digest())
	}
	return Feature{ID: id, Hash: content.DigestOf(hashed), Settings: settings, Parts: parts}
}

// Digest identifies what the part deploys, wherever that is stored.
func (p Part) Digest() string {
	if p.Chart == nil {
		return p.Content.Digest
	}
	return content.Digest([]byte(p.Content.Digest + p.Chart.Archive.Digest))
}

// Refs lists the stored content that the feature needs.
func (f *Feature) Refs() []content.Ref {
	var refs []content.Ref
	for _, part := range f.Parts {
		refs = append(refs, part.Content)
		if part.Chart != nil {
			refs = append(refs, part.Chart.Archive)
		}
	}
	return slices.DeleteFunc(refs, content.Ref.IsInline)
}
