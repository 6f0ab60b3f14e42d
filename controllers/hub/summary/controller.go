// Package summary renders each ClusterSummary's features for its cluster, and writes what became of them into its status.
package summary

import (
	"context"
	"errors"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/delivery"
	"capstan.dev/capstan/controllers/hub/directory"
	"capstan.dev/capstan/controllers/hub/inputs"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/controllers/hub/revisions"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/render"
	"capstan.dev/capstan/pkg/selection"
)

// +kubebuilder:rbac:groups=config.projectsveltos.io,resources=clustersummaries,verbs=get;list;watch;update
// +kubebuilder:rbac:groups=config.projectsveltos.io,resources=clustersummaries/status,verbs=update
// +kubebuilder:rbac:groups="";events.k8s.io,resources=events,verbs=create;patch

// Reconciler reconciles ClusterSummaries.
type Reconciler struct {
	Client    client.Client
	APIReader client.Reader
	Clusters  *directory.Directory
	Recorder  events.EventRecorder
	Office    *delivery.Office
	Revisions *revisions.Library
	Inputs    *inputs.Live
	Features  []render.Feature
	Key       content.Key

	lag reconciling.Lag

	mu         sync.Mutex
	renderings map[client.ObjectKey]*rendering
}

// SetupWithManager adds the controller.
func (r *Reconciler) SetupWithManager(mgr manager.Manager) error {
	r.lag, r.renderings = reconciling.NewLag(), map[client.ObjectKey]*rendering{}
	keys := func(ctx context.Context) func([]configv1.ClusterSummary, error) []client.ObjectKey {
		return func(summaries []configv1.ClusterSummary, err error) (keys []client.ObjectKey) {
			reconciling.LogLookUp(ctx, err)
			for i := range summaries {
				keys = append(keys, client.ObjectKeyFromObject(&summaries[i]))
			}
			return keys
		}
	}
	ofProfile := reconciling.Enqueue(func(ctx context.Context, profile client.Object) []client.ObjectKey {
		return keys(ctx)(reconciling.SummariesOfProfile(ctx, r.Client, fleet.ProfileIDOf(profile)))
	})
	r.Revisions.OnPublish(func(ctx context.Context, profile fleet.ProfileID) {
		for _, key := range keys(ctx)(reconciling.SummariesOfProfile(ctx, r.Client, profile)) {
			r.Office.Progressed.Wake(key)
		}
	})
	edits := builder.WithPredicates(predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}))

	return reconciling.NewController[client.ObjectKey](mgr, "summary", 8).
		WatchesRawSource(&r.Office.Progressed).
		Watches(&configv1.ClusterSummary{}, reconciling.Enqueue(func(_ context.Context, summary client.Object) []client.ObjectKey {
			return []client.ObjectKey{client.ObjectKeyFromObject(summary)}
		})).
		WatchesRawSource(directory.Source(r.Clusters, func(ctx context.Context, cluster *fleet.Cluster) []client.ObjectKey {
			return keys(ctx)(reconciling.SummariesOfCluster(ctx, r.Client, cluster.ID))
		})).
		Watches(&configv1.ClusterProfile{}, ofProfile, edits).
		Watches(&configv1.Profile{}, ofProfile, edits).
		Complete(reconciling.Quiet(r))
}

