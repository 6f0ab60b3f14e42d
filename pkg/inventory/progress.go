package inventory

import (
	"slices"

	"capstan.dev/capstan/pkg/plan"
)

// maxPast is how many earlier hashes a record remembers.
const maxPast = 16

// Progress is what a record remembers about its feature's gates, so that a restart repeats and forgets nothing.
type Progress struct {
	// Unverified is set from the start of a deployment until its validateHealths have passed.
	Unverified bool `json:"unverified,omitempty"`

	// Health is that of the record's feature, as of its last change of state.
	Health plan.Health `json:"health,omitzero"`

	Failures Failures `json:"failures,omitzero"`

	// DependsOn lists the prerequisites that the feature was last provisioned with.
	DependsOn []plan.Profile `json:"dependsOn,omitempty"`

	Removal Removal `json:"removal,omitzero"`

	// Past holds the beginnings of the hashes that were deployed before, oldest first.
	Past []string `json:"past,omitempty"`

	// Unconfirmed is set from the arrival of a new hub until that has named the feature.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
}

// Failures are the failed attempts in a row at a hash that limits them, and the cause of the last.
type Failures struct {
	Hash    string `json:"hash"`
	Count   int32  `json:"count"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Removal is a withdrawal whose preDeleteChecks have passed.
type Removal struct {
	ID string `json:"id"`

	// Served lists the kinds of its postDeleteChecks that were served then.
	Served []string `json:"served,omitempty"`
}

// Redirect forgets what was on its way to something other than this hash, and reports whether there was any.
func (p *Progress) Redirect(hash string) (changed bool) {
	if p.Failures.Count > 0 && p.Failures.Hash != hash {
		p.Failures, changed = Failures{}, true
	}
	if p.Removal.ID != "" {
		p.Removal, changed = Removal{}, true
	}
	return changed
}

// Supersede remembers a hash that is giving way to another.
func (p *Progress) Supersede(hash string) {
	if hash != "" {
		past := slices.DeleteFunc(slices.Clone(p.Past), func(known string) bool { return known == abbreviate(hash) })
		past = append(past, abbreviate(hash))
		p.Past = past[max(0, len(past)-maxPast):]
	}
}

// MayBePast reports whether a hash can have given way to another. Once the oldest are forgotten, any can.
func (p *Progress) MayBePast(hash string) bool {
	return len(p.Past) >= maxPast || slices.Contains(p.Past, abbreviate(hash))
}

func abbreviate(hash string) string { return hash[:min(len(hash), 12)] }
