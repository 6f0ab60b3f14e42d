package render

import (
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
)

// Revision is a profile at one moment: its spec, the content it names and the
// versions its charts resolved to. What depends on the cluster is in a ClusterContent, or is read when rendering.
// It is stored, so a field may be added but never renamed.
type Revision struct {
	Profile  fleet.ProfileID      `json:"profile"`
	Spec     configv1.ProfileSpec `json:"spec"`
	Identity plan.Identity        `json:"identity,omitzero"`

	Frozen

	// Charts is keyed by position in the spec. One that is packed from a directory is among the Trees.
	Charts map[int]FrozenChart `json:"charts,omitempty"`

	// own and freezing are set only on the copy that one Pass has.
	own      *ClusterContent
	freezing *freezing
}

// ClusterContent is, at one moment, the content whose name depends on the cluster. It is stored, as a Revision is.
type ClusterContent struct {
	Frozen

	// Charts is keyed by what was asked for.
	Charts map[string]FrozenChart `json:"charts,omitempty"`
}

// Frozen is content as it was read.
type Frozen struct {
	// Sources and Objects hold nil for one that did not exist. The latter are templateResourceRefs.
	Sources map[string]*Source                    `json:"sources,omitempty"`
	Objects map[string]*unstructured.Unstructured `json:"objects,omitempty"`

	// Trees is keyed by what was asked for.
	Trees map[string]FrozenTree `json:"trees,omitempty"`

	outages   []string
	unsettled bool
}

// Outages says, of content that has just been frozen, which trees are as they were only because
// they cannot be fetched now. It is not settled while some have not been tried yet.
func (f *Frozen) Outages() (messages []string, settled bool) { return f.outages, !f.unsettled }

// FrozenChart is a chart, or why there was none.
type FrozenChart struct {
	Chart *plan.Chart `json:"chart,omitempty"`
	// Resolved is, with a failure, the version that a range had come to before it.
	Resolved string `json:"resolved,omitempty"`
	Failure
}

func (c FrozenChart) chart() (plan.Chart, error) {
	if c.Chart == nil {
		return plan.Chart{}, c.err()
	}
	return *c.Chart, nil
}

// Failure is an *Error, stored.
type Failure struct {
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

func (f Failure) err() error { return &Error{Reason: f.Reason, Cause: errors.New(f.Message)} }

// Use has the Pass take what is named per cluster from c, which may be nil. A name that c lacks,
// as after a change to the cluster's labels, is still read as it is.
func (p *Pass) Use(c *ClusterContent) {
	if p.revision != nil {
		revision := *p.revision
		revision.own, p.revision = c, &revision
	}
}

// frozen lists where to look before reading anything.
func (r *Revision) frozen() []*Frozen {
	if r.own == nil {
		return []*Frozen{&r.Frozen}
	}
	return []*Frozen{&r.Frozen, &r.own.Frozen}
}

func (r *Revision) isTenant() bool { return r.Profile.Namespace != "" }

// Refs lists the stored content that the revision needs.
func (r *Revision) Refs() []content.Ref { return r.refs(fetched(r.Charts)) }

// Refs lists the stored content that c, which may be nil, needs.
func (c *ClusterContent) Refs() []content.Ref {
	if c == nil {
		return nil
	}
	return c.refs(fetched(c.Charts))
}

func (f *Frozen) refs(charts []plan.Chart) (refs []content.Ref) {
	for _, chart := range charts {
		refs = append(refs, chart.Archive)
	}
	for _, key := range slices.Sorted(maps.Keys(f.Trees)) {
		if tree := f.Trees[key].Tree; tree != nil {
			refs = append(refs, tree.Archive)
		}
	}
	return refs
}

func fetched[K comparable](frozen map[K]FrozenChart) (charts []plan.Chart) {
	for _, c := range frozen {
		if c.Chart != nil {
			charts = append(charts, *c.Chart)
		}
	}
	return charts
}
