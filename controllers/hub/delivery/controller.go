package delivery

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"capstan.dev/capstan/controllers/hub/directory"
	"capstan.dev/capstan/controllers/hub/inputs"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/controllers/hub/revisions"
	"capstan.dev/capstan/controllers/hub/sight"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/render"
)

// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;update;delete

// Reconciler reconciles the Plan of one cluster at a time.
type Reconciler struct {
	Client    client.Client
	APIReader client.Reader
	Clusters  *directory.Directory
	Profiles  *reconciling.Profiles
	Summaries *reconciling.Summaries
	Office    *Office
	Revisions *revisions.Library
	Sight     *sight.Sight

	// Inputs and Features are for learning what a revision names before a cluster's turn has come.
	Inputs   *inputs.Live
	Features []render.Feature
}

// Reconcile implements reconcile.TypedReconciler.
func (r *Reconciler) Reconcile(ctx context.Context, id fleet.ClusterID) (reconcile.Result, error) {
	cluster := r.Clusters.Get(id)
	if cluster == nil || cluster.Deleting() {
		r.Office.close(id)
		return reconcile.Result{}, nil
	}
	if cluster.Agent == nil {
		return reconcile.Result{}, nil // It has no mailbox yet.
	}
	box, err := r.Office.Open(ctx, cluster)
	if err != nil {
		return reconcile.Result{}, err
	}
	if wait := box.gatherFor(); wait > 0 && !cluster.Frozen() {
		return reconcile.Result{RequeueAfter: wait}, nil
	}
	defer r.announce(box, id)
	return r.deliver(ctx, cluster, box)
}

// deliver reads a cluster's Report, and writes its Plan if that is no longer right.
func (r *Reconciler) deliver(ctx context.Context, cluster *fleet.Cluster, box *Box) (reconcile.Result, error) {
	summaries := r.Summaries.OfCluster(cluster.ID)
	hasMailbox, err := r.Office.readReport(ctx, box)
	if err != nil || !hasMailbox {
		return reconcile.Result{}, err
	}
	if err := r.noticeForeignWrite(ctx, box); err != nil {
		return reconcile.Result{}, err
	}

	if r.isBehind(ctx, cluster) {
		return reconcile.Result{RequeueAfter: sight.CatchUp}, nil
	}

	box.mu.Lock()
	old, report, renders, unwritten := box.published, box.report, maps.Clone(box.renders), box.unwritten
	box.mu.Unlock()
	shares, err := r.sharesOf(ctx, cluster, summaries, old, renders)
	if err != nil {
		return reconcile.Result{}, err
	}
	if wait := box.await(shares, renders); wait > 0 && !cluster.Frozen() {
		return reconcile.Result{RequeueAfter: wait}, nil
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

// isBehind reports whether the hub may have missed a change that bears on a cluster's Plan. What it
// has seen of other kinds could then withdraw an add-on that has been wanted all along.
func (r *Reconciler) isBehind(ctx context.Context, cluster *fleet.Cluster) bool {
	kind := r.Sight.Behind(append([]string{cluster.ID.Reference().Kind, render.ConfigMapKind, render.SecretKind}, sight.SelectingKinds...)...)
	if kind != "" {
		log.FromContext(ctx).V(1).Info("Keeping the Plan as it is until a watch is back", "kind", kind)
	}
	return kind != ""
}

// announce wakes the summaries whose progress is not what they were last woken for.
func (r *Reconciler) announce(box *Box, id fleet.ClusterID) {
	before, now := box.announced, box.snapshot()
	if box.announced = now; now.isSame(&before) {
		return
	}
	var moved []client.ObjectKey
	// They are listed only now, so that one which is missing has yet to look for itself.
	for _, summary := range r.Summaries.OfCluster(id) {
		owner, _, _ := fleet.PairOf(summary)
		profile := owner.InPlan()
		// One that has staged in between may have seen a prerequisite as it was in neither view.
		restaged := now.renders[profile] != before.renders[profile] && now.renders[profile] != nil && len(now.renders[profile].DependsOn) > 0
		if before.published == nil || restaged || !reflect.DeepEqual(before.progress(profile), now.progress(profile)) {
			moved = append(moved, client.ObjectKeyFromObject(summary))
		}
	}
	r.Office.Progressed.WakeAll(moved)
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
	sharePlan(composed, b.features)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.published, b.provisional, b.unwritten, b.writeErr = composed, provisionalIn(composed), false, nil
	return reconcile.Result{}, nil
}

func (b *Box) setWriteErr(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.writeErr = err
}
