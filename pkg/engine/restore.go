package engine

import (
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

// mayFollow reports whether a Plan may be acted on without an operator's confirmation.
func (e *Engine) mayFollow(next *plan.Plan) bool {
	return next.Epoch == "" || next.Follows(e.inventory.Position) && !goesBack(next, e.inventory, e.plan)
}

// goesBack reports whether a new hub's first word on a feature undoes what the
// old one did. A hub that is restored with new UIDs looks new, as does one that
// the cluster has moved to, but only the first asks for what is past.
func goesBack(next *plan.Plan, inv *inventory.Inventory, current *plan.Plan) bool {
	if next.Steering.ConfirmedAt > inv.ConfirmedAt {
		return false
	}
	for owner, record := range inv.Records {
		feature := next.Entry(owner.Profile).Feature(owner.Feature)
		if feature == nil || next.Epoch == inv.Epoch && !record.Unconfirmed || feature.Hash == record.Feature.Hash {
			continue
		}
		if ordered := current.Entry(owner.Profile).Feature(owner.Feature); ordered != nil && ordered.Hash == feature.Hash {
			continue // The old hub had asked for the same.
		}
		if record.MayBePast(feature.Hash) || len(feature.Parts) == 0 && len(record.Items) > 0 {
			return true
		}
	}
	return false
}

// advance moves the inventory to a Plan's position, and reports whether that is worth a write by itself.
// A new hub names its profiles a few at a time, so each record stays in doubt until its turn.
func advance(inv *inventory.Inventory, next *plan.Plan) (edited bool) {
	last := inv.Position
	confirmed := next.Steering.ConfirmedAt > last.ConfirmedAt
	inv.Position = next.Position()
	// A backup can be older than the last confirmation, which must not count a second time.
	inv.ConfirmedAt = max(inv.ConfirmedAt, last.ConfirmedAt)

	for owner, record := range inv.Records {
		named := next.Entry(owner.Profile).Feature(owner.Feature) != nil
		unconfirmed := (record.Unconfirmed || next.Epoch != last.Epoch) && !named && !confirmed
		edited = edited || unconfirmed != record.Unconfirmed
		record.Unconfirmed = unconfirmed
	}
	return edited || len(inv.Records) > 0 && (confirmed || next.Epoch != last.Epoch)
}

// returned lists the features that have been withdrawn or changed since the inventory's position,
// and are back as it has them. An engine that could not write the inventory may have acted on that.
func returned(inv *inventory.Inventory, next *plan.Plan) (owners []inventory.Owner) {
	for owner, record := range inv.Records {
		feature := next.Entry(owner.Profile).Feature(owner.Feature)
		if feature != nil && record.Complete && feature.Hash == record.Feature.Hash && next.Epoch == inv.Epoch && feature.Since > inv.Sequence {
			owners = append(owners, owner)
		}
	}
	return owners
}
