package install

import (
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/selfupdate"
)

const hubDeployment = "capstan-hub"

// AwaitHub returns once the hub's current pods are available and no older one is left.
func AwaitHub(ctx context.Context, c client.Reader) error {
	return awaitDeployment(ctx, c, hubDeployment)
}

func awaitDeployment(ctx context.Context, c client.Reader, name string) error {
	key := client.ObjectKey{Namespace: mailbox.SystemNamespace, Name: name}
	return Await(ctx, "Deployment "+key.String(), 500*time.Millisecond, func(ctx context.Context) error {
		var deployment appsv1.Deployment
		if err := c.Get(ctx, key, &deployment); err != nil {
			return err
		}
		return selfupdate.CheckRollout(&deployment)
	})
}

// awaitServed asks discovery too, which trails the Established condition and
// is what the user's next kubectl command will go by.
func awaitServed(ctx context.Context, c client.Client, name string) error {
	return Await(ctx, "CRD "+name, 100*time.Millisecond, func(ctx context.Context) error {
		var crd apiextensionsv1.CustomResourceDefinition
		if err := c.Get(ctx, client.ObjectKey{Name: name}, &crd); err != nil {
			return err
		}
		if !crd.DeletionTimestamp.IsZero() {
			return errors.New("it is being deleted")
		}
		if !apihelpers.IsCRDConditionTrue(&crd, apiextensionsv1.Established) {
			return errors.New("it is not established")
		}
		kind := schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}
		for _, version := range crd.Spec.Versions {
			if _, err := c.RESTMapper().RESTMapping(kind, version.Name); err != nil && version.Served {
				return fmt.Errorf("discovery does not list %s: %s", version.Name, err.Error())
			}
		}
		return nil
	})
}

// Await repeats check until it passes. When the context ends first, the error
// says what was last in the way.
func Await(ctx context.Context, what string, interval time.Duration, check func(context.Context) error) error {
	var obstacle error
	err := wait.PollUntilContextCancel(ctx, interval, true, func(ctx context.Context) (bool, error) {
		err := check(ctx)
		if ctx.Err() == nil || obstacle == nil {
			obstacle = err
		}
		return err == nil, nil
	})
	if err != nil {
		return fmt.Errorf("gave up waiting for %s: %w", what, obstacle)
	}
	return nil
}
