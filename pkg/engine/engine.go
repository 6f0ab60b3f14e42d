// Package engine makes one cluster what its Plan says, and reports how that is going.
//
// Each feature of each profile has a run: a goroutine that carries out its
// current order and retries until it has. Runs take a work slot while they act
// and give it up while they wait. They share one inventory, through which they
// settle conflicts and hand objects over.
package engine

import (
	"context"
	"sync"

	"github.com/go-logr/logr"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"capstan.dev/capstan/pkg/broadcast"
	"capstan.dev/capstan/pkg/check"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/discovery"
	"capstan.dev/capstan/pkg/drift"
	"capstan.dev/capstan/pkg/health"
	"capstan.dev/capstan/pkg/helm"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

// Mailbox is the engine's link to the hub. Any call may fail or hang for as long as the hub is away.
type Mailbox interface {
	// Follow passes on each Plan, until ctx ends. It passes nil if there is
	// none yet, and an error if there is one that cannot be read.
	Follow(ctx context.Context, receive func(*plan.Plan, error))

	// Content returns stored content, verified.
	Content(ctx context.Context, ref content.Ref) ([]byte, error)

	// Send delivers a Report, and does nothing if the hub has it already.
	Send(ctx context.Context, report *plan.Report) error
}

// Options are an Engine's dependencies and settings.
type Options struct {
	Cluster *rest.Config
	Mailbox Mailbox

	// Store is where the inventory, the last Plan and its content are kept.
	Store corev1client.SecretInterface

	// WithoutStoredPlan is for an engine in the hub, which must not run what a cluster's
	// administrators may have put in Store. It does nothing until Mailbox has given it a Plan.
	WithoutStoredPlan bool

	// Charts bounds the rendering of charts. Without it they are trusted, and rendered in this process.
	Charts *helm.Renderer

	// MaxActive bounds the features and releases that are worked on at once.
	MaxActive int

	// Agent describes the engine's host in its Reports.
	Agent plan.Agent

	// Confine, if set, is asked before a profile reads or writes an object, or has a
	// namespace made for it. An error refuses that object, and is shown in status.
	Confine func(plan.Profile, inventory.ID) error

	Log logr.Logger
}

// Engine serves one cluster.
type Engine struct {
	mailbox    Mailbox
	log        logr.Logger
	connection *connection
	confine    func(plan.Profile, inventory.ID) error
	view       *discovery.View
	detector   *drift.Detector
	checks     *check.Follower
	monitor    *health.Monitor
	contents   *contentCache
	store      *store

	slots *slots
	locks objectLocks

	// lifetime is the context of Run. Work that outlives the run that began it hangs from here.
	lifetime context.Context //nolint:containedctx // See above.
	tasks    sync.WaitGroup

	// changed is notified when a run may find that what it waits for has happened.
	changed broadcast.Signal
	// stirred is notified when there may be something new to report or to store.
	stirred broadcast.Signal

	// mu guards all below, and the marked fields of runs, jobs and workers.
	// The detector is never called with it held, since the detector calls back.
	mu        sync.Mutex
	observer  Observer
	agent     plan.Agent
	plan      *plan.Plan
	problem   string
	informed  bool
	following bool
	held      bool
	steering  plan.Steering
	inventory *inventory.Inventory
	edits     editCount
	runs      map[inventory.Owner]*run
	jobs      map[inventory.ID]*job
	waits     map[*worker][]string

	clusterChecks clusterChecks
}

// New returns an Engine. It makes no request until it is run.
func New(options Options) (*Engine, error) {
	connection, err := connect(options.Cluster, options.Charts)
	if err != nil {
		return nil, err
	}
	e := &Engine{
		mailbox: options.Mailbox, log: options.Log,
		connection: connection, view: connection.view, confine: options.Confine,
		contents: newContentCache(options.Mailbox, content.NewStore(options.Store, "copy")),
		store:    newStore(options.Store, options.WithoutStoredPlan),
		checks:   check.NewFollower(connection.view), monitor: health.NewMonitor(),
		slots: newSlots(options.MaxActive),
		agent: options.Agent, observer: unobserved{}, inventory: &inventory.Inventory{},
		runs: map[inventory.Owner]*run{}, jobs: map[inventory.ID]*job{}, waits: map[*worker][]string{},
	}
	e.detector = drift.NewDetector(driftObserver{e}, clock.RealClock{})
	return e, nil
}

// Run serves the cluster until ctx ends, and returns once nothing is in flight.
func (e *Engine) Run(ctx context.Context) {
	e.lifetime = ctx
	e.tasks.Go(func() { e.report(ctx) })
	if e.restore(ctx) {
		e.tasks.Go(func() { e.view.Run(ctx) })
		e.tasks.Go(func() { e.detector.Run(ctx) })
		e.tasks.Go(func() { e.keepHouse(ctx) })
		e.tasks.Go(func() { e.sweepLeftovers(ctx) })
		e.tasks.Go(func() { e.reloadWorkloads(ctx) })
		e.tasks.Go(func() { e.followOutdatedCRDs(ctx) })
		e.mailbox.Follow(ctx, e.receive)
	}
	e.tasks.Wait()
	e.flush(ctx)
}

func (e *Engine) receive(next *plan.Plan, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.informed = true
	e.setProblem(err)
	defer e.stirred.Notify()
	if next == nil {
		return
	}
	wasHeld := e.held
	if e.held = !e.mayFollow(next); !e.held {
		e.steering = next.Steering
		e.accept(next)
		e.following = true
		e.forgetAnswered()
	} else if !wasHeld {
		e.log.Info("The hub has gone back in time; keeping the cluster as it is until capstanctl confirm restore is run")
	}
}

// Steering returns what the hub's latest Plan says about the engine's host, and a channel that closes when that may have changed.
func (e *Engine) Steering() (plan.Steering, <-chan struct{}) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.steering, e.changed.Next()
}

// Describe changes what Reports say about the engine's host.
func (e *Engine) Describe(edit func(*plan.Agent)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	before := e.agent
	if edit(&e.agent); e.agent != before {
		e.stirred.Notify()
	}
}

// awaitUnpaused returns false if ctx ends while the cluster is paused.
func (e *Engine) awaitUnpaused(ctx context.Context) bool {
	for {
		changed := e.changed.Next()
		var paused bool
		if e.locked(func() { paused = e.plan.Paused }); !paused {
			return ctx.Err() == nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

func (e *Engine) setProblem(err error) {
	problem := ""
	if err != nil {
		problem = err.Error()
	}
	if problem != e.problem && err != nil {
		e.log.Error(err, "Keeping the cluster as it is")
	}
	e.problem = problem
}

// locked runs a function that reads or changes the engine's state.
func (e *Engine) locked(f func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	f()
}
