package selfupdate

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

const maxCauseLength = 1000

// causeOf says why a trial has failed.
func causeOf(deployment *appsv1.Deployment, pods []corev1.Pod) string {
	for _, condition := range deployment.Status.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue {
			return "the new pod cannot be created: " + condition.Message
		}
	}
	pods = slices.DeleteFunc(slices.Clone(pods), func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
	if len(pods) > 0 {
		newest := slices.MaxFunc(pods, func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
		if trouble := troubleOf(&newest); trouble != "" {
			return fmt.Sprintf("the new pod %s %s", newest.Name, trouble)
		}
	}
	return "the new pod did not reach the hub in time"
}

func troubleOf(pod *corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return "cannot be scheduled: " + condition.Message
		}
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		switch state := container.State; {
		case state.Waiting != nil:
			return strings.TrimSuffix("is waiting: "+state.Waiting.Reason+": "+state.Waiting.Message, ": ")
		case state.Terminated != nil && state.Terminated.ExitCode != 0:
			return fmt.Sprintf("exited with status %d: %s", state.Terminated.ExitCode, state.Terminated.Reason)
		case state.Running != nil && !container.Ready:
			return "ran, but did not reach the hub in time: check the proxy, hostNetwork and apiServerEndpoint settings"
		}
	}
	return ""
}

func reject(hash, cause string) *rejection {
	if len(cause) > maxCauseLength {
		cause = strings.ToValidUTF8(cause[:maxCauseLength], "") + "..."
	}
	return &rejection{Hash: hash, Cause: cause}
}
