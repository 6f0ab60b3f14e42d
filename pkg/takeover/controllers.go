package takeover

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// project is both Sveltos's namespace and the owner of its images.
	project = "projectsveltos"

	addonController = "addon-controller"
)

// runningControllers names Sveltos's Deployments that are not scaled to zero or, if there are none, its pods that have yet to stop.
func runningControllers(ctx context.Context, c client.Reader, takingOver bool) (running []string, err error) {
	var deployments appsv1.DeploymentList
	if err := c.List(ctx, &deployments); err != nil {
		return nil, fmt.Errorf("looking for Sveltos's controllers: %w", err)
	}
	namespaces := sets.New(project)
	for _, deployment := range deployments.Items {
		if !isController(deployment.ObjectMeta, deployment.Spec.Template.Spec, takingOver) {
			continue
		}
		namespaces.Insert(deployment.Namespace)
		if ptr.Deref(deployment.Spec.Replicas, 1) > 0 {
			running = append(running, "Deployment "+deployment.Namespace+"/"+deployment.Name)
		}
	}
	if len(running) > 0 {
		return running, nil
	}

	for _, namespace := range sets.List(namespaces) {
		var pods corev1.PodList
		if err := c.List(ctx, &pods, client.InNamespace(namespace)); err != nil {
			return nil, fmt.Errorf("looking for Sveltos's pods: %w", err)
		}
		for _, pod := range pods.Items {
			ended := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
			if !ended && isController(pod.ObjectMeta, pod.Spec, takingOver) {
				running = append(running, "Pod "+pod.Namespace+"/"+pod.Name)
			}
		}
	}
	return running, nil
}

// isController takes one sign for enough while Sveltos's CRDs are there, since images get
// mirrored and namespaces renamed. On any other hub, a namesake must not stop an upgrade.
func isController(workload metav1.ObjectMeta, pod corev1.PodSpec, takingOver bool) bool {
	anyImage := func(matches func(image string) bool) bool {
		return slices.ContainsFunc(pod.Containers, func(c corev1.Container) bool { return matches(c.Image) })
	}
	ofSveltos := workload.Namespace == project || anyImage(func(image string) bool { return strings.Contains(image, project+"/") })
	deploysAddons := strings.HasPrefix(workload.Name, addonController) ||
		anyImage(func(image string) bool { return strings.HasPrefix(path.Base(image), addonController) })
	if takingOver {
		return ofSveltos || deploysAddons
	}
	return ofSveltos && deploysAddons
}
