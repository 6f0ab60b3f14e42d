package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	gomegatypes "github.com/onsi/gomega/types"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/test/sandbox"
)

const (
	versionLabel = "projectsveltos.io/k8s-version"
	// cannotReachHub is the message of the one line in which an agent says why it has not joined.
	cannotReachHub = "Cannot reach the hub; add-ons stay as they are"
)

// The ways in. All but register need withOwnClusters, and all give the cluster the label that choose does.

func (c *cluster) asRegistered() sandbox.Registration {
	return sandbox.Registration{Namespace: c.registeredIn, Name: c.Name, Labels: map[string]string{id: "chosen"}}
}

// register returns the manifest for the spoke.
func (c *cluster) register() string {
	GinkgoHelper()
	return succeeding(hub.Register(ctx, c.asRegistered()))
}

// enrol registers the spoke and applies the manifest there.
func (c *cluster) enrol() {
	GinkgoHelper()
	Expect(c.KubectlApply(ctx, c.register())).To(Succeed())
}

// join returns once the spoke is connected in pull mode.
func (c *cluster) join(agentFlags ...string) {
	GinkgoHelper()
	c.enrol()
	c.startAgent(agentFlags...)
	c.awaitConnected()
}

func (c *cluster) joinAgentless() {
	GinkgoHelper()
	c.agentless = true
	Expect(hub.RegisterAgentless(ctx, c.Cluster, c.asRegistered())).To(Succeed())
	c.awaitConnected()
}

// createCluster makes the Cluster of a spoke whose control plane is not up yet.
func (c *cluster) createCluster() {
	GinkgoHelper()
	c.byClusterAPI = true
	Expect(hub.CreateCluster(ctx, c.Cluster, c.asRegistered())).To(Succeed())
}

func (c *cluster) putKubeconfig(token string) {
	GinkgoHelper()
	Expect(hub.PutKubeconfig(ctx, c.Cluster, c.asRegistered(), token)).To(Succeed())
}

func (c *cluster) initialize() {
	GinkgoHelper()
	Expect(hub.InitializeCluster(ctx, c.asRegistered())).To(Succeed())
}

// provision does all that Cluster API does for a new cluster.
func (c *cluster) provision() {
	GinkgoHelper()
	c.createCluster()
	c.putKubeconfig(c.Config.BearerToken)
	c.initialize()
}

// startAgent plays the kubelet: it starts the agent once that has been installed.
func (c *cluster) startAgent(flags ...string) {
	GinkgoHelper()
	c.program = c.startPod(sandbox.Pod{Name: sandbox.AgentProgram, Flags: flags})
}

// startPod runs an agent until the spec ends. Its log starts with this call.
func (c *cluster) startPod(pod sandbox.Pod) *sandbox.Process {
	GinkgoHelper()
	Eventually(c.agentDeployment().exists).Should(BeTrue(), "the agent should be installed in %s", c.Name)
	pod.Program = sandbox.AgentProgram
	log := c.Log(pod.Name).FromNow()
	started := succeeding(box.StartPod(ctx, c.Cluster, pod)).Program
	started.Log = log
	DeferCleanup(started.Kill)
	return started
}

// What the hub knows of a spoke.

func (c *cluster) clusterAgent() object {
	prefix := "sveltos--"
	if c.byClusterAPI {
		prefix = "capi--"
	}
	return hub.object(capstanv1.GroupVersion.String(), "ClusterAgent", c.registeredIn, prefix+c.Name)
}

// agent is empty while there is no ClusterAgent.
func (c *cluster) agent() capstanv1.ClusterAgentStatus {
	GinkgoHelper()
	var agent capstanv1.ClusterAgent
	Expect(client.IgnoreNotFound(hub.Get(ctx, client.ObjectKeyFromObject(c.clusterAgent().reference()), &agent))).To(Succeed())
	return agent.Status
}

func (c *cluster) link() metav1.Condition {
	return condition(c.agent().Conditions, capstanv1.ReadyCondition)
}

func (c *cluster) upToDate() metav1.Condition {
	return condition(c.agent().Conditions, capstanv1.UpToDateCondition)
}

func (c *cluster) awaitConnected() {
	GinkgoHelper()
	Eventually(c.link).Should(be(metav1.ConditionTrue, capstanv1.ConnectedReason), c.Name)
}

func (c *cluster) awaitSilent() {
	GinkgoHelper()
	Eventually(c.link).Should(be(metav1.ConditionUnknown, capstanv1.SilentReason), c.Name)
}

