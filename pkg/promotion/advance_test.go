package promotion

import (
	"maps"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

// pipeline is a promotion named "cni" and its profiles, with a clock.
type pipeline struct {
	*WithT
	promotion *configv1.ClusterPromotion
	profiles  map[string]*configv1.ClusterProfile
	clusters  []*fleet.Cluster
	now       time.Time
	last      Step
}

func newPipeline(t *testing.T, stages string) *pipeline {
	p := &pipeline{
		WithT: NewWithT(t), promotion: &configv1.ClusterPromotion{ObjectMeta: metav1.ObjectMeta{Name: "cni"}},
		profiles: map[string]*configv1.ClusterProfile{}, now: time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC),
	}
	p.setStages(stages)
	p.step()
	return p
}

func (p *pipeline) setStages(stages string) {
	p.promotion.Spec.Stages = nil
	p.Expect(yaml.UnmarshalStrict([]byte(stages), &p.promotion.Spec.Stages)).To(Succeed())
}

// step does what the controller does with a Step.
func (p *pipeline) step() {
	p.last = Advance(p.promotion, p.profiles, p.clusters, p.now)
	next := map[string]*configv1.ClusterProfile{}
	for _, wanted := range p.last.Profiles {
		if next[wanted.Name] = wanted; p.profiles[wanted.Name] != nil {
			next[wanted.Name] = p.profiles[wanted.Name]
			Conform(next[wanted.Name], wanted)
		}
	}
	for _, i := range p.last.Spent {
		p.promotion.Spec.Stages[i].Trigger.Manual.Approved = false
	}
	p.profiles, p.promotion.Status = next, p.last.Status
}

func (p *pipeline) after(d time.Duration) {
	p.now = p.now.Add(d)
	p.step()
}

// reports gives a stage's profile a current status, whose Ready and Healthy have these reasons.
func (p *pipeline) reports(stage, revision, ready, healthy string) {
	profile := p.profiles["cni-"+stage]
	p.Expect(profile).NotTo(BeNil(), "stage %s should have a profile", stage)
	status := func(holds bool) metav1.ConditionStatus {
		return map[bool]metav1.ConditionStatus{true: metav1.ConditionTrue, false: metav1.ConditionFalse}[holds]
	}
	profile.Status = configv1.ProfileStatus{
		Revision: revision, ObservedPromotion: profile.Annotations[capstanv1.PromotedAnnotation], Clusters: configv1.ClusterCounts{Matched: 1},
		Conditions: []metav1.Condition{
			{Type: configv1.ReadyCondition, Status: status(ready == configv1.ProvisionedReason), Reason: ready, Message: ready},
			{Type: configv1.HealthyCondition, Status: status(healthy == configv1.HealthyReason), Reason: healthy, Message: healthy},
		},
	}
	p.step()
}

func (p *pipeline) passes(stage, revision string) {
	p.reports(stage, revision, configv1.ProvisionedReason, configv1.HealthyReason)
}

// pin returns the revision that a stage is held at, or "" if it has no profile.
func (p *pipeline) pin(stage string) string {
	if profile := p.profiles["cni-"+stage]; profile != nil {
		return profile.Annotations[capstanv1.PinnedRevisionAnnotation]
	}
	return ""
}

func (p *pipeline) names() []string { return slices.Sorted(maps.Keys(p.profiles)) }

func TestAChangeGoesOnOnlyWhenAStageIsProvisionedAndHealthy(t *testing.T) {
	for _, reasons := range [][2]string{
		{configv1.ProvisioningReason, configv1.HealthyReason},
		{configv1.RolledBackReason, configv1.HealthyReason},
		{configv1.ClustersNotReadyReason, configv1.HealthyReason},
		{configv1.NoMatchingClustersReason, configv1.HealthyReason},
		{configv1.ProvisionedReason, configv1.ProgressingReason},
		{configv1.ProvisionedReason, configv1.UnhealthyReason},
	} {
		t.Run(reasons[0]+" and "+reasons[1], func(t *testing.T) {
			p := newPipeline(t, "[{name: canary}, {name: production}]")
			p.passes("canary", "r1")
			p.passes("production", "own")
			p.Expect(p.last.Ready.Status).To(Equal(metav1.ConditionTrue))

			p.reports("canary", "r2", reasons[0], reasons[1])
			p.Expect(p.pin("production")).To(Equal("r1"))
			p.Expect(p.last.Ready).To(And(HaveField("Status", metav1.ConditionFalse), HaveField("Message", HavePrefix("stage canary: "))))
			p.passes("canary", "r2")
			p.Expect(p.pin("production")).To(Equal("r2"))
		})
	}
}

