package local

import (
	"fmt"
	"strings"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
)

// ledger is all that has been asked for on the hub, from which the engine's Plan follows.
// It is stored, so a field may be added but never renamed.
type ledger struct {
	Sequence int64 `json:"sequence"`
	// Orders is keyed by the name that its pair has in the Plan.
	Orders map[string]order `json:"orders,omitempty"`
}

// order is one summary's Local items. Its map is replaced, never changed.
type order struct {
	Pair     pair                                `json:"pair"`
	Features map[configv1.FeatureID]plan.Feature `json:"features,omitempty"`
	// Yielding is set once the summary is being withdrawn.
	Yielding   bool             `json:"yielding,omitempty"`
	Withdrawal *plan.Withdrawal `json:"withdrawal,omitempty"`

	Paused    bool `json:"paused,omitempty"`
	Protected bool `json:"protected,omitempty"`

	// DryRun has Proposed predicted, and Features left alone.
	DryRun   bool           `json:"dryRun,omitempty"`
	Proposed []plan.Feature `json:"proposed,omitempty"`
	Refresh  string         `json:"refresh,omitempty"`
}

func (o order) proposal(id configv1.FeatureID) *plan.Feature {
	return (&plan.Entry{Proposed: o.Proposed}).Proposal(id)
}

// isEmpty is true of a profile that has dropped all of its Local items.
func (o order) isEmpty() bool {
	for _, feature := range o.Features {
		if len(feature.Parts) > 0 {
			return false
		}
	}
	return true
}

// pair is a profile on a cluster.
type pair struct {
	Profile fleet.ProfileID `json:"profile"`
	Cluster fleet.ClusterID `json:"cluster"`
}

// inPlan gives each cluster's share of a profile an owner of its own, such as ClusterProfile/dns@capi:fleet:edge-1.
func (p pair) inPlan() plan.Profile {
	name := fmt.Sprintf("%s@%s:%s:%s", p.Profile.Name, strings.ToLower(string(p.Cluster.Type)), p.Cluster.Namespace, p.Cluster.Name)
	return plan.Profile{Kind: p.Profile.Kind(), Name: name}
}

func (p pair) key() string { return p.inPlan().String() }

// namespaceOf returns the cluster's namespace from what inPlan made.
func namespaceOf(profile plan.Profile) string {
	if parts := strings.Split(profile.Name, ":"); len(parts) == 3 {
		return parts[1]
	}
	return ""
}
