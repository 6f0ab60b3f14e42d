package install

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/mailbox"
)

// Registration is how a cluster is known to its hub.
type Registration struct {
	Namespace, Name string
	// Labels are added to any that the cluster has.
	Labels map[string]string
}

// Key returns where the cluster's SveltosCluster is.
func (r Registration) Key() client.ObjectKey {
	return client.ObjectKey{Namespace: r.Namespace, Name: r.Name}
}

// Invitation is an agent, and the credential with which it joins.
type Invitation struct {
	Agent
	Mailbox, Token string
}

// Register makes a pull-mode SveltosCluster, unless it exists, and invites its
// agent. Earlier invitations stay valid.
func Register(ctx context.Context, c client.Client, registration Registration) (Invitation, error) {
	if err := registration.validate(); err != nil {
		return Invitation{}, err
	}
	agent, err := readAgent(ctx, c, registration.Namespace, registration.Name)
	if err != nil {
		return Invitation{}, err
	}
	cluster, err := ensureCluster(ctx, c, registration)
	if err != nil {
		return Invitation{}, fmt.Errorf("registering cluster %s/%s: %w", registration.Namespace, registration.Name, err)
	}
	return invite(ctx, c, agent, cluster)
}

// Invite invites the agent of a cluster that exists, whatever its mode.
func Invite(ctx context.Context, c client.Client, cluster *libv1.SveltosCluster) (Invitation, error) {
	agent, err := readAgent(ctx, c, cluster.Namespace, cluster.Name)
	if err != nil {
		return Invitation{}, err
	}
	return invite(ctx, c, agent, cluster)
}

// EnterPullMode has the hub stop serving an agentless cluster, so that its agent takes over.
func EnterPullMode(ctx context.Context, c client.Client, cluster *libv1.SveltosCluster) error {
	before := cluster.DeepCopy()
	cluster.Spec.PullMode = true
	if err := c.Patch(ctx, cluster, client.MergeFrom(before), client.FieldOwner(FieldOwner)); err != nil {
		return fmt.Errorf("setting spec.pullMode of cluster %s/%s: %w", cluster.Namespace, cluster.Name, err)
	}
	return nil
}

// Deregister deletes a cluster and revokes its credentials, with no need for the hub's program.
func Deregister(ctx context.Context, c client.Client, cluster *libv1.SveltosCluster) error {
	// The cluster goes first, or a running hub would make its mailbox again.
	if err := c.Delete(ctx, cluster, client.Preconditions{UID: &cluster.UID}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting cluster %s/%s: %w", cluster.Namespace, cluster.Name, err)
	}
	if err := mailbox.Delete(ctx, c, mailbox.Name(cluster)); err != nil {
		return fmt.Errorf("the cluster is deleted, but its credentials may work until capstan-hub revokes them: %w", err)
	}
	return nil
}

// readAgent returns the agent of a SveltosCluster, which need not exist yet.
func readAgent(ctx context.Context, c client.Reader, namespace, name string) (Agent, error) {
	id := fleet.ClusterID{Type: configv1.ClusterTypeSveltos, Namespace: namespace, Name: name}
	sources, err := ReadAgentSources(ctx, c, id)
	if err != nil {
		return Agent{}, err
	}
	return NewAgent(ctx, sources, &fleet.Cluster{ID: id})
}

func invite(ctx context.Context, c client.Client, agent Agent, cluster *libv1.SveltosCluster) (Invitation, error) {
	token, err := mailbox.Register(ctx, c, cluster)
	if err != nil {
		return Invitation{}, err
	}
	return Invitation{Agent: agent, Mailbox: mailbox.Name(cluster), Token: token}, nil
}

// validate runs before any write, so that a bad name leaves no namespace behind.
func (r Registration) validate() error {
	if problems := validation.IsDNS1123Subdomain(r.Name); len(problems) > 0 {
		return fmt.Errorf("invalid cluster name %q: %s", r.Name, strings.Join(problems, "; "))
	}
	if problems := validation.IsDNS1123Label(r.Namespace); len(problems) > 0 {
		return fmt.Errorf("invalid namespace %q: %s", r.Namespace, strings.Join(problems, "; "))
	}
	return nil
}

func ensureCluster(ctx context.Context, c client.Client, registration Registration) (*libv1.SveltosCluster, error) {
	cluster := &libv1.SveltosCluster{}
	err := c.Get(ctx, registration.Key(), cluster)
	switch {
	case apierrors.IsNotFound(err):
		return createCluster(ctx, c, registration)
	case err != nil:
		return nil, err
	case !cluster.DeletionTimestamp.IsZero():
		return nil, errors.New("it is being deleted; register it again once it is gone")
	case !cluster.Spec.PullMode:
		return nil, errors.New(`it exists and is not in pull mode; move it there with "capstanctl convert cluster", or choose another name`)
	}
	before := cluster.DeepCopy()
	cluster.Labels = labels.Merge(cluster.Labels, registration.Labels)
	return cluster, c.Patch(ctx, cluster, client.MergeFrom(before), client.FieldOwner(FieldOwner))
}

func createCluster(ctx context.Context, c client.Client, registration Registration) (*libv1.SveltosCluster, error) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: registration.Namespace}}
	if err := c.Create(ctx, namespace, client.FieldOwner(FieldOwner)); client.IgnoreAlreadyExists(err) != nil {
		return nil, err
	}
	cluster := &libv1.SveltosCluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: registration.Namespace, Name: registration.Name, Labels: registration.Labels},
		Spec:       libv1.SveltosClusterSpec{PullMode: true},
	}
	return cluster, c.Create(ctx, cluster, client.FieldOwner(FieldOwner))
}
