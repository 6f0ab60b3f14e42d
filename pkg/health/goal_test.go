package health

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func TestGoals(t *testing.T) {
	const (
		deployment = "apiVersion: apps/v1, kind: Deployment, metadata: {generation: 2}, "
		available  = "replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1, conditions: [{type: Available, status: 'True'}]"
		job        = "apiVersion: batch/v1, kind: Job, "
		pod        = "apiVersion: v1, kind: Pod, "
		balancer   = "apiVersion: v1, kind: Service, spec: {type: LoadBalancer, clusterIP: 127.64.0.1}, "
		deleted    = "deletionTimestamp: '2030-01-02T15:04:05Z'"
	)
	for name, test := range map[string]struct {
		goal                   Goal
		live, lacking, failure string
	}{
		"ready: missing":              {goal: Ready, lacking: "not found"},
		"ready: available":            {goal: Ready, live: deployment + "status: {observedGeneration: 2, " + available + "}"},
		"ready: of the last spec":     {goal: Ready, live: deployment + "status: {observedGeneration: 1, " + available + "}", lacking: "generation"},
		"ready: short of replicas":    {goal: Ready, live: deployment + "spec: {replicas: 3}, status: {observedGeneration: 2, " + available + "}", lacking: "1/3"},
		"ready: paused":               {goal: Ready, live: deployment + "spec: {paused: true}"},
		"ready: no address":           {goal: Ready, live: balancer, lacking: "address"},
		"ready: with an address":      {goal: Ready, live: balancer + "status: {loadBalancer: {ingress: [{hostname: lb.example.com}]}}"},
		"ready: a Job only started":   {goal: Ready, live: job + "status: {startTime: '2030-01-02T15:04:05Z', active: 1}", lacking: "not finished"},
		"ready: a Pod that failed":    {goal: Ready, live: pod + "status: {phase: Failed}", failure: "Failed"},
		"succeeded: complete":         {goal: Succeeded, live: job + "status: {conditions: [{type: Failed, status: 'False'}, {type: Complete, status: 'True'}]}"},
		"succeeded: failed":           {goal: Succeeded, live: job + "status: {conditions: [{type: Failed, status: 'True', reason: DeadlineExceeded}]}", failure: "DeadlineExceeded"},
		"succeeded: running":          {goal: Succeeded, live: pod + "status: {phase: Running}", lacking: "not finished"},
		"succeeded: cleaned up":       {goal: Succeeded},
		"gone: missing":               {goal: Gone},
		"gone: made anew":             {goal: Gone, live: pod},
		"gone: terminating":           {goal: Gone, live: pod + "metadata: {" + deleted + "}", lacking: "being deleted"},
		"gone: held by its finalizer": {goal: Gone, live: pod + "metadata: {" + deleted + ", finalizers: [example.com/cleanup]}", lacking: "example.com/cleanup"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var live *unstructured.Unstructured
			if test.live != "" {
				live = &unstructured.Unstructured{}
				g.Expect(yaml.Unmarshal([]byte("{"+test.live+"}"), &live.Object)).To(Succeed())
			}
			switch {
			case test.failure != "":
				g.Expect(test.goal(live)).Error().To(MatchError(ContainSubstring(test.failure)))
			case test.lacking != "":
				g.Expect(test.goal(live)).To(ContainSubstring(test.lacking))
			default:
				g.Expect(test.goal(live)).To(BeEmpty())
			}
		})
	}
}
