package helm

import (
	"context"
	"errors"
	"fmt"
	"time"

	"helm.sh/helm/v3/pkg/kube"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/health"
)

func (k *kubeClient) Wait(infos kube.ResourceList, timeout time.Duration) error {
	return k.await(handlesOf(infos, func(gk schema.GroupKind) bool { return health.IsAwaited(gk, false) }), health.Ready, timeout)
}

func (k *kubeClient) WaitWithJobs(infos kube.ResourceList, timeout time.Duration) error {
	return k.await(handlesOf(infos, func(gk schema.GroupKind) bool { return health.IsAwaited(gk, true) }), health.Ready, timeout)
}

// WatchUntilReady waits for a hook.
func (k *kubeClient) WatchUntilReady(infos kube.ResourceList, timeout time.Duration) error {
	return k.await(handlesOf(infos, health.RunsToEnd), health.Succeeded, timeout)
}

func (k *kubeClient) WaitForDelete(infos kube.ResourceList, timeout time.Duration) error {
	return k.await(handlesOf(infos, func(schema.GroupKind) bool { return true }), health.Gone, timeout)
}

// WaitAndGetCompletedPodPhase is in Helm's interface, but no action calls it.
func (k *kubeClient) WaitAndGetCompletedPodPhase(string, time.Duration) (corev1.PodPhase, error) {
	return corev1.PodUnknown, errors.ErrUnsupported
}

func (k *kubeClient) await(objects []apply.Handle, goal health.Goal, timeout time.Duration) error {
	if len(objects) == 0 {
		return nil
	}
	return k.idle(func(progress func([]string)) error {
		ctx, cancel := withTimeout(k.ctx, timeout)
		defer cancel()
		return health.Await(ctx, k.objects, objects, goal, progress)
	})
}

func withTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timed out after %s", timeout))
}
