package profile

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/rollout"
	"capstan.dev/capstan/pkg/selection"
)

// A change that brings a cluster a profile, or takes one away, is served ahead of all else, unless many come at once.
const (
	relabellingsPerSecond = 5
	relabellingBurst      = 100
)

// Progress is kept from interrupting the writing of a decision for writingTime, and good news for longer while much is left to write.
const (
	writingTime  = 2 * time.Second
	goodNewsTime = time.Minute
)

type queue = workqueue.TypedRateLimitingInterface[fleet.ProfileID]

// SetupWithManager adds the controller.
func (r *Reconciler) SetupWithManager(mgr manager.Manager) error {
	r.memories = map[fleet.ProfileID]*memory{}
	r.writer, r.relabelling = newWriter(r.write, r.inputChanged.Wake), rate.NewLimiter(relabellingsPerSecond, relabellingBurst)
	r.counting, r.editing = newCountBudget(), newEditBudget()
	if err := mgr.Add(r.writer); err != nil {
		return err
	}
	edited := reconciling.Enqueue(func(_ context.Context, profile client.Object) []fleet.ProfileID {
		return append(itself(profile), r.relatives(profile)...)
	})
	standingChanged := builder.WithPredicates(reconciling.StandingChanged())
	return reconciling.NewController[fleet.ProfileID](mgr, "profile", 8).
		WatchesRawSource(&r.inputChanged).
		Watches(&configv1.ClusterProfile{}, edited, standingChanged).
		Watches(&configv1.Profile{}, edited, standingChanged).
		Watches(&configv1.ClusterProfile{}, r.asProgress(itself)).
		Watches(&configv1.Profile{}, r.asProgress(itself)).
		Watches(&libv1.ClusterSet{}, reconciling.Enqueue(r.followers)).
		Watches(&libv1.Set{}, reconciling.Enqueue(r.followers)).
		Watches(&configv1.ClusterSummary{}, reconciling.Handle(r.summaryChanged)).
		Watches(&configv1.ClusterSummary{}, r.asProgress(func(summary client.Object) []fleet.ProfileID {
			return prerequisitesOf(summary.(*configv1.ClusterSummary))
		}), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WatchesRawSource(source.TypedFunc[fleet.ProfileID](func(_ context.Context, q queue) error {
			r.Clusters.OnChange(func(before, after *fleet.Cluster) { r.clusterChanged(q, before, after) })
			return nil
		})).
		Complete(reconciling.Quiet(r))
}

// asProgress is a handler for the events that come by the thousand.
func (r *Reconciler) asProgress(profiles func(client.Object) []fleet.ProfileID) handler.TypedEventHandler[client.Object, fleet.ProfileID] {
	return reconciling.Handle(func(_ context.Context, object client.Object, q queue) {
		for _, id := range profiles(object) {
			r.addBy(&r.progress, q, id)
		}
	})
}

func (r *Reconciler) summaryChanged(_ context.Context, object client.Object, q queue) {
	summary := object.(*configv1.ClusterSummary)
	id, cluster, _ := fleet.PairOf(summary)
	if isObserved(summary) {
		r.writer.landed(lane{id, cluster})
	}
	switch {
	case id.Name == "":
	case r.writer.unwritten(id) > minBacklog*3/4 && !isInTrouble(summary):
		reconciling.AddLater(q, goodNewsTime, id)
	default:
		r.addBy(&r.progress, q, id)
	}
}

func isInTrouble(summary *configv1.ClusterSummary) bool {
	conditions := summary.Status.Conditions
	return fleet.Condition(conditions, configv1.ReadyCondition).Reason == configv1.FailedReason ||
		fleet.Condition(conditions, configv1.HealthyCondition).Reason == configv1.UnhealthyReason
}

func (r *Reconciler) addBy(s *schedule, q queue, id fleet.ProfileID) {
	delay := s.book(id, time.Now(), func() int {
		if profile := r.Profiles.Get(id); profile != nil {
			return clustersOf(profile)
		}
		return 0
	})
	if r.writer.unwritten(id) > 0 {
		delay = max(delay, writingTime)
	}
	reconciling.AddLater(q, delay, id)
}

// clustersOf returns how many clusters a profile's reconcile looks at.
func clustersOf(profile configv1.AnyProfile) int {
	counts := profile.GetStatus().Clusters
	return int(counts.Matched + counts.Removing + counts.Held)
}

func itself(profile client.Object) []fleet.ProfileID {
	return []fleet.ProfileID{fleet.ProfileIDOf(profile)}
}

// relatives returns a profile's prerequisites, which follow its clusters, and its dependants, which report on it.
func (r *Reconciler) relatives(profile client.Object) []fleet.ProfileID {
	catalog := r.Profiles.Catalog(profile.GetNamespace())
	return append(catalog.Prerequisites(profile.(configv1.AnyProfile)), catalog.Dependants(fleet.ProfileIDOf(profile))...)
}

// followers returns the profiles that name a set, and their prerequisites.
func (r *Reconciler) followers(_ context.Context, set client.Object) (ids []fleet.ProfileID) {
	catalog := r.Profiles.Catalog(set.GetNamespace())
	for _, profile := range catalog.Profiles() {
		if profile.GetNamespace() == set.GetNamespace() && slices.Contains(profile.GetSpec().SetRefs, set.GetName()) {
			ids = append(append(ids, fleet.ProfileIDOf(profile)), catalog.Prerequisites(profile)...)
		}
	}
	return ids
}

// clusterChanged looks at a cluster as it was and as it is, and so follows labels both ways. Either may be nil.
func (r *Reconciler) clusterChanged(q queue, before, after *fleet.Cluster) {
	cluster := cmp.Or(after, before)
	if cluster == nil {
		return
	}
	catalog := r.Profiles.Catalog(cluster.ID.Namespace)
	for _, profile := range catalog.Profiles() {
		id, judge := fleet.ProfileIDOf(profile), catalog.Judging(profile)
		isFor := func(cluster *fleet.Cluster) bool {
			return cluster != nil && (judge(cluster, nil) != selection.Unwanted || selection.Keeps(profile, cluster))
		}
		switch was, is := isFor(before), isFor(after); {
		case was != is && r.relabelling.Allow():
			// A removal waits for all of the cluster's other profiles, and a dependant for some.
			if was || len(profile.GetSpec().DependsOn) > 0 {
				r.writer.expedite(everyProfile, cluster.ID)
			}
			r.writer.expedite(id, cluster.ID)
			// A turn is written after the rest of its profile's changes, so holding those would not help it.
			if is && judge(after, nil) == selection.Wanted && !rollout.HoldsBack(profile) {
				r.writer.giveWay(lane{id, cluster.ID})
			}
			reconciling.AddFirst(q, id)
		// It would look at all of its clusters to find nothing new.
		case standsTheSame(before, after) && judge(before, nil) == selection.Wanted && judge(after, nil) == selection.Wanted && r.goesByStandingAlone(id):
		// One that holds a withdrawal has clusters that it does not want.
		case was || is || profile.GetStatus().Clusters.Held > 0:
			r.addBy(&r.surroundings, q, id)
		}
	}
}
