package install

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"capstan.dev/capstan/manifests"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/selfupdate"
)

// agentFieldOwner is not FieldOwner, since a hub that manages itself gets both in one namespace.
const agentFieldOwner = "capstan-agent-install"

// Agent is how one cluster's agent should run.
type Agent struct {
	Endpoint plan.Endpoint
	Workload plan.Workload

	// Placeholder is set when no image has been given, so that the Workload cannot start.
	Placeholder bool
}

// NewAgent works out a cluster's agent. It reads nothing but the pull secrets.
func NewAgent(ctx context.Context, sources AgentSources, cluster *fleet.Cluster) (Agent, error) {
	config := sources.merge()
	if err := (Settings{HubURL: config.HubURL, Image: config.Image}).Validate(); err != nil {
		return Agent{}, err
	}
	pullSecrets, err := copyPullSecrets(ctx, sources, config)
	if err != nil {
		return Agent{}, err
	}
	workload, err := newWorkload(config, pullSecrets, cluster)
	if err != nil {
		return Agent{}, err
	}
	return Agent{Endpoint: plan.Endpoint{URL: config.HubURL, CA: sources.Settings.CA}, Workload: workload, Placeholder: config.Image == ""}, nil
}

// Manifest returns, as YAML, all that a spoke needs. It holds the credential.
func (a Agent) Manifest(mailboxName, token string) ([]byte, error) {
	extras := []runtime.Object{a.namespace(), a.credential(mailboxName, token), a.Workload.Deployment}
	for _, secret := range a.Workload.PullSecrets {
		extras = append(extras, &secret)
	}
	objects, err := assemble(manifests.AgentIdentity, "", extras...)
	if err != nil {
		return nil, err
	}
	return toYAML(objects)
}

// Install gives a spoke the agent's namespace, identity and credential. It
// leaves an available Deployment alone: a working agent updates itself, and can undo that.
func (a Agent) Install(ctx context.Context, spoke client.Client, mailboxName, token string) error {
	spoke = client.WithFieldOwner(spoke, agentFieldOwner)

	// Labels are only ever added, since a pod with older settings may need one.
	namespace := a.namespace()
	wanted := namespace.DeepCopy().Labels
	if _, err := controllerutil.CreateOrPatch(ctx, spoke, namespace, func() error {
		namespace.Labels = labels.Merge(namespace.Labels, wanted)
		return nil
	}); err != nil {
		return fmt.Errorf("creating namespace %s: %w", namespace.Name, err)
	}

	objects, err := assemble(manifests.AgentIdentity, "", a.credential(mailboxName, token))
	if err != nil {
		return err
	}
	if err := apply(ctx, spoke, agentFieldOwner, objects); err != nil {
		return err
	}
	if err := retry.RetryOnConflict(retry.DefaultBackoff, func() error { return a.deploy(ctx, spoke) }); err != nil {
		return fmt.Errorf("deploying the agent: %w", err)
	}
	return nil
}

func (a Agent) deploy(ctx context.Context, spoke client.Client) error {
	existing := &appsv1.Deployment{}
	err := spoke.Get(ctx, client.ObjectKeyFromObject(a.Workload.Deployment), existing)
	if client.IgnoreNotFound(err) != nil || existing.Status.AvailableReplicas > 0 {
		return err
	}
	for _, secret := range a.Workload.PullSecrets {
		if err := spoke.Create(ctx, secret.DeepCopy()); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	if apierrors.IsNotFound(err) {
		return spoke.Create(ctx, a.Workload.Deployment.DeepCopy())
	}
	selfupdate.Offer(existing, &a.Workload)
	return spoke.Update(ctx, existing)
}

func (a Agent) namespace() *corev1.Namespace {
	return &corev1.Namespace{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"},
		ObjectMeta: metav1.ObjectMeta{
			Name:   mailbox.SystemNamespace,
			Labels: labels.Merge(selfupdate.NamespaceLabels(&a.Workload), labels.Set{partOfLabel: partOfValue}),
		},
	}
}

func (a Agent) credential(mailboxName, token string) *corev1.Secret {
	return mailbox.Credential{HubURL: a.Endpoint.URL, CA: a.Endpoint.CA, Mailbox: mailboxName, Token: token}.Secret()
}
