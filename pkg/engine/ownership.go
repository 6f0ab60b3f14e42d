package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

// claims is the set of objects and releases that an order asks for.
type claims map[inventory.ID]bool

func claimsOn(items inventory.Items) claims {
	c := claims{}
	for id := range items {
		c[id] = true
	}
	return c
}

// addManifest claims an object whose kind may not be served yet, and so may be of either scope.
func (c claims) addManifest(id inventory.ID, defaultNamespace string) {
	id.Namespace = cmp.Or(id.Namespace, defaultNamespace)
	c[id] = true
	id.Namespace = ""
	c[id] = true
}

// declare publishes what a run wants, for which other runs' removals have been waiting.
func (e *Engine) declare(r *run, wanted claims) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if r.claims == nil || !maps.Equal(r.claims, wanted) {
		r.claims = wanted
		e.changed.Notify()
	}
}

type conflictError struct {
	id     inventory.ID
	winner inventory.Holding
	// protected is set if that is why a lower tier does not help.
	protected bool
}

func (e *conflictError) Error() string {
	if e.winner.Release != nil {
		return fmt.Sprintf("%s is part of %s, of %s", e.id, e.winner.Release, e.winner.Owner)
	}
	if e.protected {
		return fmt.Sprintf("%s is managed by %s, which is protected", e.id, e.winner.Owner)
	}
	return fmt.Sprintf("%s is managed by %s", e.id, e.winner.Owner)
}

// rankOf returns a run's standing in a contest for an item.
func (e *Engine) rankOf(r *run, id inventory.ID) inventory.Rank {
	standing := inventory.Rank{Profile: r.owner.Profile, Tier: configv1.DefaultTier}
	if r.order.feature != nil {
		standing.Tier = r.order.feature.Settings.Tier
	} else if record := e.inventory.Records[r.owner]; record != nil {
		standing.Tier = record.Feature.Settings.Tier
	}
	if entry := e.plan.Entry(r.owner.Profile); entry != nil {
		standing.Protected = entry.Protected
	}
	standing.Uninstalls = slices.ContainsFunc(r.preview.releases, func(release release) bool { return release.id == id && release.Uninstall })
	return standing
}

// rivals lists the holdings that stand between a run and an item. A namespace is shared, and has none.
func (e *Engine) rivals(r *run, id inventory.ID) (rivals []inventory.Holding) {
	for _, holding := range e.inventory.Holdings(id) {
		if holding.Owner != r.owner && (!id.IsNamespace() || holding.Owner == leftovers) {
			rivals = append(rivals, holding)
		}
	}
	return rivals
}

func (e *Engine) anyRivals(r *run, ids []inventory.ID) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.ContainsFunc(ids, func(id inventory.ID) bool { return !id.IsRelease() && len(e.rivals(r, id)) > 0 })
}

// defends reports whether a holder still wants what it holds.
func (e *Engine) defends(holding inventory.Holding, id inventory.ID) bool {
	holder := e.runs[holding.Owner]
	switch {
	case holder == nil:
		return false
	case holder.claims == nil:
		return true
	case holding.Release == nil:
		return holder.claims[id]
	}
	rendered := holder.preview.objects[*holding.Release]
	return holder.claims[*holding.Release] && (rendered == nil || rendered[id])
}

// conflict returns why a run may not have an item, or nil. The tier is that of the reference that asks for it.
func (e *Engine) conflict(r *run, id inventory.ID, tier int32) *conflictError {
	for _, holding := range e.rivals(r, id) {
		if e.defends(holding, id) && !e.displaces(r, id, tier, holding) {
			return &conflictError{id: id, winner: holding, protected: e.rankOf(r, id).Endangers(e.rankOf(e.runs[holding.Owner], id))}
		}
	}
	return nil
}

func (e *Engine) displaces(r *run, id inventory.ID, tier int32, holding inventory.Holding) bool {
	switch {
	case holding.Release != nil:
		return false // A release cannot do without one of its objects, whatever the tiers.
	case holding.Owner.Profile == r.owner.Profile:
		return orDefault(tier) < orDefault(holding.Item.Tier)
	default:
		return e.rankOf(r, id).Displaces(e.rankOf(e.runs[holding.Owner], id))
	}
}

func orDefault(tier int32) int32 { return cmp.Or(tier, configv1.DefaultTier) }

// takeAvailable lists the items as the run's, taking over those that others give up or must yield, and
// returns the conflicts. If there are any it takes nothing, or with continueOnConflict all the rest.
// describe is asked about the items that are new to the inventory.
func (w *worker) takeAvailable(ctx context.Context, r *run, ids []inventory.ID, describe func(i int) (*inventory.Item, error)) (lost []*conflictError, err error) {
	if err := w.awaitOthers(ctx, func() []string { return w.undeclaredHolders(r, ids) }); err != nil {
		return nil, err
	}
	if w.anyRivals(r, ids) {
		w.previewReleases(ctx)
	}

	described := map[inventory.ID]*inventory.Item{}
	for {
		var unknown []int
		w.locked(func() {
			if err = context.Cause(ctx); err == nil {
				lost, unknown = w.takeDescribed(r, ids, described)
			}
		})
		if len(unknown) == 0 {
			return lost, err
		}
		// The cluster is read without the lock, so all is checked again afterwards.
		for _, i := range unknown {
			if described[ids[i]], err = describe(i); err != nil {
				return nil, err
			}
		}
	}
}

