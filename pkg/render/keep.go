package render

import (
	"context"
	"errors"
	"reflect"
	"slices"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/plan"
)

// freezeChart takes what the same entry came to before, or nil if a range is to be resolved afresh.
func (r *reading) freezeChart(ctx context.Context, chart *configv1.HelmChart, before *FrozenChart, known []plan.Chart) (FrozenChart, error) {
	// New credentials must make no revision, which would end an undo. A new keyring has to judge the chart again.
	if before != nil && before.Chart != nil && chart.ProvenanceVerification == nil {
		if stored, err := r.inputs.Stored(ctx, before.Chart.Archive); stored || err != nil {
			return *before, err
		}
	}
	var resolved string
	switch {
	case !isRange(chart):
	case before == nil:
		known = nil
	case before.Chart == nil:
		resolved, known = before.Resolved, nil
	default:
		resolved, known = before.Chart.Version, []plan.Chart{*before.Chart}
	}
	found, err := r.fetchChart(ctx, chart, resolved, known)
	switch failure, lasting := errors.AsType[*Error](err); {
	case err == nil:
		return FrozenChart{Chart: &found}, nil
	case lasting:
		return FrozenChart{Resolved: resolved, Failure: Failure{Reason: failure.Reason, Message: err.Error()}}, nil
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
		var err error
		if keep, err = inputs.Stored(ctx, before.Tree.Archive); err != nil {
			return latest, err
		}
	}

	result, err := latest.with(tree, fetchErr)
	switch {
	case pending && found && (keep || before.Tree == nil):
		latest.Tree, latest.Absent, latest.Failure = before.Tree, before.Absent, before.Failure
		result, f.into.unsettled = latest, true
	case err != nil:
		return result, err
	case isOutage(fetchErr) && (keep || before.Absent && !result.Absent):
		if !slices.Contains(f.into.outages, result.Message) {
			f.into.outages = append(f.into.outages, result.Message)
		}
		if keep && tree.Revision != "" && tree.Revision != before.Tree.Revision {
			f.overtaken[key] = result
		}
		result = before
	case keep:
		latest.Tree = before.Tree
		result = latest
	}
	if isOutage(fetchErr) && result.Absent && !before.Absent {
		f.doubted = append(f.doubted, key)
	}
	f.into.Trees[key] = result
	return result, nil
}

// settle decides what can be decided only once all has been read. It takes the two revisions, or the two ClusterContents.
func (f *freezing) settle(whole, previous any) error {
	// A doubtful answer must not remove what the origin has brought, or what it has taken the place of.
	for _, key := range f.doubted {
		if tree := f.into.Trees[key]; f.previous.mayHold(tree.Origin) || f.into.drops(f.previous) || f.revision.dropsSince(f.predecessor) {
			tree.Absent = false
			f.into.Trees[key] = tree
		}
	}

	// What may be out of date stands only while nothing else differs: a change must not go out with half of its inputs.
	if !f.into.unsettled && len(f.overtaken) == 0 || content.DigestOf(whole) == content.DigestOf(previous) {
		return nil
	}
	if f.into.unsettled {
		return ErrPending
	}
	for key, failure := range f.overtaken {
		f.into.Trees[key] = failure
		f.into.outages = slices.DeleteFunc(f.into.outages, func(message string) bool { return message == failure.Message })
	}
	return nil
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

// drops reports whether something that may have had content is no longer named.
func (f *Frozen) drops(previous *Frozen) bool {
	for key, tree := range previous.Trees {
		if _, named := f.Trees[key]; !named && !tree.Absent {
			return true
		}
	}
	for key, source := range previous.Sources {
		if _, named := f.Sources[key]; !named && source != nil {
			return true
		}
	}
	return false
}

// dropsSince is drops for whole revisions. What one named per cluster is not in it, and so may have had content.
func (r *Revision) dropsSince(before *Revision) bool {
	named := filesReferences(&r.Spec)
	return r.drops(&before.Frozen) || slices.ContainsFunc(filesReferences(&before.Spec), func(ref filesReference) bool {
		fixed := before.isFixed(ref.reference)
		if ref.isTree() {
			fixed = before.isFixedTree(ref.tree())
		}
		return !fixed && !slices.ContainsFunc(named, func(kept filesReference) bool { return reflect.DeepEqual(kept, ref) })
	})
}
