// Package takeover prepares a hub that Sveltos has run for Capstan, in place.
//
// A Survey reads and changes nothing. Carrying it out touches only what Sveltos
// derived from the users' objects, so it can be interrupted and repeated.
package takeover

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/install"
)

const (
	domain   = "projectsveltos.io"
	pageSize = 250
)

// Survey is what Sveltos has left on a hub.
type Survey struct {
	// Kinds are those that Sveltos defined. There are none once Capstan has taken over.
	Kinds []Kind

	// Controllers names the workloads of Sveltos that still run.
	Controllers []string

	Notes []Note
}

// Kind is one of Sveltos's CRDs, with its objects.
type Kind struct {
	definition *apiextensionsv1.CustomResourceDefinition
	objects    []metav1.PartialObjectMetadata

	// successor is Capstan's CRD of the same name, or nil.
	successor *apiextensionsv1.CustomResourceDefinition
}

// Name returns the kind's name, such as ClusterProfile.
func (k Kind) Name() string { return k.definition.Spec.Names.Kind }

// Count returns the number of its objects.
func (k Kind) Count() int { return len(k.objects) }

// Implemented reports whether Capstan has the kind too.
func (k Kind) Implemented() bool { return k.successor != nil }

// Derived reports whether the objects are a controller's work, which Capstan makes anew. One that vanishes orders nothing.
func (k Kind) Derived() bool {
	return slices.Contains([]string{"ClusterSummary", "ClusterConfiguration", "ClusterReport"}, k.Name())
}

// Inspect surveys a hub.
func Inspect(ctx context.Context, c client.Reader) (*Survey, error) {
	kinds, err := foreignKinds(ctx, c)
	if err != nil {
		return nil, err
	}
	survey := &Survey{}
	// Kinds that Capstan does not have stay on the hub for good, and alone they are no sign of work to do.
	if slices.ContainsFunc(kinds, Kind.Implemented) {
		survey.Kinds = kinds
	}
	for i := range survey.Kinds {
		if err := survey.read(ctx, c, &survey.Kinds[i]); err != nil {
			return nil, err
		}
	}
	survey.Notes = fold(survey.Notes)
	survey.Controllers, err = runningControllers(ctx, c, len(survey.Kinds) > 0)
	return survey, err
}

func foreignKinds(ctx context.Context, c client.Reader) ([]Kind, error) {
	ours, err := install.CRDs()
	if err != nil {
		return nil, err
	}
	// A hub can have hundreds of megabytes of other CRDs.
	listed := fleet.MetadataList(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	if err := c.List(ctx, listed); err != nil {
		return nil, fmt.Errorf("listing CRDs: %w", err)
	}
	var kinds []Kind
	for _, item := range listed.Items {
		if !strings.HasSuffix(item.Name, "."+domain) || install.IsInstalled(&item) {
			continue
		}
		kind := Kind{definition: &apiextensionsv1.CustomResourceDefinition{}, successor: ours[item.Name]}
		if err := c.Get(ctx, client.ObjectKey{Name: item.Name}, kind.definition); err != nil {
			return nil, fmt.Errorf("reading CRD %s: %w", item.Name, err)
		}
		kinds = append(kinds, kind)
	}
	return kinds, nil
}

// read lists and reviews a kind's objects in the version that is stored, which needs no
// conversion webhook. It keeps little of each, since a fleet has summaries by the ten thousand.
func (s *Survey) read(ctx context.Context, c client.Reader, kind *Kind) error {
	crd, obstacles := kind.definition, kind.obstacles()
	s.Notes = append(s.Notes, obstacles...)
	for next := ""; ; {
		page := &unstructured.UnstructuredList{}
		page.SetGroupVersionKind(schema.GroupVersionKind{Group: crd.Spec.Group, Version: storageVersion(crd), Kind: kind.Name() + "List"})
		if err := c.List(ctx, page, client.Limit(pageSize), client.Continue(next)); err != nil {
			return fmt.Errorf("listing Sveltos's %s: %w", crd.Name, err)
		}
		for _, object := range page.Items {
			if kind.Implemented() && len(obstacles) == 0 {
				s.Notes = append(s.Notes, notesOn(&object)...)
			}
			kind.objects = append(kind.objects, metav1.PartialObjectMetadata{
				TypeMeta:   metav1.TypeMeta{APIVersion: object.GetAPIVersion(), Kind: object.GetKind()},
				ObjectMeta: metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: object.GetName(), Finalizers: object.GetFinalizers()},
			})
		}
		if next = page.GetContinue(); next == "" {
			return nil
		}
	}
}

func storageVersion(crd *apiextensionsv1.CustomResourceDefinition) string {
	version, _ := apihelpers.GetCRDStorageVersion(crd) // The API server accepts no CRD without one.
	return version
}

func nameOf(object client.Object) string {
	return object.GetObjectKind().GroupVersionKind().Kind + " " + strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")
}
