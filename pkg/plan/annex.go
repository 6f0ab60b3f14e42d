package plan

import (
	"cmp"
	"encoding/json"
	"slices"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
)

// An annex is a long account that travels apart from the Report, so that it
// never crowds out or delays status. It is cut to size by both ends.
const (
	// annexBudget is the most JSON in an annex, and about the most in a hub object that is made from one.
	annexBudget = 700 << 10

	// rowOverhead and featureOverhead cover what such an object adds to each row and each feature.
	rowOverhead     = 100
	featureOverhead = 500

	maxAnnexFeatures = 600
)

func encodeAnnex[T any](annex T) (capstanv1.ReportSpec, error) {
	data, err := json.Marshal(annex)
	return capstanv1.ReportSpec{Format: Format, Data: content.Compress(data)}, err
}

// isFeatureOf reports whether an agent has named a profile and a feature that could exist.
func isFeatureOf(profile Profile, id configv1.FeatureID) bool {
	return (profile.Kind == configv1.ClusterProfileKind || profile.Kind == configv1.ProfileKind) &&
		profile.Name != "" && profile.Name == Clip(profile.Name, maxName) && slices.Contains(FeatureIDs, id)
}

// allowances divides the budget among features. None gets more than it needs, and those that need most share the rest equally.
func allowances(needs []int) []int {
	order := make([]int, len(needs))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(needs[a], needs[b]) })
	allowed, left := make([]int, len(needs)), annexBudget-len(needs)*featureOverhead
	for served, i := range order {
		allowed[i] = min(needs[i], left/(len(needs)-served))
		left -= allowed[i]
	}
	return allowed
}

// costOf is the room that rows take.
func costOf[T Held | Change](rows ...T) (cost int) {
	for _, row := range rows {
		data, _ := json.Marshal(row) // It holds only strings and booleans.
		cost += len(data) + rowOverhead
	}
	return cost
}

func (o ObjectName) clipped() ObjectName {
	return ObjectName{Group: Clip(o.Group, maxName), Kind: Clip(o.Kind, maxName), Namespace: Clip(o.Namespace, maxName), Name: Clip(o.Name, maxName)}
}

// omitted adds to an agent's count of what it has left out, which may be anything.
func omitted(reported int32, more int) int32 {
	return min(max(reported, 0), 1<<20) + int32(more) //nolint:gosec // An annex has few rows.
}
