package render

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/equality"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/source"
)

// Revision is a profile at one moment: its spec, the content it names and the
// versions its charts resolved to. What depends on the cluster is read when rendering.
// It is stored, so a field may be added but never renamed.
type Revision struct {
	Profile fleet.ProfileID      `json:"profile"`
	Spec    configv1.ProfileSpec `json:"spec"`

	// Sources holds nil for one that did not exist.
	Sources map[string]*Source `json:"sources,omitempty"`

	// Charts is keyed by position in the spec.
	Charts map[int]FrozenChart `json:"charts,omitempty"`
}

// FrozenChart is a chart, or why there was none.
type FrozenChart struct {
	Chart   *plan.Chart `json:"chart,omitempty"`
	Reason  string      `json:"reason,omitempty"`
	Message string      `json:"message,omitempty"`
}

// Freeze returns a profile's present revision. Charts are taken from the previous
// one, if there is one, so that a repository's outage fails nothing that was working.
// It returns ErrPending until every chart has been fetched or has failed.
func Freeze(ctx context.Context, profile configv1.AnyProfile, inputs Inputs, previous *Revision) (*Revision, error) {
	r := &Revision{
		Profile: fleet.ProfileIDOf(profile), Spec: *profile.GetSpec().DeepCopy(),
		Sources: map[string]*Source{}, Charts: map[int]FrozenChart{},
	}
	// Who gets a revision, and how fast, is no part of it.
	r.Spec.ClusterSelector, r.Spec.ClusterRefs, r.Spec.SetRefs = configv1.ClusterSelector{}, nil, nil
	r.Spec.MaxUpdate, r.Spec.StopMatchingBehavior = nil, ""

	for _, ref := range contentReferences(&r.Spec) {
		key, err := r.keyOf(ref, "")
		if _, seen := r.Sources[key.String()]; seen || err != nil || !r.isFixed(ref) {
			continue
		}
		s, err := inputs.Source(ctx, key)
		if err != nil {
			return nil, err
		}
		if s != nil && !s.isContent(key) {
			s = &Source{Type: s.Type}
		}
		r.Sources[key.String()] = s
	}

	var pending error
	sameSpec := previous != nil && equality.Semantic.DeepEqual(previous.Spec, r.Spec)
	for i, chart := range r.Spec.HelmCharts {
		if !r.isFixedChart(&chart) {
			continue
		}
		var known []plan.Chart
		// A range is resolved afresh when the spec changes, and not before.
		if sameSpec || previous != nil && source.IsExactVersion(chart.ChartVersion) {
			known = previous.FetchedCharts()
		}
		fetched, err := r.fetchChart(ctx, &chart, "", inputs, known)
		switch failure, lasting := errors.AsType[*Error](err); {
		case err == nil:
			r.Charts[i] = FrozenChart{Chart: &fetched}
		case lasting:
			r.Charts[i] = FrozenChart{Reason: failure.Reason, Message: err.Error()}
		case !errors.Is(err, ErrPending):
			return nil, err
		case sameSpec && previous.Charts[i].Reason == plan.ReasonFetchFailed:
			r.Charts[i] = previous.Charts[i] // A failure stands while it is retried, across a restart too.
		default:
			pending = err
		}
	}
	return r, pending
}

// FetchedCharts lists the charts that the revision holds.
func (r *Revision) FetchedCharts() []plan.Chart {
	var charts []plan.Chart
	for _, frozen := range r.Charts {
		if frozen.Chart != nil {
			charts = append(charts, *frozen.Chart)
		}
	}
	return charts
}
