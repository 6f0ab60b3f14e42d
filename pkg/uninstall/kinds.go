package uninstall

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/install"
)

// finalizerPatience is how long others have to take their finalizers off. That is not the hub's to do.
const finalizerPatience = 30 * time.Second

// deleteKinds begins with the profiles. A hub that nobody knew of leaves the add-ons of those that go
// with their CRD, but would withdraw those of a profile that went with its promotion.
func deleteKinds(ctx context.Context, c client.Client, crds []install.Part) error {
	isOfProfiles := func(crd install.Part) bool {
		return crd.Live.Name == clusterProfilesCRD || crd.Live.Name == profilesCRD
	}
	first := slices.DeleteFunc(slices.Clone(crds), func(crd install.Part) bool { return !isOfProfiles(crd) })
	for _, stage := range [][]install.Part{first, slices.DeleteFunc(slices.Clone(crds), isOfProfiles)} {
		if err := deleteParts(ctx, c, stage); err != nil {
			return err
		}
		for _, crd := range stage {
			if err := awaitGone(ctx, c, crd.Live.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

func awaitGone(ctx context.Context, c client.Reader, name string) error {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	var patience *time.Timer
	return install.Await(ctx, "CRD "+name+" to go", pollInterval, func(ctx context.Context) error {
		var crd apiextensionsv1.CustomResourceDefinition
		if err := c.Get(ctx, client.ObjectKey{Name: name}, &crd); err != nil {
			return client.IgnoreNotFound(err)
		}
		left := fleet.MetadataList(schema.GroupVersionKind{Group: crd.Spec.Group, Version: crd.Status.StoredVersions[0], Kind: crd.Spec.Names.Kind})
		if err := c.List(ctx, left, client.Limit(pageSize)); fleet.IgnoreMissingKind(err) != nil {
			return err
		}
		for _, object := range left.Items {
			if len(object.Finalizers) == 0 {
				continue
			}
			if patience == nil {
				patience = time.AfterFunc(finalizerPatience, giveUp)
			}
			return fmt.Errorf("%s %s is held by the finalizers %v\nHave their owner release it, and run this command again.",
				crd.Spec.Names.Kind, strings.TrimPrefix(client.ObjectKeyFromObject(&object).String(), "/"), object.Finalizers)
		}
		return errors.New("the API server is still deleting its objects")
	})
}
