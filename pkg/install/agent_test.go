package install

import (
	"context"
	"net"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

type spec = capstanv1.AgentConfigSpec

var (
	registered = &fleet.Cluster{ID: fleet.ClusterID{Type: configv1.ClusterTypeSveltos}}
	capi       = &fleet.Cluster{ID: fleet.ClusterID{Type: configv1.ClusterTypeCapi}, Endpoint: "[2001:db8::1]:6443"}

	login = []corev1.LocalObjectReference{{Name: "login"}}
)

// sourcesOf has, in every namespace, the Secrets "login", which holds that namespace's name, and "opaque".
func sourcesOf(fleetSpec, ownSpec spec) AgentSources {
	return AgentSources{
		Settings: Settings{HubURL: "https://hub.example.com", Image: "hub-image"},
		Fleet:    &capstanv1.AgentConfig{ObjectMeta: metav1.ObjectMeta{Namespace: "capstan-system", Name: "fleet"}, Spec: fleetSpec},
		Own:      &capstanv1.AgentConfig{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "edge"}, Spec: ownSpec},
		Secret: func(_ context.Context, key client.ObjectKey) (*corev1.Secret, error) {
			data := map[string][]byte{corev1.DockerConfigJsonKey: []byte(key.Namespace), "other": []byte("private")}
			return map[string]*corev1.Secret{"login": {Type: corev1.SecretTypeDockerConfigJson, Data: data}, "opaque": {Data: data}}[key.Name], nil
		},
	}
}

func agentOf(t *testing.T, cluster *fleet.Cluster, fleetSpec, ownSpec spec) (Agent, corev1.PodSpec) {
	t.Helper()
	agent, err := NewAgent(t.Context(), sourcesOf(fleetSpec, ownSpec), cluster)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return agent, agent.Workload.Deployment.Spec.Template.Spec
}

func TestClusterAPIAgentNeedsNoAddOn(t *testing.T) {
	g := NewWithT(t)
	agent, pod := agentOf(t, capi, spec{}, spec{})
	g.Expect(pod).To(And(HaveField("HostNetwork", true), HaveField("DNSPolicy", corev1.DNSDefault), HaveField("PriorityClassName", "system-cluster-critical")))
	g.Expect(pod.Tolerations).To(ContainElement(corev1.Toleration{Key: corev1.TaintNodeNotReady, Operator: corev1.TolerationOpExists}))
	g.Expect(pod.Tolerations).NotTo(ContainElement(HaveField("Key", BeElementOf("", corev1.TaintNodeUnschedulable))), "a drain must end")
	container := pod.Containers[0]
	g.Expect(container).To(And(HaveField("Ports", BeEmpty()), HaveField("LivenessProbe", BeNil()), HaveField("ReadinessProbe.Exec", Not(BeNil()))))
	g.Expect(container.Args).To(ConsistOf("--metrics-bind-address=0", "--health-probe-bind-address=0"))
	g.Expect(container.Env).To(ContainElements(
		corev1.EnvVar{Name: "KUBERNETES_SERVICE_HOST", Value: "2001:db8::1"}, corev1.EnvVar{Name: "KUBERNETES_SERVICE_PORT", Value: "6443"}))
	g.Expect(agent.Manifest("mailbox", "token")).To(ContainSubstring("pod-security.kubernetes.io/enforce: privileged"))

	agent, pod = agentOf(t, registered, spec{}, spec{})
	g.Expect(pod).To(And(HaveField("HostNetwork", false), HaveField("Tolerations", BeEmpty())))
	g.Expect(pod.Containers[0]).To(And(HaveField("Image", "hub-image"), HaveField("Env", ConsistOf(HaveField("Name", "POD_NAME")))))
	g.Expect(agent.Manifest("mailbox", "token")).NotTo(ContainSubstring("pod-security"))
}

func TestEndpointLosesItsScheme(t *testing.T) {
	_, pod := agentOf(t, registered, spec{APIServerEndpoint: net.JoinHostPort("https://api.example.com", "443")}, spec{})
	NewWithT(t).Expect(pod.Containers[0].Env).To(ContainElement(corev1.EnvVar{Name: "KUBERNETES_SERVICE_HOST", Value: "api.example.com"}))
}

