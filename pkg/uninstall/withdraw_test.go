package uninstall

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

func TestWhatStandsInTheWayOfAWithdrawal(t *testing.T) {
	silence := func(s *standing) {
		s.agents.Items[0].Status.Conditions[0] = metav1.Condition{Type: capstanv1.ReadyCondition, Status: metav1.ConditionUnknown, Reason: capstanv1.SilentReason}
	}
	for name, c := range map[string]struct {
		edit func(*standing)
		want string
	}{
		"nothing":                          {func(*standing) {}, ""},
		"no hub":                           {func(s *standing) { s.hubWorks = false }, "no hub"},
		"no hub, and nothing left to do":   {func(s *standing) { s.hubWorks, s.left = false, false }, ""},
		"a silent cluster":                 {silence, "fleet/edge is not ready"},
		"one whose summaries have gone":    {func(s *standing) { silence(s); s.left = false }, "fleet/edge is not ready"},
		"one that has never been heard of": {func(s *standing) { silence(s); s.agents.Items[0].Status.LastContact = nil }, ""},
		"a paused profile": {func(s *standing) {
			s.profiles[0].SetAnnotations(map[string]string{configv1.ProfilePausedAnnotation: ""})
		}, "ClusterProfile/cni is paused"},
		"a stalled profile": {func(s *standing) {
			s.profiles[0].GetStatus().Conditions = []metav1.Condition{{Type: configv1.StalledCondition, Reason: configv1.InvalidSpecReason}}
		}, "ClusterProfile/cni is stalled"},
	} {
		t.Run(name, func(t *testing.T) {
			s := standing{left: true, hubWorks: true, profiles: []configv1.AnyProfile{&configv1.ClusterProfile{
				ObjectMeta: metav1.ObjectMeta{Name: "cni"}, Status: configv1.ProfileStatus{Clusters: configv1.ClusterCounts{Matched: 1}},
			}}}
			s.agents.Items = []capstanv1.ClusterAgent{{ObjectMeta: metav1.ObjectMeta{Namespace: "fleet"}, Status: capstanv1.ClusterAgentStatus{
				ClusterName: "edge", LastContact: new(metav1.Now()), Conditions: []metav1.Condition{{Type: capstanv1.ReadyCondition, Status: metav1.ConditionTrue}},
			}}}
			if c.edit(&s); c.want == "" {
				NewWithT(t).Expect(s.obstacle()).To(Succeed())
			} else {
				NewWithT(t).Expect(s.obstacle()).To(MatchError(ContainSubstring(c.want)))
			}
		})
	}
}