func TestAStageIsNotBelievedAboutAnEarlierPromotion(t *testing.T) {
	p := newPipeline(t, "[{name: a}, {name: b}, {name: c}]")
	p.passes("a", "r1")
	p.passes("b", "own")
	p.passes("a", "r2")
	p.step()
	p.Expect([]string{p.pin("b"), p.pin("c")}).To(Equal([]string{"r2", "r1"}))
	p.passes("b", "own")
	p.Expect(p.pin("c")).To(Equal("r2"))
}

func TestLaterStagesKeepTheirSpecAndIdentity(t *testing.T) {
	p := newPipeline(t, "[{name: a}, {name: b}]")
	p.passes("a", "r1")
	p.promotion.Spec.ProfileSpec.Tier, p.promotion.Labels = 7, map[string]string{configv1.ServiceAccountNameLabel: "deployer", "team": "net"}
	p.step()
	p.Expect(p.profiles["cni-a"]).To(And(HaveField("Spec.Tier", int32(7)), HaveField("Labels", HaveLen(2))))
	p.Expect(p.profiles["cni-b"]).To(And(HaveField("Spec.Tier", BeZero()), HaveField("Labels", HaveLen(1))))
	p.passes("a", "r2")
	p.Expect(p.profiles["cni-b"]).To(And(HaveField("Spec.Tier", int32(7)), HaveField("Labels", HaveKey(configv1.ServiceAccountNameLabel))))
}

func TestADelayStartsOverAfterABreakOrANewChange(t *testing.T) {
	p := newPipeline(t, "[{name: a, trigger: {auto: {delay: 1h}}}, {name: b}]")
	p.passes("a", "r1")
	p.after(59 * time.Minute)
	p.reports("a", "r1", configv1.ProvisionedReason, configv1.UnhealthyReason)
	p.passes("a", "r1")
	p.after(59 * time.Minute)
	p.passes("a", "r2")
	p.after(59 * time.Minute)
	p.Expect(p.pin("b")).To(BeEmpty())
	p.after(p.last.Due.Sub(p.now))
	p.Expect(p.pin("b")).To(Equal("r2"))
}

func TestAWindowIsAwaited(t *testing.T) {
	p := newPipeline(t, `[{name: a, trigger: {auto: {promotionWindow: {from: "0 22 * * *", to: "0 23 * * *"}}}}, {name: b}]`)
	p.passes("a", "r1")
	p.Expect(p.pin("b")).To(BeEmpty())
	p.Expect(p.last.Due).To(Equal(p.now.Add(10 * time.Hour)))
	p.after(10 * time.Hour)
	p.Expect(p.pin("b")).To(Equal("r1"))
}

func TestChecksRunAfreshForEachChange(t *testing.T) {
	p := newPipeline(t, "[{name: a, trigger: {auto: {postDelayHealthChecks: [{name: up, featureID: Helm}]}}}, {name: b}]")
	p.passes("a", "r1")
	p.reports("a-checks", "x", configv1.FailedReason, "")
	p.Expect(p.last.Ready.Reason).To(Equal(configv1.FailedReason))

	p.passes("a", "r2")
	p.Expect(p.names()).To(ConsistOf("cni-a"))
	p.step()
	p.passes("a-checks", "x")
	p.step()
	p.Expect(p.names()).To(ConsistOf("cni-a", "cni-b"))
	p.Expect(p.pin("b")).To(Equal("r2"))
}

