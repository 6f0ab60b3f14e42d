package profile

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/sight"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/render"
	"capstan.dev/capstan/pkg/rollout"
	"capstan.dev/capstan/pkg/validation"
)

// observation is all that a profile's summaries and status are derived from.
type observation struct {
	roster
	problem *validation.Problem

	// badPrerequisites and badSets stop nothing by themselves.
	badPrerequisites, badSets error

	// latest is nil while there is no revision for the present spec, and then there is no decision.
	latest   *frozen
	fetching bool
	err      error

	decision rollout.Decision
	// spec is that of the running revision, with the profile's present reach.
	spec configv1.ProfileSpec

	// outages are of sources whose last content is in use. They are not all known while polling.
	outages []string
	polling bool

	withdrawal withdrawal
}

// Stalls returns the test of whether a profile must change nothing, for selection.Rules.
func Stalls(requireIdentity bool) func(configv1.AnyProfile) bool {
	return func(profile configv1.AnyProfile) bool { return problemOf(profile, requireIdentity) != nil }
}

func problemOf(profile configv1.AnyProfile, requireIdentity bool) *validation.Problem {
	if problem := validation.Check(profile); problem != nil || profile.GetNamespace() == "" {
		return problem
	}
	switch {
	case requireIdentity && profile.GetLabels()[configv1.ServiceAccountNameLabel] == "":
		return invalid(fmt.Errorf("%w, with the label %s", errNoIdentity, configv1.ServiceAccountNameLabel))
	case rollout.IsPinned(profile):
		return invalid(fmt.Errorf("%w is for ClusterProfiles only", errBadPin))
	default:
		return nil
	}
}

func invalid(err error) *validation.Problem {
	return &validation.Problem{Reason: configv1.InvalidSpecReason, Message: err.Error()}
}

func (r *Reconciler) observe(ctx context.Context, mem *memory, profile configv1.AnyProfile, summaries []*configv1.ClusterSummary) *observation {
	clusters, catalog := r.Clusters.List(profile.GetNamespace()), r.Profiles.Catalog(profile.GetNamespace())
	seen := &observation{roster: newRoster(fleet.ProfileIDOf(profile), clusters, summaries, catalog.Judging(profile))}
	if profile.GetDeletionTimestamp() == nil {
		seen.badPrerequisites, seen.badSets = catalog.CheckPrerequisites(profile), catalog.CheckSets(profile)
		if seen.problem = problemOf(profile, r.RequireIdentity); seen.problem != nil {
			return seen
		}
		switch latest, err := r.freeze(ctx, mem, profile); {
		case errors.Is(err, errBadPin):
			seen.problem = invalid(err)
			return seen
		case errors.Is(err, render.ErrPending):
			seen.fetching = true
		case err != nil:
			seen.err = err
		default:
			if err := r.decide(ctx, mem, profile, latest, seen); err != nil {
				seen.err = err
			}
		}
	}

	for i, leaver := range seen.leavers {
		if leaver.summary.DeletionTimestamp == nil {
			seen.leavers[i].neededBy = dependantOf(leaver.summary, r.Summaries.DependantsIn(leaver.cluster.ID))
		}
	}
	seen.withdrawal = planWithdrawal(profile, seen, &mem.lastDeparture, time.Now())
	if len(seen.withdrawal.changes) > 0 && r.mayMisjudge(seen.leavers) {
		seen.withdrawal.changes, seen.withdrawal.recheck = nil, sight.CatchUp
	}
	return seen
}

// mayMisjudge reports whether the hub may have missed what would keep these clusters. Their
// add-ons would outlast a wrong withdrawal, but not what only a summary knows, such as a OneTime revision.
func (r *Reconciler) mayMisjudge(leavers []leaver) bool {
	kinds := sets.New(sight.SelectingKinds...)
	for _, l := range leavers {
		kinds.Insert(l.cluster.ID.Reference().Kind)
	}
	return r.Sight.Behind(kinds.UnsortedList()...) != ""
}

// decide adds the rollout's next step to an observation.
func (r *Reconciler) decide(ctx context.Context, mem *memory, profile configv1.AnyProfile, latest *frozen, seen *observation) error {
	changes, err := r.changesOf(ctx, profile, latest)
	if err != nil {
		return err
	}
	mode := latest.revision.Spec.SyncMode
	answers := &facts{
		Reconciler: r, ctx: ctx, mem: mem, profile: profile,
		roster: seen.roster, needNoContent: sets.New[string](), asked: sets.New[readingKey](),
	}
	input := rollout.Input{
		Profile: profile, Latest: latest.id, Changes: changes, DryRun: mode == configv1.SyncModeDryRun,
		Members: make([]rollout.Member, 0, len(seen.members)), Facts: answers, Started: r.AtWorkSince(), Now: time.Now(),
	}
	for _, m := range seen.members {
		input.Members = append(input.Members, m.standing(profile, mode))
	}
	decision := rollout.Decide(input)
	if answers.doubt != nil {
		return answers.doubt
	}
	mem.contents.retain(answers.asked)
	mem.outlines.retain(answers.asked)

	running := latest.revision
	if decision.Running != latest.id {
		if running, err = r.earlier(ctx, decision.Running); err != nil {
			return err
		}
	}
	seen.latest, seen.decision, seen.spec, seen.err = latest, decision, running.Spec.WithReachOf(profile.GetSpec()), answers.err
	seen.outages, seen.polling = mem.outages(profile)
	return nil
}

func (m *memory) outages(profile configv1.AnyProfile) (messages []string, polling bool) {
	distinct := sets.New[string]()
	note := func(messages []string, settled bool) {
		distinct.Insert(messages...)
		polling = polling || !settled
	}
	if !rollout.IsPinned(profile) {
		note(m.frozen.revision.Outages())
	}
	for _, reading := range m.contents {
		if reading.value.content != nil {
			note(reading.value.content.Outages())
		}
	}
	return sets.List(distinct), polling
}
