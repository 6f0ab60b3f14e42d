package inputs

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/render"
	"capstan.dev/capstan/pkg/source"
)

// archiveLife is how long an archive stays in memory, for all the clusters that are rendered from it together.
const archiveLife = 30 * time.Second

// treeFetcher has a poller for each origin that somebody reads.
type treeFetcher struct {
	lifetime context.Context //nolint:containedctx // A poller outlives the reconcile that began it.
	trees    *source.Trees
	depot    *content.Depot
	tracker  *tracker
	turns    *turns
	observer FetchObserver
	// room is for the snapshots that are kept between polls.
	room *semaphore.Weighted

	// mu also guards what each poller shares, and each Reader's views.
	mu      sync.Mutex
	pollers map[string]*poller

	// archives holds a func() (*source.Archive, error) by name.
	archives sync.Map
}

// view is all that one poll found, by selection. It is never changed.
type view map[string]answer

type answer struct {
	tree render.Tree
	err  error
}

// Tree implements render.Inputs. All that one Reader gets from an origin is of one commit.
func (r *Reader) Tree(ctx context.Context, request render.TreeRequest) (render.Tree, error) {
	f := r.live.trees
	r.live.confine(&request.Origin.Access)
	if dependencies := request.Selection.Dependencies; dependencies != nil {
		request.Selection.Dependencies = new(*dependencies)
		r.live.confine(&request.Selection.Dependencies.Access)
	}
	origin, selection := content.DigestOf(request.Origin), content.DigestOf(request.Selection)+request.Interval.String()
	r.Note(originKey(origin))
	r.Note(selectionKey(origin, selection))

	p, seen := f.ask(r, origin, selection, request)
	found, answered := seen[selection]
	if !answered {
		return render.Tree{}, render.ErrPending
	}
	if found.err != nil {
		return found.tree, found.err
	}
	if stored, err := r.Stored(ctx, found.tree.Archive); stored || err != nil {
		return found.tree, err
	}
	p.redo(selection)
	return render.Tree{}, render.ErrPending
}

// Readers are woken by their origin's key. A selection's says only that it is still wanted.
func originKey(origin string) render.SourceKey {
	return render.SourceKey{Kind: "tree", Namespace: origin}
}

func selectionKey(origin, selection string) render.SourceKey {
	return render.SourceKey{Kind: "tree", Namespace: origin, Name: selection}
}

// ask has a selection kept current, and returns the view that the reader first saw.
func (f *treeFetcher) ask(r *Reader, origin, selection string, request render.TreeRequest) (*poller, view) {
	f.mu.Lock()
	defer f.mu.Unlock()
	p := f.pollers[origin]
	if p == nil {
		p = &poller{treeFetcher: f, id: origin, origin: request.Origin, wanted: map[string]render.TreeRequest{}, asked: make(chan struct{}, 1)}
		f.pollers[origin] = p
		go p.run()
	}
	if _, known := p.wanted[selection]; !known {
		p.wanted[selection] = request
		p.nudge()
	}
	if _, pinned := r.views[origin]; !pinned {
		if r.views == nil {
			r.views = map[string]view{}
		}
		r.views[origin] = p.view
	}
	return p, r.views[origin]
}

// Stored implements render.Inputs. It also has the depot notice a deletion, and keeps the collector off.
func (r *Reader) Stored(ctx context.Context, ref content.Ref) (bool, error) {
	return r.live.trees.depot.Has(ctx, mailbox.ContentNamespace, ref)
}

// Load implements render.Inputs.
func (r *Reader) Load(ctx context.Context, ref content.Ref) (*source.Archive, error) {
	f := r.live.trees
	stored, err := r.Stored(ctx, ref)
	if err != nil {
		return nil, err
	}
	if !stored {
		return nil, content.ErrMissing
	}
	load, _ := f.archives.LoadOrStore(ref.Name, sync.OnceValues(func() (*source.Archive, error) {
		packed, err := f.depot.Get(f.lifetime, mailbox.ContentNamespace, ref.Name)
		if err != nil {
			f.archives.Delete(ref.Name)
			return nil, err
		}
		time.AfterFunc(archiveLife, func() { f.archives.Delete(ref.Name) })
		return source.NewArchive(packed), nil
	}))
	return load.(func() (*source.Archive, error))()
}