func TestAnApprovalHoldsOnlyForItsChange(t *testing.T) {
	const stages = "[{name: a, trigger: {manual: {}}}, {name: b}]"
	t.Run("by annotation", func(t *testing.T) {
		p := newPipeline(t, stages)
		p.passes("a", "r1")
		p.Expect(p.last.Status.Stages[0].AwaitingApproval).To(Equal("a/r1"))
		p.promotion.Annotations = map[string]string{configv1.ApproveAnnotation: "b/r2, a/r1"}
		p.passes("a", "r2")
		p.Expect(p.pin("b")).To(BeEmpty())
		p.passes("a", "r1")
		p.Expect(p.pin("b")).To(Equal("r1"))
	})
	t.Run("by the field", func(t *testing.T) {
		p := newPipeline(t, stages)
		manual := p.promotion.Spec.Stages[0].Trigger.Manual
		manual.Approved = true
		p.reports("a", "r1", configv1.ProvisioningReason, "")
		p.passes("a", "r2")
		p.step()
		p.Expect(manual.Approved).To(BeFalse())
		p.Expect(p.pin("b")).To(BeEmpty())

		manual.Approved = true
		p.step()
		p.step()
		p.Expect(p.pin("b")).To(Equal("r2"))
		p.Expect(manual.Approved).To(BeFalse())
	})
	t.Run("unless it is never reset", func(t *testing.T) {
		p := newPipeline(t, "[{name: a, trigger: {manual: {approved: true, automaticReset: false}}}, {name: b}]")
		p.passes("a", "r1")
		p.passes("a", "r2")
		p.Expect(p.pin("b")).To(Equal("r2"))
	})
}

func TestContentHeldByLaterStagesIsPromotedInOrder(t *testing.T) {
	p := newPipeline(t, "[{name: a}, {name: b}, {name: c}]")
	for _, stage := range []string{"a", "b", "c"} {
		p.passes(stage, "r1")
	}
	promoted := func(stage string) string { return p.profiles["cni-"+stage].Annotations[capstanv1.PromotedAnnotation] }
	p.profiles["cni-b"].Status.HeldContent, p.profiles["cni-c"].Status.HeldContent = "bb", "cc"
	p.step()
	p.after(time.Minute)
	p.Expect([]string{promoted("b"), promoted("c")}).To(Equal([]string{"r1+bb", "r1"}))
	p.passes("b", "r1")
	p.after(time.Minute)
	p.Expect(promoted("c")).To(Equal("r1+cc"))
}

func TestAStageThatIsNoLongerFirstIsHeldWhereItIs(t *testing.T) {
	p := newPipeline(t, "[{name: b}]")
	p.passes("b", "r1")
	p.setStages("[{name: a}, {name: b}]")
	p.step()
	p.Expect(p.pin("b")).To(Equal("r1"))
}

func TestARenamedStageStaysUntilItsSuccessorExists(t *testing.T) {
	p := newPipeline(t, "[{name: a}, {name: old, clusterSelector: env=prod}]")
	p.passes("a", "r1")
	old := p.profiles["cni-old"]
	clusters := []*fleet.Cluster{{Object: &libv1.SveltosCluster{}, Labels: map[string]string{"env": "prod"}}}

	p.setStages("[{name: a, trigger: {manual: {}}}, {name: new, clusterSelector: env=prod}]")
	p.step()
	p.Expect(AwaitsSuccessor(p.promotion, p.last, old, clusters)).To(BeTrue())
	p.setStages("[{name: a}, {name: new, clusterSelector: env=prod}]")
	p.step()
	p.Expect(AwaitsSuccessor(p.promotion, p.last, old, clusters)).To(BeFalse())
}