func (c *cluster) awaitUpToDate() {
	GinkgoHelper()
	Eventually(c.upToDate).Should(be(metav1.ConditionTrue, capstanv1.UpToDateReason), c.Name)
}

// beFalseFor matches a False condition whose message has all of the given parts.
func beFalseFor(reason string, parts ...string) gomegatypes.GomegaMatcher {
	return And(be(metav1.ConditionFalse, reason), HaveField("Message", mention(parts...)))
}

func (c *cluster) labels() map[string]string {
	return c.registration().read().GetLabels()
}

// kubernetesVersion asks the cluster itself.
func (c *cluster) kubernetesVersion() string {
	GinkgoHelper()
	var version struct{ GitVersion string }
	Expect(json.Unmarshal([]byte(c.kubectl("get --raw /version")), &version)).To(Succeed())
	return version.GitVersion
}

// Settings for agents.

func fleetAgentConfig() object {
	return hub.object(capstanv1.GroupVersion.String(), "AgentConfig", systemNamespace, capstanv1.FleetAgentConfigName)
}

func (c *cluster) agentConfig() object {
	return hub.object(capstanv1.GroupVersion.String(), "AgentConfig", c.registeredIn, c.Name)
}

// set creates the object, or replaces its spec.
func (o object) set(spec ...string) {
	GinkgoHelper()
	manifest := o.reference()
	manifest.Object["spec"] = merged(spec...)
	Expect(o.cluster.tryApply(manifest.Object)).To(Succeed())
}

// What a spoke has of its agent.

func (c *cluster) agentDeployment() object {
	return c.object("apps/v1", "Deployment", systemNamespace, sandbox.AgentProgram)
}

func (c *cluster) agentPod() corev1.PodSpec {
	GinkgoHelper()
	var agent appsv1.Deployment
	Expect(c.Get(ctx, client.ObjectKey{Namespace: systemNamespace, Name: sandbox.AgentProgram}, &agent)).To(Succeed())
	return agent.Spec.Template.Spec
}

func (c *cluster) agentImage() string {
	return c.agentPod().Containers[0].Image
}

func (c *cluster) credential() object {
	return c.object("v1", "Secret", systemNamespace, "capstan-hub")
}

// decoded returns one key of a Secret, or empty.
func (o object) decoded(key string) string {
	GinkgoHelper()
	data, _ := o.field("data").(map[string]any)
	encoded, _ := data[key].(string)
	return string(succeeding(base64.StdEncoding.DecodeString(encoded)))
}

func (o object) encode(key, value string) {
	GinkgoHelper()
	o.patch(fmt.Sprintf("data: {%s: %q}", key, base64.StdEncoding.EncodeToString([]byte(value))))
}

// advice returns a function that lists what an agent has advised, each time it could not reach its hub.
func advice(agent *sandbox.Process) func() []string {
	return func() []string {
		GinkgoHelper()
		var given []string
		for _, line := range succeeding(agent.Log.Lines()) {
			var entry struct{ Msg, Advice string }
			if json.Unmarshal([]byte(line), &entry) == nil && entry.Msg == cannotReachHub {
				given = append(given, entry.Advice)
			}
		}
		return given
	}
}

// claims are what a ServiceAccount's token says of itself.
type claims struct {
	Subject  string `json:"sub"`
	IssuedAt int64  `json:"iat"`
	Expiry   int64  `json:"exp"`
}

func claimsOf(token string) claims {
	GinkgoHelper()
	parts := strings.Split(token, ".")
	Expect(parts).To(HaveLen(3), "the token should be a JWT")
	var decoded claims
	Expect(json.Unmarshal(succeeding(base64.RawURLEncoding.DecodeString(parts[1])), &decoded)).To(Succeed())
	return decoded
}

func (c claims) Life() time.Duration {
	return time.Duration(c.Expiry-c.IssuedAt) * time.Second
}

// untouched returns a check that the spoke's ConfigMaps and Helm releases are still the very ones that it has now.
func (c *cluster) untouched() func() {
	GinkgoHelper()
	snapshot := func() []string {
		state := c.revisions()
		for _, name := range c.configMaps() {
			state = append(state, fmt.Sprint(name, " ", c.configMap(name).uid(), " ", c.configMap(name).value()))
		}
		return state
	}
	before := snapshot()
	Expect(before).NotTo(BeEmpty())
	return func() {
		GinkgoHelper()
		Consistently(snapshot).Should(Equal(before), "the add-ons of %s", c.Name)
	}
}