// Reconcile implements reconcile.TypedReconciler.
func (r *Reconciler) Reconcile(ctx context.Context, key client.ObjectKey) (reconcile.Result, error) {
	summary := &configv1.ClusterSummary{}
	if err := r.Client.Get(ctx, key, summary); err != nil {
		r.setRendering(key, nil)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if r.lag.Behind(key, summary.ResourceVersion) {
		return reconcile.Result{}, nil
	}

	// A summary is derived data, and counts only as far as its profile backs it.
	profileID, clusterID, genuine := fleet.PairOf(summary)
	cluster, err := r.Clusters.Get(ctx, clusterID)
	if err != nil {
		return reconcile.Result{}, err
	}
	profile, err := fleet.GetProfile(ctx, r.Client, profileID, client.UnsafeDisableDeepCopy)
	if err != nil {
		return reconcile.Result{}, err
	}
	backed := genuine && profile != nil && cluster != nil && !cluster.Deleting() && cluster.Object.GetUID() == summary.Spec.ClusterUID
	switch deleted := summary.DeletionTimestamp != nil; {
	case !backed && deleted:
		err = r.release(ctx, summary)
	case !backed:
	case !deleted:
		err = r.deploy(ctx, pair{summary, profile, cluster})
	case selection.Judge(profile, cluster) == selection.Unwanted:
		err = r.withdraw(ctx, pair{summary, profile, cluster})
	default:
		// The garbage collector can delete a summary before the cache knows that its profile is being deleted.
		if profile, err = fleet.GetProfile(ctx, r.APIReader, profileID); err == nil && selection.Judge(profile, cluster) != selection.Unwanted {
			err = r.release(ctx, summary)
		}
	}
	if errors.Is(err, errRenderAgain) {
		return reconcile.Result{RequeueAfter: renderRetry}, nil
	}
	return reconcile.Result{}, err
}

func (r *Reconciler) deploy(ctx context.Context, p pair) error {
	summary, profile, cluster := p.summary, p.profile, p.cluster
	current, _ := r.Revisions.Current(profile)
	if summary.Spec.Revision != current && profile.GetSpec().SyncMode != configv1.SyncModeOneTime {
		return nil // The profile is about to correct it.
	}
	box, err := r.Office.Open(ctx, cluster)
	if err != nil {
		return err
	}
	rendered, err := r.render(ctx, summary, cluster, box)
	if rendered == nil {
		return err
	}
	progress := box.Progress(rendered.profile)
	if writeErr := r.writeStatus(ctx, summary, deploymentStatus(p, rendered.outcomes, progress, r.Key)); writeErr != nil {
		return writeErr
	}
	return err
}

// withdraw keeps the summary until a connected agent has answered. For a silent one it is enough that the order is stored.
func (r *Reconciler) withdraw(ctx context.Context, p pair) error {
	summary, profile, cluster := p.summary, p.profile, p.cluster
	r.setRendering(client.ObjectKeyFromObject(summary), nil)
	abandoned := delivery.IsAbandoned(profile, summary)
	box, err := r.Office.Open(ctx, cluster)
	if err != nil && abandoned {
		return r.release(ctx, summary)
	}
	if err != nil {
		return err
	}
	progress := box.Progress(fleet.ProfileIDOf(profile).InPlan())
	stored := progress.Withdrawal != nil && progress.Withdrawal.ID == delivery.WithdrawalID(summary)
	unwritable := p.suspension() != "" || progress.WriteErr != "" || cluster.Agent == nil
	switch {
	case stored && (progress.Withdrawn || !cluster.Ready && !progress.Withdrawal.Paused || abandoned && progress.Withdrawal.Leave):
		return r.release(ctx, summary)
	case unwritable && (abandoned || !stored && progress.Entry == nil):
		return r.release(ctx, summary)
	default:
		return r.writeStatus(ctx, summary, removalStatus(p, progress))
	}
}

func (r *Reconciler) release(ctx context.Context, summary *configv1.ClusterSummary) error {
	key, version := client.ObjectKeyFromObject(summary), summary.ResourceVersion
	r.setRendering(key, nil)
	if !controllerutil.RemoveFinalizer(summary, configv1.ClusterSummaryFinalizer) {
		return nil
	}
	if err := r.Client.Update(ctx, summary); err != nil {
		return client.IgnoreNotFound(err)
	}
	r.lag.Replaced(key, version)
	return nil
}

func (r *Reconciler) writeStatus(ctx context.Context, summary *configv1.ClusterSummary, status configv1.ClusterSummaryStatus) error {
	if equality.Semantic.DeepEqual(summary.Status, status) {
		return nil
	}
	version, drift := summary.ResourceVersion, newDrift(summary.Status, status)
	summary.Status = status
	if err := r.Client.Status().Update(ctx, summary); err != nil {
		return client.IgnoreNotFound(err)
	}
	if summary.ResourceVersion != version {
		r.lag.Replaced(client.ObjectKeyFromObject(summary), version)
	}
	if drift != "" {
		r.Recorder.Eventf(summary, nil, corev1.EventTypeWarning, "Drift", "Compare", "%s", drift)
	}
	return nil
}
