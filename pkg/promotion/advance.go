package promotion

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/selection"
)

// contentDelay is the least that content named per cluster stays in a stage. An edit reaches
// each stage's profile by itself, so a later one can notice it just before an earlier one does.
const contentDelay = 3 * time.Second

// Step is what a promotion does now.
type Step struct {
	// Profiles are those that should exist.
	Profiles []*configv1.ClusterProfile
	// Missing lists the stages that no change has reached yet.
	Missing []int
	// Spent lists the stages whose trigger's approved is to be taken back.
	Spent []int
	// Promoted says in words what goes on to a next stage with this step.
	Promoted []string

	// Status lacks its conditions, which follow from Ready.
	Status configv1.ClusterPromotionStatus
	Ready  metav1.Condition
	// Due is when to look again if nothing happens first, or zero.
	Due time.Time
}

// Advance takes a valid promotion and its profiles, by name. All that it remembers is
// in them and in the promotion's status, so it carries on after a restart of the hub.
func Advance(p *configv1.ClusterPromotion, existing map[string]*configv1.ClusterProfile, clusters []*fleet.Cluster, now time.Time) Step {
	a := &advance{promotion: p, existing: existing, clusters: clusters, now: now}
	a.Status = configv1.ClusterPromotionStatus{ObservedGeneration: p.Generation, LastPromotionTime: p.Status.LastPromotionTime}
	wanted := StageProfile(p, 0)
	for i := range p.Spec.Stages {
		wanted = a.stage(i, wanted)
	}
	a.conclude()
	return a.Step
}

type advance struct {
	Step
	promotion *configv1.ClusterPromotion
	existing  map[string]*configv1.ClusterProfile
	clusters  []*fleet.Cluster
	now       time.Time

	// settled has, for each stage, whether it is provisioned and healthy with nothing to pass on.
	settled []bool
}

// stage sees to one stage, whose profile is nil if no change has reached it, and returns the next stage's.
func (a *advance) stage(i int, wanted *configv1.ClusterProfile) (next *configv1.ClusterProfile) {
	p := a.promotion
	before, status := a.statusBefore(i), configv1.StageStatus{Name: p.Spec.Stages[i].Name}
	settled, last := false, i == len(p.Spec.Stages)-1
	defer func() { a.Status.Stages, a.settled = append(a.Status.Stages, status), append(a.settled, settled) }()
	if !last {
		next = a.unchanged(i + 1)
	}
	if wanted == nil {
		a.Missing, status.CurrentStatusDescription = append(a.Missing, i), "no change has reached it yet"
		return next
	}

	running := a.existing[wanted.Name]
	wanted.Spec.ClusterRefs = a.moving(i)
	selection.Keep(wanted, a.unreached(i))
	standing := standingOf(running, wanted)
	a.Profiles, status.ClusterProfile = append(a.Profiles, wanted), wanted.Name
	if status.Revision = revisionOf(wanted); i == 0 && running != nil {
		status.Revision = running.Status.Revision
	}
	status.LastUpdateReconciledTime = a.since(before.LastUpdateReconciledTime, before.Revision == status.Revision)
	status.Change, status.ApprovedChange = before.Change, before.ApprovedChange
	if standing.current && !last {
		status.Change = a.changeFor(i+1, status.Revision)
	}
	approved := !last && a.isApproved(i, standing, &status)

	switch {
	case last && standing.current && running.Status.Clusters.Matched == 0 && !standing.failed:
		settled, status.CurrentStatusDescription = true, "no cluster matches"
		return nil
	case standing.obstacle != "":
		if status.CurrentStatusDescription = standing.obstacle; standing.failed {
			status.FailureMessage = standing.obstacle
		}
		return next
	case running.Status.HeldContent != "":
		status.CurrentStatusDescription = "newer content is on trial in an earlier stage"
		return next
	}
	status.LastSuccessfulAppliedTime = a.since(before.LastSuccessfulAppliedTime, before.Change == status.Change || status.Change == "")
	if status.Change == "" {
		settled, status.CurrentStatusDescription = true, "provisioned and healthy"
		return next
	}
	if status.CurrentStatusDescription = a.obstacleToPromotion(i, running, approved, &status); status.CurrentStatusDescription != "" {
		return next
	}
	status.CurrentStatusDescription, status.AwaitingApproval = "promoting", ""
	a.Promoted = append(a.Promoted, fmt.Sprintf("change %s from stage %s to %s", status.Change, status.Name, p.Spec.Stages[i+1].Name))
	a.Status.LastPromotionTime = a.since(nil, false)
	return pinnedProfile(p, i+1, running, status.Change)
}

func (a *advance) statusBefore(i int) configv1.StageStatus {
	for _, status := range a.promotion.Status.Stages {
		if status.Name == a.promotion.Spec.Stages[i].Name {
			return status
		}
	}
	return configv1.StageStatus{}
}

// since keeps a time for as long as what it dates lasts.
func (a *advance) since(before *metav1.Time, lasts bool) *metav1.Time {
	if before != nil && lasts {
		return before
	}
	return new(metav1.NewTime(a.now).Rfc3339Copy())
}

