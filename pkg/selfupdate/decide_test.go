package selfupdate

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestDecide(t *testing.T) {
	now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	until := func(deadline time.Time) *trial {
		t := &trial{Deadline: deadline, LastGoodHash: "good"}
		t.LastGood.Template.Spec.Containers = []corev1.Container{{Name: "agent"}}
		return t
	}
	running, overdue := until(now.Add(time.Second)), until(now)
	tried := func(probations int) *trial {
		t := until(now)
		t.Probations = probations
		return t
	}
	bad := &rejection{Hash: "bad"}

	exceeded := []appsv1.DeploymentCondition{{Type: appsv1.DeploymentProgressing, Reason: "ProgressDeadlineExceeded"}}
	done := appsv1.DeploymentStatus{ObservedGeneration: 2, Replicas: 1, UpdatedReplicas: 1, AvailableReplicas: 1}
	doneBefore := appsv1.DeploymentStatus{ObservedGeneration: 1, Replicas: 1, UpdatedReplicas: 1, AvailableReplicas: 1}
	surging := appsv1.DeploymentStatus{ObservedGeneration: 2, Replicas: 2, UpdatedReplicas: 1, AvailableReplicas: 1}
	stuck := appsv1.DeploymentStatus{ObservedGeneration: 2, Conditions: exceeded}
	stuckBefore := appsv1.DeploymentStatus{ObservedGeneration: 1, Conditions: exceeded}

	tests := []struct {
		name   string
		record record
		status appsv1.DeploymentStatus
		wanted string
		want   step
	}{
		{"nothing asked", record{hash: "good"}, done, "", rest},
		{"up to date", record{hash: "good"}, done, "good", rest},
		{"up to date, though unavailable", record{hash: "good"}, stuck, "good", rest},
		{"a change", record{hash: "good"}, done, "new", begin},
		{"a Deployment with no hash", record{}, done, "new", begin},
		{"a rejected change", record{hash: "good", rejection: bad}, done, "bad", rest},
		{"a rejection, and nothing asked", record{hash: "good", rejection: bad}, done, "", rest},
		{"a corrected change", record{hash: "good", rejection: bad}, done, "new", begin},
		{"a rejected change taken back", record{hash: "good", rejection: bad}, done, "good", forgive},
		{"only the old pod is available", record{hash: "new", trial: running}, surging, "new", await},
		{"the status is of the old spec", record{hash: "new", trial: running}, doneBefore, "new", await},
		{"rolled out", record{hash: "new", trial: running}, done, "new", prove},
		{"rolled out, and found late", record{hash: "new", trial: overdue}, done, "", prove},
		{"rolled out, with a newer change", record{hash: "new", trial: running}, done, "newer", begin},
		{"restarted on probation", record{hash: "new", trial: tried(1)}, surging, "new", prove},
		{"restarted too often", record{hash: "new", trial: tried(maxProbations)}, done, "new", undo},
		{"begun by the hub", record{hash: "new", trial: until(time.Time{})}, stuck, "new", resume},
		{"overdue", record{hash: "new", trial: overdue}, surging, "new", undo},
		{"overdue, and nothing asked", record{hash: "new", trial: overdue}, surging, "", undo},
		{"stuck", record{hash: "new", trial: running}, stuck, "new", undo},
		{"an earlier spec was stuck", record{hash: "new", trial: running}, stuckBefore, "new", await},
		{"a newer change", record{hash: "new", trial: running}, surging, "newer", begin},
		{"a newer change that was refused", record{hash: "new", trial: running, rejection: bad}, surging, "bad", await},
		{"a change taken back", record{hash: "new", trial: overdue}, surging, "good", abandon},
		{"a trial with nothing to go back to", record{hash: "new", trial: &trial{}}, surging, "new", rest},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Generation: 2}, Status: test.status}
			test.record.writeTo(deployment)
			NewWithT(t).Expect(decide(deployment, test.wanted, now, time.Time{})).To(Equal(test.want))
		})
	}

	t.Run("on probation", func(t *testing.T) {
		g := NewWithT(t)
		deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Generation: 2}, Status: done}
		record{hash: "new", trial: tried(maxProbations)}.writeTo(deployment)
		g.Expect(decide(deployment, "new", now, now.Add(time.Second))).To(Equal(await))
		g.Expect(decide(deployment, "new", now, now)).To(Equal(accept))
	})
}

func TestCheckRollout(t *testing.T) {
	for want, status := range map[string]appsv1.DeploymentStatus{
		"its rollout has not started":  {ObservedGeneration: 1, Replicas: 1, UpdatedReplicas: 1, AvailableReplicas: 1},
		"0 of 1 new pods exist":        {ObservedGeneration: 2, Replicas: 1, AvailableReplicas: 1},
		"older pods are still running": {ObservedGeneration: 2, Replicas: 2, UpdatedReplicas: 1, AvailableReplicas: 1},
		"0 of 1 pods are available":    {ObservedGeneration: 2, Replicas: 1, UpdatedReplicas: 1},
	} {
		deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Generation: 2}, Status: status}
		NewWithT(t).Expect(CheckRollout(deployment)).To(MatchError(want))
	}
}

func TestCause(t *testing.T) {
	g := NewWithT(t)
	in := func(state corev1.ContainerState) corev1.PodStatus {
		return corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{State: state}}}
	}
	old := corev1.Pod{Status: in(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "Irrelevant"}})}
	for want, status := range map[string]corev1.PodStatus{
		"the new pod did not reach the hub in time": {},
		"p cannot be scheduled: no node fits": {Conditions: []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: "no node fits"},
		}},
		"p is waiting: ErrImagePull: not found": in(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: "not found"}}),
		"p exited with status 137: OOMKilled":   in(corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 137, Reason: "OOMKilled"}}),
		"p ran, but did not reach the hub":      in(corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}),
	} {
		pod := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "p", CreationTimestamp: metav1.Now()}, Status: status}
		g.Expect(causeOf(&appsv1.Deployment{}, []corev1.Pod{old, pod})).To(ContainSubstring(want))
	}

	denied := &appsv1.Deployment{Status: appsv1.DeploymentStatus{Conditions: []appsv1.DeploymentCondition{
		{Type: appsv1.DeploymentReplicaFailure, Status: corev1.ConditionTrue, Message: "exceeded quota"},
	}}}
	g.Expect(causeOf(denied, []corev1.Pod{old})).To(Equal("the new pod cannot be created: exceeded quota"))

	g.Expect(reject("h", strings.Repeat("€", maxCauseLength)).Cause).To(And(HaveLen(maxCauseLength+2), Satisfy(utf8.ValidString)))
}
