package rollout

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

// holdDrops keeps a protected profile's clusters from a version that uninstalls something, until that is confirmed.
func (d *decider) holdDrops() {
	if !d.spec.Removal.Protected || d.DryRun {
		return
	}
	// The id must not move as clusters take their turns.
	var contents []string
	for _, s := range d.seats {
		contents = append(contents, s.wants.Content)
	}
	id := shortID([]any{d.Profile.GetUID(), d.record().Number, d.Running, distinct(contents)})
	if slices.Contains(confirmations(d.Profile), id) {
		return
	}

	heldBefore := sets.New[string]()
	for _, held := range d.Profile.GetStatus().HeldRemovals {
		if held.Reason == configv1.HeldForItems {
			heldBefore.Insert(held.Clusters...)
		}
	}
	var clusters []fleet.ClusterID
	var items []string
	for _, s := range d.seats {
		if s.Version == s.wants || s.wants.Content == unknown {
			continue
		}
		switch dropped, known := d.dropsOf(s, heldBefore.Has(s.ID.String())); {
		case !known:
			s.wants.Content = unknown
		case len(dropped) > 0:
			s.state, clusters, items = Held, append(clusters, s.ID), append(items, dropped...)
		}
	}
	if len(clusters) > 0 {
		d.Held = newHeldRemoval(d.Profile, id, configv1.HeldForItems, clusters)
		d.Held.Items = capped(distinct(items))
	}
}

func (d *decider) dropsOf(s *seat, heldBefore bool) (items []string, known bool) {
	for _, version := range d.mayBeRunning(s, heldBefore) {
		if version.Revision == "" || version == s.wants {
			continue
		}
		dropped, known := d.Facts.Drops(s.ID, version, s.wants)
		if !known {
			return nil, false
		}
		items = append(items, dropped...)
	}
	return items, true
}

// mayBeRunning lists the versions of which something may be on a cluster. One that
// has not gone well may never have been applied, and then those before it count too.
func (d *decider) mayBeRunning(s *seat, heldBefore bool) []Version {
	given := s.Version
	if s.DryRun {
		given = Version{Revision: s.Record.LiveRevision}
	}
	// A cluster that was held, and has no version, has lost its summary and not its add-ons.
	if s.Health == Good || s.Record.Turn == configv1.TurnPassed || given.Revision == "" && !heldBefore {
		return []Version{given}
	}
	lastGood := s.lastGood()
	if lastGood.Revision == "" {
		lastGood.Revision = d.Rollout.LastGoodRevision
	}
	versions := []Version{given, lastGood}
	since := slices.IndexFunc(d.History, func(record configv1.RevisionRecord) bool { return record.Revision == lastGood.Revision })
	for _, record := range d.History[since+1:] {
		if record.Revision != given.Revision && record.Revision != d.Latest && record.Outcome != configv1.RevisionDryRun {
			versions = append(versions, Version{Revision: record.Revision})
		}
	}
	return versions
}
