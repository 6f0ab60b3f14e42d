package preview

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/rollout"
	"capstan.dev/capstan/pkg/selection"
)

const confirmation = `until "capstanctl confirm removal"`

// governing returns the profile whose settings rule over the edits: as it would be, or as it is while being deleted.
func (p *planner) governing(id fleet.ProfileID) configv1.AnyProfile {
	if profile := p.after.profiles[id]; profile != nil {
		return profile.AnyProfile
	}
	deleted := p.before.profiles[id].DeepCopyObject().(configv1.AnyProfile)
	deleted.SetDeletionTimestamp(new(metav1.Now()))
	return deleted
}

// hold says, of each of a profile's outcomes, what would keep it from happening at once.
func (p *planner) hold(id fleet.ProfileID, outcomes map[fleet.ClusterID]Outcome) {
	if len(outcomes) == 0 {
		return
	}
	profile := p.governing(id)
	leaving, staying := 0, p.after.count(id)
	for _, outcome := range outcomes {
		if outcome.Effect == EffectLoss {
			leaving++
		}
	}
	brake := rollout.WouldHold(profile, leaving, leaving+staying)

	for cluster, outcome := range outcomes {
		loss, dependants := outcome.Effect == EffectLoss, []string(nil)
		if loss {
			dependants = p.dependantsOn(cluster, id)
		}
		switch {
		case loss && brake == configv1.HeldByBrake:
			outcome.Held = fmt.Sprintf("by the brake, %s: %d of %d clusters would lose the profile", confirmation, leaving, leaving+staying)
		case loss && brake != "":
			outcome.Held = "the profile is protected, " + confirmation
		case selection.IsFrozen(profile):
			outcome.Held = "the profile is paused"
		case p.after.clusters[cluster].Paused != "":
			outcome.Held = "the cluster is paused: " + p.after.clusters[cluster].Paused
		case p.after.clusters[cluster].Problem != nil:
			outcome.Held = "the cluster has a problem: " + p.after.clusters[cluster].Problem.Message
		case profile.GetSpec().SyncMode == configv1.SyncModeDryRun && !loss:
			outcome.Held = "syncMode is DryRun, so agents would only report this"
		case len(dependants) > 0:
			outcome.Held = "until the cluster has lost what depends on it: " + some(dependants)
		case profile.GetSpec().Removal.Protected && outcome.drops && !loss:
			outcome.Held = "the profile is protected, and the change drops a part of it, " + confirmation
		}
		outcomes[cluster] = outcome
	}
}

// dependantsOn names the profiles that would stay on a cluster and need a given one.
func (p *planner) dependantsOn(cluster fleet.ClusterID, id fleet.ProfileID) (names []string) {
	for _, dependant := range p.after.catalog.Dependants(id) {
		if p.after.has(dependant, cluster) && !p.after.profiles[dependant].isDryRun() {
			names = append(names, dependant.String())
		}
	}
	return names
}

func (w *world) count(id fleet.ProfileID) (clusters int) {
	for cluster := range w.clusters {
		if w.has(id, cluster) {
			clusters++
		}
	}
	return clusters
}

// notesOn says how a profile's change would travel, and what its plan rests on.
func (p *planner) notesOn(ctx context.Context, id fleet.ProfileID, outcomes map[fleet.ClusterID]Outcome) (notes []string) {
	before, after := p.before.profiles[id], p.after.profiles[id]
	note := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	edited, arriving := p.isEdited(keyOfProfile(id)), 0
	for _, outcome := range outcomes {
		if outcome.Effect != EffectLoss {
			arriving++
		}
	}
	if after != nil {
		clusters, promotion := p.after.count(id), after.GetLabels()[configv1.PromotionLabel]
		slots := rollout.Slots(after.GetSpec(), clusters)
		note(edited && rollout.IsPaused(after.AnyProfile), "it is paused, so it reaches no new cluster")
		note(edited && clusters == 0 && after.stalled == nil && !rollout.IsPaused(after.AnyProfile), "it selects no cluster")
		note(edited && p.isOneTime(id), "syncMode is OneTime, so the clusters that have it keep what they have")
		note(slots > 0 && arriving > slots, "by maxUpdate, its clusters take the change %d at a time", slots)
		note(promotion != "" && arriving > 0, "it is a stage of ClusterPromotion %s, and is shown as it would be once the change has reached it", promotion)

		if p.touchedProfiles.Has(id) && clusters > 0 && after.stalled == nil {
			if revision, err := p.after.revision(ctx, id); err == nil {
				outages, _ := revision.Outages()
				for _, outage := range outages {
					note(true, "the hub's copy stands in for a source that cannot be fetched from here: %s", outage)
				}
			}
		}
	}
	if before == nil || len(outcomes) == 0 && !edited {
		return notes
	}

	status, guessed := before.GetStatus(), p.running(ctx, id) == nil
	_, pinned := before.GetAnnotations()[capstanv1.PinnedRevisionAnnotation]
	takenBack := status.RunningRevision != "" && status.RunningRevision != status.Revision
	ready := meta.FindStatusCondition(status.Conditions, configv1.ReadyCondition)
	switch {
	case status.Clusters.Matched == 0 || before.isDryRun():
	case guessed && (pinned || takenBack || before.stalled != nil || rollout.IsPaused(before.AnyProfile)):
		note(true, "its clusters may run an earlier revision, which you may not read, so it is compared with its spec on the hub")
	case len(outcomes) > 0 && ready != nil && ready.Status != metav1.ConditionTrue:
		note(true, "it is not ready on the hub (%s), so some clusters may not run what it is compared with", ready.Reason)
	}
	if unresolved := ranges(before.GetSpec()); guessed && after != nil {
		note(len(unresolved) > 0, "you may not read the hub's revision, so clusters are taken to run the latest of %s", some(unresolved))
	}
	return notes
}

// isOneTime reports whether the clusters that have a profile would take nothing new of it.
func (p *planner) isOneTime(id fleet.ProfileID) bool {
	before, after := p.before.profiles[id], p.after.profiles[id]
	return before != nil && after != nil && before.GetSpec().SyncMode == configv1.SyncModeOneTime && after.GetSpec().SyncMode == configv1.SyncModeOneTime
}
