// Package selfupdate keeps the agent's own Deployment as its hub wants it, and
// undoes a change whose pod does not reach the hub, or keeps crashing.
//
// An update replaces the pod that began it, so its whole state is in
// annotations on the Deployment, and any pod can carry it on.
package selfupdate

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"capstan.dev/capstan/pkg/plan"
)

const (
	// DeploymentName names the agent's Deployment, in the spoke's system namespace.
	DeploymentName = "capstan-agent"

	// HashAnnotation holds the hash of the Workload that the Deployment's spec came from.
	HashAnnotation = "capstan.dev/workload-hash"

	// PullSecretLabel marks the copies of pull secrets, which are deleted once no pod needs them.
	PullSecretLabel = "capstan.dev/agent-pull-secret"

	trialAnnotation     = "capstan.dev/workload-trial"
	rejectionAnnotation = "capstan.dev/workload-rejection"
)

// record is what a Deployment's annotations say.
type record struct {
	hash      string
	trial     *trial
	rejection *rejection
}

// trial is an update under way.
type trial struct {
	// Deadline is zero until an agent has seen the trial, and then is Timeout from that moment.
	Deadline time.Time     `json:"deadline,omitzero"`
	Timeout  time.Duration `json:"timeout,omitempty"`
	// Probations counts the processes that have taken over without lasting.
	Probations int `json:"probations,omitempty"`

	LastGoodHash string                `json:"lastGoodHash"`
	LastGood     appsv1.DeploymentSpec `json:"lastGood"`
}

type rejection struct {
	Hash  string `json:"hash"`
	Cause string `json:"cause"`
}

// recordOf takes an annotation that has been mangled for one that is absent.
func recordOf(deployment *appsv1.Deployment) record {
	r := record{hash: deployment.Annotations[HashAnnotation]}
	if t := decode[trial](deployment.Annotations[trialAnnotation]); t != nil && len(t.LastGood.Template.Spec.Containers) > 0 {
		r.trial = t
	}
	r.rejection = decode[rejection](deployment.Annotations[rejectionAnnotation])
	return r
}

func (r record) writeTo(deployment *appsv1.Deployment) {
	for key, value := range map[string]string{HashAnnotation: r.hash, trialAnnotation: encode(r.trial), rejectionAnnotation: encode(r.rejection)} {
		if value == "" {
			delete(deployment.Annotations, key)
		} else {
			metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, key, value)
		}
	}
}

func (r record) state() plan.WorkloadState {
	state := plan.WorkloadState{Running: r.hash}
	if r.trial != nil {
		state.Running = r.trial.LastGoodHash
	}
	if r.rejection != nil {
		state.Rejected, state.Cause = r.rejection.Hash, r.rejection.Cause
	}
	return state
}

func decode[T any](text string) *T {
	var value *T
	if json.Unmarshal([]byte(text), &value) != nil {
		return nil
	}
	return value
}

func encode[T any](value *T) string {
	if value == nil {
		return ""
	}
	data, _ := json.Marshal(value) // It was decoded from JSON, or is plain data.
	return string(data)
}

// Offer is for a Deployment whose agent is not running, and so cannot update it. It puts the
// Workload on trial, for whichever pod comes up to see through, unless an agent has rejected it.
func Offer(deployment *appsv1.Deployment, workload *plan.Workload) {
	switch r := recordOf(deployment); {
	case r.rejection != nil && r.rejection.Hash == workload.Hash:
	case r.hash == workload.Hash:
		overwrite(deployment, workload)
	default:
		putOnTrial(deployment, workload).writeTo(deployment)
	}
}

// putOnTrial gives a Deployment the Workload's spec, and returns the record that goes with it.
func putOnTrial(deployment *appsv1.Deployment, workload *plan.Workload) record {
	r := recordOf(deployment)
	begun := &trial{Timeout: workload.Timeout, LastGoodHash: r.hash, LastGood: deployment.Spec}
	if r.trial != nil {
		begun.LastGoodHash, begun.LastGood = r.trial.LastGoodHash, r.trial.LastGood
	}
	overwrite(deployment, workload)
	return record{hash: workload.Hash, trial: begun}
}

// overwrite replaces the spec whole, since applying would leave behind the
// fields that another manager set, such as the kubectl that installed the agent.
func overwrite(deployment *appsv1.Deployment, workload *plan.Workload) {
	deployment.Labels = labels.Merge(deployment.Labels, workload.Deployment.Labels)
	deployment.Spec = *workload.Deployment.Spec.DeepCopy()
}

// NamespaceLabels returns the labels without which Pod Security may refuse the Workload's pod.
func NamespaceLabels(workload *plan.Workload) map[string]string {
	if !workload.Deployment.Spec.Template.Spec.HostNetwork {
		return nil
	}
	return map[string]string{"pod-security.kubernetes.io/enforce": "privileged"}
}

// CheckRollout says what is in the way, unless a Deployment's current pods are available and no older one is left.
func CheckRollout(deployment *appsv1.Deployment) error {
	wanted, status := ptr.Deref(deployment.Spec.Replicas, 1), deployment.Status
	switch {
	case status.ObservedGeneration < deployment.Generation:
		return errors.New("its rollout has not started")
	case status.UpdatedReplicas < wanted:
		return fmt.Errorf("%d of %d new pods exist", status.UpdatedReplicas, wanted)
	case status.Replicas > status.UpdatedReplicas:
		return errors.New("older pods are still running")
	case status.AvailableReplicas < wanted:
		return fmt.Errorf("%d of %d pods are available", status.AvailableReplicas, wanted)
	}
	return nil
}