func TestAClusterStaysInItsStageUntilTheNewOneHasIt(t *testing.T) {
	const gated = "{name: a, clusterSelector: ring=0, trigger: {manual: {}}}"
	for name, test := range map[string]struct{ before, after, keeper string }{
		"a stage is split":    {"[{name: a, clusterSelector: ring}]", "[" + gated + ", {name: b, clusterSelector: ring=1}]", "cni-a"},
		"a stage is inserted": {"[{name: a, clusterSelector: ring=0}, {name: c, clusterSelector: ring!=0}]", "[" + gated + ", {name: b, clusterSelector: ring=1}, {name: c, clusterSelector: ring=2}]", "cni-c"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPipeline(t, test.before)
			for _, ring := range []string{"0", "1", "3"} {
				object := &libv1.SveltosCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "fleet", Name: "edge-" + ring}}
				p.clusters = append(p.clusters, &fleet.Cluster{ID: fleet.IDOf(object), Object: object, Labels: map[string]string{"ring": ring}})
			}
			kept := func() []corev1.ObjectReference { return p.profiles[test.keeper].Spec.ClusterRefs }
			p.passes("a", "r1")

			p.setStages(test.after)
			p.step()
			p.passes("a", "r1")
			p.Expect(p.pin("b")).To(BeEmpty())
			p.Expect(kept()).To(ConsistOf(HaveField("Name", "edge-1")), "edge-3 is in no stage, and so is let go")

			p.promotion.Annotations = map[string]string{configv1.ApproveAnnotation: "a/r1"}
			p.step()
			p.Expect(p.profiles["cni-b"].Spec.ClusterRefs).To(BeEmpty())
			p.Expect(kept()).To(HaveLen(1), "writing the new profile may yet fail")
			p.step()
			p.Expect(kept()).To(BeEmpty())
		})
	}
}

func TestWhatIsNoPartOfARevisionReachesEveryStageAtOnce(t *testing.T) {
	p := newPipeline(t, "[{name: a}, {name: b}]")
	p.passes("a", "r1")
	p.reports("a", "r2", configv1.FailedReason, "")
	spec := &p.promotion.Spec.ProfileSpec
	spec.Removal.Protected, spec.StopMatchingBehavior = true, configv1.LeavePolicies
	stated := And(HaveField("Spec.Removal.Protected", true), HaveField("Spec.StopMatchingBehavior", configv1.LeavePolicies))
	p.Expect(Retiring(p.promotion, p.profiles["cni-b"])).To(stated)
	p.step()
	p.Expect(p.profiles["cni-b"]).To(stated)
	p.Expect(p.pin("b")).To(Equal("r1"))
}

func TestAPausedStagePromotesNothing(t *testing.T) {
	p := newPipeline(t, "[{name: a}, {name: b}]")
	p.profiles["cni-a"].Annotations = map[string]string{configv1.ProfilePausedAnnotation: "true"}
	p.passes("a", "r1")
	p.Expect(p.names()).To(ConsistOf("cni-a"))
	p.profiles["cni-a"].Annotations = nil
	p.step()
	p.Expect(p.pin("b")).To(Equal("r1"))
}

func TestNothingIsPromotedToAProfileThatIsBeingDeleted(t *testing.T) {
	p := newPipeline(t, "[{name: a}, {name: b}]")
	p.passes("a", "r1")
	p.profiles["cni-b"].DeletionTimestamp = new(metav1.NewTime(p.now))
	p.passes("a", "r2")
	p.Expect(p.last.Promoted).To(BeEmpty())
	p.Expect(p.last.Ready.Message).To(HaveSuffix("cni-b to be withdrawn"))
}

func TestValidate(t *testing.T) {
	for spec, want := range map[string]string{
		"{profileSpec: {setRefs: [edge]}}":                                        "the stages choose the clusters",
		"{profileSpec: {clusterSelector: env=dev}}":                               "the stages choose the clusters",
		"{profileSpec: {syncMode: DryRun}}":                                       "would never be promoted",
		"{stages: [{name: a}, {name: a}]}":                                        "stages[1].name",
		"{stages: [{name: a-checks}, {name: a}]}":                                 "stages[1].name",
		"{stages: [{name: a, clusterSelector: {matchLabel: {}}}]}":                "stages[0].clusterSelector",
		"{stages: [{name: a, trigger: {auto: {promotionWindow: {from: noon}}}}]}": "promotionWindow.from",
	} {
		g, p := NewWithT(t), &configv1.ClusterPromotion{}
		g.Expect(yaml.UnmarshalStrict([]byte(spec), &p.Spec)).To(Succeed())
		g.Expect(Validate(p)).To(MatchError(ContainSubstring(want)), spec)
	}
}
