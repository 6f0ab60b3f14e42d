// Package patch makes a profile's patches, extra labels and extra annotations to objects.
package patch

import configv1 "capstan.dev/capstan/api/config/v1beta1"

// Edits are a profile's changes to the objects of all its features, with templates expanded.
// They are stored in Plans, so a field may be added but never renamed.
type Edits struct {
	Patches     []Patch           `json:"patches,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Patch is a patch and where it came from.
type Patch struct {
	configv1.Patch
	// Origin is such as "patches[0]".
	Origin string `json:"origin"`
}

// IsZero reports whether there is nothing to do.
func (e Edits) IsZero() bool { return len(e.Patches)+len(e.Labels)+len(e.Annotations) == 0 }
