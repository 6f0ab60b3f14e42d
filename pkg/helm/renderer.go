package helm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/cache"

	"capstan.dev/capstan/pkg/broadcast"
	"capstan.dev/capstan/pkg/worker"
)

const (
	// maxLosses is how many workers an assignment may cost before it is set aside.
	maxLosses = 2
	// setAsideFor ends, because a machine under load may have been to blame.
	setAsideFor = 30 * time.Minute

	// These bound each of a Renderer's memories.
	maxRemembered = 4096
	rememberFor   = 24 * time.Hour
)

// inconclusiveError is a failure to render that another try may not repeat.
type inconclusiveError struct{ error }

func (e inconclusiveError) Unwrap() error { return e.error }

// Renderer keeps charts from hanging the program or taking it down. Helm's templates can be neither
// cancelled nor bounded, so they run in worker processes, unless they are too simple to do harm.
//
// It is safe for concurrent use. A nil Renderer renders every chart in the calling process.
type Renderer struct {
	workers *worker.Pool[assignment, outcome]

	// These hold, by digest, the simplicity of archives, what is known to load, and the losses that assignments have caused.
	simplicities, loadable, losses *cache.LRUExpireCache

	// share is how many workers one chart may use, so that the others get a turn whatever it does.
	share    int
	mu       sync.Mutex
	busy     map[digest]int
	finished broadcast.Signal
}

// loss is the workers that an assignment has cost.
type loss struct {
	count int
	cause error
}

// NewRenderer returns a Renderer with at most that many workers, which run only while they are needed.
// The program must call ServeIfWorker.
func NewRenderer(workers int) *Renderer {
	return &Renderer{
		workers: worker.NewPool[assignment, outcome](chartWorker, workers), share: max(1, workers/2), busy: map[digest]int{},
		simplicities: cache.NewLRUExpireCache(maxRemembered), loadable: cache.NewLRUExpireCache(maxRemembered), losses: cache.NewLRUExpireCache(maxRemembered),
	}
}

// Close ends the workers, and any render in progress.
func (r *Renderer) Close() { r.workers.Close() }

// waiter runs a wait for a worker, and so decides what the caller holds meanwhile.
type waiter func(wait func())

func justWait(wait func()) { wait() }

// vet must pass before a request's chart is loaded in this process.
func (r *Renderer) vet(ctx context.Context, request Request, await waiter) error {
	if r == nil {
		_, err := request.requireLoadable()
		return err
	}
	archive := sha256.Sum256(request.Archive)
	if _, known := r.loadable.Get(archive); known || r.simplicityOf(archive, request).isSimple() {
		return nil
	}
	trial, err := newAssignment(request, nil)
	if err != nil {
		return err
	}
	key := trial.key(archive)
	if _, known := r.loadable.Get(key); known {
		return nil
	}
	var result outcome
	if await(func() { result, err = r.assign(ctx, archive, trial, nil) }); err != nil {
		return err
	}
	// Only with subcharts does loading depend on the values.
	if !result.HasSubcharts {
		key = archive
	}
	r.loadable.Add(key, true, rememberFor)
	return nil
}

func (r *Renderer) render(ctx context.Context, request Request, o occasion, find finder, await waiter) (output, error) {
	archive := sha256.Sum256(request.Archive)
	if r == nil || r.simplicityOf(archive, request).bounds(request) {
		return request.render(o, find)
	}
	work, err := newAssignment(request, &o)
	if err != nil {
		return output{}, err
	}
	var result outcome
	await(func() { result, err = r.assign(ctx, archive, work, find) })
	return result.Output, err
}

func (r *Renderer) simplicityOf(archive digest, request Request) simplicity {
	if known, ok := r.simplicities.Get(archive); ok {
		return known.(simplicity)
	}
	found := simplicityOf(request.Archive)
	r.simplicities.Add(archive, found, rememberFor)
	return found
}

// assign has a worker carry out an assignment, unless that is set aside.
func (r *Renderer) assign(ctx context.Context, archive digest, work assignment, find finder) (outcome, error) {
	key := work.key(archive)
	if err := r.takeTurn(ctx, archive, key); err != nil {
		return outcome{}, err
	}
	defer r.endTurn(archive)

	result, err := r.workers.Do(ctx, work, find.answer)
	if _, lost := errors.AsType[*worker.LossError](err); lost {
		return outcome{}, r.noteLoss(key, fmt.Errorf("rendering the chart %w", err))
	}
	if err != nil {
		return outcome{}, inconclusiveError{cmp.Or(context.Cause(ctx), fmt.Errorf("rendering the chart: %w", err))}
	}
	return result, result.err()
}

func (r *Renderer) takeTurn(ctx context.Context, archive, key digest) error {
	for {
		finished := r.finished.Next()
		if past := r.lossOf(key); past.count >= maxLosses {
			return past.err()
		}
		if r.tryTurn(archive) {
			return nil
		}
		select {
		case <-finished:
		case <-ctx.Done():
			return inconclusiveError{context.Cause(ctx)}
		}
	}
}

func (r *Renderer) tryTurn(archive digest) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.busy[archive] == r.share {
		return false
	}
	r.busy[archive]++
	return true
}

func (r *Renderer) endTurn(archive digest) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.busy[archive]--; r.busy[archive] == 0 {
		delete(r.busy, archive)
	}
	r.finished.Notify()
}

func (r *Renderer) lossOf(key digest) loss {
	known, _ := r.losses.Get(key)
	past, _ := known.(loss)
	return past
}

func (r *Renderer) noteLoss(key digest, cause error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	next := loss{count: r.lossOf(key).count + 1, cause: cause}
	r.losses.Add(key, next, setAsideFor)
	return next.err()
}

func (l loss) err() error {
	if l.count < maxLosses {
		return inconclusiveError{l.cause}
	}
	return fmt.Errorf("%w; having done so twice, it is set aside for %.0f minutes, or until an input changes", l.cause, setAsideFor.Minutes())
}
