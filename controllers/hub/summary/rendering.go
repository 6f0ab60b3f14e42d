package summary

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/delivery"
	"capstan.dev/capstan/controllers/hub/inputs"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/render"
)

// errRenderAgain asks for another render after renderRetry. Status already has the cause, so nothing is logged.
var errRenderAgain = errors.New("render again")

const renderRetry = 5 * time.Second

// rendering is a summary's last render, and what it stays right for.
type rendering struct {
	box     *delivery.Box
	profile plan.Profile

	assignment assignment
	reader     *inputs.Reader
	// clusterVersion is empty if no template read the cluster.
	clusterVersion string
	// retry is set if a failure may pass without any input changing.
	retry bool

	outcomes []outcome
}

// assignment is all of a summary that rendering looks at.
type assignment struct {
	uid                      types.UID
	revision, clusterContent string
	retrigger                string
	leaving                  bool
}

func assignmentOf(summary *configv1.ClusterSummary) assignment {
	return assignment{
		uid: summary.UID, revision: summary.Spec.Revision, clusterContent: summary.Spec.ClusterContent,
		retrigger: summary.Annotations[configv1.RetriggerAnnotation], leaving: summary.Spec.Leaving,
	}
}

// outcome is what became of one feature: it rendered, or err says why not.
type outcome struct {
	id configv1.FeatureID

	// used is false if the profile has nothing for this feature.
	used bool
	hash string
	err  error
}

// failed tells a failure from a render that is still on its way.
func (o outcome) failed() bool { return o.err != nil && !errors.Is(o.err, render.ErrPending) }

func (r *rendering) holdsFor(summary *configv1.ClusterSummary, cluster *fleet.Cluster, box *delivery.Box) bool {
	return r != nil && r.box == box && r.assignment == assignmentOf(summary) && !r.retry && !r.reader.Stale() &&
		(r.clusterVersion == "" || r.clusterVersion == cluster.Object.GetResourceVersion())
}

func (r *Reconciler) setRendering(key client.ObjectKey, next *rendering) {
	r.mu.Lock()
	previous := r.renderings[key]
	if r.renderings[key] = next; next == nil {
		delete(r.renderings, key)
	}
	r.mu.Unlock()
	if previous != nil {
		previous.reader.Close()
		if next == nil {
			previous.box.Stage(previous.profile, nil)
		}
	}
}

// render renders the summary's revision and stages it, unless nothing that went into the last render has changed.
// With an error there may still be a result, which says so in its outcomes.
func (r *Reconciler) render(ctx context.Context, summary *configv1.ClusterSummary, cluster *fleet.Cluster, box *delivery.Box) (*rendering, error) {
	key := client.ObjectKeyFromObject(summary)
	r.mu.Lock()
	last := r.renderings[key]
	r.mu.Unlock()
	if last.holdsFor(summary, cluster, box) {
		return last, nil
	}

	profile, _, _ := fleet.PairOf(summary)
	revision, err := r.Revisions.Load(ctx, summary.Spec.Revision)
	if err == nil && revision.Profile != profile {
		err = fmt.Errorf("revision %s is another profile's: %w", summary.Spec.Revision, content.ErrMissing)
	}
	if err != nil && !content.IsLost(err) {
		return nil, err
	}
	loadErr := err

	result := &rendering{
		box: box, profile: profile.InPlan(), assignment: assignmentOf(summary),
		reader: r.Inputs.NewReader(func() { r.Office.Progressed.Wake(key) }),
	}
	staged := &delivery.Render{
		Revision: summary.Spec.Revision, ClusterContent: summary.Spec.ClusterContent, Features: map[configv1.FeatureID]*plan.Feature{},
	}
	pass, progress := render.NewPass(revision, cluster, result.reader, box), box.Progress(result.profile)
	if loadErr == nil {
		staged.DependsOn = delivery.Prerequisites(result.profile, &revision.Spec)
	} else if progress.Entry != nil {
		staged.DependsOn = progress.Entry.DependsOn
	}
	var retryErr error
	for _, feature := range r.Features {
		o := outcome{id: feature.ID(), used: feature.Items(&summary.Spec.ClusterProfileSpec) > 0, err: loadErr}
		var rendered plan.Feature
		if done := deployedOnce(summary, progress, o.id); done != nil {
			rendered, o.err = *done, nil
		} else if loadErr == nil {
			rendered, o.err = pass.Render(ctx, feature, box.Latest(result.profile, o.id))
		}

		switch failure, lasting := errors.AsType[*render.Error](o.err); {
		case o.err == nil:
			rendered = retriggered(rendered, result.assignment.retrigger, progress.Entry.LastOrdered(o.id))
			o.hash, staged.Features[o.id] = rendered.Hash, &rendered
		case errors.Is(o.err, render.ErrPending):
			staged.Pending = true
		case lasting && failure.Retry:
			result.retry, retryErr = true, cmp.Or(retryErr, errRenderAgain)
		case !lasting:
			// It is still unknown what the profile wants, unless its revision is lost for good.
			staged.Pending, result.retry, retryErr = staged.Pending || loadErr == nil, true, o.err
		}
		if o.err != nil && o.id == configv1.FeatureHelm && loadErr == nil {
			staged.Reserved = pass.Releases(ctx)
		}
		staged.Incomplete = staged.Incomplete || o.failed()
		result.outcomes = append(result.outcomes, o)
	}
	if pass.ReadCluster() {
		result.clusterVersion = cluster.Object.GetResourceVersion()
	}
	r.setRendering(key, result)
	box.Stage(result.profile, staged)
	return result, retryErr
}

// deployedOnce returns the feature of a OneTime summary that has had its one deployment.
// Not even a change to the cluster renders that again.
func deployedOnce(summary *configv1.ClusterSummary, progress delivery.Progress, id configv1.FeatureID) *plan.Feature {
	feature := progress.Entry.Feature(id)
	provisioned := summary.Status.Revision == summary.Spec.Revision && slices.ContainsFunc(summary.Status.FeatureSummaries, func(f configv1.FeatureSummary) bool {
		return f.FeatureID == id && f.Status == configv1.FeatureProvisioned
	})
	if feature == nil || feature.Settings.Mode != configv1.SyncModeOneTime || !provisioned {
		return nil
	}
	return feature
}

// retriggered gives a feature a new hash for each new value of the annotation. Taking the annotation off changes nothing.
func retriggered(feature plan.Feature, value string, previous *plan.Feature) plan.Feature {
	settings := feature.Settings
	if value != "" {
		settings.Retrigger = content.Digest([]byte(value))[:16]
	} else if previous != nil {
		settings.Retrigger = previous.Settings.Retrigger
	}
	return plan.NewFeature(feature.ID, settings, feature.Parts)
}
