// Package summary renders each ClusterSummary's features for its cluster, and writes what became of them into its status,
// or, for a dry run, into its ClusterReport.
package summary

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/delivery"
	"capstan.dev/capstan/controllers/hub/directory"
	"capstan.dev/capstan/controllers/hub/inputs"
	"capstan.dev/capstan/controllers/hub/local"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/controllers/hub/revisions"
	"capstan.dev/capstan/controllers/hub/sharing"
	"capstan.dev/capstan/controllers/hub/wire"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/render"
)

// +kubebuilder:rbac:groups=config.projectsveltos.io,resources=clustersummaries,verbs=get;list;watch;update
// +kubebuilder:rbac:groups=config.projectsveltos.io,resources=clustersummaries/status,verbs=update
// +kubebuilder:rbac:groups="";events.k8s.io,resources=events,verbs=create;patch

// errTryAgain asks for another reconcile after tryAgainAfter. Status already has the cause, if there is one, so nothing is logged.
var errTryAgain = errors.New("try again")

const tryAgainAfter = 5 * time.Second

// Reconciler reconciles ClusterSummaries.
type Reconciler struct {
	Client    client.Client
	APIReader client.Reader
	Wire      *wire.Writer
	Clusters  *directory.Directory
	Profiles  *reconciling.Profiles
	Summaries *reconciling.Summaries
	Recorder  events.EventRecorder
	Office    *delivery.Office
	Revisions *revisions.Library
	Inputs    *inputs.Live
	Features  []render.Feature
	Key       content.Key
	Local     *local.Deployer

	lag, reportLag reconciling.Lag

	// interimSince holds, by summary, since when an interim status has been held back.
	interimSince sync.Map
	// sharedFeatures holds recent renders by their hashes, and sharedOffers sets of them by revision.
	sharedFeatures sharing.Pool[*plan.Feature]
	sharedOffers   sharing.Pool[map[configv1.FeatureID]*plan.Feature]

	mu         sync.Mutex
	renderings map[client.ObjectKey]*rendering
}

// Reconcile implements reconcile.TypedReconciler.
func (r *Reconciler) Reconcile(ctx context.Context, key client.ObjectKey) (reconcile.Result, error) {
	summary := r.Summaries.Get(key)
	if summary == nil {
		r.setRendering(key, nil)
		r.interimSince.Delete(key)
		return reconcile.Result{}, nil
	}
	if r.lag.Behind(key, summary.ResourceVersion) {
		return reconcile.Result{}, nil
	}

	r.setSettled(key, false)

	// A summary is derived data, and counts only as far as its profile backs it.
	profileID, clusterID, genuine := fleet.PairOf(summary)
	cluster, profile := r.Clusters.Get(clusterID), r.Profiles.Get(profileID)
	backed := genuine && profile != nil && cluster != nil && !cluster.Deleting() && cluster.Object.GetUID() == summary.Spec.ClusterUID
	var err error
	switch p, deleted := (pair{summary: summary, profile: profile, cluster: cluster}), summary.DeletionTimestamp != nil; {
	case !backed && deleted:
		err = r.release(ctx, summary)
	case !backed:
	case deleted:
		err = r.finalize(ctx, p)
	default:
		err = r.deploy(ctx, p)
	}
	if errors.Is(err, errTryAgain) {
		return reconcile.Result{RequeueAfter: tryAgainAfter}, nil
	}
	return reconcile.Result{}, err
}

func (r *Reconciler) deploy(ctx context.Context, p pair) error {
	leaving := p.summary.Spec.Leaving || p.summary.DeletionTimestamp != nil
	switch {
	case p.summary.Spec.Revision == "":
		r.setRendering(client.ObjectKeyFromObject(p.summary), nil)
		return cmp.Or(r.writeReport(ctx, p.summary, nil), r.writeStatus(ctx, p.summary, waitingStatus(p)))
	case !leaving && !r.Revisions.Vouches(p.profile, p.summary):
		return nil // The profile is about to correct it.
	}
	if err := r.open(ctx, &p); err != nil {
		return err
	}

	var rendered *rendering
	var renderErr error
	if leaving {
		rendered = r.keep(p)
	} else if rendered, renderErr = r.render(ctx, p); rendered == nil {
		return renderErr
	}
	outcomes := r.stage(p, rendered)
	r.setSettled(client.ObjectKeyFromObject(p.summary), !leaving && !slices.ContainsFunc(outcomes, outcome.waitsForHub))
	progress := p.box.Progress(p.inPlan())
	if !rendered.whole.DryRun {
		return cmp.Or(r.writeReport(ctx, p.summary, nil), r.writeProgress(ctx, p, deploymentStatus(p, outcomes, progress, r.Key)), renderErr)
	}

	// The report goes first, so that it is current whenever the summary says that there is one.
	status, report := dryRunStatus(p, outcomes, progress, r.Key)
	if report != nil {
		if err := r.writeReport(ctx, p.summary, report); err != nil {
			return err
		}
	}
	return cmp.Or(r.writeStatus(ctx, p.summary, status), renderErr)
}

func (r *Reconciler) writeStatus(ctx context.Context, summary *configv1.ClusterSummary, status configv1.ClusterSummaryStatus) error {
	r.interimSince.Delete(client.ObjectKeyFromObject(summary))
	if reconciling.Same(&summary.Status, &status) {
		return nil
	}
	// The API server takes the rest from what it has stored.
	sent := &configv1.ClusterSummary{Status: status, ObjectMeta: metav1.ObjectMeta{
		Namespace: summary.Namespace, Name: summary.Name, UID: summary.UID, ResourceVersion: summary.ResourceVersion,
	}}
	if err := r.Wire.UpdateStatus(ctx, sent); err != nil {
		return client.IgnoreNotFound(err)
	}
	if sent.ResourceVersion != summary.ResourceVersion {
		r.lag.Replaced(client.ObjectKeyFromObject(summary), summary.ResourceVersion)
	}
	if drift := newDrift(summary.Status, status); drift != "" {
		r.Recorder.Eventf(summary, nil, corev1.EventTypeWarning, "Drift", "Compare", "%s", drift)
	}
	return nil
}
