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
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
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
	f := &freezing{into: &r.Frozen, previous: &previous.Frozen}
	err = f.read(ctx, *r, &fleet.Cluster{}, inputs, true, func(reader *reading, index int, chart *configv1.HelmChart) (err error) {
		var before *FrozenChart
		if sameSpec {
			before = new(previous.Charts[index])
		}
		r.Charts[index], err = reader.freezeChart(ctx, chart, before, fetched(previous.Charts))
		return err
	})
	if err == nil && r.unsettled && content.DigestOf(r) != content.DigestOf(previous) {
		err = ErrPending
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// FreezeFor returns the content that is named per cluster, or nil if there is none. It is to a cluster what Freeze is to a profile.
func (r *Revision) FreezeFor(ctx context.Context, cluster *fleet.Cluster, inputs Inputs, previous *ClusterContent) (*ClusterContent, error) {
	c := &ClusterContent{Frozen: newFrozen(), Charts: map[string]FrozenChart{}}
	previous = cmp.Or(previous, &ClusterContent{})
	revision := *r
	revision.own = c
	f := &freezing{into: &c.Frozen, previous: &previous.Frozen}
	err := f.read(ctx, revision, cluster, inputs, false, func(reader *reading, _ int, chart *configv1.HelmChart) (err error) {
		key := r.chartKey(chart)
		var before *FrozenChart
		if frozen, found := previous.Charts[key]; found {
			before = &frozen
		}
		c.Charts[key], err = reader.freezeChart(ctx, chart, before, fetched(previous.Charts))
		return err
	})
	if err == nil && c.unsettled && content.DigestOf(c) != content.DigestOf(previous) {
		err = ErrPending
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

// freezeChart takes what the same entry came to before, or nil if a range is to be resolved afresh.
func (r *reading) freezeChart(ctx context.Context, chart *configv1.HelmChart, before *FrozenChart, known []plan.Chart) (FrozenChart, error) {
	var resolved string
	switch {
	case !isRange(chart):
	case before == nil || before.Chart == nil:
		known = nil
	default:
		resolved, known = before.Chart.Version, []plan.Chart{*before.Chart}
	}
	found, err := r.fetchChart(ctx, chart, resolved, known)
	switch failure, lasting := errors.AsType[*Error](err); {
	case err == nil:
		return FrozenChart{Chart: &found}, nil
	case lasting:
		return FrozenChart{Failure: Failure{Reason: failure.Reason, Message: err.Error()}}, nil
	case errors.Is(err, ErrPending) && before != nil && before.Reason == plan.ReasonFetchFailed:
		return *before, nil // A failure stands while it is retried, across a restart too.
	default:
		return FrozenChart{}, err
	}
}

// freezeTree keeps the outcome of a fetch, or what was there before if that is no news.
func (f *freezing) freezeTree(ctx context.Context, inputs Inputs, key string, latest FrozenTree, tree Tree, fetchErr error) (FrozenTree, error) {
	before, found := f.previous.Trees[key]
	pending := errors.Is(fetchErr, ErrPending)
	// The same files keep the commit that brought them, so that a commit to other files makes no revision.
	keep := before.Tree != nil && (pending || isOutage(fetchErr) || tree.Digest == before.Tree.Digest)
	if keep && tree.Archive != before.Tree.Archive {
		_, err := inputs.Load(ctx, before.Tree.Archive)
		if keep = err == nil; err != nil && !content.IsLost(err) {
			return latest, err
		}
	}

	result, err := latest.with(tree, fetchErr)
	switch {
	case pending && found && (keep || before.Tree == nil):
		// This stands only while nothing else differs: a change must not go out with half of its inputs.
		latest.Tree, latest.Absent, latest.Failure = before.Tree, before.Absent, before.Failure
		result, f.into.unsettled = latest, true
	case err != nil:
		return result, err
	case isOutage(fetchErr) && (keep || before.Absent && !result.Absent):
		if !slices.Contains(f.into.outages, result.Message) {
			f.into.outages = append(f.into.outages, result.Message)
		}
		result = before
	case keep:
		latest.Tree = before.Tree
		result = latest
	}
	// A doubtful answer must not remove what the origin may have brought, whichever credentials got that.
	if isOutage(fetchErr) && !before.Absent && f.previous.mayHold(result.Origin) {
		result.Absent = false
	}
	f.into.Trees[key] = result
	return result, nil
}

// mayHold reports whether an origin was named, and was not known to be absent.
func (f *Frozen) mayHold(origin string) bool {
	for _, tree := range f.Trees {
		if tree.Origin == origin && !tree.Absent {
			return true
		}
	}
	return false
}
