package delivery

import (
	"context"
	"slices"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/directory"
	"capstan.dev/capstan/controllers/hub/inputs"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/render"
	"capstan.dev/capstan/pkg/selection"
)

// SetupWithManager adds the controller.
func (r *Reconciler) SetupWithManager(mgr manager.Manager) error {
	r.Revisions.OnPublish(func(profile fleet.ProfileID) {
		ids := r.unsettledBy(profile)
		r.Office.staged.WakeLater(editDelay(len(ids)), ids...)
	})
	specChanged := predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{})
	isStatus := predicate.NewPredicateFuncs(func(report client.Object) bool { return report.GetName() != mailbox.HoldingsName })
	isPlan := predicate.NewPredicateFuncs(func(secret client.Object) bool { return secret.GetName() == mailbox.PlanName })
	isPlan.DeleteFunc = func(e event.DeleteEvent) bool {
		return e.Object.GetName() == mailbox.PlanName && r.Office.doubt(e.Object.GetNamespace())
	}

	controller := reconciling.NewController[fleet.ClusterID](mgr, "delivery", 8).
		WatchesRawSource(&r.Office.staged).
		WatchesRawSource(directory.Source(r.Clusters, directory.Itself)).
		Watches(&configv1.ClusterSummary{}, reconciling.Enqueue(func(_ context.Context, summary client.Object) []fleet.ClusterID {
			_, cluster, _ := fleet.PairOf(summary.(*configv1.ClusterSummary))
			return []fleet.ClusterID{cluster}
		}), builder.WithPredicates(specChanged)).
		Watches(&capstanv1.Report{}, reconciling.Enqueue(r.Clusters.InMailbox), builder.WithPredicates(isStatus)).
		Watches(inputs.Metadata(render.SecretKind), reconciling.Enqueue(r.Clusters.InMailbox), builder.WithPredicates(isPlan))
	for _, kind := range []client.Object{&configv1.ClusterProfile{}, &configv1.Profile{}} {
		watchProfiles(controller, kind, reconciling.TermsChanged(), r.mentioning)
		watchProfiles(controller, kind, reconciling.StandingChanged(), r.unsettledBy)
	}
	return controller.Complete(reconciling.Quiet(r))
}

// watchProfiles wakes some clusters for some of a profile's events: after editDelay for an edit, and otherwise at once.
func watchProfiles(controller *builder.TypedBuilder[fleet.ClusterID], kind client.Object, events predicate.Predicate, clusters func(fleet.ProfileID) []fleet.ClusterID) {
	atOnce := reconciling.Enqueue(func(_ context.Context, profile client.Object) []fleet.ClusterID {
		return clusters(fleet.ProfileIDOf(profile))
	})
	later := reconciling.Handle(func(_ context.Context, profile client.Object, queue workqueue.TypedRateLimitingInterface[fleet.ClusterID]) {
		ids := clusters(fleet.ProfileIDOf(profile))
		reconciling.AddLater(queue, editDelay(len(ids)), ids...)
	})
	controller.Watches(kind, later, builder.WithPredicates(predicate.GenerationChangedPredicate{}, events)).
		Watches(kind, atOnce, builder.WithPredicates(isMarked(events)))
}

// editDelay has profiles that are edited together looked at together. What an edit deploys does not wait for it, since a render wakes its cluster.
func editDelay(clusters int) time.Duration {
	return planInterval + time.Duration(clusters)*time.Millisecond
}

// isMarked narrows a profile's events to those that come without a new spec, and a pause even with one.
func isMarked(events predicate.Predicate) predicate.Predicate {
	withoutSpec := predicate.And(events, predicate.Not[client.Object](predicate.GenerationChangedPredicate{}))
	isSuspended := predicate.NewPredicateFuncs(func(profile client.Object) bool { return selection.IsSuspended(profile.(configv1.AnyProfile), nil) })
	return predicate.Or(withoutSpec, predicate.And(events, isSuspended))
}

// mentioning lists the clusters whose Plan has an entry or a withdrawal for a profile.
func (r *Reconciler) mentioning(profile fleet.ProfileID) []fleet.ClusterID {
	name := profile.InPlan()
	return r.Office.where(func(b *Box) bool { return b.published.Entry(name) != nil || b.published.Withdrawal(name) != nil })
}

// unsettledBy lists the clusters on whose Plans any news of a profile can bear, and not only a change of its terms.
func (r *Reconciler) unsettledBy(profile fleet.ProfileID) []fleet.ClusterID {
	name := profile.InPlan()
	ids := r.Office.where(func(b *Box) bool { return slices.Contains(b.provisional, name) })
	for _, summary := range r.Summaries.OfProfile(profile) {
		if summary.DeletionTimestamp != nil {
			_, cluster, _ := fleet.PairOf(summary)
			ids = append(ids, cluster)
		}
	}
	return ids
}

// provisionalIn lists the profiles of which a Plan says something that can change with no new render.
func provisionalIn(p *plan.Plan) (profiles []plan.Profile) {
	for i := range p.Entries {
		if e := &p.Entries[i]; e.Pending || e.Leaving || e.Revision == "" || len(e.Upcoming)+len(e.Reserved) > 0 {
			profiles = append(profiles, e.Profile)
		}
	}
	for i := range p.Withdrawals {
		profiles = append(profiles, p.Withdrawals[i].Profile)
	}
	return profiles
}
