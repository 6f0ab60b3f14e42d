// Package profile freezes each ClusterProfile and Profile into revisions, rolls those out to summaries, and rolls their status up.
package profile

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/directory"
	"capstan.dev/capstan/controllers/hub/inputs"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/controllers/hub/revisions"
	"capstan.dev/capstan/controllers/hub/sight"
	"capstan.dev/capstan/controllers/hub/wire"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/render"
)

// +kubebuilder:rbac:groups=config.projectsveltos.io,resources=clusterprofiles;profiles,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=config.projectsveltos.io,resources=clusterprofiles/status;profiles/status,verbs=update
// +kubebuilder:rbac:groups=config.projectsveltos.io,resources=clustersummaries,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=lib.projectsveltos.io,resources=clustersets;sets,verbs=get;list;watch

// Reconciler reconciles both kinds of profile.
type Reconciler struct {
	Client    client.Client
	APIReader client.Reader
	Wire      *wire.Writer
	Clusters  *directory.Directory
	Profiles  *reconciling.Profiles
	Summaries *reconciling.Summaries
	Recorder  events.EventRecorder
	Revisions *revisions.Library
	Inputs    *inputs.Live
	Sight     *sight.Sight

	// Features tell what a change would uninstall from a protected profile.
	Features []render.Feature

	// RequireIdentity stalls every Profile that names no ServiceAccount.
	RequireIdentity bool

	// AtWorkSince returns since when the hub has worked without a break. No cluster is late for the time before that.
	AtWorkSince func() time.Time

	inputChanged reconciling.Trigger[fleet.ProfileID]
	writer       *writer

	// progress is for the events of summaries, and surroundings for those of clusters, so that neither holds the other up.
	progress, surroundings schedule
	// relabelling limits how many profiles are reconciled ahead of all else for a change to a cluster.
	relabelling *rate.Limiter
	// counting limits all profiles' writes of status in which only the counts have moved, and editing those that take an edit up.
	counting, editing *rate.Limiter

	mu       sync.Mutex
	memories map[fleet.ProfileID]*memory
}

// Reconcile implements reconcile.TypedReconciler.
func (r *Reconciler) Reconcile(ctx context.Context, id fleet.ProfileID) (reconcile.Result, error) {
	cached := r.Profiles.Get(id)
	written := r.writer.stop(id)
	if cached == nil {
		return reconcile.Result{}, r.clearAway(id)
	}
	profile := cached.DeepCopyObject().(configv1.AnyProfile)
	mem := r.memoryOf(profile)
	mem.byStandingAlone.Store(false)
	mem.summaryWrites = append(mem.summaryWrites, written...)
	if r.writer.mustGiveWay(profile) {
		return reconcile.Result{RequeueAfter: giveWayFor / 4}, nil
	}
	if lag, err := r.cacheLag(ctx, mem, profile); lag > 0 || err != nil {
		return reconcile.Result{RequeueAfter: lag}, err
	}

	summaries, deleting := r.Summaries.OfProfile(id), profile.GetDeletionTimestamp() != nil
	if deleting && len(summaries) == 0 {
		return reconcile.Result{}, r.finish(ctx, mem, profile)
	}
	if !deleting {
		if err := r.setFinalizer(ctx, mem, profile, controllerutil.AddFinalizer); err != nil {
			return reconcile.Result{}, err
		}
	}
	seen := r.observe(ctx, mem, profile, summaries)
	result, err := r.act(ctx, mem, profile, seen)
	mem.byStandingAlone.Store(err == nil && seen.latest != nil && len(mem.contents)+len(mem.outlines) == 0 && profile.GetSpec().Rollout.OrderBy == "")
	return reconciling.InTurn(result), err
}

// clearAway is for a profile that is gone. If it leaves summaries, its finalizer was taken off, and deleting them orders nothing.
func (r *Reconciler) clearAway(id fleet.ProfileID) error {
	r.forget(id)
	return r.writer.submit(id, deletions(newRoster(id, nil, r.Summaries.OfProfile(id), nil).strays))
}

