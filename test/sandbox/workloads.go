package sandbox

import (
	"cmp"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// setStatus gives a workload the status that a cluster of one node would.
func setStatus(workload client.Object, outcome Outcome) {
	switch workload := workload.(type) {
	case *appsv1.Deployment:
		workload.Status = deploymentStatus(workload, outcome)
	case *appsv1.DaemonSet:
		workload.Status = daemonSetStatus(workload, outcome)
	case *appsv1.StatefulSet:
		workload.Status = statefulSetStatus(workload, outcome)
	case *batchv1.Job:
		workload.Status = jobStatus(workload, outcome)
	case *corev1.Pod:
		workload.Status = podStatus(workload, outcome)
	}
}

func (o Outcome) readyOf(replicas int32) int32 {
	if o == Succeed {
		return replicas
	}
	return 0
}

func deploymentStatus(deployment *appsv1.Deployment, outcome Outcome) appsv1.DeploymentStatus {
	available := appsv1.DeploymentCondition{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionFalse, Reason: "MinimumReplicasUnavailable"}
	progressing := appsv1.DeploymentCondition{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "ReplicaSetUpdated"}
	switch outcome {
	case Succeed:
		available.Status, available.Reason = corev1.ConditionTrue, "MinimumReplicasAvailable"
		progressing.Reason = "NewReplicaSetAvailable"
	case Fail:
		progressing.Status, progressing.Reason = corev1.ConditionFalse, "ProgressDeadlineExceeded"
	case Hold:
	}
	replicas := *deployment.Spec.Replicas
	ready := outcome.readyOf(replicas)
	return appsv1.DeploymentStatus{
		ObservedGeneration:  deployment.Generation,
		Replicas:            replicas,
		UpdatedReplicas:     replicas,
		ReadyReplicas:       ready,
		AvailableReplicas:   ready,
		UnavailableReplicas: replicas - ready,
		Conditions:          []appsv1.DeploymentCondition{available, progressing},
	}
}

func daemonSetStatus(set *appsv1.DaemonSet, outcome Outcome) appsv1.DaemonSetStatus {
	const nodes = 1
	ready := outcome.readyOf(nodes)
	return appsv1.DaemonSetStatus{
		ObservedGeneration:     set.Generation,
		DesiredNumberScheduled: nodes,
		CurrentNumberScheduled: nodes,
		UpdatedNumberScheduled: nodes,
		NumberReady:            ready,
		NumberAvailable:        ready,
		NumberUnavailable:      nodes - ready,
	}
}

func statefulSetStatus(set *appsv1.StatefulSet, outcome Outcome) appsv1.StatefulSetStatus {
	replicas := *set.Spec.Replicas
	revision := fmt.Sprintf("%s-%d", set.Name, set.Generation)
	return appsv1.StatefulSetStatus{
		ObservedGeneration: set.Generation,
		Replicas:           replicas,
		CurrentReplicas:    replicas,
		UpdatedReplicas:    replicas,
		ReadyReplicas:      outcome.readyOf(replicas),
		AvailableReplicas:  outcome.readyOf(replicas),
		CurrentRevision:    revision,
		UpdateRevision:     revision,
	}
}

func jobStatus(job *batchv1.Job, outcome Outcome) batchv1.JobStatus {
	if len(job.Status.Conditions) > 0 {
		return job.Status
	}
	now := metav1.Now()
	reached := func(condition batchv1.JobConditionType, reason string) batchv1.JobCondition {
		return batchv1.JobCondition{Type: condition, Status: corev1.ConditionTrue, Reason: reason, LastTransitionTime: now}
	}
	status := batchv1.JobStatus{StartTime: cmp.Or(job.Status.StartTime, &now)}
	// The API server takes a final condition only together with the one that announces it.
	switch outcome {
	case Succeed:
		status.Succeeded = *cmp.Or(job.Spec.Completions, new(int32(1)))
		status.CompletionTime = &now
		status.Conditions = []batchv1.JobCondition{
			reached(batchv1.JobSuccessCriteriaMet, batchv1.JobReasonCompletionsReached),
			reached(batchv1.JobComplete, batchv1.JobReasonCompletionsReached),
		}
	case Fail:
		status.Failed = *cmp.Or(job.Spec.BackoffLimit, new(int32(0))) + 1
		status.Conditions = []batchv1.JobCondition{
			reached(batchv1.JobFailureTarget, batchv1.JobReasonBackoffLimitExceeded),
			reached(batchv1.JobFailed, batchv1.JobReasonBackoffLimitExceeded),
		}
	case Hold:
		status.Active = 1
	}
	return status
}

func podStatus(pod *corev1.Pod, outcome Outcome) corev1.PodStatus {
	status := pod.Status
	if status.Phase == corev1.PodSucceeded || status.Phase == corev1.PodFailed {
		return status
	}
	ready := corev1.ConditionFalse
	switch {
	case outcome == Fail:
		status.Phase = corev1.PodFailed
	case outcome != Succeed:
		status.Phase = corev1.PodPending
	case pod.Spec.RestartPolicy == corev1.RestartPolicyAlways:
		status.Phase, ready = corev1.PodRunning, corev1.ConditionTrue
	default:
		status.Phase = corev1.PodSucceeded
	}
	status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}
	return status
}
