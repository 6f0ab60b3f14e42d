// Package promotion writes the ClusterProfiles of each ClusterPromotion's stages.
package promotion

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/directory"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/promotion"
)

// +kubebuilder:rbac:groups=config.projectsveltos.io,resources=clusterpromotions,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=config.projectsveltos.io,resources=clusterpromotions/status,verbs=update
// +kubebuilder:rbac:groups=config.projectsveltos.io,resources=clusterprofiles,verbs=create;update;delete

// Reconciler reconciles ClusterPromotions, by name.
type Reconciler struct {
	// Client must not read from the cache: a promotion cannot be taken back, so it never rests on an old status.
	Client   client.Client
	Clusters *directory.Directory
	Recorder events.EventRecorder
}

// SetupWithManager adds the controller.
func (r *Reconciler) SetupWithManager(mgr manager.Manager) error {
	return reconciling.NewController[string](mgr, "promotion", 4).
		Watches(&configv1.ClusterPromotion{}, reconciling.Enqueue(func(_ context.Context, p client.Object) []string { return []string{p.GetName()} })).
		Watches(&configv1.ClusterProfile{}, reconciling.Enqueue(func(_ context.Context, profile client.Object) []string {
			if name := profile.GetLabels()[configv1.PromotionLabel]; name != "" {
				return []string{name}
			}
			return nil
		})).
		Complete(reconciling.Quiet(r))
}

// Reconcile implements reconcile.TypedReconciler.
func (r *Reconciler) Reconcile(ctx context.Context, name string) (reconcile.Result, error) {
	p := &configv1.ClusterPromotion{}
	if err := r.Client.Get(ctx, client.ObjectKey{Name: name}, p); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if p.DeletionTimestamp != nil {
		return reconcile.Result{}, r.finish(ctx, p)
	}
	// An invalid promotion changes nothing: its profiles go on as they were.
	if err := promotion.Validate(p); err != nil {
		return reconcile.Result{}, r.writeStatus(ctx, p, p.Status, reconciling.NotReady(configv1.InvalidSpecReason, err.Error()))
	}
	if err := r.setFinalizer(ctx, p, controllerutil.AddFinalizer); err != nil {
		return reconcile.Result{}, err
	}
	existing, err := r.profilesOf(ctx, p)
	if err != nil {
		return reconcile.Result{}, err
	}

	clusters := r.Clusters.List("")
	step := promotion.Advance(p, existing, clusters, time.Now())
	if err := r.writeProfiles(ctx, p, step, existing, clusters); err != nil {
		if apierrors.IsConflict(err) {
			return reconcile.Result{}, err
		}
		return reconcile.Result{}, errors.Join(err, r.writeStatus(ctx, p, p.Status, reconciling.NotReady(configv1.FailedReason, err.Error())))
	}
	for _, promoted := range step.Promoted {
		r.Recorder.Eventf(p, nil, corev1.EventTypeNormal, "Promoted", "Promote", "Promoted %s", promoted)
		log.FromContext(ctx).Info("Promoted", "change", promoted)
	}
	if err := errors.Join(r.writeStatus(ctx, p, step.Status, step.Ready), r.takeBackApprovals(ctx, p, step.Spent)); err != nil || step.Due.IsZero() {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: max(time.Until(step.Due), time.Millisecond)}, nil
}

// finish lets a deleted promotion go, once its profiles have gone or are to be preserved.
func (r *Reconciler) finish(ctx context.Context, p *configv1.ClusterPromotion) error {
	if !controllerutil.ContainsFinalizer(p, configv1.ClusterPromotionFinalizer) {
		return nil
	}
	existing, err := r.profilesOf(ctx, p)
	if err != nil {
		return err
	}
	leave, err := r.leavesProfiles(ctx, p)
	if err != nil {
		return err
	}
	var left []string
	for name, profile := range existing {
		if leave && !promotion.RunsChecks(profile) {
			continue
		}
		left = append(left, name)
		if err := r.retire(ctx, p, profile); err != nil {
			return err
		}
	}
	if len(left) > 0 && !leave {
		return r.writeStatus(ctx, p, p.Status, reconciling.NotReady(configv1.RemovingReason, "waiting for ClusterProfile "+slices.Min(left)+" to be withdrawn"))
	}
	return client.IgnoreNotFound(r.setFinalizer(ctx, p, controllerutil.RemoveFinalizer))
}

// leavesProfiles is true also of a promotion that goes with its CRD, since taking the hub apart orders no uninstall.
func (r *Reconciler) leavesProfiles(ctx context.Context, p *configv1.ClusterPromotion) (bool, error) {
	if p.Spec.PreserveClusterProfilesOnDelete || controllerutil.ContainsFinalizer(p, metav1.FinalizerOrphanDependents) {
		return true, nil
	}
	crd := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"}}
	err := r.Client.Get(ctx, client.ObjectKey{Name: "clusterpromotions." + configv1.GroupVersion.Group}, crd)
	return crd.DeletionTimestamp != nil, err
}

func (r *Reconciler) setFinalizer(ctx context.Context, p *configv1.ClusterPromotion, edit func(client.Object, string) bool) error {
	before := p.DeepCopy()
	if !edit(p, configv1.ClusterPromotionFinalizer) {
		return nil
	}
	return r.Client.Patch(ctx, p, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// takeBackApprovals makes the one edit to a user's spec that the format asks for, and only to the version that was judged.
func (r *Reconciler) takeBackApprovals(ctx context.Context, p *configv1.ClusterPromotion, stages []int) error {
	if len(stages) == 0 {
		return nil
	}
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value string `json:"value,omitempty"`
	}
	operations := []operation{{Op: "replace", Path: "/metadata/resourceVersion", Value: p.ResourceVersion}}
	for _, i := range stages {
		operations = append(operations, operation{Op: "remove", Path: fmt.Sprintf("/spec/stages/%d/trigger/manual/approved", i)})
	}
	patch, err := json.Marshal(operations)
	if err != nil {
		return err
	}
	return r.Client.Patch(ctx, p, client.RawPatch(types.JSONPatchType, patch))
}

func (r *Reconciler) writeStatus(ctx context.Context, p *configv1.ClusterPromotion, status configv1.ClusterPromotionStatus, ready metav1.Condition) error {
	status.ObservedGeneration, status.Conditions = p.Generation, slices.Clone(p.Status.Conditions)
	reconciling.SetConditions(&status.Conditions, p.Generation, ready, "")
	if equality.Semantic.DeepEqual(p.Status, status) {
		return nil
	}
	p.Status = status
	return client.IgnoreNotFound(r.Client.Status().Update(ctx, p))
}
