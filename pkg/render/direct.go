package render

import (
	"context"
	"slices"
	"sync"

	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/source"
)

// Direct is the fetching half of Inputs for a program that runs once. It blocks,
// fetches each thing once and keeps it in memory. It is safe for concurrent use.
type Direct struct {
	// Key, if it is the hub's, lets the charts of the hub's revisions be recognized.
	Key content.Key

	charts *source.Charts
	trees  *source.Trees

	// results holds a func() (T, error) for each thing that was asked for, and archives a *source.Archive by digest.
	results, archives sync.Map
}

// NewDirect returns a Direct.
func NewDirect() *Direct {
	charts := source.NewCharts()
	return &Direct{charts: charts, trees: source.NewTrees(charts)}
}

func once[T any](d *Direct, key []string, fetch func() (T, error)) (T, error) {
	result, _ := d.results.LoadOrStore(content.DigestOf(key), sync.OnceValues(fetch))
	return result.(func() (T, error))()
}

// Chart implements Inputs.
func (d *Direct) Chart(ctx context.Context, request source.ChartRequest, known []plan.Chart) (plan.Chart, error) {
	id := d.Key.Name(content.DigestOf(request))
	if i := slices.IndexFunc(known, func(chart plan.Chart) bool { return chart.Request == id }); i >= 0 {
		return known[i], nil
	}
	return once(d, []string{"chart", id, request.Resolved}, func() (plan.Chart, error) {
		chart, err := d.charts.Fetch(ctx, request)
		if err != nil {
			return plan.Chart{}, &Error{Reason: plan.ReasonFetchFailed, Cause: err}
		}
		return plan.Chart{Request: id, Name: chart.Name, Version: chart.Version, Archive: d.keep(chart.Archive)}, nil
	})
}

// Tree implements Inputs.
func (d *Direct) Tree(ctx context.Context, request TreeRequest) (Tree, error) {
	origin := content.DigestOf(request.Origin)
	snapshot, err := once(d, []string{"snapshot", origin}, func() (*source.Snapshot, error) { return d.trees.Download(ctx, request.Origin, "") })
	if err != nil {
		return Tree{}, err
	}
	return once(d, []string{"tree", origin, content.DigestOf(request.Selection)}, func() (Tree, error) {
		bundle, err := d.trees.Pack(ctx, snapshot, request.Selection)
		tree := Tree{Revision: snapshot.Revision, Digest: bundle.Digest, Name: bundle.Name, Version: bundle.Version}
		if err == nil {
			tree.Archive = d.keep(bundle.Archive)
		}
		return tree, err
	})
}

// Load implements Inputs.
func (d *Direct) Load(_ context.Context, ref content.Ref) (*source.Archive, error) {
	if archive, found := d.archives.Load(ref.Digest); found {
		return archive.(*source.Archive), nil
	}
	return nil, content.ErrMissing
}

// Stored implements Inputs.
func (d *Direct) Stored(_ context.Context, ref content.Ref) (bool, error) {
	_, found := d.archives.Load(ref.Digest)
	return found, nil
}

func (d *Direct) keep(packed []byte) content.Ref {
	digest := content.Digest(packed)
	d.archives.LoadOrStore(digest, source.NewArchive(packed))
	return content.Ref{Digest: digest, Size: len(packed), Name: digest, Shared: true}
}