func TestOwnConfigOverridesFieldByField(t *testing.T) {
	g := NewWithT(t)
	resources := corev1.ResourceRequirements{Limits: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("1Gi")}}
	all := spec{
		Image: "fleet-image", ImagePullSecrets: login, Resources: &resources, Tolerations: []corev1.Toleration{{Key: "edge"}},
		Proxy: &capstanv1.Proxy{URL: "http://proxy.example.com"}, HubURL: "https://fleet.example.com", HostNetwork: new(true),
		APIServerEndpoint: "api.example.com:443", UpdateTimeout: &metav1.Duration{Duration: time.Hour},
	}
	inherited, pod := agentOf(t, registered, all, spec{})
	g.Expect(inherited).To(And(HaveField("Endpoint.URL", all.HubURL), HaveField("Workload.Timeout", time.Hour)))
	g.Expect(inherited.Workload.Deployment.Spec.ProgressDeadlineSeconds).To(HaveValue(BeEquivalentTo(3600)))
	g.Expect(pod).To(And(HaveField("HostNetwork", true), HaveField("Tolerations", all.Tolerations)))
	g.Expect(pod.Containers[0]).To(And(HaveField("Image", all.Image), HaveField("Resources", resources)))
	g.Expect(pod.Containers[0].Env).To(ContainElements(corev1.EnvVar{Name: "CAPSTAN_HUB_PROXY", Value: all.Proxy.URL}, HaveField("Value", "api.example.com")))

	_, pod = agentOf(t, registered, all, spec{
		Image: "own-image", ImagePullSecrets: []corev1.LocalObjectReference{}, Tolerations: []corev1.Toleration{},
		Proxy: &capstanv1.Proxy{}, HostNetwork: new(false),
	})
	g.Expect(pod).To(And(HaveField("HostNetwork", false), HaveField("Tolerations", BeEmpty()), HaveField("ImagePullSecrets", BeEmpty())))
	g.Expect(pod.Containers[0]).To(And(HaveField("Image", "own-image"), HaveField("Resources", resources)))
	g.Expect(pod.Containers[0].Env).NotTo(ContainElement(HaveField("Name", "CAPSTAN_HUB_PROXY")))
}

func TestPullSecretsComeFromBesideTheirConfig(t *testing.T) {
	g := NewWithT(t)
	fleets, _ := agentOf(t, registered, spec{ImagePullSecrets: login}, spec{})
	own, pod := agentOf(t, registered, spec{ImagePullSecrets: login}, spec{ImagePullSecrets: append(login, login...)})
	holding := func(text string) OmegaMatcher {
		return ConsistOf(HaveField("Data", map[string][]byte{corev1.DockerConfigJsonKey: []byte(text)}))
	}
	g.Expect(fleets.Workload.PullSecrets).To(holding("capstan-system"))
	g.Expect(own.Workload.PullSecrets).To(holding("team"))
	g.Expect(pod.ImagePullSecrets).To(ConsistOf(HaveField("Name", own.Workload.PullSecrets[0].Name)))
	g.Expect(own.Workload.PullSecrets[0].Name).NotTo(Equal(fleets.Workload.PullSecrets[0].Name))
	g.Expect(own.Workload.Hash).NotTo(Equal(fleets.Workload.Hash))
}

func TestHashFollowsOnlyTheObjects(t *testing.T) {
	plain, _ := agentOf(t, registered, spec{}, spec{})
	same, _ := agentOf(t, registered, spec{HubURL: "https://other.example.com", MaxUpdate: new(intstr.FromInt32(3))}, spec{Image: "hub-image"})
	NewWithT(t).Expect(same.Workload.Hash).To(Equal(plain.Workload.Hash))
}

func TestBadAgentConfigs(t *testing.T) {
	for want, own := range map[string]spec{
		"AgentConfig team/edge: the Secret team/absent does not exist": {ImagePullSecrets: []corev1.LocalObjectReference{{Name: "absent"}}},
		"team/opaque is not of type kubernetes.io/dockerconfigjson":    {ImagePullSecrets: []corev1.LocalObjectReference{{Name: "opaque"}}},
		"an entry has no name":                     {ImagePullSecrets: []corev1.LocalObjectReference{{}}},
		`"api.example.com:99999" is not HOST:PORT`: {APIServerEndpoint: "api.example.com:99999"},
		"is not HOST:PORT":                         {APIServerEndpoint: "https://api.example.com:443"},
		"updateTimeout must be at least 1s":        {UpdateTimeout: &metav1.Duration{}},
		"no user":                                  {HubURL: "https://me:secret@hub.example.com"},
		"white space":                              {Image: "capstan v1"},
	} {
		NewWithT(t).Expect(NewAgent(t.Context(), sourcesOf(spec{}, own), registered)).Error().To(MatchError(ContainSubstring(want)))
	}
	NewWithT(t).Expect(parseSettings(map[string]string{restoreKey: "yesterday"})).Error().To(MatchError(ContainSubstring(restoreKey)))
}
