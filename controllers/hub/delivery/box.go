package delivery

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/reports"
	"capstan.dev/capstan/controllers/hub/sharing"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/plan"
)

// inlineLimit is the size up to which private content rides in the Plan. So
// packed, it costs the hub no object and the agent no request.
const inlineLimit = 16 << 10

// Render is the outcome of rendering one revision for one cluster.
type Render struct {
	Revision       string
	ClusterContent string
	DependsOn      []plan.Profile

	// DryRun has the features predicted, and not deployed.
	DryRun  bool
	Refresh string

	// Leaving is set if the cluster no longer matches, so that the features are as they were, or a dry run of their removal.
	Leaving bool

	// Features holds those that rendered completely.
	Features map[configv1.FeatureID]*plan.Feature

	// Pending is set while one of the others is still on its way.
	Pending bool

	// Incomplete is set if one of them has failed, or waits for something that may take long.
	Incomplete bool

	// Withheld is set if one of them has rendered, and waits for its Local items.
	Withheld bool

	// Reserved lists the releases of a Helm feature that did not render.
	Reserved []plan.ReleaseName
}

// Box is the hub's side of one cluster's mailbox. All that it holds can be rebuilt from the API server.
type Box struct {
	name       string
	clusterUID types.UID
	depot      *content.Depot
	wake       func()
	// features is shared by all boxes.
	features sharing.Pool[[]plan.Feature]

	// These belong to the cluster's reconcile.
	announced view
	upcoming  map[plan.Profile]*upcoming

	// writing guards the next three, and is held while the Plan is read or written.
	writing  sync.Mutex
	document *content.Document[plan.Plan]
	pace     *rate.Limiter
	// writer is new after each read, since what was read may be from another past.
	writer string

	mu sync.Mutex
	view
	// provisional is provisionalIn of the published Plan.
	provisional []plan.Profile
	gathering   gathering
	// doubted is set when the stored Plan may not be the published one.
	doubted bool
	// unwritten is set while no Plan is stored.
	unwritten bool
	// admitted holds the profiles that Admit has given a place.
	admitted map[plan.Profile]bool
	// steering is nil until it is first staged.
	steering *plan.Steering

	predictionsVersion string
}

// load reads the Plan, unless it is known.
func (b *Box) load(ctx context.Context) error {
	if b.isLoaded() {
		return nil
	}
	b.writing.Lock()
	defer b.writing.Unlock()
	if b.isLoaded() {
		return nil
	}
	stored, err := b.document.Load(ctx)
	if err != nil && !content.IsLost(err) {
		return err
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case stored != nil:
		sharePlan(stored, b.features)
		b.published, b.provisional, b.unwritten = stored, provisionalIn(stored), false
	case b.published != nil:
		// It was deleted or damaged under us, and is written again as it was.
		b.unwritten = true
	default:
		b.published, b.unwritten = &plan.Plan{Epoch: rand.String(12)}, true
	}
	b.doubted, b.writer = false, rand.String(8)
	return nil
}

func (b *Box) isLoaded() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.published != nil && !b.doubted
}

func (b *Box) doubt() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.doubted = true
}

// unreadableReport is always the same, since Reports are told apart by identity.
var unreadableReport = &plan.Report{}

// read takes in a Report, and reports whether the agent describes itself anew. One that cannot be read says nothing here, and the cluster's status says why.
func (b *Box) read(object *capstanv1.Report, decoder *reports.Decoder) (newAgent bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	report, err := decoder.Decode(object)
	if err != nil {
		report = unreadableReport
	}
	newAgent = b.report != nil && b.report.Agent != report.Agent
	b.report = report
	return newAgent
}

func (b *Box) readPredictions(object *capstanv1.Report) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.predictions == nil || b.predictionsVersion != object.ResourceVersion {
		b.predictions, b.predictionsErr = plan.DecodePredictions(object.Spec)
		b.predictionsVersion = object.ResourceVersion
	}
}

// Stage offers a render for the next Plan, or takes it back if it is nil.
func (b *Box) Stage(profile plan.Profile, render *Render) {
	b.mu.Lock()
	changed := !reflect.DeepEqual(b.renders[profile], render)
	// After a restart nearly every render confirms the Plan, and each would have all of it composed again.
	confirms := b.renders[profile] == nil && render != nil && render.confirms(b.published.Entry(profile))
	if changed {
		b.gathering.arrived(profile, time.Now())
		b.renders[profile] = render
	}
	if render == nil {
		delete(b.renders, profile)
		delete(b.admitted, profile)
	}
	b.mu.Unlock()
	if changed && !confirms {
		b.wake()
	}
}

// Steer offers what the next Plan says about the agent itself.
func (b *Box) Steer(steering plan.Steering) {
	b.mu.Lock()
	changed := b.steering == nil || !sameSteering(*b.steering, steering)
	b.steering = &steering
	b.mu.Unlock()
	if changed {
		b.wake()
	}
}

// Steering returns the latest, whether or not it is published yet.
func (b *Box) Steering() plan.Steering {
	b.mu.Lock()
	defer b.mu.Unlock()
	return *cmp.Or(b.steering, &b.published.Steering)
}

// Size returns how many profiles the agent has to serve.
func (b *Box) Size() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return max(len(b.renders), len(b.published.Entries)+len(b.published.Withdrawals))
}

// Agent returns what the agent says about itself.
func (b *Box) Agent() plan.Agent {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.report.Agent
}

// Latest returns the newest complete render of a feature, whether or not it is published yet, or nil.
// During a dry run it also has the parts that were deployed, so that going back to them changes nothing.
func (b *Box) Latest(profile plan.Profile, id configv1.FeatureID) *plan.Feature {
	b.mu.Lock()
	defer b.mu.Unlock()
	entry := b.published.Entry(profile)
	latest := cmp.Or(entry.Proposal(id), entry.LastOrdered(id))
	if render := b.renders[profile]; render != nil && render.Features[id] != nil {
		latest = render.Features[id]
	}
	if kept := entry.LastOrdered(id); kept != nil && entry.DryRun {
		latest = new(*latest)
		latest.Parts = slices.Concat(kept.Parts, latest.Parts)
	}
	return latest
}

// Refs lists the stored content that the Plan names, or is about to.
func (b *Box) Refs() (refs []content.Ref) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, entry := range b.published.Entries {
		for _, feature := range slices.Concat(entry.Features, entry.Proposed, entry.Kept) {
			refs = append(refs, feature.Refs()...)
		}
	}
	for _, render := range b.renders {
		for _, feature := range render.Features {
			refs = append(refs, feature.Refs()...)
		}
	}
	return refs
}

// Put implements render.Storage.
func (b *Box) Put(ctx context.Context, data []byte, private bool) (content.Ref, error) {
	if private && len(data) <= inlineLimit {
		return content.Inline(data), nil
	}
	ref, err := b.depot.Put(ctx, mailbox.NamespaceOf(content.Ref{Shared: !private}, b.name), data)
	ref.Shared = !private
	return ref, err
}

// Has implements render.Storage.
func (b *Box) Has(ctx context.Context, ref content.Ref) (bool, error) {
	return b.depot.Has(ctx, mailbox.NamespaceOf(ref, b.name), ref)
}
