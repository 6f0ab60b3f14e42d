package command_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/test/sandbox"
)

// No hub or agent runs in this suite. These functions stand in for them.

var (
	agentKey      = client.ObjectKey{Namespace: mailbox.SystemNamespace, Name: "capstan-agent"}
	credentialKey = client.ObjectKey{Namespace: mailbox.SystemNamespace, Name: mailbox.CredentialName}
)

func beNotFound() OmegaMatcher { return MatchError(apierrors.IsNotFound, "IsNotFound") }

func read[T any, P interface {
	*T
	client.Object
}](ctx context.Context, c client.Reader, key client.ObjectKey) P {
	GinkgoHelper()
	object := P(new(T))
	Expect(c.Get(ctx, key, object)).To(Succeed())
	return object
}

func register(ctx context.Context, namespace, name string) *libv1.SveltosCluster {
	GinkgoHelper()
	succeed(ctx, "register cluster "+name+" -n "+namespace)
	return read[libv1.SveltosCluster](ctx, hub, client.ObjectKey{Namespace: namespace, Name: name})
}

func credentialIn(ctx context.Context, cluster *sandbox.Cluster) mailbox.Credential {
	GinkgoHelper()
	credential, err := mailbox.ReadCredential(read[corev1.Secret](ctx, cluster, credentialKey))
	Expect(err).NotTo(HaveOccurred())
	return credential
}

func mint(ctx context.Context, credential mailbox.Credential) error {
	c, err := client.New(hub.ConfigWithToken(credential.Token), client.Options{})
	if err != nil {
		return err
	}
	agent := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: credential.Mailbox, Name: mailbox.AgentAccount}}
	return c.SubResource("token").Create(ctx, agent, &authenticationv1.TokenRequest{})
}

func makeAgentAvailable(ctx context.Context) {
	GinkgoHelper()
	deployment := read[appsv1.Deployment](ctx, spoke, agentKey)
	deployment.Status = appsv1.DeploymentStatus{ObservedGeneration: deployment.Generation, Replicas: 1, UpdatedReplicas: 1, ReadyReplicas: 1, AvailableReplicas: 1}
	Expect(spoke.Status().Update(ctx, deployment)).To(Succeed())
}

var _ = AfterEach(func(ctx SpecContext) {
	for _, kind := range []client.Object{&appsv1.Deployment{}, &corev1.Secret{}} {
		Expect(spoke.DeleteAllOf(ctx, kind, client.InNamespace(mailbox.SystemNamespace))).To(Succeed())
	}
})

func idOf(cluster client.Object) fleet.ClusterID {
	id := fleet.ClusterID{Type: configv1.ClusterTypeCapi, Namespace: cluster.GetNamespace(), Name: cluster.GetName()}
	if _, ok := cluster.(*libv1.SveltosCluster); ok {
		id.Type = configv1.ClusterTypeSveltos
	}
	return id
}

// report writes a cluster's ClusterAgent, with the reason of its Ready condition.
func report(ctx context.Context, cluster client.Object, reason string, status capstanv1.ClusterAgentStatus) {
	GinkgoHelper()
	id := idOf(cluster)
	status.ClusterName, status.ClusterType, status.ClusterUID = id.Name, string(id.Type), cluster.GetUID()
	status.Conditions = []metav1.Condition{{Type: capstanv1.ReadyCondition, Status: metav1.ConditionFalse, Reason: reason, LastTransitionTime: metav1.Now()}}
	if reason == capstanv1.ConnectedReason {
		status.Conditions[0].Status = metav1.ConditionTrue
	}
	agent := &capstanv1.ClusterAgent{ObjectMeta: metav1.ObjectMeta{Namespace: id.Namespace, Name: id.AgentKey().Name}}
	_, err := controllerutil.CreateOrUpdate(ctx, hub, agent, func() error {
		agent.Status = status
		return nil
	})
	Expect(err).NotTo(HaveOccurred())
}

// assign writes the summary of a ClusterProfile on a cluster.
func assign(ctx context.Context, profile string, cluster client.Object) *configv1.ClusterSummary {
	GinkgoHelper()
	id := idOf(cluster)
	summary := &configv1.ClusterSummary{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: id.Namespace, Name: fleet.SummaryKey(fleet.ProfileID{Name: profile}, id).Name,
			Labels: map[string]string{configv1.ClusterProfileNameLabel: profile, configv1.ClusterNameLabel: id.Name},
		},
		Spec: configv1.ClusterSummarySpec{
			ClusterNamespace: id.Namespace, ClusterName: id.Name, ClusterType: id.Type,
			Profile: configv1.ProfileReference{Kind: configv1.ClusterProfileKind, Name: profile},
		},
	}
	Expect(hub.Create(ctx, summary)).To(Succeed())
	return summary
}
