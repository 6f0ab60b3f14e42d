package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/discovery"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/redact"
)

// forecast is one pass of a dryRun. It takes a profile's features together, since one may bring
// the kinds and namespaces that another needs, or take over what another drops.
type forecast struct {
	*Engine
	*dryRun
	proposals []*proposal

	// definedKinds are those of the proposed CRDs.
	definedKinds sets.Set[schema.GroupKind]

	// standings holds what the inventory said about each item that was looked at.
	standings map[inventory.ID]string

	// secrecies is keyed by the hash of a feature.
	secrecies map[string]secrecy
}

// proposal is one feature of a forecast.
type proposal struct {
	*forecast
	feature *plan.Feature

	// run stands for the one that would deploy it, in conflicts. It is never started.
	run    *run
	access *access
	permit *permit

	manifests []*object
	charts    []predictedRelease

	// wanted is what it would hold, a release's objects included.
	wanted claims

	changes []plan.Change
	err     error
}

func (e *Engine) newForecast(d *dryRun) *forecast {
	f := &forecast{
		Engine: e, dryRun: d, definedKinds: sets.New[schema.GroupKind](), standings: map[inventory.ID]string{}, secrecies: map[string]secrecy{},
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	for i, feature := range d.proposed {
		r := newRun(inventory.Owner{Profile: d.profile, Feature: feature.ID}, order{feature: &d.proposed[i]})
		identity := e.identityOf(r)
		f.proposals = append(f.proposals, &proposal{
			forecast: f, feature: &d.proposed[i], run: r, access: e.as(identity), permit: e.newPermit(d.profile, identity), wanted: claims{},
		})
	}
	return f
}

func (f *forecast) predict(ctx context.Context) (predictions []plan.Prediction) {
	for _, step := range []func(*proposal, context.Context) error{(*proposal).load, (*proposal).judge} {
		for _, p := range f.proposals {
			if p.err == nil {
				p.err = p.guarded(ctx, step)
			}
		}
	}
	for _, p := range f.proposals {
		prediction := plan.Prediction{Profile: f.profile, ID: p.feature.ID, Hash: p.feature.Hash, Changes: p.changes}
		if p.err != nil {
			prediction.Changes, prediction.Error = nil, redact.LocalPorts(p.err).Error()
		}
		predictions = append(predictions, prediction)
	}
	return predictions
}

// guarded takes a step, and keeps a panic to its feature.
func (p *proposal) guarded(ctx context.Context, step func(*proposal, context.Context) error) (err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("the dry run panicked")
		}
	}()
	return step(p, ctx)
}

// work holds a slot, which waiting for content must not.
func (p *proposal) work(ctx context.Context, act func() error) error {
	return (&worker{Engine: p.Engine, owner: p.run.owner}).work(ctx, act)
}

// load learns what the feature would hold.
func (p *proposal) load(ctx context.Context) (err error) {
	if p.feature.ID == configv1.FeatureHelm {
		return p.loadCharts(ctx)
	}
	if p.manifests, err = p.loadObjects(ctx, p.feature); err != nil {
		return err
	}
	for _, o := range p.manifests {
		p.want(o.manifest, defaultNamespace)
	}
	return nil
}

func (p *proposal) want(manifest *unstructured.Unstructured, namespace string) {
	id := inventory.IDOf(manifest)
	if p.wanted.addManifest(id, namespace); id.IsCRD() {
		p.definedKinds.Insert(discovery.DefinedKind(manifest))
	}
}

func (p *proposal) judge(ctx context.Context) error {
	return p.work(ctx, func() error {
		if p.feature.ID == configv1.FeatureHelm {
			return p.judgeReleases(ctx)
		}
		return p.judgeObjects(ctx)
	})
}

// siblingWanting returns another feature of the profile that would hold an item, or nil.
func (p *proposal) siblingWanting(id inventory.ID) *proposal {
	for _, sibling := range p.proposals {
		if sibling != p && sibling.wanted[id] {
			return sibling
		}
	}
	return nil
}

