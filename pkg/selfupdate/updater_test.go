package selfupdate_test

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/install"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/selfupdate"
	"capstan.dev/capstan/test/sandbox"
)

// spoke is a bare API server, so the specs play the Deployment controller.
var spoke *sandbox.Cluster

func TestUpdater(t *testing.T) {
	log.SetLogger(logr.Discard())
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	EnforceDefaultTimeoutsWhenUsingContexts()
	RunSpecs(t, "Self-update")
}

var _ = BeforeSuite(func(ctx SpecContext) {
	box, err := sandbox.Start(ctx)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(box.Close)
	clusters, err := box.StartClusters(ctx, sandbox.ClusterOptions{Bare: true}, "spoke")
	Expect(err).NotTo(HaveOccurred())
	spoke = clusters[0]
})

// agentWith returns an agent with an image, and a pull secret, of its own.
func agentWith(image string, spec capstanv1.AgentConfigSpec) *install.Agent {
	GinkgoHelper()
	spec.Image, spec.ImagePullSecrets = image, []corev1.LocalObjectReference{{Name: "login"}}
	agent, err := install.NewAgent(context.Background(), install.AgentSources{
		Settings: install.Settings{HubURL: "https://hub.example.com"},
		Fleet:    &capstanv1.AgentConfig{Spec: spec},
		Secret: func(context.Context, client.ObjectKey) (*corev1.Secret, error) {
			login := []byte(`{"auths": {"` + image + `": {}}}`)
			return &corev1.Secret{Type: corev1.SecretTypeDockerConfigJson, Data: map[string][]byte{corev1.DockerConfigJsonKey: login}}, nil
		},
	}, &fleet.Cluster{})
	Expect(err).NotTo(HaveOccurred())
	return &agent
}

// process is one run of an Updater, and all that it has done.
type process struct {
	*selfupdate.Updater
	stop func()

	state                 atomic.Pointer[plan.WorkloadState]
	reads, writes, logged atomic.Int32
	next                  http.RoundTripper
}

func (p *process) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodGet {
		p.reads.Add(1)
	} else {
		p.writes.Add(1)
	}
	return p.next.RoundTrip(request)
}

func start(clock *clocktesting.FakeClock, wanted *plan.Workload) *process {
	return startOnProbation(clock, wanted, 0)
}

func startOnProbation(clock *clocktesting.FakeClock, wanted *plan.Workload, probation time.Duration) *process {
	p, config := &process{}, rest.CopyConfig(spoke.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		p.next = next
		return p
	})
	p.Updater = selfupdate.New(kubernetes.NewForConfigOrDie(config), clock, probation)
	p.Want(wanted)

	logger := funcr.New(func(_, _ string) { p.logged.Add(1) }, funcr.Options{})
	ctx, cancel := context.WithCancel(logr.NewContext(context.Background(), logger))
	var running sync.WaitGroup
	running.Go(func() { p.Run(ctx, func(state plan.WorkloadState) { p.state.Store(&state) }) })
	p.stop = func() {
		cancel()
		running.Wait()
	}
	DeferCleanup(p.stop)
	Eventually(p.state.Load).ShouldNot(BeNil())
	return p
}

