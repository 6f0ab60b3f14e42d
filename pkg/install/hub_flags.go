package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/pkg/mailbox"
)

// hubFlagsAnnotation, on the hub's settings, holds the hubFlags of a Deployment that has been deleted.
const hubFlagsAnnotation = "capstan.dev/hub-flags"

// hubFlags holds the arguments of each of the hub's containers.
type hubFlags map[string][]string

// keepHubFlags gives the hub's Deployment the arguments of the one that is, or was last, installed.
// They are one field to the API server, so an upgrade would otherwise drop a flag that guards tenants.
func keepHubFlags(ctx context.Context, c client.Reader, objects []*unstructured.Unstructured) error {
	flags, err := readHubFlags(ctx, c)
	if err != nil {
		return err
	}
	for _, object := range objects {
		if object.GetKind() != "Deployment" {
			continue
		}
		err := editContainers(object, func(container map[string]any) error {
			name, _ := container["name"].(string)
			if args, known := flags[name]; known {
				return unstructured.SetNestedStringSlice(container, args, "args")
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// RememberHubFlags is called before the hub's Deployment is deleted, so that the next one gets its arguments.
func RememberHubFlags(ctx context.Context, c client.Client) error {
	flags, err := readHubFlags(ctx, c)
	if err != nil || flags == nil {
		return err
	}
	stored, err := readSettingsMap(ctx, c)
	if err != nil {
		return ignoreNotInstalled(err)
	}
	encoded, err := json.Marshal(flags)
	if err != nil {
		return err
	}
	patch := client.MergeFrom(stored.DeepCopy())
	metav1.SetMetaDataAnnotation(&stored.ObjectMeta, hubFlagsAnnotation, string(encoded))
	if err := c.Patch(ctx, stored, patch); err != nil {
		return fmt.Errorf("recording the hub's flags: %w", err)
	}
	return nil
}

func readHubFlags(ctx context.Context, c client.Reader) (flags hubFlags, _ error) {
	var installed appsv1.Deployment
	switch err := c.Get(ctx, client.ObjectKey{Namespace: mailbox.SystemNamespace, Name: hubDeployment}, &installed); {
	case err == nil:
		flags = hubFlags{}
		for _, container := range installed.Spec.Template.Spec.Containers {
			flags[container.Name] = container.Args
		}
		return flags, nil
	case !apierrors.IsNotFound(err):
		return nil, fmt.Errorf("reading the hub's Deployment: %w", err)
	}

	stored, err := readSettingsMap(ctx, c)
	if err != nil || stored.Annotations[hubFlagsAnnotation] == "" {
		return nil, ignoreNotInstalled(err)
	}
	if err := json.Unmarshal([]byte(stored.Annotations[hubFlagsAnnotation]), &flags); err != nil {
		return nil, fmt.Errorf("reading the annotation %s of ConfigMap %s: %w", hubFlagsAnnotation, client.ObjectKeyFromObject(stored), err)
	}
	return flags, nil
}

func ignoreNotInstalled(err error) error {
	if errors.Is(err, ErrNotInstalled) {
		return nil
	}
	return err
}