// contest says how the proposal would come by an item: who would keep it from it, or whom it would take it from.
// A release cannot take a single object that another still wants, whatever the tiers.
func (p *proposal) contest(id inventory.ID, tier int32, forRelease bool) (conflict, takeover string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.standings[id] = p.standingOf(id)
	for _, holding := range p.rivals(p.run, id) {
		lost := &conflictError{id: id, winner: holding}
		switch {
		case holding.Owner == leftovers:
			continue
		case holding.Owner.Profile == p.profile:
			// What it holds now says nothing of what its own proposal wants.
			sibling := p.siblingWanting(id)
			if sibling != nil && sibling.feature.ID == holding.Owner.Feature && (forRelease || !p.displaces(p.run, id, tier, holding)) {
				return lost.Error(), ""
			}
		case forRelease && p.defends(holding, id):
			return lost.Error(), ""
		default:
			if lost := p.conflict(p.run, id, tier); lost != nil {
				return lost.Error(), ""
			}
		}
		takeover = "it would be taken over from " + holding.Owner.String()
	}
	return "", takeover
}

func (p *proposal) isHeld(id inventory.ID) (held bool) {
	p.locked(func() { held = len(p.inventory.Holdings(id)) > 0 })
	return held
}

// heirOf says who would get an item that the proposal drops, if anyone.
func (p *proposal) heirOf(id inventory.ID) string {
	if sibling := p.siblingWanting(id); sibling != nil {
		return sibling.run.owner.String()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.standings[id] = p.standingOf(id)
	if heir := p.heir(id, p.run.owner); heir != nil {
		return heir.owner.String()
	}
	if rivals := slices.DeleteFunc(p.inventory.Holdings(id), func(h inventory.Holding) bool { return h.Owner == p.run.owner }); len(rivals) > 0 {
		return "another profile that has it too"
	}
	return ""
}

// listed returns a copy of the item that a shelf has, or a zero one.
func (p *proposal) listed(s shelf, id inventory.ID) inventory.Item {
	item, _ := p.itemOn(s, id)
	return item
}

// predictRemoval says what would become of an object that is dropped, as part of a release if one is given.
func (p *proposal) predictRemoval(ctx context.Context, id inventory.ID, item inventory.Item, release *inventory.ID) (change plan.Change, exists bool) {
	change = plan.Change{ObjectName: plan.ObjectName(id), Version: item.Version, Action: configv1.NoAction}
	if heir := p.heirOf(id); heir != "" {
		change.Message = "it would be left to " + heir
		return change, true
	}
	resource, err := p.view.Locate(ctx, id.GroupKind().WithVersion(item.Version))
	var live *unstructured.Unstructured
	if err == nil {
		live, err = p.access.objects.Get(ctx, apply.Handle{ID: id, Resource: resource})
	}
	switch {
	case err != nil && !errors.Is(err, discovery.ErrKindGone):
		return failing(change, err), true
	case live == nil:
		return change, false
	}
	switch apply.FateOf(live, item, release) {
	case apply.Keep:
		change.Message = "it would be kept, and no longer managed"
	case apply.DeleteIfEmpty:
		change.Action, change.Message = configv1.DeleteAction, "unless it holds other objects"
	case apply.Delete:
		change.Action = configv1.DeleteAction
	}
	return change, true
}

func failing(change plan.Change, err error) plan.Change {
	change.Action, change.Message, change.Diff = configv1.ErrorAction, redact.LocalPorts(err).Error(), ""
	return change
}

// excuse turns the failure of a creation into a note, if it is only that the dry run cannot make what must come first.
func (p *proposal) excuse(change plan.Change, err error, createsNamespace bool) plan.Change {
	id := inventory.ID(change.ObjectName)
	unavailable, unserved := errors.AsType[*discovery.UnavailableError](err)
	namespace := inventory.NamespaceID(id.Namespace)
	switch {
	case unserved && !unavailable.Broken && p.definedKinds.Has(id.GroupKind()):
		change.Message = "not checked, since the profile has yet to bring its kind"
	case lacksNamespace(err) && (createsNamespace || p.wanted[namespace] || p.siblingWanting(namespace) != nil):
		change.Message = fmt.Sprintf("not checked, since namespace %s has yet to be created", id.Namespace)
	default:
		return failing(change, err)
	}
	change.Action = configv1.CreateAction
	return change
}
