// Package health says whether objects have reached a goal, waits by watch until
// they have, and follows workloads from then on.
package health

import (
	"fmt"
	"strings"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Goal judges a live object, which is nil if it does not exist. It returns what
// is still lacking, or "" once the goal is reached, or an error if it never will be.
type Goal func(live *unstructured.Unstructured) (lacking string, err error)

var (
	jobKind     = schema.GroupKind{Group: "batch", Kind: "Job"}
	podKind     = schema.GroupKind{Kind: "Pod"}
	serviceKind = schema.GroupKind{Kind: "Service"}
)

// IsAwaited reports whether Helm's --wait covers a kind, with --wait-for-jobs or without.
func IsAwaited(gk schema.GroupKind, jobs bool) bool {
	switch gk.String() {
	case "Pod", "Service", "PersistentVolumeClaim", "ReplicationController",
		"Deployment.apps", "DaemonSet.apps", "StatefulSet.apps", "ReplicaSet.apps",
		"CustomResourceDefinition.apiextensions.k8s.io":
		return true
	}
	return jobs && gk == jobKind
}

// RunsToEnd reports whether a kind is a Job or a Pod.
func RunsToEnd(gk schema.GroupKind) bool { return gk == jobKind || gk == podKind }

// Ready is the goal of a deployment. It is kstatus's verdict, except where that
// is content with less than Helm is.
func Ready(live *unstructured.Unstructured) (string, error) {
	if live == nil {
		return "not found", nil
	}
	gk := live.GroupVersionKind().GroupKind()
	paused, _, _ := unstructured.NestedBool(live.Object, "spec", "paused")
	switch {
	case gk == jobKind, IsFinished(live):
		return Succeeded(live)
	case gk == serviceKind && lacksAddress(live):
		return "no load balancer address", nil
	case gk.Kind == "Deployment" && paused:
		return "", nil
	}
	result, err := status.Compute(live)
	if err != nil || result.Status == status.CurrentStatus {
		return "", err
	}
	return result.Message, nil
}

func lacksAddress(service *unstructured.Unstructured) bool {
	serviceType, _, _ := unstructured.NestedString(service.Object, "spec", "type")
	external, _, _ := unstructured.NestedSlice(service.Object, "spec", "externalIPs")
	ingress, _, _ := unstructured.NestedSlice(service.Object, "status", "loadBalancer", "ingress")
	return serviceType == "LoadBalancer" && len(external)+len(ingress) == 0
}

// Succeeded is the goal of a Job or a Pod. As in Helm, one that is deleted has ended.
func Succeeded(live *unstructured.Unstructured) (string, error) {
	if live == nil {
		return "", nil
	}
	switch finished, failure := outcome(live); {
	case !finished:
		return "not finished", nil
	case failure != "":
		return "", fmt.Errorf("it failed: %s", failure)
	default:
		return "", nil
	}
}

// IsFinished reports whether an object is a Job or a Pod that has ended, well or not.
func IsFinished(live *unstructured.Unstructured) bool {
	finished, _ := outcome(live)
	return finished
}

func outcome(live *unstructured.Unstructured) (finished bool, failure string) {
	switch live.GroupVersionKind().GroupKind() {
	case podKind:
		switch phase, _, _ := unstructured.NestedString(live.Object, "status", "phase"); phase {
		case "Succeeded":
			return true, ""
		case "Failed":
			return true, "its phase is Failed"
		}
	case jobKind:
		job, err := status.GetObjectWithConditions(live.Object)
		if err != nil {
			return false, ""
		}
		for _, condition := range job.Status.Conditions {
			if condition.Status == "True" && condition.Type == "Complete" {
				return true, ""
			}
			if condition.Status == "True" && condition.Type == "Failed" {
				return true, condition.Reason + ": " + condition.Message
			}
		}
	}
	return false, ""
}

// Gone is the goal of a deletion.
func Gone(live *unstructured.Unstructured) (string, error) {
	switch {
	case live == nil || live.GetDeletionTimestamp() == nil: // The latter is a new object under the old name.
		return "", nil
	case len(live.GetFinalizers()) > 0:
		return "held by finalizer " + strings.Join(live.GetFinalizers(), ", "), nil
	default:
		return "being deleted", nil
	}
}