// act writes a decision before anything that follows from it, so that a crash in between loses neither.
func (r *Reconciler) act(ctx context.Context, mem *memory, profile configv1.AnyProfile, seen *observation) (reconcile.Result, error) {
	if profile.GetStatus().ObservedGeneration != profile.GetGeneration() {
		r.writer.forgive(fleet.ProfileIDOf(profile))
	}
	changes, status := fanOut(profile, seen), rollUp(profile, seen)
	if isLarge(&status) && takesUpEdit(profile, status) && !r.writer.hasLane(fleet.ProfileIDOf(profile)) {
		// Its backlog stays stopped, so the revision before goes to no more clusters meanwhile.
		if wait := mem.edit.wait(r.editing, len(status.MatchingClusters), time.Now()); wait > 0 {
			return reconcile.Result{RequeueAfter: wait}, nil
		}
	}
	if decisionsMoved(*profile.GetStatus(), status) {
		if err := r.writeStatus(ctx, mem, profile, status); err != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
	}
	if seen.latest != nil {
		r.Revisions.Publish(profile, revisions.Standing{
			Latest: status.Revision, Running: status.RunningRevision, InUse: status.Rollout.RevisionsInUse,
			ClusterContent: mem.contentIDs(), Sources: seen.latest.reader,
		})
	}
	if err := r.writer.submit(fleet.ProfileIDOf(profile), changes); err != nil {
		seen.err = errors.Join(seen.err, err)
		status = rollUp(profile, seen)
	}

	recheck := soonest(seen.decision.Recheck, seen.withdrawal.recheck)
	before := *profile.GetStatus()
	if equality.Semantic.DeepEqual(before, status) {
		return reconcile.Result{RequeueAfter: recheck}, seen.err
	}
	if onlyCountsMoved(before, status) {
		if wait := mem.counts.wait(r.counting, costOfCounts(before, status), time.Now()); wait > 0 {
			return reconcile.Result{RequeueAfter: soonest(recheck, wait)}, seen.err
		}
	}
	return reconcile.Result{RequeueAfter: recheck}, errors.Join(seen.err, client.IgnoreNotFound(r.writeStatus(ctx, mem, profile, status)))
}

// soonest takes 0 for never.
func soonest(a, b time.Duration) time.Duration { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// finish lets a deleted profile go, once the API server agrees that it has no summaries.
func (r *Reconciler) finish(ctx context.Context, mem *memory, profile configv1.AnyProfile) error {
	var left configv1.ClusterSummaryList
	id := fleet.ProfileIDOf(profile)
	if err := r.APIReader.List(ctx, &left, client.InNamespace(id.Namespace), id.SummaryLabels()); err != nil {
		return err
	}
	for i := range left.Items {
		if owner, _, _ := fleet.PairOf(&left.Items[i]); owner == id {
			return nil // Its arrival in the cache is an event.
		}
	}
	return client.IgnoreNotFound(r.setFinalizer(ctx, mem, profile, controllerutil.RemoveFinalizer))
}

func (r *Reconciler) setFinalizer(ctx context.Context, mem *memory, profile configv1.AnyProfile, edit func(client.Object, string) bool) error {
	finalizer := configv1.ClusterProfileFinalizer
	if profile.GetNamespace() != "" {
		finalizer = configv1.ProfileFinalizer
	}
	before := profile.DeepCopyObject().(client.Object)
	if !edit(profile, finalizer) {
		return nil
	}
	// A patch, so that the user's spec is never written back.
	if err := r.Client.Patch(ctx, profile, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
		return err
	}
	mem.profileWrite = wrote(profile)
	return nil
}

func (r *Reconciler) writeStatus(ctx context.Context, mem *memory, profile configv1.AnyProfile, status configv1.ProfileStatus) error {
	before := *profile.GetStatus()
	*profile.GetStatus() = status
	if err := r.Wire.UpdateStatus(ctx, profile); err != nil {
		return err
	}
	mem.profileWrite = wrote(profile)
	mem.counts.wrote(time.Now())
	mem.edit.wrote(time.Now())
	if reason, news := badNews(before, status); news != "" {
		r.Recorder.Eventf(profile, nil, corev1.EventTypeWarning, reason, "Deploy", "%s", news)
		log.FromContext(ctx).Info(reason, "cause", news)
	}
	return nil
}
