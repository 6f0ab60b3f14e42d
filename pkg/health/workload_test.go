package health

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	"capstan.dev/capstan/pkg/plan"
)

func TestSight(t *testing.T) {
	const daemonSet = "apiVersion: apps/v1, kind: DaemonSet, metadata: {generation: 2}, " +
		"status: {observedGeneration: 2, desiredNumberScheduled: 2, currentNumberScheduled: 2, updatedNumberScheduled: 1, numberAvailable: 2, numberReady: 2}"
	for name, test := range map[string]struct {
		live            string
		lacking, failed bool
	}{
		"a DaemonSet in its rollout":        {live: daemonSet, lacking: true},
		"a DaemonSet that does not roll":    {live: daemonSet + ", spec: {updateStrategy: {type: OnDelete}}"},
		"a suspended Job":                   {live: "apiVersion: batch/v1, kind: Job, spec: {suspend: true}"},
		"a failed Job":                      {"apiVersion: batch/v1, kind: Job, status: {conditions: [{type: Failed, status: 'True'}]}", true, true},
		"a Deployment that is still trying": {live: "apiVersion: apps/v1, kind: Deployment", lacking: true},
		"a Deployment past its deadline": {
			"apiVersion: apps/v1, kind: Deployment, status: {conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded}]}", true, true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			live := &unstructured.Unstructured{}
			g.Expect(yaml.Unmarshal([]byte("{"+test.live+"}"), &live.Object)).To(Succeed())
			seen := sight(live)
			if test.lacking {
				g.Expect(seen.lacking).NotTo(BeEmpty())
			} else {
				g.Expect(seen.lacking).To(BeEmpty())
			}
			g.Expect(seen.failed).To(Equal(test.failed))
		})
	}
}

func TestStanding(t *testing.T) {
	ready, short, grown := sighting{goal: "1"}, sighting{goal: "1", lacking: "0/1"}, sighting{goal: "2", lacking: "1/2"}
	for name, test := range map[string]struct {
		kind schema.GroupKind
		was  plan.HealthState
		// seen are six minutes apart.
		seen []sighting
		want plan.HealthState
	}{
		"starting":                        {daemonSetKind, plan.Progressing, []sighting{short, short}, plan.Progressing},
		"started":                         {daemonSetKind, plan.Progressing, []sighting{short, ready}, plan.Healthy},
		"never starting":                  {daemonSetKind, plan.Progressing, []sighting{short, short, short}, plan.Unhealthy},
		"never starting, as nodes arrive": {daemonSetKind, plan.Progressing, []sighting{short, short, grown}, plan.Unhealthy},
		"with a deadline of its own":      {deploymentKind, plan.Progressing, []sighting{short, short, short}, plan.Progressing},
		"a long Job":                      {jobKind, plan.Progressing, []sighting{short, short, short}, plan.Progressing},
		"no longer ready":                 {deploymentKind, plan.Progressing, []sighting{ready, short}, plan.Unhealthy},
		"scaling up":                      {deploymentKind, plan.Progressing, []sighting{ready, grown, grown}, plan.Progressing},
		"scaling up while broken":         {deploymentKind, plan.Progressing, []sighting{ready, short, grown}, plan.Unhealthy},
		"broken while nobody watched":     {deploymentKind, plan.Healthy, []sighting{short}, plan.Unhealthy},
		"recovered":                       {deploymentKind, plan.Unhealthy, []sighting{ready}, plan.Healthy},
		"deleted":                         {deploymentKind, plan.Healthy, []sighting{absent(deploymentKind)}, plan.Unhealthy},
		"a Job that is cleared away":      {jobKind, plan.Healthy, []sighting{absent(jobKind)}, plan.Healthy},
	} {
		t.Run(name, func(t *testing.T) {
			s, now := standing{state: test.was}, time.Now()
			for _, seen := range test.seen {
				now = now.Add(6 * time.Minute)
				s = s.after(test.kind, seen, now)
			}
			NewWithT(t).Expect(s.state).To(Equal(test.want))
		})
	}
}

func TestWorst(t *testing.T) {
	g := NewWithT(t)
	fine, slow, bad := plan.Health{State: plan.Healthy}, plan.Health{State: plan.Progressing, Message: "slow"}, plan.Health{State: plan.Unhealthy, Message: "bad"}
	g.Expect(Worst()).To(Equal(fine))
	g.Expect(Worst(fine, slow)).To(Equal(slow))
	g.Expect(Worst(slow, bad, bad, bad, bad, bad)).To(Equal(plan.Health{State: plan.Unhealthy, Message: "bad; bad; bad; and 2 more"}))
}
