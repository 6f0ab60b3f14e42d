// Package profile freezes each ClusterProfile and Profile into revisions, fans them out to summaries, and rolls their status up.
package profile

import (
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/directory"
	"capstan.dev/capstan/controllers/hub/inputs"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/controllers/hub/revisions"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/render"
	"capstan.dev/capstan/pkg/selection"
	"capstan.dev/capstan/pkg/validation"
)

// +kubebuilder:rbac:groups=config.projectsveltos.io,resources=clusterprofiles;profiles,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=config.projectsveltos.io,resources=clusterprofiles/status;profiles/status,verbs=update
// +kubebuilder:rbac:groups=config.projectsveltos.io,resources=clustersummaries,verbs=get;list;watch;create;patch;delete

// countInterval is how often status is written while only its counts move.
const countInterval = 500 * time.Millisecond

// Reconciler reconciles both kinds of profile.
type Reconciler struct {
	Client    client.Client
	APIReader client.Reader
	Clusters  *directory.Directory
	Recorder  events.EventRecorder
	Revisions *revisions.Library
	Inputs    *inputs.Live

	inputChanged           reconciling.Trigger[fleet.ProfileID]
	profileLag, summaryLag reconciling.Lag
	recentlyWritten        *cache.Expiring

	mu     sync.Mutex
	frozen map[fleet.ProfileID]*frozen
}

// SetupWithManager adds the controller.
func (r *Reconciler) SetupWithManager(mgr manager.Manager) error {
	r.profileLag, r.summaryLag, r.recentlyWritten = reconciling.NewLag(), reconciling.NewLag(), cache.NewExpiring()
	r.frozen = map[fleet.ProfileID]*frozen{}
	itself := reconciling.Enqueue(func(_ context.Context, profile client.Object) []fleet.ProfileID {
		return []fleet.ProfileID{fleet.ProfileIDOf(profile)}
	})
	return reconciling.NewController[fleet.ProfileID](mgr, "profile", 8).
		WatchesRawSource(&r.inputChanged).
		Watches(&configv1.ClusterProfile{}, itself).
		Watches(&configv1.Profile{}, itself).
		Watches(&configv1.ClusterSummary{}, reconciling.Enqueue(func(_ context.Context, summary client.Object) []fleet.ProfileID {
			profile, _, _ := fleet.PairOf(summary.(*configv1.ClusterSummary))
			if profile.Name == "" {
				return nil
			}
			return []fleet.ProfileID{profile}
		})).
		WatchesRawSource(directory.Source(r.Clusters, r.profilesTargeting)).
		Complete(reconciling.Quiet(r))
}

// profilesTargeting is called for a cluster as it was and as it is, and so follows labels both ways.
func (r *Reconciler) profilesTargeting(ctx context.Context, cluster *fleet.Cluster) (ids []fleet.ProfileID) {
	profiles, err := fleet.ListProfiles(ctx, r.Client, cluster.ID.Namespace)
	reconciling.LogLookUp(ctx, err)
	for _, profile := range profiles {
		if selection.Judge(profile, cluster) != selection.Unwanted {
			ids = append(ids, fleet.ProfileIDOf(profile))
		}
	}
	return ids
}

// Reconcile implements reconcile.TypedReconciler.
func (r *Reconciler) Reconcile(ctx context.Context, id fleet.ProfileID) (reconcile.Result, error) {
	profile, err := fleet.GetProfile(ctx, r.Client, id)
	if err != nil {
		return reconcile.Result{}, err
	}
	summaries, err := reconciling.SummariesOfProfile(ctx, r.Client, id)
	if err != nil {
		return reconcile.Result{}, err
	}
	if profile == nil {
		// Its finalizer was taken off. Without a profile to back them, deleting these orders nothing.
		r.setFrozen(id, nil)
		r.Revisions.Forget(id)
		_, err := r.carryOut(ctx, fanOut(nil, "", nil, summaries))
		return reconcile.Result{}, err
	}
	if r.profileLag.Behind(client.ObjectKey(id), profile.GetResourceVersion()) {
		return reconcile.Result{}, nil
	}

	deleting := profile.GetDeletionTimestamp() != nil
	if deleting && len(summaries) == 0 {
		return reconcile.Result{}, r.finish(ctx, profile)
	}
	if !deleting {
		if err := r.setFinalizer(ctx, profile, controllerutil.AddFinalizer); err != nil {
			return reconcile.Result{}, err
		}
	}
	seen, err := r.observe(ctx, profile, summaries)
	if err != nil {
		return reconcile.Result{}, err
	}

	var lagging bool
	if seen.problem == nil {
		lagging, err = r.carryOut(ctx, fanOut(profile, seen.revision, seen.matching, summaries))
		seen.err = errors.Join(seen.err, err)
	}
	result, err := r.writeStatus(ctx, profile, rollUp(profile, seen))
	if lagging && result.IsZero() {
		result.RequeueAfter = reconciling.MaxLag
	}
	return result, errors.Join(seen.err, err)
}

