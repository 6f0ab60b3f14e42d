package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/manifests"
)

const (
	// FieldOwner is the name under which capstanctl writes.
	FieldOwner = "capstanctl"
	crdKind    = "CustomResourceDefinition"
)

// Hub installs or upgrades Capstan, and returns once its kinds are served. An
// empty image keeps the recorded one, and the hub keeps its flags. It returns
// the settings now in force. CRDs of Sveltos must have been taken over first.
func Hub(ctx context.Context, c client.Client, settings Settings) (Settings, error) {
	if err := settings.Validate(); err != nil {
		return Settings{}, err
	}
	recorded, err := ReadSettings(ctx, c)
	if err != nil && !errors.Is(err, ErrNotInstalled) {
		return Settings{}, err
	}
	settings.Image, settings.RestoreConfirmedAt = cmp.Or(settings.Image, recorded.Image), recorded.RestoreConfirmedAt

	objects, err := hubObjects(ctx, c, settings.Image, settings.configMap())
	if err != nil {
		return Settings{}, err
	}
	return settings, applyHub(ctx, c, objects)
}

func hubObjects(ctx context.Context, c client.Reader, image string, extras ...runtime.Object) ([]*unstructured.Unstructured, error) {
	objects, err := assemble(manifests.Hub, image, extras...)
	if err != nil {
		return nil, err
	}
	return objects, keepHubFlags(ctx, c, objects)
}

func applyHub(ctx context.Context, c client.Client, objects []*unstructured.Unstructured) error {
	crds := crdNames(objects)
	if err := apply(ctx, c, FieldOwner, objects); err != nil {
		return err
	}
	for _, name := range crds {
		if err := awaitServed(ctx, c, name); err != nil {
			return err
		}
	}
	return nil
}

// CRDs returns Capstan's CRDs by name, as Hub installs them.
func CRDs() (map[string]*apiextensionsv1.CustomResourceDefinition, error) {
	objects, err := assemble(manifests.Hub, "")
	if err != nil {
		return nil, err
	}
	crds := map[string]*apiextensionsv1.CustomResourceDefinition{}
	for _, object := range objects {
		if object.GetKind() != crdKind {
			continue
		}
		crd := &apiextensionsv1.CustomResourceDefinition{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, crd); err != nil {
			return nil, fmt.Errorf("embedded CRD %s: %w", object.GetName(), err)
		}
		crds[crd.Name] = crd
	}
	return crds, nil
}

// IsInstalled reports whether Capstan has installed an object.
func IsInstalled(object metav1.Object) bool { return object.GetLabels()[partOfLabel] == partOfValue }

func crdNames(objects []*unstructured.Unstructured) []string {
	var names []string
	for _, object := range objects {
		if object.GetKind() == crdKind {
			names = append(names, object.GetName())
		}
	}
	return names
}
