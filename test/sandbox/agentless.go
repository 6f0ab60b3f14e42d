package sandbox

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	libv1 "capstan.dev/capstan/api/lib/v1beta1"
)

// agentlessAccount names the ServiceAccount, in a spoke's kube-system, as which a hub serves it.
const agentlessAccount = "fleet-manager"

const agentlessIdentity = `
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: kube-system, name: ` + agentlessAccount + `}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: ` + agentlessAccount + `}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: ` + agentlessAccount + `}]
`

// RegisterAgentless gives this hub a SveltosCluster and a kubeconfig for the spoke, under Sveltos's default name.
func (c *Cluster) RegisterAgentless(ctx context.Context, spoke *Cluster, as Registration) error {
	if err := spoke.KubectlApply(ctx, agentlessIdentity); err != nil {
		return err
	}
	token, err := spoke.Token(ctx, metav1.NamespaceSystem, agentlessAccount)
	if err != nil {
		return err
	}
	kubeconfig, err := spoke.KubeconfigFor(token)
	if err != nil {
		return err
	}
	if err := c.EnsureNamespace(ctx, as.Namespace); err != nil {
		return err
	}
	if err := c.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: as.Namespace, Name: as.Name + "-sveltos-kubeconfig"},
		Data:       map[string][]byte{"kubeconfig": kubeconfig},
	}); err != nil {
		return err
	}
	return c.Create(ctx, &libv1.SveltosCluster{ObjectMeta: metav1.ObjectMeta{Namespace: as.Namespace, Name: as.Name, Labels: as.Labels}})
}
