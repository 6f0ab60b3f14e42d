package delivery

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/directory"
	"capstan.dev/capstan/controllers/hub/inputs"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/controllers/hub/revisions"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/render"
	"capstan.dev/capstan/pkg/selection"
)

// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;update;delete

// Reconciler reconciles the Plan of one cluster at a time.
type Reconciler struct {
	Client    client.Client
	APIReader client.Reader
	Clusters  *directory.Directory
	Office    *Office
	Revisions *revisions.Library
	Selection selection.Rules

	// Inputs and Features are for learning what a revision names before a cluster's turn has come.
	Inputs   *inputs.Live
	Features []render.Feature
}

// SetupWithManager adds the controller.
func (r *Reconciler) SetupWithManager(mgr manager.Manager) error {
	r.Revisions.OnPublish(func(_ context.Context, profile fleet.ProfileID) {
		for _, id := range r.Office.mentioning(profile.InPlan()) {
			r.Office.staged.Wake(id)
		}
	})
	mentioning := reconciling.Enqueue(func(_ context.Context, profile client.Object) []fleet.ClusterID {
		return r.Office.mentioning(fleet.ProfileIDOf(profile).InPlan())
	})
	specChanged := predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{})
	standingChanged := builder.WithPredicates(reconciling.StandingChanged())
	isStatus := predicate.NewPredicateFuncs(func(report client.Object) bool { return report.GetName() != mailbox.HoldingsName })
	isPlan := predicate.NewPredicateFuncs(func(secret client.Object) bool { return secret.GetName() == mailbox.PlanName })
	isPlan.DeleteFunc = func(e event.DeleteEvent) bool {
		return e.Object.GetName() == mailbox.PlanName && r.Office.doubt(e.Object.GetNamespace())
	}

	return reconciling.NewController[fleet.ClusterID](mgr, "delivery", 8).
		WatchesRawSource(&r.Office.staged).
		WatchesRawSource(directory.Source(r.Clusters, directory.Itself)).
		Watches(&configv1.ClusterSummary{}, reconciling.Enqueue(func(_ context.Context, summary client.Object) []fleet.ClusterID {
			_, cluster, _ := fleet.PairOf(summary.(*configv1.ClusterSummary))
			return []fleet.ClusterID{cluster}
		}), builder.WithPredicates(specChanged)).
		Watches(&configv1.ClusterProfile{}, mentioning, standingChanged).
		Watches(&configv1.Profile{}, mentioning, standingChanged).
		Watches(&capstanv1.Report{}, reconciling.Enqueue(r.Clusters.InMailbox), builder.WithPredicates(isStatus)).
		Watches(inputs.Metadata(render.SecretKind), reconciling.Enqueue(r.Clusters.InMailbox), builder.WithPredicates(isPlan)).
		Complete(reconciling.Quiet(r))
}

// Reconcile implements reconcile.TypedReconciler.
func (r *Reconciler) Reconcile(ctx context.Context, id fleet.ClusterID) (reconcile.Result, error) {
	cluster, err := r.Clusters.Get(ctx, id)
	if err != nil {
		return reconcile.Result{}, err
	}
	if cluster == nil || cluster.Deleting() {
		r.Office.close(id)
		return reconcile.Result{}, nil
	}
	if cluster.Agent == nil {
		return reconcile.Result{}, nil // It has no mailbox yet.
	}
	summaries, err := reconciling.SummariesOfCluster(ctx, r.Client, id)
	if err != nil {
		return reconcile.Result{}, err
	}
	box, err := r.Office.Open(ctx, cluster)
	if err != nil {
		return reconcile.Result{}, err
	}
	defer r.announce(box, summaries)

	hasMailbox, err := r.Office.readReport(ctx, box)
	if err != nil || !hasMailbox {
		return reconcile.Result{}, err
	}
	if err := r.noticeForeignWrite(ctx, box); err != nil {
		return reconcile.Result{}, err
	}

	box.mu.Lock()
	old, report, renders, unwritten := box.published, box.report, maps.Clone(box.renders), box.unwritten
	box.mu.Unlock()
	shares, err := r.sharesOf(ctx, cluster, summaries, old, renders)
	if err != nil {
		return reconcile.Result{}, err
	}
	shares = withUnclaimed(shares, cluster.Agent, old, report)
	given := orders{frozen: cluster.Frozen(), labels: cluster.Labels, steering: box.Steering(), checks: cluster.Checks, shares: shares}
	composed := compose(old, given, report)
	if !given.frozen && r.reserveUpcoming(ctx, box, cluster, old, shares, composed != nil) {
		composed = compose(old, given, report)
	}
	if composed == nil && unwritten {
		composed = new(*old)
		composed.Sequence++
	}
	if composed != nil {
		return box.publish(ctx, composed)
	}
	box.setWriteErr(nil)
	var result reconcile.Result
	// A pending entry holds up all removal, and not all that ends one is watched from here: a set can drop the cluster again.
	if !old.Paused && slices.ContainsFunc(old.Entries, func(entry plan.Entry) bool { return entry.Pending }) {
		result.RequeueAfter = reconciling.MaxLag
	}
	return result, r.acknowledgeUnclaimed(ctx, cluster)
}

// announce wakes the summaries whose progress is not what they were last woken for.
func (r *Reconciler) announce(box *Box, summaries []configv1.ClusterSummary) {
	announced := make(map[client.ObjectKey]Progress, len(summaries))
	for i := range summaries {
		profile, _, _ := fleet.PairOf(&summaries[i])
		key := client.ObjectKeyFromObject(&summaries[i])
		announced[key] = box.Progress(profile.InPlan())
		if !reflect.DeepEqual(announced[key], box.announced[key]) {
			r.Office.Progressed.Wake(key)
		}
	}
	box.announced = announced
}

// noticeForeignWrite reads the Plan again if the cache has seen a later one than this hub wrote.
func (r *Reconciler) noticeForeignWrite(ctx context.Context, box *Box) error {
	stored := inputs.Metadata(render.SecretKind)
	if err := r.Client.Get(ctx, client.ObjectKey{Namespace: box.name, Name: mailbox.PlanName}, stored); err != nil {
		return client.IgnoreNotFound(err)
	}
	box.writing.Lock()
	order, err := resourceversion.CompareResourceVersion(stored.ResourceVersion, box.document.Version())
	box.writing.Unlock()
	if err != nil || order > 0 {
		box.doubt()
	}
	return box.load(ctx)
}

func (b *Box) publish(ctx context.Context, composed *plan.Plan) (reconcile.Result, error) {
	b.writing.Lock()
	defer b.writing.Unlock()
	if !b.pace.Allow() {
		return reconcile.Result{RequeueAfter: time.Duration((1-b.pace.Tokens())*float64(planInterval)) + time.Millisecond}, nil
	}
	composed.WrittenBy(b.writer)
	if err := b.document.Save(ctx, composed); err != nil {
		// The write may have happened all the same.
		b.doubt()
		if !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
			b.setWriteErr(err)
		}
		return reconcile.Result{}, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.published, b.unwritten, b.writeErr = composed, false, nil
	return reconcile.Result{}, nil
}

func (b *Box) setWriteErr(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.writeErr = err
}
