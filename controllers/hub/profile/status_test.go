package profile

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/rollout"
)

func failWith(summary *configv1.ClusterSummary, message string) {
	summary.Status.Conditions = []metav1.Condition{{Type: configv1.ReadyCondition, Status: metav1.ConditionFalse, Reason: configv1.FailedReason}}
	summary.Status.FeatureSummaries = []configv1.FeatureSummary{{FeatureID: configv1.FeatureHelm, Status: configv1.FeatureFailed, FailureMessage: message}}
}

func TestReadyAndHealthyOnlyOnWordOfThePresentRevision(t *testing.T) {
	const provisioning, progressing, healthy = configv1.ProvisioningReason, configv1.ProgressingReason, configv1.HealthyReason
	paced := func(w *world) { w.latest, w.profile.Spec.MaxUpdate = "new", new(intstr.FromInt(1)) }
	for name, test := range map[string]struct {
		edit                  func(*world)
		ready, reason, health string
	}{
		"all provisioned":       {func(*world) {}, "2/2", configv1.ProvisionedReason, healthy},
		"no cluster":            {func(w *world) { w.clusters, w.summaries = nil, nil }, "0/0", configv1.NoMatchingClustersReason, healthy},
		"no summary yet":        {func(w *world) { w.summaries = w.summaries[1:] }, "1/2", provisioning, progressing},
		"an earlier revision":   {func(w *world) { w.summaries[0].Spec.Revision = "past" }, "1/2", provisioning, progressing},
		"an earlier generation": {func(w *world) { w.summaries[0].Generation++ }, "1/2", provisioning, progressing},
		"an earlier cluster":    {func(w *world) { w.summaries[0].Spec.ClusterUID = "earlier" }, "1/2", provisioning, progressing},
		"a chart on its way":    {func(w *world) { w.latest = "" }, "0/2", provisioning, progressing},
		"a silent cluster":      {func(w *world) { w.clusters[0].Ready = false }, "1/2", configv1.ClustersNotReadyReason, configv1.ClustersNotReadyReason},
		"a cluster leaving":     {func(w *world) { w.unlabel(0, 1) }, "1/1", configv1.RemovingReason, healthy},
		"a failure":             {func(w *world) { failWith(w.summaries[0], "refused") }, "1/2", configv1.FailedReason, progressing},
		"a paced change":        {paced, "0/2", provisioning, progressing},
		"a broken workload": {func(w *world) {
			w.summaries[0].Status.Conditions[1] = metav1.Condition{Type: configv1.HealthyCondition, Status: metav1.ConditionFalse, Reason: configv1.UnhealthyReason}
		}, "2/2", configv1.ProvisionedReason, configv1.UnhealthyReason},
		"paused, with nothing to hold back": {func(w *world) { w.annotate(configv1.ProfilePausedAnnotation, "") }, "2/2", configv1.ProvisionedReason, healthy},
		"paused, with a change": {func(w *world) {
			w.latest = "new"
			w.annotate(configv1.ProfilePausedAnnotation, "")
		}, "0/2", configv1.PausedReason, healthy},
		"halted at a silent cluster": {func(w *world) {
			paced(w)
			w.profile.Spec.Rollout.SilentClusters, w.clusters[0].Ready = configv1.SilentClustersHalt, false
		}, "0/2", configv1.ClustersNotReadyReason, configv1.ClustersNotReadyReason},
	} {
		t.Run(name, func(t *testing.T) {
			g, w := NewWithT(t), provisionedOn(2)
			test.edit(w)
			w.reconcile()
			g.Expect(w.profile.Status.ReadyClusters).To(Equal(test.ready))
			g.Expect(w.ready().Reason).To(Equal(test.reason))
			g.Expect(fleet.Condition(w.profile.Status.Conditions, configv1.HealthyCondition).Reason).To(Equal(test.health))
		})
	}
}

func TestStatusStaysSmallAndCountsAll(t *testing.T) {
	g, w := NewWithT(t), provisionedOn(2000)
	for i := range w.summaries {
		if i < 500 {
			failWith(w.summaries[i], fmt.Sprint("cause of its own ", i))
		} else {
			failWith(w.summaries[i], "common cause")
		}
	}

	w.reconcile()
	status := w.profile.Status
	g.Expect(status.Clusters).To(Equal(configv1.ClusterCounts{Matched: 2000, Failed: 2000}))
	g.Expect(status.MatchingClusters).To(HaveLen(maxMatchingClusters))
	g.Expect(status.Failures).To(HaveLen(maxFailureGroups))
	g.Expect(status.Failures[0]).To(And(HaveField("Count", int32(1500)), HaveField("Clusters", HaveLen(maxSampledClusters))))
	g.Expect(w.ready().Message).To(HaveSuffix("and 1495 more: common cause"))

	_, news := badNews(status, status)
	g.Expect(news).To(BeEmpty(), "a lasting failure makes no further Event")
}

func TestAClusterThatIsDownCountsAgainstTheChangeThatTookItDown(t *testing.T) {
	down := func(w *world, index int, since time.Time) {
		w.clusters[index].Ready, w.clusters[index].Agent = false, &capstanv1.ClusterAgent{}
		w.clusters[index].Agent.Status.Conditions = []metav1.Condition{
			{Type: capstanv1.ReadyCondition, Reason: libv1.LivenessCheckFailedReason, LastTransitionTime: metav1.NewTime(since)},
		}
	}
	g, w := NewWithT(t), provisionedOn(2)
	w.profile.Spec.MaxUpdate, w.latest = new(intstr.FromInt(1)), "bad"
	w.reconcile()
	down(w, 0, w.now.Add(time.Second))
	w.now = w.now.Add(time.Minute)
	g.Expect(w.observe().members[0].standing(w.profile, "")).To(And(HaveField("Health", rollout.Broken), HaveField("Silent", false)))

	w.profile.Spec.Rollout.Rollback, w.latest = &configv1.RollbackPolicy{}, "fix"
	w.settle()
	g.Expect(w.summaries[0].Spec.Revision).To(Equal("fix"), "a fix has until its deadline")
}

func TestOnlyProfilesNeedAnIdentity(t *testing.T) {
	g, stalls := NewWithT(t), Stalls(true)
	tenant := &configv1.Profile{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "web"}}
	g.Expect(problemOf(tenant, true)).To(HaveField("Message", ContainSubstring(configv1.ServiceAccountNameLabel)))
	g.Expect(Stalls(false)(tenant)).To(BeFalse())
	g.Expect(stalls(provisionedOn(0).profile)).To(BeFalse())

	tenant.Labels = map[string]string{configv1.ServiceAccountNameLabel: "deployer"}
	g.Expect(stalls(tenant)).To(BeFalse())
}
