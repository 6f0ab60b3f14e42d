package summary

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/delivery"
	"capstan.dev/capstan/controllers/hub/inputs"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/render"
)

// rendering is a summary's last render, and what it stays right for.
type rendering struct {
	box     *delivery.Box
	profile plan.Profile

	assignment assignment
	// reader is nil if nothing was read.
	reader *inputs.Reader
	// clusterVersion is empty if no template read the cluster.
	clusterVersion string
	// retry is set if a failure may pass without any input changing.
	retry bool
	// settled is set once a reconcile has needed no more of the profile than its terms. The Reconciler's lock guards it.
	settled bool

	// whole is what the Plan is to say, less the features.
	whole    delivery.Render
	features []featureRender
}

// assignment is all of a summary that rendering looks at.
type assignment struct {
	uid                      types.UID
	revision, clusterContent string
	retrigger                string
}

func assignmentOf(summary *configv1.ClusterSummary) assignment {
	return assignment{
		uid: summary.UID, revision: summary.Spec.Revision, clusterContent: summary.Spec.ClusterContent,
		retrigger: summary.Annotations[configv1.RetriggerAnnotation],
	}
}

// featureRender is one feature as it rendered, unless err says why it did not.
type featureRender struct {
	id configv1.FeatureID

	// used is false if the profile has nothing for this feature.
	used bool
	err  error

	// remote is for the cluster, and local for the hub. They are nil if there is nothing to order.
	remote, local *plan.Feature
}

// outcome is what became of one feature.
type outcome struct {
	featureRender

	// onHub is the state of the Local items, and predictedOnHub their dry run. They are zero if there are none.
	onHub          plan.FeatureReport
	predictedOnHub plan.Prediction
}

func (o featureRender) hash() string {
	if o.remote == nil {
		return ""
	}
	return o.remote.Hash
}

// failed tells a failure from a render that is still on its way.
func (o featureRender) failed() bool { return o.err != nil && !errors.Is(o.err, render.ErrPending) }

func (r *rendering) holdsFor(p pair) bool {
	return r != nil && r.reader != nil && r.box == p.box && r.assignment == assignmentOf(p.summary) && !r.retry && !r.reader.Stale() &&
		(r.clusterVersion == "" || r.clusterVersion == p.cluster.Object.GetResourceVersion())
}

func (r *Reconciler) setRendering(key client.ObjectKey, next *rendering) {
	r.mu.Lock()
	previous := r.renderings[key]
	if r.renderings[key] = next; next == nil {
		delete(r.renderings, key)
	}
	r.mu.Unlock()
	if previous != nil && previous.reader != nil {
		previous.reader.Close()
	}
	if previous != nil && next == nil {
		previous.box.Stage(previous.profile, nil)
	}
}

func newRendering(p pair) *rendering {
	result := &rendering{
		box: p.box, profile: p.inPlan(), assignment: assignmentOf(p.summary),
		whole: delivery.Render{Revision: p.summary.Spec.Revision, ClusterContent: p.summary.Spec.ClusterContent},
	}
	// These stand unless the revision can be read.
	if entry := p.box.Progress(result.profile).Entry; entry != nil {
		result.whole.DependsOn, result.whole.DryRun, result.whole.Refresh = entry.DependsOn, entry.DryRun, entry.Refresh
	}
	return result
}

// render renders the summary's revision, unless nothing that went into the last render has changed.
// With an error there may still be a result, which says so in its features.
func (r *Reconciler) render(ctx context.Context, p pair) (*rendering, error) {
	key := client.ObjectKeyFromObject(p.summary)
	r.mu.Lock()
	last := r.renderings[key]
	r.mu.Unlock()
	if last.holdsFor(p) {
		return last, nil
	}
	revision, clusterContent, loadErr := r.load(ctx, p)
	if loadErr != nil && !content.IsLost(loadErr) {
		return nil, loadErr
	}

	result, entry := newRendering(p), p.box.Progress(p.inPlan()).Entry
	result.reader = r.Inputs.NewReader(func() { r.Office.Progressed.WakeLater(0, key) })
	// Local items ride in the ledger, where no agent can read them.
	remote, onHub := render.NewPass(revision, p.cluster, result.reader, p.box), render.NewPass(revision, p.cluster, result.reader, render.Scratch{})
	spec := &p.summary.Spec.ClusterProfileSpec
	if loadErr == nil {
		spec = &revision.Spec
		result.whole.DependsOn, result.whole.DryRun = delivery.Prerequisites(result.profile, spec), spec.SyncMode == configv1.SyncModeDryRun
		remote.Use(clusterContent)
		onHub.Use(clusterContent)
	}

	retrigger := result.takeRetrigger()
	var retryErr error
	for _, feature := range r.Features {
		o := featureRender{id: feature.ID(), used: feature.Items(spec) > 0, err: loadErr}
		if done := deployedOnce(p.summary, entry, o.id); done != nil {
			o.remote, o.local, o.err = done, p.share.Latest(o.id), nil
		} else if loadErr == nil {
			o.remote, o.local, o.err = renderBoth(ctx, p, feature, remote, onHub)
		}
		o.remote = r.shared(retriggered(o.remote, retrigger, entry.LastOrdered(o.id)))
		o.local = r.shared(retriggered(o.local, retrigger, p.share.Latest(o.id)))

		switch failure, lasting := errors.AsType[*render.Error](o.err); {
		case o.err == nil:
		case errors.Is(o.err, render.ErrPending):
			result.whole.Pending = true
		case lasting && failure.Retry:
			result.retry, retryErr = true, cmp.Or(retryErr, errTryAgain)
		case !lasting:
			// It is still unknown what the profile wants, unless its revision is lost for good.
			result.whole.Pending, result.retry, retryErr = result.whole.Pending || loadErr == nil, true, o.err
		}
		if o.err != nil && o.id == configv1.FeatureHelm && loadErr == nil {
			result.whole.Reserved = remote.Releases(ctx)
		}
		result.whole.Incomplete = result.whole.Incomplete || o.failed()
		result.features = append(result.features, o)
	}
	if remote.ReadCluster() || onHub.ReadCluster() {
		result.clusterVersion = p.cluster.Object.GetResourceVersion()
	}
	r.setRendering(key, result)
	return result, retryErr
}

