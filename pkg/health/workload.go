package health

import (
	"fmt"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"capstan.dev/capstan/pkg/plan"
)

// progressDeadline is a Deployment's default, for the kinds that have no deadline of their own.
const progressDeadline = 10 * time.Minute

var (
	deploymentKind = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	daemonSetKind  = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}

	// workloadResources are all served at v1.
	workloadResources = map[schema.GroupKind]string{
		deploymentKind:                       "deployments",
		daemonSetKind:                        "daemonsets",
		{Group: "apps", Kind: "StatefulSet"}: "statefulsets",
		{Group: "apps", Kind: "ReplicaSet"}:  "replicasets",
		{Kind: "ReplicationController"}:      "replicationcontrollers",
		jobKind:                              "jobs",
		podKind:                              "pods",
	}
)

// IsWorkload reports whether a kind runs pods.
func IsWorkload(gk schema.GroupKind) bool { return workloadResources[gk] != "" }

// sighting is all that is kept of a workload.
type sighting struct {
	// goal changes when the workload is asked for something new: another spec, or another number of nodes.
	goal string

	lacking string
	failed  bool
}

func sight(live *unstructured.Unstructured) sighting {
	number := func(field string) int64 {
		value, _, _ := unstructured.NestedInt64(live.Object, "status", field)
		return value
	}
	seen := sighting{goal: fmt.Sprint(live.GetUID(), live.GetGeneration(), number("desiredNumberScheduled"))}

	// Neither of these goes any further by itself.
	suspended, _, _ := unstructured.NestedBool(live.Object, "spec", "suspend")
	strategy, _, _ := unstructured.NestedString(live.Object, "spec", "updateStrategy", "type")
	if suspended || live.GroupVersionKind().GroupKind() == daemonSetKind && strategy == "OnDelete" &&
		number("observedGeneration") == live.GetGeneration() && number("numberAvailable") >= number("desiredNumberScheduled") {
		return seen
	}

	var err error
	if seen.lacking, err = Ready(live); err != nil {
		seen.lacking, seen.failed = err.Error(), true
	} else if seen.lacking != "" {
		result, err := status.Compute(live)
		seen.failed = err == nil && result.Status == status.FailedStatus
	}
	return seen
}

// absent is the sighting of a workload that does not exist. Jobs and Pods are cleared away when they have ended.
func absent(gk schema.GroupKind) sighting {
	if RunsToEnd(gk) {
		return sighting{}
	}
	return sighting{lacking: "not found", failed: true}
}

// standing is one workload's health, which depends on how it came to be as it is.
type standing struct {
	state plan.HealthState
	goal  string

	// deadline is when Progressing turns Unhealthy. It is zero if that is not for us to say.
	deadline time.Time
}

func (s standing) after(gk schema.GroupKind, seen sighting, now time.Time) standing {
	next := standing{state: plan.Unhealthy, goal: seen.goal}
	switch {
	case seen.lacking == "":
		next.state = plan.Healthy
	case seen.failed, s.state == plan.Unhealthy:
	case s.state == plan.Healthy && (s.goal == "" || s.goal == seen.goal):
	case gk == deploymentKind, RunsToEnd(gk):
		next.state = plan.Progressing
	case s.deadline.IsZero():
		next.state, next.deadline = plan.Progressing, now.Add(progressDeadline)
	case now.Before(s.deadline):
		next.state, next.deadline = plan.Progressing, s.deadline
	}
	return next
}