// undeclaredHolders lists the holders whose new content is on its way, and who may be about to let go.
func (e *Engine) undeclaredHolders(r *run, ids []inventory.ID) (obstacles []string) {
	for _, id := range ids {
		for _, holding := range e.rivals(r, id) {
			if holder := e.runs[holding.Owner]; holder != nil && holder.claims == nil && holder.state != configv1.FeatureFailed {
				obstacles = append(obstacles, awaitingContent(holding.Owner))
			}
		}
	}
	return obstacles
}

// takeDescribed takes nothing while any item that it would take is unknown.
func (w *worker) takeDescribed(r *run, ids []inventory.ID, described map[inventory.ID]*inventory.Item) (lost []*conflictError, unknown []int) {
	var available []inventory.ID
	for i, id := range ids {
		if conflict := w.conflict(r, id, w.tiers[id]); conflict != nil {
			lost = append(lost, conflict)
			continue
		}
		if available = append(available, id); described[id] == nil && len(w.inventory.Holdings(id)) == 0 {
			unknown = append(unknown, i)
		}
	}
	if len(lost) > 0 && !r.order.feature.Settings.ContinueOnConflict {
		return lost, nil
	}
	if len(unknown) == 0 {
		w.begin(r)
		for _, id := range available {
			w.take(r, id, described[id])
			w.inventory.Items(r.owner)[id].Tier = w.tiers[id]
		}
	}
	return lost, unknown
}

func (e *Engine) take(r *run, id inventory.ID, described *inventory.Item) {
	for _, holding := range e.rivals(r, id) {
		displaced := e.defends(holding, id)
		e.transfer(id, holding, r.owner)
		e.inventory.Record(holding.Owner).Complete = false
		if displaced {
			// The loser tries again, and so reports the conflict.
			e.start(holding.Owner, e.runs[holding.Owner].order)
		}
	}
	items := e.inventory.Record(r.owner).Items
	if items[id] != nil {
		return
	}
	if sharers := e.inventory.Holdings(id); len(sharers) > 0 {
		described = &inventory.Item{Adopted: sharers[0].Item.Adopted, Version: sharers[0].Item.Version}
	}
	items[id] = described
	e.added(r.owner, id)
}

func (e *Engine) transfer(id inventory.ID, from inventory.Holding, to inventory.Owner) {
	e.inventory.Transfer(id, from, to)
	// An heir can be withdrawn before it has begun, and must then remove with its own rights.
	if record, heir := e.inventory.Record(to), e.runs[to]; heir != nil && record.Feature.Hash == "" {
		record.Feature.Settings.Identity = e.identityOf(heir)
	}
	e.clearFinding(from.Owner, id)
	if j := e.jobs[id]; j != nil && j.digest == uninstallDigest {
		j.interrupt()
	}
	e.edited()
	e.changed.Notify()
}

// heir returns the run that should get an item which its owner gives up, or nil.
func (e *Engine) heir(id inventory.ID, leaving inventory.Owner) (heir *run) {
	for _, r := range e.runs {
		if r.owner == leaving || r.order.feature == nil || !r.claims[id] {
			continue
		}
		if heir == nil || cmp.Or(e.rankOf(r, id).Compare(e.rankOf(heir, id)), cmp.Compare(r.owner.String(), heir.owner.String())) < 0 {
			heir = r
		}
	}
	return heir
}

// undecided lists the profiles that may yet turn out to want one of the items.
// Removal waits for them, so that a handover never becomes a removal.
func (e *Engine) undecided(leaving inventory.Owner, ids []inventory.ID) (obstacles []string) {
	for _, r := range e.runs {
		if r.claims == nil {
			obstacles = append(obstacles, awaitingContent(r.owner))
		}
	}
	withdrawal, identity := cmp.Or(e.plan.Withdrawal(leaving.Profile), &plan.Withdrawal{}), e.deployedIdentity(leaving)
	for i := range e.plan.Entries {
		entry := &e.plan.Entries[i]
		successor := slices.Contains(withdrawal.WaitsFor, entry.Profile) || namesAny(entry, ids)
		if entry.Profile != leaving.Profile && entry.HoldsUp(identity, successor) {
			obstacles = append(obstacles, plan.AwaitingRender(entry.Profile))
		}
	}
	return obstacles
}

// namesAny reports whether an entry says that it will want one of the items, though it has no content for that yet.
func namesAny(entry *plan.Entry, ids []inventory.ID) bool {
	return slices.ContainsFunc(ids, func(id inventory.ID) bool {
		return id.IsRelease() && slices.Contains(entry.Reserved, id.ReleaseName()) || entry.Expects(plan.ObjectName(id))
	})
}

func awaitingContent(owner inventory.Owner) string {
	return owner.String() + ": its content has not arrived yet"
}
