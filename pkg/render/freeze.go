package render

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

// Freeze returns a profile's present revision. What cannot be fetched is taken from the
// previous one, if there is one, so that a repository's outage fails nothing that was working.
// It returns ErrPending until everything has been fetched or has failed.
func Freeze(ctx context.Context, profile configv1.AnyProfile, inputs Inputs, previous *Revision) (*Revision, error) {
	identity, err := fleet.IdentityOf(profile)
	if err != nil {
		return nil, invalid("%w", err)
	}
	r := &Revision{
		// Who gets a revision, and how fast, is no part of it.
		Spec:    profile.GetSpec().DeepCopy().WithReachOf(&configv1.ProfileSpec{}),
		Profile: fleet.ProfileIDOf(profile), Identity: identity, Frozen: newFrozen(), Charts: map[int]FrozenChart{},
	}
	previous = cmp.Or(previous, &Revision{})
	sameSpec := equality.Semantic.DeepEqual(previous.Spec, r.Spec)
	f := newFreezing(&r.Frozen, &previous.Frozen, r, previous)
	err = f.read(ctx, *r, &fleet.Cluster{}, inputs, true, func(reader *reading, index int, chart *configv1.HelmChart) (err error) {
		var before *FrozenChart
		if sameSpec {
			before = new(previous.Charts[index])
		}
		r.Charts[index], err = reader.freezeChart(ctx, chart, before, fetched(previous.Charts))
		return err
	})
	if err == nil {
		err = f.settle(r, previous)
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// FreezeFor returns the content that is named per cluster, or nil if there is none. It is to a cluster what Freeze is to a profile.
// running and previous are what the cluster has now, and either may be nil.
func (r *Revision) FreezeFor(ctx context.Context, cluster *fleet.Cluster, inputs Inputs, running *Revision, previous *ClusterContent) (*ClusterContent, error) {
	c := &ClusterContent{Frozen: newFrozen(), Charts: map[string]FrozenChart{}}
	previous = cmp.Or(previous, &ClusterContent{})
	revision := *r
	revision.own = c
	f := newFreezing(&c.Frozen, &previous.Frozen, r, cmp.Or(running, &Revision{}))
	err := f.read(ctx, revision, cluster, inputs, false, func(reader *reading, _ int, chart *configv1.HelmChart) (err error) {
		key := r.chartKey(chart)
		var before *FrozenChart
		if frozen, found := previous.Charts[key]; found {
			before = &frozen
		}
		c.Charts[key], err = reader.freezeChart(ctx, chart, before, fetched(previous.Charts))
		return err
	})
	if err == nil {
		err = f.settle(c, previous)
	}
	if err != nil || len(c.Sources)+len(c.Objects)+len(c.Trees)+len(c.Charts) == 0 {
		return nil, err
	}
	return c, nil
}

// NamesPerCluster reports whether FreezeFor can have anything to return.
func (r *Revision) NamesPerCluster() bool {
	return slices.ContainsFunc(r.freezables(nil), func(item freezable) bool { return !item.fixed })
}

// FetchesPerCluster reports whether a cluster needs a ClusterContent even if nothing is paced:
// to outlast an outage, or to keep a range resolved.
func (r *Revision) FetchesPerCluster() bool {
	return slices.ContainsFunc(r.freezables(nil), func(item freezable) bool { return !item.fixed && item.moves })
}

// freezable is one thing that a spec names.
type freezable struct {
	// fixed holds if it is the same for every cluster, and moves if it is fetched from where it can change.
	fixed, moves bool
	read         func(context.Context, *reading) error
}

// chartFreezer keeps the packaged chart of one entry of helmCharts, whose fields are expanded.
type chartFreezer func(reader *reading, index int, chart *configv1.HelmChart) error

func (r *Revision) freezables(freezeChart chartFreezer) (items []freezable) {
	sources := valueReferences(&r.Spec)
	for _, ref := range filesReferences(&r.Spec) {
		if !ref.isTree() {
			sources = append(sources, ref.reference)
			continue
		}
		items = append(items, freezable{fixed: r.isFixedTree(ref.tree()), moves: true, read: func(ctx context.Context, reader *reading) error {
			_, err := reader.tree(ctx, ref.tree())
			return err
		}})
	}
	for _, ref := range sources {
		items = append(items, freezable{fixed: r.isFixed(ref), read: func(ctx context.Context, reader *reading) error {
			_, _, err := reader.content(ctx, ref)
			return err
		}})
	}
	for _, ref := range r.Spec.TemplateResourceRefs {
		if isFreezable(ref) {
			items = append(items, freezable{fixed: r.isFixed(objectReference(ref)), read: func(ctx context.Context, reader *reading) error {
				_, err := reader.templateResource(ctx, ref)
				return err
			}})
		}
	}
	for i := range r.Spec.HelmCharts {
		spec := &r.Spec.HelmCharts[i]
		if spec.HelmChartAction == configv1.HelmChartActionUninstall {
			continue
		}
		// A URL that starts with an action can come out as a Flux source's.
		moves := isDirectory(spec) || isRange(spec) || strings.HasPrefix(spec.RepositoryURL, "{{")
		items = append(items, freezable{fixed: r.isFixedChart(spec), moves: moves, read: func(ctx context.Context, reader *reading) error {
			chart, err := reader.expandedChart(ctx, i)
			if err != nil {
				return err
			}
			if !isDirectory(chart) {
				return freezeChart(reader, i, chart)
			}
			_, err = reader.packedChart(ctx, chart)
			return err
		}})
	}
	return items
}

// freezing keeps all that a Pass reads.
type freezing struct {
	into, previous *Frozen
	// revision takes the place of predecessor. A source can pass between them from being fixed to being named per cluster, or back.
	revision, predecessor *Revision

	// overtaken has the failure of each tree that is kept although its origin is known to have moved on.
	overtaken map[string]FrozenTree
	// doubted lists the trees that have come to seem absent, by an answer that can have other causes.
	doubted []string
}

func newFreezing(into, previous *Frozen, revision, predecessor *Revision) *freezing {
	return &freezing{into: into, previous: previous, revision: revision, predecessor: predecessor, overtaken: map[string]FrozenTree{}}
}

func newFrozen() Frozen {
	return Frozen{Sources: map[string]*Source{}, Objects: map[string]*unstructured.Unstructured{}, Trees: map[string]FrozenTree{}}
}

// read reads what is fixed, or else what is not. A lasting failure is left for rendering to meet, where it fails one feature.
func (f *freezing) read(ctx context.Context, revision Revision, cluster *fleet.Cluster, inputs Inputs, fixed bool, freezeChart chartFreezer) (pending error) {
	revision.freezing = f
	pass := NewPass(&revision, cluster, inputs, nil)
	for _, item := range revision.freezables(freezeChart) {
		if item.fixed != fixed {
			continue
		}
		switch err := item.read(ctx, &reading{Pass: pass}); {
		case errors.Is(err, ErrPending):
			pending = ErrPending // It goes on, so that everything is fetched at once.
		case err != nil && !isLasting(err):
			return err
		}
	}
	return pending
}
