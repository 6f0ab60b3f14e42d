package rollout

import (
	"cmp"
	"math"
	"slices"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

// pace gives each seat the version that it wants, as far as there are slots.
func (d *decider) pace() {
	if d.DryRun || !takesTurns(d.spec) && d.Rollout.Rollback == nil {
		d.handToAll()
		return
	}
	d.noteStart()

	var line []*seat
	for _, s := range d.seats {
		d.follow(s)
		switch {
		case s.state == Held:
		case s.Version == s.wants:
			if s.inFlight() || d.hasRelapsed(s) {
				s.state = Updating
			}
		case d.returnsAtOnce(s):
			d.hand(s, configv1.TurnReturning)
		default:
			s.state, line = Waiting, append(line, s)
		}
	}
	slices.SortFunc(line, compareSeats(d.spec.Rollout.OrderBy))
	if !IsPaused(d.Profile) {
		d.admit(line)
	}
	d.noteEnd()
}

// admit goes down the line. A cluster that is still busy with an earlier change has a slot already.
func (d *decider) admit(line []*seat) {
	slots := cmp.Or(Slots(d.spec, len(d.seats)), math.MaxInt)
	var updating, taken int
	for _, s := range d.seats {
		if s.state == Updating {
			updating++
		}
		if s.state == Updating || s.inFlight() {
			taken++
		}
	}
	for _, s := range line {
		hasSlot := s.inFlight()
		halts := d.spec.Rollout.SilentClusters == configv1.SilentClustersHalt && !s.goingBack()
		switch {
		case s.Paused || s.Silent && !hasSlot && !halts:
			s.state = Skipped
		case d.HaltedAt != "" || updating >= slots || !hasSlot && taken >= slots:
		case s.Silent && !hasSlot:
			d.HaltedAt = s.ID.String()
		default:
			// One whose content is still being read keeps its place, so that the order does not depend on timing.
			if s.wants.Content != unknown {
				d.hand(s, configv1.TurnUpdating)
				s.state = Updating
			}
			if updating++; !hasSlot {
				taken++
			}
		}
	}
}

// returnsAtOnce reports whether a cluster is the worse for a change that has been given up, and so needs no slot.
func (d *decider) returnsAtOnce(s *seat) bool {
	hurt := s.Record.Turn == configv1.TurnUpdating || s.Health == Broken
	return hurt && s.goingBack() && s.wants.Content != unknown && !IsPaused(d.Profile)
}

// follow ends a turn that has gone well, and stops the clock while the cluster is paused.
func (d *decider) follow(s *seat) {
	switch record := &s.Record; {
	case record.Turn == "" || record.Turn == configv1.TurnPassed:
	case s.Health == Good:
		record.Turn, record.BrokenBefore = configv1.TurnPassed, false
	case s.Paused:
		record.Since = nil
	case record.Since == nil:
		record.Since = d.now
	}
}

func (d *decider) hand(s *seat, turn configv1.Turn) {
	if turn == configv1.TurnUpdating {
		s.Record.BrokenBefore = d.wasBroken(s)
	}
	d.remember(s)
	s.Version, s.Health, s.Record.Turn, s.Record.Since = s.wants, Unsettled, turn, d.now
}

// wasBroken reports whether a cluster's trouble comes from something other than a change on trial.
func (d *decider) wasBroken(s *seat) bool {
	switch s.Record.Turn {
	case configv1.TurnUpdating:
		onGoodRevision := s.Revision == d.Rollout.LastGoodRevision && s.Revision != s.wants.Revision
		return s.Record.BrokenBefore || onGoodRevision && (s.Health == Broken || d.isOverdue(s))
	case configv1.TurnReturning:
		return s.Record.BrokenBefore || d.isOverdue(s)
	default:
		return s.Health == Broken
	}
}

// remember notes what a cluster is about to leave, if it may have to come back to that.
func (d *decider) remember(s *seat) {
	record := &s.Record
	worked := s.Health == Good || record.LastGoodRevision != s.Revision && record.Turn != configv1.TurnUpdating
	if worked && s.Revision != "" && s.Revision == d.settledRevision() && !s.goingBack() {
		record.LastGoodRevision, record.LastGoodClusterContent = s.Revision, s.Content
	}
	switch {
	case !d.DryRun:
		record.LiveRevision = ""
	case !s.DryRun:
		record.LiveRevision = s.Revision
	}
}

// handToAll is for a change that needs no turns. It keeps no more of a record than protection and dry runs need.
func (d *decider) handToAll() {
	d.Rollout.StartedAt, d.Rollout.FinishedAt = nil, nil
	for _, s := range d.seats {
		switch {
		case s.state == Held:
			continue
		case s.Version == s.wants:
		case IsPaused(d.Profile) || s.wants.Content == unknown:
			s.state = Waiting
			continue
		default:
			d.remember(s)
			s.Version, s.Health = s.wants, Unsettled
		}
		s.Record.Turn, s.Record.Since, s.Record.BrokenBefore = "", nil, false
		if !d.spec.Removal.Protected {
			s.Record.LastGoodRevision, s.Record.LastGoodClusterContent = "", ""
		}
	}
}

func (d *decider) noteStart() {
	idle := d.Rollout.StartedAt == nil || d.Rollout.FinishedAt != nil
	redirected := d.Running != d.Profile.GetStatus().RunningRevision
	if (idle || redirected) && slices.ContainsFunc(d.seats, func(s *seat) bool {
		return s.Version != s.wants && s.state != Held && !s.Paused && (!s.Silent || s.inFlight())
	}) {
		d.Rollout.StartedAt, d.Rollout.FinishedAt = d.now, nil
	}
}

func (d *decider) noteEnd() {
	for _, s := range d.seats {
		if left := d.dueAt(s).Sub(d.Now); s.inFlight() && left > 0 && (d.Recheck == 0 || left < d.Recheck) {
			d.Recheck = left
		}
	}
	unfinished := slices.ContainsFunc(d.seats, func(s *seat) bool { return s.state == Updating || s.state == Waiting })
	if !unfinished && d.Rollout.StartedAt != nil && d.Rollout.FinishedAt == nil {
		d.Rollout.FinishedAt = d.now
	}
}
