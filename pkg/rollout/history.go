package rollout

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
)

const (
	maxItems      = 20
	maxItemLength = 200
)

// record returns the last entry of the history.
func (d *decider) record() *configv1.RevisionRecord { return &d.History[len(d.History)-1] }

// recordRevision makes the latest revision the last entry of the history.
func (d *decider) recordRevision() {
	if len(d.History) == 0 || d.record().Revision != d.Latest {
		next := configv1.RevisionRecord{Number: 1, Revision: d.Latest, Time: metav1.NewTime(d.Now).Rfc3339Copy(), Changes: capped(d.Changes)}
		if len(d.History) > 0 {
			next.Number = d.record().Number + 1
			d.supersede()
		}
		d.History = append(slices.DeleteFunc(d.History, func(record configv1.RevisionRecord) bool { return record.Revision == d.Latest }), next)
		d.Rollout.Rollback, d.Rollout.StartedAt, d.Rollout.FinishedAt = nil, nil, nil
	}
	d.History = d.History[max(0, len(d.History)-historyLimit(d.spec)):]
}

// supersede closes the last entry, and settles where a rollback of the next would lead.
func (d *decider) supersede() {
	record := d.record()
	if record.Outcome == configv1.RevisionProgressing {
		record.Outcome = configv1.RevisionSuperseded
		if d.isDeployed(record.Revision) {
			record.Outcome, record.DeployedAt = configv1.RevisionDeployed, d.now
		}
	}
	switch record.Outcome {
	case configv1.RevisionDeployed:
		d.Rollout.LastGoodRevision = record.Revision
	case configv1.RevisionUndone:
		d.Rollout.LastGoodRevision = d.Profile.GetStatus().RunningRevision
	case configv1.RevisionSuperseded:
		// Otherwise one cluster that is always broken would have a rollback lead to something that the fleet left long ago.
		if count := d.census(record.Revision); count.elsewhere == 0 && count.good > count.failed+count.unsettled {
			d.Rollout.LastGoodRevision = record.Revision
		}
	default:
	}
}

// census counts the clusters that have a say in whether a revision is good.
type census struct{ good, failed, unsettled, elsewhere int }

func (d *decider) census(revision string) (count census) {
	for _, s := range d.seats {
		switch {
		case s.Revision == revision && (s.Health == Good || s.Health != Broken && s.Record.Turn == configv1.TurnPassed):
			count.good++
		case s.Final && s.Revision != revision || (s.Silent || s.Paused) && !s.inFlight():
		case s.Revision != revision:
			count.elsewhere++
		case s.Record.BrokenBefore:
		case s.Health == Broken || d.isOverdue(s):
			count.failed++
		default:
			count.unsettled++
		}
	}
	return count
}

func (d *decider) isDeployed(revision string) bool {
	count := d.census(revision)
	return count.good > 0 && count.elsewhere+count.unsettled == 0 && count.failed <= failureBudget(d.spec, len(d.seats))
}

func (d *decider) recordOutcome() {
	record := d.record()
	switch {
	case d.DryRun:
		record.Outcome = configv1.RevisionDryRun
	case d.Undone:
		record.Outcome, record.DeployedAt = configv1.RevisionUndone, nil
	case d.Running != d.Latest:
		record.Outcome, record.DeployedAt = configv1.RevisionRolledBack, nil
	case record.DeployedAt != nil:
		record.Outcome = configv1.RevisionDeployed
	case d.isDeployed(d.Latest):
		record.Outcome, record.DeployedAt = configv1.RevisionDeployed, d.now
	default:
		record.Outcome = configv1.RevisionProgressing
	}
}

// settledRevision is the newest that is known to be good.
func (d *decider) settledRevision() string {
	if d.record().DeployedAt != nil && d.Running == d.Latest {
		return d.Latest
	}
	return d.Rollout.LastGoodRevision
}

func (d *decider) readUndo() {
	earlier := undoOf(d.Profile, *d.record())
	if earlier == "" {
		return
	}
	known := earlier == d.Profile.GetStatus().RunningRevision || slices.ContainsFunc(d.History, func(record configv1.RevisionRecord) bool {
		return record.Revision == earlier && record.Outcome != configv1.RevisionDryRun
	})
	switch {
	case d.DryRun:
		d.Ignored = "a dry run cannot be undone"
	case !known:
		d.Ignored = fmt.Sprintf("the history has no revision %q to return to", plan.Clip(earlier, maxItemLength))
	default:
		if err := d.Facts.Check(earlier); err != nil {
			d.Ignored = err.Error()
			return
		}
		d.Running, d.Undone = earlier, true
	}
}

// capped keeps a list small enough for status.
func capped(items []string) (kept []string) {
	for _, item := range items[:min(len(items), maxItems)] {
		kept = append(kept, plan.Clip(item, maxItemLength))
	}
	if more := len(items) - len(kept); more > 0 {
		kept = append(kept, fmt.Sprintf("and %d more", more))
	}
	return kept
}
