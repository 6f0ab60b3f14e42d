package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/manifests"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/selfupdate"
)

const (
	defaultUpdateTimeout = 10 * time.Minute
	workloadHashLength   = 16
)

// bootstrapTaints are those that a node has until add-ons arrive, or that keep it for them.
// A pod that tolerated every taint would return to a node that is being drained, and hold up its replacement.
var bootstrapTaints = []string{
	corev1.TaintNodeNotReady,
	corev1.TaintNodeNetworkUnavailable,
	"node.cloudprovider.kubernetes.io/uninitialized",
	"node.cluster.x-k8s.io/uninitialized",
	"node.cilium.io/agent-not-ready",
	"node-role.kubernetes.io/control-plane",
	"CriticalAddonsOnly",
}

// baseDeployment is parsed once, since the hub makes a Workload for every cluster at each change.
var baseDeployment = sync.OnceValues(func() (*appsv1.Deployment, error) {
	deployment := &appsv1.Deployment{}
	return deployment, yaml.UnmarshalStrict(manifests.AgentDeployment, deployment)
})

func newWorkload(config agentConfig, pullSecrets []corev1.Secret, cluster *fleet.Cluster) (plan.Workload, error) {
	base, err := baseDeployment()
	if err != nil {
		return plan.Workload{}, fmt.Errorf("the embedded Deployment: %w", err)
	}
	workload := plan.Workload{Deployment: base.DeepCopy(), PullSecrets: pullSecrets, Timeout: defaultUpdateTimeout}
	if config.UpdateTimeout != nil {
		workload.Timeout = config.UpdateTimeout.Duration
	}
	if workload.Timeout < time.Second {
		return plan.Workload{}, errors.New("an AgentConfig's updateTimeout must be at least 1s")
	}
	// Left at its default, this would cut a longer timeout short.
	workload.Deployment.Spec.ProgressDeadlineSeconds = new(int32(workload.Timeout.Seconds()))

	pod := &workload.Deployment.Spec.Template.Spec
	if ptr.Deref(config.HostNetwork, cluster.ID.Type == configv1.ClusterTypeCapi) {
		useHostNetwork(pod)
	}
	if config.Tolerations != nil {
		pod.Tolerations = config.Tolerations
	}
	for _, secret := range pullSecrets {
		pod.ImagePullSecrets = append(pod.ImagePullSecrets, corev1.LocalObjectReference{Name: secret.Name})
	}

	agent := &pod.Containers[0]
	agent.Image = cmp.Or(config.Image, agent.Image)
	agent.Resources = ptr.Deref(config.Resources, agent.Resources)
	if config.Proxy != nil && config.Proxy.URL != "" {
		agent.Env = append(agent.Env, corev1.EnvVar{Name: "CAPSTAN_HUB_PROXY", Value: config.Proxy.URL})
	}
	if endpoint := cmp.Or(config.APIServerEndpoint, cluster.Endpoint); endpoint != "" {
		host, port, err := net.SplitHostPort(endpoint)
		host = strings.TrimPrefix(host, "https://") // As the provider for EKS writes it.
		if number, _ := strconv.ParseUint(port, 10, 32); err != nil || host == "" || number < 1 || number > 65535 {
			return plan.Workload{}, fmt.Errorf("the API server endpoint %q is not HOST:PORT; set an AgentConfig's apiServerEndpoint", endpoint)
		}
		agent.Env = append(agent.Env, corev1.EnvVar{Name: "KUBERNETES_SERVICE_HOST", Value: host}, corev1.EnvVar{Name: "KUBERNETES_SERVICE_PORT", Value: port})
	}

	// The pull secrets count through their names.
	workload.Hash = content.DigestOf(workload.Deployment)[:workloadHashLength]
	metav1.SetMetaDataAnnotation(&workload.Deployment.ObjectMeta, selfupdate.HashAnnotation, workload.Hash)
	return workload, nil
}

// useHostNetwork lets the pod start before any CNI, cluster DNS or cloud provider.
func useHostNetwork(pod *corev1.PodSpec) {
	pod.HostNetwork, pod.DNSPolicy = true, corev1.DNSDefault
	pod.PriorityClassName = "system-cluster-critical"
	for _, taint := range bootstrapTaints {
		pod.Tolerations = append(pod.Tolerations, corev1.Toleration{Key: taint, Operator: corev1.TolerationOpExists})
	}

	// Any port could be taken: by the host, or by the pod that this one replaces.
	agent := &pod.Containers[0]
	agent.Ports, agent.LivenessProbe = nil, nil
	agent.Args = []string{"--metrics-bind-address=0", "--health-probe-bind-address=0"}
}

// copyPullSecrets names each copy for its content, so that an old pod keeps its own during an update.
func copyPullSecrets(ctx context.Context, sources AgentSources, config agentConfig) ([]corev1.Secret, error) {
	var copies []corev1.Secret
	for _, reference := range config.ImagePullSecrets {
		login, err := readLogin(ctx, sources, client.ObjectKey{Namespace: config.pullSecretsFrom.Namespace, Name: reference.Name})
		if err != nil {
			return nil, fmt.Errorf("imagePullSecrets of AgentConfig %s: %w", config.pullSecretsFrom, err)
		}
		name := "capstan-agent-pull-" + content.Digest(login)[:10]
		if slices.ContainsFunc(copies, func(secret corev1.Secret) bool { return secret.Name == name }) {
			continue
		}
		copies = append(copies, corev1.Secret{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
			ObjectMeta: metav1.ObjectMeta{
				Namespace: mailbox.SystemNamespace, Name: name,
				Labels: map[string]string{partOfLabel: partOfValue, selfupdate.PullSecretLabel: "true"},
			},
			Type: corev1.SecretTypeDockerConfigJson,
			Data: map[string][]byte{corev1.DockerConfigJsonKey: login},
		})
	}
	return copies, nil
}

// readLogin insists on the type, or an AgentConfig could carry any Secret of its namespace off to a spoke.
func readLogin(ctx context.Context, sources AgentSources, key client.ObjectKey) ([]byte, error) {
	if key.Name == "" {
		return nil, errors.New("an entry has no name")
	}
	switch secret, err := sources.Secret(ctx, key); {
	case err != nil:
		return nil, fmt.Errorf("reading Secret %s: %w", key, err)
	case secret == nil:
		return nil, fmt.Errorf("the Secret %s does not exist", key)
	case secret.Type != corev1.SecretTypeDockerConfigJson:
		return nil, fmt.Errorf("the Secret %s is not of type %s", key, corev1.SecretTypeDockerConfigJson)
	default:
		return secret.Data[corev1.DockerConfigJsonKey], nil
	}
}
