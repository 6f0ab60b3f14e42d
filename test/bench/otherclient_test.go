package bench

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"capstan.dev/capstan/pkg/task"
	"capstan.dev/capstan/test/sandbox"
)

const otherClientName = "other-client"

// otherClient is some other controller on the hub. As a ServiceAccount it has the agents' own priority with the API server.
type otherClient struct {
	core rest.Interface
}

func newOtherClient(ctx context.Context, hub *sandbox.Cluster) (otherClient, error) {
	name := metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: otherClientName}
	if err := errors.Join(
		hub.Create(ctx, &corev1.ServiceAccount{ObjectMeta: name}),
		hub.Create(ctx, &rbacv1.Role{ObjectMeta: name, Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{""}, Resources: []string{"serviceaccounts"}, Verbs: []string{"get"}},
		}}),
		hub.Create(ctx, &rbacv1.RoleBinding{
			ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name.Name},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: name.Namespace, Name: name.Name}},
		}),
	); err != nil {
		return otherClient{}, err
	}
	token, err := hub.Token(ctx, name.Namespace, name.Name)
	if err != nil {
		return otherClient{}, err
	}
	core, err := corev1client.NewForConfig(hub.ConfigWithToken(token))
	if err != nil {
		return otherClient{}, err
	}
	c := otherClient{core.RESTClient()}
	// The right takes a moment to reach the authorizer.
	return c, wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		return c.read(ctx) == nil, nil
	})
}

// read does not try again, which would hide a refusal.
func (c otherClient) read(ctx context.Context) error {
	return c.core.Get().Namespace(metav1.NamespaceDefault).Resource("serviceaccounts").Name(otherClientName).MaxRetries(0).Do(ctx).Error()
}

// during times one read after another for as long as some work takes. A read that fails is an error.
func (c otherClient) during(ctx context.Context, work func() error) (samples []time.Duration, readErr error) {
	stop := task.Start(ctx, func(working context.Context) {
		for more := true; more && readErr == nil; more = task.Pause(working, 50*time.Millisecond) {
			start := time.Now()
			if err := c.read(ctx); err != nil {
				readErr = fmt.Errorf("another client's read: %w", err)
			}
			samples = append(samples, time.Since(start))
		}
	})
	err := work()
	stop()
	return samples, errors.Join(err, readErr)
}
