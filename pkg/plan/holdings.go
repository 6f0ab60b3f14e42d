package plan

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

// Holdings is the annex that lists what a cluster's inventory holds.
type Holdings struct {
	Features []Holding `json:"features,omitempty"`
}

// Holding is what one feature of one profile owns.
type Holding struct {
	Profile   Profile            `json:"profile"`
	ID        configv1.FeatureID `json:"id"`
	AppliedAt *metav1.Time       `json:"appliedAt,omitempty"`

	Items   []Held `json:"items,omitempty"`
	Omitted int32  `json:"omitted,omitempty"`
}

// Held is a release if its feature is Helm, and otherwise an object.
type Held struct {
	ObjectName

	// Version is an object's API version, or the version of a release's Chart.
	Version string `json:"version,omitempty"`
	Chart   string `json:"chart,omitempty"`
}

// Encode packs the holdings into one object, leaving out what does not fit.
func (h *Holdings) Encode() (capstanv1.ReportSpec, error) { return encodeAnnex(h.Bounded()) }

// DecodeHoldings reads what an agent wrote, and trusts none of it. It returns nil if the agent has written nothing.
func DecodeHoldings(spec capstanv1.ReportSpec) (*Holdings, error) {
	holdings, err := decodeWritten[Holdings](spec, "inventory", 2*annexBudget)
	if holdings == nil {
		return nil, err
	}
	return holdings.Bounded(), nil
}

// Bounded returns holdings that are valid as status, and fit in one object.
func (h *Holdings) Bounded() *Holdings {
	var features []Holding
	var needs []int
	for _, feature := range h.Features {
		if !isFeatureOf(feature.Profile, feature.ID) || len(features) == maxAnnexFeatures {
			continue
		}
		feature.Items = slices.Clone(feature.Items)
		for i, item := range feature.Items {
			feature.Items[i] = Held{ObjectName: item.clipped(), Version: Clip(item.Version, maxName), Chart: Clip(item.Chart, maxName)}
		}
		if feature.AppliedAt.IsZero() {
			feature.AppliedAt = nil
		} else {
			feature.AppliedAt = new(feature.AppliedAt.Rfc3339Copy())
		}
		features, needs = append(features, feature), append(needs, costOf(feature.Items...))
	}
	for i, left := range allowances(needs) {
		feature, kept := &features[i], 0
		for _, item := range feature.Items {
			if left -= costOf(item); left < 0 {
				break
			}
			kept++
		}
		feature.Items, feature.Omitted = feature.Items[:kept], omitted(feature.Omitted, len(feature.Items)-kept)
	}
	return &Holdings{Features: features}
}
