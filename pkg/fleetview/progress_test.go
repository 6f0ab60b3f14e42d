package fleetview

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/terminal"
)

// rolling is a profile of three clusters, with the reasons of its Ready and Healthy conditions.
func rolling(readyReason, healthyReason string, counts configv1.ClusterCounts) *configv1.ClusterProfile {
	statuses := map[string]metav1.ConditionStatus{
		configv1.ProvisionedReason: metav1.ConditionTrue, configv1.HealthyReason: metav1.ConditionTrue,
		configv1.ProgressingReason: metav1.ConditionFalse, configv1.UnhealthyReason: metav1.ConditionFalse,
	}
	counts.Matched = 3
	return &configv1.ClusterProfile{ObjectMeta: metav1.ObjectMeta{Name: "cni"}, Status: configv1.ProfileStatus{
		Revision: "new", RunningRevision: "new", Clusters: counts,
		Conditions: []metav1.Condition{
			{Type: configv1.ReadyCondition, Status: statuses[readyReason], Reason: readyReason},
			{Type: configv1.HealthyCondition, Status: statuses[healthyReason], Reason: healthyReason},
		},
	}}
}

func TestWhenARolloutHasEnded(t *testing.T) {
	type counts = configv1.ClusterCounts
	const healthy, unhealthy, notReady = configv1.HealthyReason, configv1.UnhealthyReason, configv1.ClustersNotReadyReason
	asked := rolling(configv1.RolledBackReason, healthy, counts{Ready: 3})
	asked.Annotations = map[string]string{capstanv1.RetryAnnotation: "id"}
	edited := rolling(configv1.ProvisionedReason, healthy, counts{Ready: 3})
	edited.Generation++

	for name, test := range map[string]struct {
		profile        *configv1.ClusterProfile
		want, skipping Outcome
	}{
		"provisioned and healthy": {rolling(configv1.ProvisionedReason, healthy, counts{Ready: 3}), Succeeded, Succeeded},
		"not healthy yet":         {rolling(configv1.ProvisionedReason, configv1.ProgressingReason, counts{Ready: 3}), InProgress, InProgress},
		"unhealthy":               {rolling(configv1.ProvisionedReason, unhealthy, counts{Ready: 3}), Failed, Failed},
		"a fix on its way":        {rolling(configv1.ProvisioningReason, unhealthy, counts{Provisioning: 1, Waiting: 2}), InProgress, InProgress},
		"a silent cluster":        {rolling(notReady, notReady, counts{Ready: 2, Silent: 1}), InProgress, Succeeded},
		"only silent clusters":    {rolling(notReady, notReady, counts{Silent: 3}), InProgress, InProgress},
		"paused":                  {rolling(configv1.PausedReason, healthy, counts{Ready: 3, Held: 1}), InProgress, InProgress},
		"rolled back":             {rolling(configv1.RolledBackReason, healthy, counts{Ready: 3}), Failed, Failed},
		"held":                    {rolling(configv1.RemovalHeldReason, healthy, counts{Ready: 3}), Failed, Failed},
		"being undone":            {rolling(configv1.UndoneReason, configv1.ProgressingReason, counts{Ready: 1, Provisioning: 1, Waiting: 1}), InProgress, InProgress},
		"undone":                  {rolling(configv1.UndoneReason, healthy, counts{Ready: 3}), Succeeded, Succeeded},
		"a retry not yet seen":    {asked, InProgress, InProgress},
		"an edit not yet seen":    {edited, InProgress, InProgress},
	} {
		g := NewWithT(t)
		g.Expect(ProfileProgress(test.profile, false).Outcome).To(Equal(test.want), name)
		g.Expect(ProfileProgress(test.profile, true).Outcome).To(Equal(test.skipping), name)
	}
}

func TestAPromotionFailsOnlyWhereTheLatestChangeHasBeen(t *testing.T) {
	for name, test := range map[string]struct {
		current, message string
		want             Outcome
	}{
		"it has failed":                 {"production", "stage production: rolled back", Failed},
		"its fix is in the first stage": {"canary", "stage production: rolled back", InProgress},
		"a profile cannot be written":   {"canary", "writing ClusterProfile cni-production: refused", Failed},
	} {
		promotion := &configv1.ClusterPromotion{Status: configv1.ClusterPromotionStatus{
			CurrentStageName: test.current, Conditions: ready(metav1.ConditionFalse, configv1.FailedReason, test.message),
			Stages: []configv1.StageStatus{{Name: "canary"}, {Name: "production", FailureMessage: "rolled back"}},
		}}
		NewWithT(t).Expect(PromotionProgress(promotion, nil)).To(And(HaveField("Outcome", test.want), HaveField("Line", HaveSuffix(test.message))), name)
	}
}

func TestHistory(t *testing.T) {
	g := NewWithT(t)
	status := &configv1.ProfileStatus{RunningRevision: "ddd", History: []configv1.RevisionRecord{
		{Number: 7, Revision: "aaa", Time: earlier, Outcome: configv1.RevisionDeployed},
		{Number: 8, Revision: "bbb", Time: earlier, Outcome: configv1.RevisionRolledBack, Changes: []string{"one", "two\t\x1b[2J"}},
		{Number: 9, Revision: "ccc", Time: earlier, Outcome: configv1.RevisionSuperseded, Changes: []string{"three"}},
		{Number: 10, Revision: "ddd", Time: earlier, Outcome: configv1.RevisionDeployed, Changes: []string{"four"}},
	}}
	var out terminal.Page
	WriteHistory(&out, status.History, status.RunningRevision, now)
	g.Expect("\n" + out.String()).To(Equal(`
NUMBER  REVISION  AGE  OUTCOME     CHANGES
7       aaa       5m   Deployed    <none>
8       bbb       5m   RolledBack  one
                                   two \x1b[2J
9       ccc       5m   Superseded  three
10 *    ddd       5m   Deployed    four
`))

	previous, _ := PreviousRevision(status)
	g.Expect(previous.Revision).To(Equal("aaa"), "the last that worked")
	status.RunningRevision = "aaa"
	_, found := PreviousRevision(status)
	g.Expect(found).To(BeFalse())
	g.Expect(FindRevision(status.History, "1")).Error().To(MatchError(HaveSuffix("it has 7, 8, 9, 10")))
}
