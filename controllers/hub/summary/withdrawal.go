package summary

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/delivery"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/selection"
	"capstan.dev/capstan/pkg/untracked"
)

// finalize deals with a summary that has been deleted. That alone orders nothing.
func (r *Reconciler) finalize(ctx context.Context, p pair) error {
	catalog := r.catalogFor(p)
	switch catalog.Judge(p.profile, p.cluster, p.summary) {
	case selection.Unwanted:
		return r.withdraw(ctx, p)
	case selection.Held:
		return r.hold(ctx, p)
	}
	// The garbage collector can delete a summary before the cache knows that its profile is being deleted.
	latest, err := fleet.GetProfile(ctx, r.APIReader, p.profileID())
	if err != nil {
		return err
	}
	if verdict := catalog.Judge(latest, p.cluster, p.summary); verdict == selection.Unwanted || verdict == selection.Held {
		return nil
	}
	return r.release(ctx, p.summary)
}

// catalogFor spares reading all profiles for one that is being deleted, on whose verdicts no other has a say.
func (r *Reconciler) catalogFor(p pair) *selection.Catalog {
	if p.profile.GetDeletionTimestamp() != nil {
		return selection.NewCatalog(nil, nil, r.Profiles.Rules)
	}
	return r.Profiles.Catalog(p.cluster.ID.Namespace)
}

// hold keeps a deleted summary, and all that it stands for, unless its withdrawal has already begun.
func (r *Reconciler) hold(ctx context.Context, p pair) error {
	box, err := r.Office.Open(ctx, p.cluster)
	if err != nil {
		return err
	}
	if isOrdered(p.summary, box.Progress(p.inPlan())) {
		return r.withdraw(ctx, p)
	}
	return r.deploy(ctx, p)
}

func isOrdered(summary *configv1.ClusterSummary, progress delivery.Progress) bool {
	return progress.Withdrawal != nil && progress.Withdrawal.ID == delivery.WithdrawalID(summary)
}

// withdraw keeps the summary until a connected agent has answered. For a silent one it is enough that the order is stored.
// The Local items go last, as they came first.
func (r *Reconciler) withdraw(ctx context.Context, p pair) error {
	r.setRendering(client.ObjectKeyFromObject(p.summary), nil)
	abandoned, suspended := selection.IsAbandoned(p.profile, p.summary), p.suspension() != ""
	if err := r.open(ctx, &p); err != nil && abandoned {
		return r.release(ctx, p.summary)
	} else if err != nil {
		return err
	}
	if p.share.Pause(suspended); !suspended {
		p.share.Yield()
	}

	progress := p.box.Progress(p.inPlan())
	ordered := isOrdered(p.summary, progress)
	ended := ordered && (progress.Withdrawn || !p.cluster.Connected() && !progress.Withdrawal.Paused || abandoned && progress.Withdrawal.Leave)
	unwritable := suspended || progress.WriteErr != "" || p.cluster.Agent == nil
	var onHub []plan.FeatureReport
	switch {
	case ended && suspended && !abandoned && p.share.Holds():
	case ended:
		awaited, err := r.awaitedSuccessors(ctx, p, progress)
		if err != nil {
			return err
		}
		var done bool
		if done, onHub = p.share.Withdraw(progress.Withdrawal.Leave || abandoned, awaited); done || abandoned {
			return r.conclude(ctx, p, progress.LeftBehind)
		}
	case unwritable && (abandoned || !ordered && progress.Entry == nil && !p.share.Holds()):
		return r.release(ctx, p.summary)
	}
	return r.writeProgress(ctx, p, removalStatus(p, progress, onHub))
}

