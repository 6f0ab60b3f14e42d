package plan

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

const (
	maxDiff = 64 << 10

	diffCut     = "# The rest of the diff is left out, for its size.\n"
	diffDropped = "# The diff is left out, for the size of all of them.\n"
)

// ReasonPredictionFailed is the failureReason of a feature whose dry run could not be made.
const ReasonPredictionFailed = "PredictionFailed"

// Predictions is the annex that says what the Plan's dry runs would change.
type Predictions struct {
	Features []Prediction `json:"features,omitempty"`
}

// Prediction is what one proposed feature would change.
type Prediction struct {
	Profile Profile            `json:"profile"`
	ID      configv1.FeatureID `json:"id"`

	// Hash is that of the proposed feature.
	Hash string `json:"hash"`

	// Error says why nothing can be predicted.
	Error string `json:"error,omitempty"`

	Changes []Change `json:"changes,omitempty"`
	Omitted int32    `json:"omitted,omitempty"`
}

// Change is what would happen to one object or release.
type Change struct {
	ObjectName
	Release bool `json:"release,omitempty"`

	// Version is an object's API version, or the version of a release's chart.
	Version string `json:"version,omitempty"`

	Action  configv1.Action `json:"action"`
	Message string          `json:"message,omitempty"`

	// Diff holds the hunks of a unified diff, masked.
	Diff string `json:"diff,omitempty"`
}

// Feature returns the prediction about a feature, or nil.
func (p *Predictions) Feature(profile Profile, id configv1.FeatureID) *Prediction {
	return find(p.Features, func(f *Prediction) bool { return f.Profile == profile && f.ID == id })
}

// Encode packs the predictions into one object, leaving out what does not fit.
func (p *Predictions) Encode() (capstanv1.ReportSpec, error) { return encodeAnnex(p.Bounded()) }

// DecodePredictions reads what an agent wrote, and trusts none of it.
func DecodePredictions(spec capstanv1.ReportSpec) (*Predictions, error) {
	predictions, err := decodeWritten[Predictions](spec, "dry run", 2*annexBudget)
	if predictions == nil {
		return &Predictions{}, err
	}
	return predictions.Bounded(), nil
}

// Bounded returns predictions that are valid as status, safe to print, and fit in one object.
func (p *Predictions) Bounded() *Predictions {
	var features []Prediction
	var needs []int
	for _, feature := range p.Features {
		if !isFeatureOf(feature.Profile, feature.ID) || len(features) == maxAnnexFeatures {
			continue
		}
		feature.Hash, feature.Error, feature.Changes = Clip(feature.Hash, maxName), Clip(feature.Error, MaxMessage), slices.Clone(feature.Changes)
		for i, change := range feature.Changes {
			feature.Changes[i] = change.bounded()
		}
		features, needs = append(features, feature), append(needs, len(feature.Error)+costOf(feature.Changes...))
	}
	for i, allowed := range allowances(needs) {
		if allowed < needs[i] {
			features[i].fit(allowed)
		}
		features[i].Omitted = omitted(features[i].Omitted, 0)
	}
	return &Predictions{Features: features}
}

// fit gives room first to what changes, then to its diffs, and last to what stays as it is.
func (p *Prediction) fit(room int) {
	p.Error = Clip(p.Error, max(room, maxName))
	room -= len(p.Error)
	take := func(cost int) bool {
		if cost > room {
			return false
		}
		room -= cost
		return true
	}
	whole, kept := slices.Clone(p.Changes), make([]bool, len(p.Changes))
	for i := range p.Changes {
		change := &p.Changes[i]
		if change.Diff != "" {
			change.Diff = diffDropped
		}
		kept[i] = change.Action != configv1.NoAction && take(costOf(*change))
	}
	for i := range p.Changes {
		if kept[i] && take(costOf(whole[i])-costOf(p.Changes[i])) {
			p.Changes[i] = whole[i]
		}
	}
	var changes []Change
	for i, change := range p.Changes {
		if kept[i] || change.Action == configv1.NoAction && take(costOf(change)) {
			changes = append(changes, change)
		}
	}
	p.Changes, p.Omitted = changes, omitted(p.Omitted, len(p.Changes)-len(changes))
}

var actions = []configv1.Action{
	configv1.NoAction, configv1.DeleteAction, configv1.ConflictAction, configv1.ErrorAction, configv1.CreateAction,
	configv1.UpdateAction, configv1.InstallAction, configv1.UpgradeAction, configv1.UpdateValuesAction,
}

func (c Change) bounded() Change {
	if !slices.Contains(actions, c.Action) {
		c.Action, c.Message = configv1.ErrorAction, fmt.Sprintf("the agent reported the unknown action %q", c.Action)
	}
	c.ObjectName, c.Version, c.Message = c.clipped(), Clip(c.Version, maxName), Clip(c.Message, MaxMessage)
	c.Diff = strings.Map(func(r rune) rune {
		if r == '\n' || unicode.IsPrint(r) {
			return r
		}
		return '?'
	}, c.Diff)
	if len(c.Diff) > maxDiff {
		c.Diff = c.Diff[:strings.LastIndexByte(c.Diff[:maxDiff-len(diffCut)], '\n')+1] + diffCut
	}
	return c
}
