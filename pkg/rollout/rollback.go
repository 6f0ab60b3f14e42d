package rollout

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
)

// reviewRollback ends a rollback that has had its day, or begins one.
func (d *decider) reviewRollback() {
	if rollback := d.Rollout.Rollback; rollback != nil && d.isOver(rollback) {
		d.Rollout.Rollback, d.Rollout.StartedAt, d.Rollout.FinishedAt = nil, nil, nil
	}
	rolledBack := d.Rollout.Rollback != nil && d.Rollout.Rollback.To != d.Latest
	if d.spec.Rollout.Rollback == nil || rolledBack || d.Undone || d.DryRun || IsPaused(d.Profile) {
		return
	}

	var ofRevision, ofContent []*seat
	for _, s := range d.seats {
		if !d.hasFailed(s) {
			continue
		}
		if d.triesRevision(s) {
			ofRevision = append(ofRevision, s)
		}
		if d.triesContent(s) {
			ofContent = append(ofContent, s)
		}
	}
	switch budget := failureBudget(d.spec, len(d.seats)); {
	case len(ofRevision) > budget && d.Facts.Check(d.Rollout.LastGoodRevision) == nil:
		d.rollBack(d.Rollout.LastGoodRevision, ofRevision, func(*seat) bool { return true })
	case len(ofContent) > budget:
		d.rollBack(d.Latest, ofContent, func(s *seat) bool {
			waiting := s.Revision == d.Latest && s.Version != s.latest
			return waiting || slices.Contains(ofContent, s) || d.triesContent(s) && d.isOfThisRollout(s) || d.isRefused(s.latest.Content)
		})
	}
}

// isOver reports whether someone has asked for a retry, or an input has changed.
func (d *decider) isOver(rollback *configv1.Rollback) bool {
	switch {
	case d.Profile.GetAnnotations()[capstanv1.RetryAnnotation] == rollback.ID:
		return true
	case rollback.To == d.Latest:
		return !slices.ContainsFunc(d.seats, func(s *seat) bool { return s.latest.Content == unknown || d.isRefused(s.latest.Content) })
	default:
		return slices.ContainsFunc(d.seats, func(s *seat) bool {
			content := s.latest.Content
			return !s.Final && content != "" && content != unknown && !d.isRefused(content) && s.Joined.Before(rollback.Time.Time)
		})
	}
}

func (d *decider) isRefused(content string) bool {
	return d.Rollout.Rollback != nil && slices.Contains(d.Rollout.Rollback.ClusterContent, content)
}

// hasFailed reports whether the latest version counts as a failure on a cluster.
func (d *decider) hasFailed(s *seat) bool {
	switch {
	case s.Version != s.latest || s.Record.BrokenBefore || s.Record.Since == nil || s.SetAside || d.isRefused(s.Content):
		return false
	case s.Record.Turn == configv1.TurnUpdating:
		return s.Health == Broken || d.isOverdue(s)
	default:
		return d.hasRelapsed(s) || s.Record.Turn == configv1.TurnPassed && s.Health == Broken && d.Now.Before(s.Record.Since.Add(deadline(d.spec)))
	}
}

// hasRelapsed reports whether a cluster has broken after its turn, while others still take theirs.
func (d *decider) hasRelapsed(s *seat) bool {
	return s.Record.Turn == configv1.TurnPassed && s.Health == Broken && !s.SetAside && d.Rollout.FinishedAt == nil && d.isOfThisRollout(s)
}

func (d *decider) isOfThisRollout(s *seat) bool {
	return d.Rollout.StartedAt != nil && s.Record.Since != nil && !s.Record.Since.Before(d.Rollout.StartedAt)
}

// triesRevision reports whether a cluster's turn was part of the latest revision's trial.
// A cluster that joins or comes back later cannot send a settled fleet back.
func (d *decider) triesRevision(s *seat) bool {
	if lastGood := d.Rollout.LastGoodRevision; lastGood == "" || lastGood == d.Latest || s.Revision != d.Latest {
		return false
	}
	deployed := d.record().DeployedAt
	return deployed == nil || !s.Record.Since.After(deployed.Time) && d.Now.Before(deployed.Add(deadline(d.spec)))
}

// triesContent reports whether a cluster has the latest content, and had other content that was good under the same revision.
func (d *decider) triesContent(s *seat) bool {
	before := s.lastGood()
	return s.Version == s.latest && before.Revision == d.Latest && before.Content != "" && before.Content != s.Content
}

func (d *decider) rollBack(to string, failed []*seat, involved func(*seat) bool) {
	var contents []string
	for _, s := range d.seats {
		if involved(s) {
			contents = append(contents, s.latest.Content)
		}
	}
	first, trouble := failed[0], failed[0].Trouble
	if first.Health != Broken {
		trouble = fmt.Sprintf("it was not provisioned and healthy within %s: %s", deadline(d.spec), trouble)
	}
	d.Rollout.Rollback = &configv1.Rollback{
		ID: shortID([]any{d.Profile.GetUID(), d.Latest, d.now}), Revision: d.Latest, To: to, ClusterContent: distinct(contents),
		Cause: plan.Clip(fmt.Sprintf("%s failed, and the budget is %d; on %s, %s",
			Clusters(len(failed)), failureBudget(d.spec, len(d.seats)), first.ID, trouble), plan.MaxMessage),
		Time: metav1.NewTime(d.Now).Rfc3339Copy(),
	}
	d.Rollout.StartedAt, d.Rollout.FinishedAt = nil, nil
}

// dueAt returns when a cluster's turn must have ended, or zero if it has no deadline now.
func (d *decider) dueAt(s *seat) time.Time {
	if d.spec.Rollout.Rollback == nil || s.Record.Since == nil || s.Record.Turn == configv1.TurnPassed || s.Health == Good || s.Paused {
		return time.Time{}
	}
	return slices.MaxFunc([]time.Time{s.Record.Since.Time, d.Started}, time.Time.Compare).Add(deadline(d.spec))
}

func (d *decider) isOverdue(s *seat) bool {
	due := d.dueAt(s)
	return !due.IsZero() && !d.Now.Before(due)
}

// Clusters returns a count of clusters in words.
func Clusters[N int | int32](count N) string {
	if count == 1 {
		return "1 cluster"
	}
	return fmt.Sprintf("%d clusters", count)
}