// awaitedSuccessors lists what the removal of Local items waits for. The agent waits for much the same, but only if it has something to remove.
// A successor that has ordered its own Local items has made its claims, and may need these to go first.
func (r *Reconciler) awaitedSuccessors(ctx context.Context, p pair, progress delivery.Progress) (awaited []string, _ error) {
	if !p.share.Holds() {
		return nil, nil
	}
	identity, _ := fleet.IdentityOf(p.profile) // A bad one stalls the profile.
	for _, entry := range progress.Successors {
		share, err := r.Local.Open(ctx, fleet.ProfileInPlan(entry.Profile, p.cluster.ID.Namespace), p.cluster.ID)
		if err != nil {
			return nil, err
		}
		unknown := slices.ContainsFunc(plan.FeatureIDs, func(id configv1.FeatureID) bool {
			return id != configv1.FeatureHelm && entry.Feature(id) == nil && share.Latest(id) == nil
		})
		if entry.HoldsUp(identity, unknown) {
			awaited = append(awaited, plan.AwaitingRender(entry.Profile))
		}
	}
	return awaited, nil
}

// conclude releases a summary. It is the last that says what a tenant had no right to remove, so that goes to the profile.
func (r *Reconciler) conclude(ctx context.Context, p pair, leftBehind []string) error {
	finalizing := controllerutil.ContainsFinalizer(p.summary, configv1.ClusterSummaryFinalizer)
	if err := r.release(ctx, p.summary); err != nil || !finalizing || len(leftBehind) == 0 {
		return err
	}
	note := plan.Clip(fmt.Sprintf("cluster %s: no right to remove, so left behind: %s", p.cluster.ID, strings.Join(leftBehind, "; ")), reconciling.MaxEventNote)
	r.Recorder.Eventf(p.profile, p.summary, corev1.EventTypeWarning, "LeftBehind", "Withdraw", "%s", note)
	log.FromContext(ctx).Info("LeftBehind", "cause", note)
	return nil
}

func (r *Reconciler) release(ctx context.Context, summary *configv1.ClusterSummary) error {
	key, version := client.ObjectKeyFromObject(summary), summary.ResourceVersion
	r.setRendering(key, nil)
	if !controllerutil.ContainsFinalizer(summary, configv1.ClusterSummaryFinalizer) {
		return nil
	}
	if err := r.writeReport(ctx, summary, nil); err != nil {
		return err
	}
	released := &configv1.ClusterSummary{ObjectMeta: *summary.ObjectMeta.DeepCopy(), Spec: summary.Spec}
	controllerutil.RemoveFinalizer(released, configv1.ClusterSummaryFinalizer)
	released.ManagedFields = untracked.Fields()
	if err := r.Wire.Update(ctx, released); err != nil {
		return client.IgnoreNotFound(err)
	}
	r.lag.Replaced(key, version)
	return nil
}

// removalStatus is given the features whose Local items are still being removed.
func removalStatus(p pair, progress delivery.Progress, onHub []plan.FeatureReport) configv1.ClusterSummaryStatus {
	status := newStatus(p)
	for _, id := range plan.FeatureIDs {
		feature := configv1.FeatureSummary{FeatureID: id, Status: configv1.FeatureRemoving}
		reported, held := progress.Reported[id]
		switch i := slices.IndexFunc(onHub, func(f plan.FeatureReport) bool { return f.ID == id }); {
		case i >= 0:
			adoptFromHub(&feature, onHub[i], configv1.FeatureRemoving)
		case reported.Hash == delivery.WithdrawalID(p.summary):
			adopt(&feature, reported)
		case !held || !slices.ContainsFunc(p.summary.Status.FeatureSummaries, func(f configv1.FeatureSummary) bool { return f.FeatureID == id }):
			continue
		case progress.WriteErr != "":
			fail(&feature, plan.ReasonDeliveryFailed, progress.WriteErr)
		}
		status.FeatureSummaries = append(status.FeatureSummaries, feature)
	}
	status.HelmReleaseSummaries = releaseSummaries(progress.Reported[configv1.FeatureHelm].Releases)
	if dependants := awaitedProfiles(progress); len(dependants) > 0 {
		status.Dependencies = waitingFor(dependants)
	}

	ready := readiness(status, p.cluster)
	if ready.Status == metav1.ConditionTrue {
		ready = reconciling.NotReady(configv1.RemovingReason, cmp.Or(status.SuspensionReason, "waiting for the agent's answer"))
	}
	reconciling.SetConditions(&status.Conditions, p.summary.Generation, ready, "")
	meta.RemoveStatusCondition(&status.Conditions, configv1.HealthyCondition)
	return status
}