// unchanged returns a later stage's profile with the revision that it has, or nil if there is none.
// One that was the first stage until now is held from here on.
func (a *advance) unchanged(i int) *configv1.ClusterProfile {
	existing := a.existing[profileName(a.promotion, i)]
	if existing == nil || existing.DeletionTimestamp != nil || revisionOf(existing) == "" {
		return nil
	}
	return pinnedProfile(a.promotion, i, existing, cmp.Or(existing.Annotations[capstanv1.PromotedAnnotation], revisionOf(existing)))
}

// changeFor names what a stage lacks: a revision, content of its own clusters that it holds back, or both.
func (a *advance) changeFor(i int, revision string) string {
	existing := a.existing[profileName(a.promotion, i)]
	switch {
	case existing == nil:
		return revision
	case existing.Status.HeldContent != "" && isObserved(existing):
		held := existing.Status.HeldContent
		return revision + "+" + held[:min(len(held), 8)]
	case revisionOf(existing) != revision:
		return revision
	default:
		return ""
	}
}

// isApproved ties the trigger's approved to the change that it finds, and takes it back once that has gone.
func (a *advance) isApproved(i int, standing standing, status *configv1.StageStatus) bool {
	trigger := a.promotion.Spec.Stages[i].Trigger
	if trigger == nil || trigger.Manual == nil {
		status.ApprovedChange = ""
		return true
	}
	switch manual := trigger.Manual; {
	case !manual.Approved || !ptr.Deref(manual.AutomaticReset, true):
		if status.ApprovedChange = ""; manual.Approved {
			return true
		}
	case !standing.current:
	case status.ApprovedChange == "" && status.Change != "":
		status.ApprovedChange = status.Change
	case status.ApprovedChange != status.Change, status.Change == "" && standing.obstacle == "":
		a.Spent = append(a.Spent, i)
	}
	if status.Change == "" {
		return false
	}

	token := status.Name + "/" + status.Change
	listed := strings.FieldsFunc(a.promotion.Annotations[configv1.ApproveAnnotation], func(r rune) bool { return r == ',' || r == ' ' || r == '\n' })
	if status.ApprovedChange == status.Change || slices.Contains(listed, token) {
		return true
	}
	if standing.current && !standing.failed {
		status.AwaitingApproval = token
	}
	return false
}

// obstacleToPromotion goes through a stage's trigger in order: delay, checks, then window or approval.
func (a *advance) obstacleToPromotion(i int, running *configv1.ClusterProfile, approved bool, status *configv1.StageStatus) string {
	stage := a.promotion.Spec.Stages[i]
	delay := ptr.Deref(trialOf(stage).Delay, metav1.Duration{}).Duration
	if status.Change != status.Revision {
		delay = max(delay, contentDelay)
	}
	// The stored time has lost its fraction of a second.
	if end := status.LastSuccessfulAppliedTime.Add(delay + time.Second); delay > 0 && a.now.Before(end) {
		a.lookAgainAt(end)
		return "provisioned and healthy, and on trial until " + end.UTC().Format(time.RFC3339)
	}

	if checks := checksProfile(a.promotion, i, running, status.Change); checks != nil {
		existing := a.existing[checks.Name]
		if existing != nil && existing.Annotations[checkedChangeAnnotation] != status.Change {
			return "removing the checks of an earlier change"
		}
		a.Profiles = append(a.Profiles, checks)
		if standing := standingOf(existing, checks); standing.obstacle != "" {
			if standing.failed {
				status.FailureMessage = "its checks: " + standing.obstacle
			}
			return "its checks: " + standing.obstacle
		}
	}

	if window, _ := windowOf(stage, a.now); !window.IsOpen() {
		a.lookAgainAt(window.Opens)
		return "waiting for the promotion window, which opens at " + window.Opens.UTC().Format(time.RFC3339)
	}
	switch next := a.existing[profileName(a.promotion, i+1)]; {
	case !approved:
		return "waiting for approval: capstanctl rollout approve " + a.promotion.Name
	case selection.IsFrozen(running):
		// A stage that has no profile yet cannot be paused itself.
		return "paused, so it promotes nothing"
	case next != nil && next.DeletionTimestamp != nil:
		return fmt.Sprintf("waiting for ClusterProfile %s to be withdrawn", next.Name)
	default:
		return ""
	}
}

func (a *advance) lookAgainAt(due time.Time) {
	if a.Due.IsZero() || due.Before(a.Due) {
		a.Due = due
	}
}

// conclude speaks of the first stage that has failed, or else of the first that is not settled.
func (a *advance) conclude() {
	stages := a.Status.Stages
	current, reason := slices.Index(a.settled, false), configv1.ProvisioningReason
	if current < 0 {
		a.Status.CurrentStageName = stages[len(stages)-1].Name
		a.Ready = metav1.Condition{Status: metav1.ConditionTrue, Reason: configv1.ProvisionedReason, Message: "every stage has the latest change"}
		return
	}
	a.Status.CurrentStageName = stages[current].Name
	if failed := slices.IndexFunc(stages, func(s configv1.StageStatus) bool { return s.FailureMessage != "" }); failed >= 0 {
		current, reason = failed, configv1.FailedReason
	}
	a.Ready = metav1.Condition{
		Status: metav1.ConditionFalse, Reason: reason, Message: fmt.Sprintf("stage %s: %s", stages[current].Name, stages[current].CurrentStatusDescription),
	}
}