// shared returns another cluster's copy of a feature, which may be nil, if there is one. Most are the same for all.
func (r *Reconciler) shared(feature *plan.Feature) *plan.Feature {
	if feature == nil {
		return nil
	}
	return r.sharedFeatures.Share(feature.Hash, feature)
}

// load returns what a summary names, which must be its own profile's.
func (r *Reconciler) load(ctx context.Context, p pair) (*render.Revision, *render.ClusterContent, error) {
	revision, err := r.Revisions.Load(ctx, p.summary.Spec.Revision)
	if err != nil {
		return nil, nil, err
	}
	if revision.Profile != p.profileID() {
		return nil, nil, fmt.Errorf("revision %s is another profile's: %w", p.summary.Spec.Revision, content.ErrMissing)
	}
	clusterContent, err := r.Revisions.LoadClusterContent(ctx, p.summary.Spec.ClusterContent)
	return revision, clusterContent, err
}

// renderBoth returns a feature's two halves or neither, so that an item which moves between them is not lost.
func renderBoth(ctx context.Context, p pair, feature render.Feature, remotePass, localPass *render.Pass) (remote, onHub *plan.Feature, err error) {
	if err := p.box.Admit(p.inPlan()); err != nil {
		return nil, nil, err
	}
	forCluster, remoteErr := remotePass.Render(ctx, feature, p.box.Latest(p.inPlan(), feature.ID()))
	forHub, localErr := localPass.RenderLocal(ctx, feature, p.share.Reusable(feature.ID()))
	if err := cmp.Or(localErr, remoteErr); err != nil {
		return nil, nil, err
	}
	return &forCluster, &forHub, nil
}

// deployedOnce returns the feature of a OneTime summary that has had its one deployment.
// Not even a change to the cluster renders that again.
func deployedOnce(summary *configv1.ClusterSummary, entry *plan.Entry, id configv1.FeatureID) *plan.Feature {
	feature := entry.Feature(id)
	deployed := summary.Status.Revision == summary.Spec.Revision && slices.ContainsFunc(summary.Status.FeatureSummaries, func(f configv1.FeatureSummary) bool {
		// One that is retriggered is on its way again, with the content that it had.
		return f.FeatureID == id && (f.Status == configv1.FeatureProvisioned || f.LastAppliedTime != nil && feature != nil && feature.Settings.Retrigger != "")
	})
	if feature == nil || summary.Spec.ClusterProfileSpec.SyncMode != configv1.SyncModeOneTime || !deployed {
		return nil
	}
	if len(feature.Parts) > 0 && feature.Settings.Mode != configv1.SyncModeOneTime {
		return nil
	}
	return feature
}

// keep stands in for render when the cluster no longer matches, and so must get nothing new: its labels may be
// the very mistake that the withdrawal is held for. A dry run proposes to remove what was deployed.
func (r *Reconciler) keep(p pair) *rendering {
	result, spec, entry := newRendering(p), p.profile.GetSpec(), p.box.Progress(p.inPlan()).Entry
	result.whole.Leaving, result.whole.DryRun = true, spec.SyncMode == configv1.SyncModeDryRun
	if result.whole.DryRun {
		result.takeRetrigger()
	}
	result.whole.Incomplete = entry != nil && entry.Incomplete && !entry.DryRun
	for _, feature := range r.Features {
		o := featureRender{id: feature.ID(), used: feature.Items(&p.summary.Spec.ClusterProfileSpec) > 0}
		switch {
		case !result.whole.DryRun:
			o.remote, o.local = entry.LastOrdered(o.id), p.share.Latest(o.id)
		case spec.StopMatchingBehavior != configv1.LeavePolicies:
			nothing := plan.NewFeature(o.id, plan.Settings{}, nil)
			o.remote, o.local = &nothing, &nothing
		}
		result.features = append(result.features, o)
	}
	r.setRendering(client.ObjectKeyFromObject(p.summary), result)
	return result
}
