package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/go-logr/logr/funcr"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// OutcomeAnnotation holds an Outcome, on a workload or else on its namespace.
// On the namespace it can be changed without touching what Capstan deployed.
const OutcomeAnnotation = "sandbox.capstan.dev/outcome"

// Outcome is what the sandbox pretends has become of a Deployment, DaemonSet,
// StatefulSet, Job or Pod. One that has finished stays as it ended.
type Outcome string

const (
	// Succeed makes a workload ready, or complete. It is the default.
	Succeed Outcome = "Succeed"
	// Hold keeps a workload starting.
	Hold Outcome = "Hold"
	// Fail fails a Deployment, Job or Pod. The other kinds cannot say so, and are held.
	Fail Outcome = "Fail"
)

// SetOutcome decides the outcome of the workloads in a namespace, present and future.
func (c *Cluster) SetOutcome(ctx context.Context, namespace string, outcome Outcome) error {
	target := &corev1.Namespace{}
	target.Name = namespace
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, OutcomeAnnotation, outcome)
	return c.Patch(ctx, target, client.RawPatch(types.MergePatchType, patch))
}

// statusWriter stands in for the kubelet and the controller of one kind of workload.
type statusWriter struct {
	cached client.Client
	live   client.Reader
	kind   client.Object
	list   client.ObjectList
}

// StartStatusWriter lets the workloads of a bare cluster turn ready.
func (s *Sandbox) StartStatusWriter(c *Cluster) error {
	output, err := os.Create(c.Log("status-writer").Path)
	if err != nil {
		return err
	}
	s.onStop(func() { _ = output.Close() })
	logger := funcr.NewJSON(func(line string) { _, _ = fmt.Fprintln(output, line) }, funcr.Options{LogTimestamp: true})

	writers, err := manager.New(c.Config, manager.Options{
		Logger:     logger,
		Metrics:    metrics.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true), MaxConcurrentReconciles: 4},
	})
	if err != nil {
		return err
	}
	for kind, list := range map[client.Object]client.ObjectList{
		&appsv1.Deployment{}:  &appsv1.DeploymentList{},
		&appsv1.DaemonSet{}:   &appsv1.DaemonSetList{},
		&appsv1.StatefulSet{}: &appsv1.StatefulSetList{},
		&batchv1.Job{}:        &batchv1.JobList{},
		&corev1.Pod{}:         &corev1.PodList{},
	} {
		writer := &statusWriter{cached: writers.GetClient(), live: c, kind: kind, list: list}
		err := builder.ControllerManagedBy(writers).
			For(kind).
			Watches(&corev1.Namespace{}, handler.EnqueueRequestsFromMapFunc(writer.workloadsIn)).
			Complete(writer)
		if err != nil {
			return err
		}
	}

	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		if err := writers.Start(ctx); err != nil {
			logger.Error(err, "Stopped")
		}
	}()
	s.onStop(func() {
		cancel()
		<-stopped
	})
	return nil
}

func (w *statusWriter) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	workload := w.kind.DeepCopyObject().(client.Object)
	if err := w.cached.Get(ctx, request.NamespacedName, workload); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	// A cache could still lack a hold that was placed just before the workload was made.
	var namespace corev1.Namespace
	if err := w.live.Get(ctx, client.ObjectKey{Name: request.Namespace}, &namespace); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	outcome := cmp.Or(workload.GetAnnotations()[OutcomeAnnotation], namespace.Annotations[OutcomeAnnotation], string(Succeed))

	before := workload.DeepCopyObject()
	setStatus(workload, Outcome(outcome))
	if equality.Semantic.DeepEqual(before, workload) {
		return reconcile.Result{}, nil
	}
	err := w.cached.Status().Update(ctx, workload, client.FieldOwner("sandbox"))
	if apierrors.IsConflict(err) {
		return reconcile.Result{}, nil // The newer version is on its way by watch.
	}
	return reconcile.Result{}, client.IgnoreNotFound(err)
}

func (w *statusWriter) workloadsIn(ctx context.Context, namespace client.Object) []reconcile.Request {
	list := w.list.DeepCopyObject().(client.ObjectList)
	if err := w.cached.List(ctx, list, client.InNamespace(namespace.GetName())); err != nil {
		return nil // A cache fails only while it stops.
	}
	var requests []reconcile.Request
	_ = meta.EachListItem(list, func(item runtime.Object) error {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(item.(client.Object))})
		return nil
	})
	return requests
}