var _ = Describe("the Updater", func() {
	inSystem := client.InNamespace(mailbox.SystemNamespace)
	var (
		clock               *clocktesting.FakeClock
		good, next, another *plan.Workload
		original            appsv1.DeploymentSpec
	)

	deployment := func(ctx context.Context) *appsv1.Deployment {
		GinkgoHelper()
		current := &appsv1.Deployment{}
		Expect(spoke.Get(ctx, client.ObjectKeyFromObject(good.Deployment), current)).To(Succeed())
		return current
	}
	awaitImage := func(ctx context.Context, image string) {
		GinkgoHelper()
		Eventually(ctx, func() string { return deployment(ctx).Spec.Template.Spec.Containers[0].Image }).Should(Equal(image))
	}
	setStatus := func(ctx context.Context, status appsv1.DeploymentStatus) {
		GinkgoHelper()
		current := deployment(ctx)
		current.Status, current.Status.ObservedGeneration = status, current.Generation
		Expect(spoke.Status().Update(ctx, current)).To(Succeed())
	}
	rolledOut := appsv1.DeploymentStatus{Replicas: 1, UpdatedReplicas: 1, ReadyReplicas: 1, AvailableReplicas: 1}
	// rollingOut keeps the status current, as the Deployment controller would: a new annotation raises the generation.
	rollingOut := func(ctx context.Context, p *process) (*plan.WorkloadState, error) {
		current := deployment(ctx)
		current.Status, current.Status.ObservedGeneration = rolledOut, current.Generation
		return p.state.Load(), spoke.Status().Update(ctx, current)
	}
	pullSecrets := func(ctx context.Context) ([]corev1.Secret, error) {
		var secrets corev1.SecretList
		err := spoke.List(ctx, &secrets, inSystem, client.HasLabels{selfupdate.PullSecretLabel})
		return secrets.Items, err
	}
	secretOf := func(workload *plan.Workload) OmegaMatcher { return HaveField("Name", workload.PullSecrets[0].Name) }
	runs := func(workload *plan.Workload) OmegaMatcher { return Equal(&plan.WorkloadState{Running: workload.Hash}) }
	rejects := func(workload *plan.Workload, cause string) OmegaMatcher {
		return And(HaveField("Running", good.Hash), HaveField("Rejected", workload.Hash), HaveField("Cause", ContainSubstring(cause)))
	}
	// expectRest restarts the Updater, and has it look twice.
	expectRest := func(ctx context.Context, p *process, wanted *plan.Workload) {
		GinkgoHelper()
		p.stop()
		again := start(clock, wanted)
		defer again.stop()
		clock.Step(time.Hour)
		// The second look begins once the first has ended. Stopping would cut it short, which client-go may log.
		for _, stir := range []appsv1.DeploymentConditionType{"First", "Second"} {
			reads, stirred := again.reads.Load(), rolledOut
			stirred.Conditions = []appsv1.DeploymentCondition{{Type: stir, Status: corev1.ConditionTrue}}
			setStatus(ctx, stirred)
			Eventually(again.reads.Load).Should(BeNumerically(">", reads))
		}
		Expect(again.state.Load()).To(Equal(p.state.Load()))
		Expect(again.writes.Load()).To(BeZero())
		Expect(again.logged.Load()).To(BeZero())
	}

	BeforeEach(func(ctx SpecContext) {
		clock = clocktesting.NewFakeClock(time.Now())
		agent := agentWith("good", capstanv1.AgentConfigSpec{})
		good = &agent.Workload
		next = &agentWith("next", capstanv1.AgentConfigSpec{}).Workload
		another = &agentWith("another", capstanv1.AgentConfigSpec{}).Workload

		Expect(agent.Install(ctx, spoke, "mailbox", "token")).To(Succeed())
		original = deployment(ctx).Spec
		DeferCleanup(func(ctx SpecContext) {
			for _, kind := range []client.Object{&appsv1.Deployment{}, &corev1.Secret{}, &corev1.Pod{}} {
				Expect(spoke.DeleteAllOf(ctx, kind, inSystem)).To(Succeed())
			}
		})
	})

	It("finds a fresh agent up to date", func(ctx SpecContext) {
		p := start(clock, good)
		Expect(p.state.Load()).To(runs(good))
		expectRest(ctx, p, good)
	})

	It("follows the Deployment's going and coming", func(ctx SpecContext) {
		p := start(clock, good)
		Expect(spoke.Delete(ctx, deployment(ctx))).To(Succeed())
		Eventually(p.state.Load).Should(Equal(&plan.WorkloadState{Unmanaged: true}))
		Expect(spoke.Create(ctx, good.Deployment.DeepCopy())).To(Succeed())
		Eventually(p.state.Load).Should(runs(good))
	})

	It("leaves an update for the new pod to finish", func(ctx SpecContext) {
		old := start(clock, next)
		awaitImage(ctx, "next")
		old.stop()
		Expect(old.state.Load()).To(runs(good))
		Expect(pullSecrets(ctx)).To(ConsistOf(secretOf(good), secretOf(next)))

		setStatus(ctx, rolledOut)
		p := start(clock, nil)
		Eventually(ctx, rollingOut).WithArguments(p).Should(runs(next))
		Eventually(ctx, pullSecrets).Should(ConsistOf(secretOf(next)))
		Expect(spoke.Get(ctx, client.ObjectKey{Namespace: mailbox.SystemNamespace, Name: mailbox.CredentialName}, &corev1.Secret{})).To(Succeed())
		expectRest(ctx, p, next)
	})

	It("undoes an update that times out, and tries only another", func(ctx SpecContext) {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: mailbox.SystemNamespace, Name: "new", Labels: original.Template.Labels}, Spec: *original.Template.Spec.DeepCopy()}
		Eventually(ctx, func() error { return spoke.Create(ctx, pod) }).Should(Succeed())
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: "Insufficient cpu"}}
		Expect(spoke.Status().Update(ctx, pod)).To(Succeed())

		p := start(clock, next)
		awaitImage(ctx, "next")
		Eventually(func() *plan.WorkloadState {
			clock.Step(next.Timeout)
			return p.state.Load()
		}).Should(rejects(next, "cannot be scheduled: Insufficient cpu"))
		Expect(deployment(ctx).Spec).To(Equal(original))
		Eventually(ctx, pullSecrets).Should(ConsistOf(secretOf(good)))
		expectRest(ctx, p, next)

		p = start(clock, another)
		awaitImage(ctx, "another")
		Eventually(ctx, rollingOut).WithArguments(p).Should(runs(another))
	})

	It("undoes an update whose pod reaches the hub and then keeps crashing", func(ctx SpecContext) {
		old := start(clock, next)
		awaitImage(ctx, "next")
		old.stop()
		setStatus(ctx, rolledOut)

		for range 3 {
			crashing := startOnProbation(clock, next, time.Minute)
			crashing.stop()
			Expect(crashing.state.Load()).To(runs(good))
		}
		p := startOnProbation(clock, next, time.Minute)
		Eventually(p.state.Load).Should(rejects(next, "kept stopping"))
		Expect(deployment(ctx).Spec).To(Equal(original))
	})

	It("undoes what the hub installed while the cluster was off, and is not given it again", func(ctx SpecContext) {
		bad := agentWith("bad", capstanv1.AgentConfigSpec{})
		Expect(bad.Install(ctx, spoke, "mailbox", "token")).To(Succeed())
		awaitImage(ctx, "bad")
		clock.Step(24 * time.Hour)

		p := start(clock, &bad.Workload)
		Expect(p.state.Load()).To(runs(good))
		Eventually(func() *plan.WorkloadState {
			clock.Step(bad.Workload.Timeout)
			return p.state.Load()
		}).Should(rejects(&bad.Workload, "did not reach the hub"))

		Expect(bad.Install(ctx, spoke, "mailbox", "token")).To(Succeed())
		Expect(deployment(ctx).Spec).To(Equal(original))
	})

	It("goes back to the last good spec, past one that never ran", func(ctx SpecContext) {
		p := start(clock, next)
		awaitImage(ctx, "next")
		p.Want(another)
		awaitImage(ctx, "another")
		setStatus(ctx, appsv1.DeploymentStatus{Conditions: []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionFalse, Reason: "ProgressDeadlineExceeded"},
		}})
		Eventually(p.state.Load).Should(rejects(another, "did not reach the hub"))
		Expect(deployment(ctx).Spec).To(Equal(original))

		p.Want(good)
		Eventually(p.state.Load).Should(runs(good))
	})

	It("calls off an update that is taken back", func(ctx SpecContext) {
		p := start(clock, next)
		awaitImage(ctx, "next")
		p.Want(good)
		Eventually(ctx, pullSecrets).Should(ConsistOf(secretOf(good)))
		Expect(deployment(ctx).Spec).To(Equal(original))
		Expect(p.state.Load()).To(runs(good))
	})

	It("rejects what the API server refuses", func(ctx SpecContext) {
		invalid := &agentWith("invalid", capstanv1.AgentConfigSpec{Resources: &corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("2")},
			Limits:   corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")},
		}}).Workload
		p := start(clock, invalid)
		Eventually(p.state.Load).Should(rejects(invalid, "must be less than or equal to cpu limit"))
		Expect(deployment(ctx).Spec).To(Equal(original))
		Eventually(ctx, pullSecrets).Should(ConsistOf(secretOf(good)))
		expectRest(ctx, p, invalid)
	})

	It("moves to the host network with no port left, and in a namespace that admits it", func(ctx SpecContext) {
		namespaceLabels := func() map[string]string {
			var namespace corev1.Namespace
			Expect(spoke.Get(ctx, client.ObjectKey{Name: mailbox.SystemNamespace}, &namespace)).To(Succeed())
			return namespace.Labels
		}
		Expect(namespaceLabels()).NotTo(HaveKey("pod-security.kubernetes.io/enforce"))
		start(clock, &agentWith("host", capstanv1.AgentConfigSpec{HostNetwork: new(true)}).Workload)
		awaitImage(ctx, "host")
		Expect(namespaceLabels()).To(HaveKeyWithValue("pod-security.kubernetes.io/enforce", "privileged"))
		Expect(deployment(ctx).Spec.Template.Spec.Containers[0].Ports).To(BeEmpty())
	})
})
