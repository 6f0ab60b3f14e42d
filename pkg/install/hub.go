package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/manifests"
)

const (
	fieldOwner = "capstanctl"
	crdKind    = "CustomResourceDefinition"
)

// Hub installs or upgrades Capstan, and returns once its kinds are served. An
// empty image keeps the recorded one. It returns the settings now in force.
func Hub(ctx context.Context, c client.Client, settings Settings) (Settings, error) {
	if err := settings.validate(); err != nil {
		return Settings{}, err
	}
	recorded, err := ReadSettings(ctx, c)
	if err != nil && !errors.Is(err, ErrNotInstalled) {
		return Settings{}, err
	}
	settings.Image, settings.RestoreConfirmedAt = cmp.Or(settings.Image, recorded.Image), recorded.RestoreConfirmedAt

	objects, err := assemble(manifests.Hub, settings.Image, settings.configMap())
	if err != nil {
		return Settings{}, err
	}
	crds := crdNames(objects)
	if err := refuseForeignCRDs(ctx, c, crds); err != nil {
		return Settings{}, err
	}
	if err := apply(ctx, c, fieldOwner, objects); err != nil {
		return Settings{}, err
	}
	for _, name := range crds {
		if err := awaitServed(ctx, c, name); err != nil {
			return Settings{}, err
		}
	}
	return settings, nil
}

func crdNames(objects []*unstructured.Unstructured) []string {
	var names []string
	for _, object := range objects {
		if object.GetKind() == crdKind {
			names = append(names, object.GetName())
		}
	}
	return names
}

// refuseForeignCRDs protects a Sveltos installation, whose profiles Capstan
// would otherwise start acting on beside it.
func refuseForeignCRDs(ctx context.Context, c client.Reader, names []string) error {
	var foreign []string
	for _, name := range names {
		var crd apiextensionsv1.CustomResourceDefinition
		switch err := c.Get(ctx, client.ObjectKey{Name: name}, &crd); {
		case apierrors.IsNotFound(err):
		case err != nil:
			return fmt.Errorf("reading CRD %s: %w", name, err)
		case crd.Labels[partOfLabel] != partOfValue:
			foreign = append(foreign, name)
		}
	}
	if len(foreign) > 0 {
		return fmt.Errorf("nothing was changed, because Capstan did not install these CRDs (they lack the label %s=%s): %s; "+
			"Capstan and Sveltos cannot share a hub", partOfLabel, partOfValue, strings.Join(foreign, ", "))
	}
	return nil
}