// observation is all that a profile's status is derived from.
type observation struct {
	problem   *validation.Problem
	matching  []*fleet.Cluster
	summaries []configv1.ClusterSummary

	// revision is empty while there is none for the present spec.
	revision string
	fetching bool
	err      error
}

func (r *Reconciler) observe(ctx context.Context, profile configv1.AnyProfile, summaries []configv1.ClusterSummary) (observation, error) {
	seen := observation{summaries: summaries}
	if profile.GetDeletionTimestamp() != nil {
		if selection.GuardsRemoval(profile) {
			seen.problem = validation.Check(profile)
		}
		return seen, nil
	}
	clusters, err := r.Clusters.List(ctx, client.InNamespace(profile.GetNamespace()))
	if err != nil {
		return seen, err
	}
	seen.matching = matching(profile, clusters, summaries)
	if seen.problem = validation.Check(profile); seen.problem == nil {
		if seen.revision, seen.err = r.freeze(ctx, profile); errors.Is(seen.err, render.ErrPending) {
			seen.fetching, seen.err = true, nil
		}
	}
	return seen, nil
}

// finish lets a deleted profile go, once the API server agrees that it has no summaries.
func (r *Reconciler) finish(ctx context.Context, profile configv1.AnyProfile) error {
	var left configv1.ClusterSummaryList
	id := fleet.ProfileIDOf(profile)
	if err := r.APIReader.List(ctx, &left, client.InNamespace(id.Namespace), client.MatchingLabels(profileLabel(id))); err != nil {
		return err
	}
	for i := range left.Items {
		if owner, _, _ := fleet.PairOf(&left.Items[i]); owner == id {
			return nil // Its arrival in the cache is an event.
		}
	}
	return client.IgnoreNotFound(r.setFinalizer(ctx, profile, controllerutil.RemoveFinalizer))
}

func (r *Reconciler) setFinalizer(ctx context.Context, profile configv1.AnyProfile, edit func(client.Object, string) bool) error {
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
	r.profileLag.Replaced(client.ObjectKeyFromObject(profile), before.GetResourceVersion())
	return nil
}

func (r *Reconciler) writeStatus(ctx context.Context, profile configv1.AnyProfile, status configv1.ProfileStatus) (reconcile.Result, error) {
	id, version, before := fleet.ProfileIDOf(profile), profile.GetResourceVersion(), *profile.GetStatus()
	if equality.Semantic.DeepEqual(before, status) {
		return reconcile.Result{}, nil
	}
	if _, recent := r.recentlyWritten.Get(id); recent && onlyCountsMoved(before, status) {
		return reconcile.Result{RequeueAfter: countInterval}, nil
	}

	*profile.GetStatus() = status
	if err := r.Client.Status().Update(ctx, profile); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if profile.GetResourceVersion() != version {
		r.profileLag.Replaced(client.ObjectKey(id), version)
	}
	r.recentlyWritten.Set(id, true, countInterval)
	if reason, news := badNews(before, status); news != "" {
		r.Recorder.Eventf(profile, nil, corev1.EventTypeWarning, reason, "Deploy", "%s", news)
		log.FromContext(ctx).Info(reason, "cause", news)
	}
	return reconcile.Result{}, nil
}
