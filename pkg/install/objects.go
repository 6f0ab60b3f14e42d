package install

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"capstan.dev/capstan/pkg/manifest"
)

// Every installed object carries this label, which tells our CRDs from
// Sveltos's of the same names.
const (
	partOfLabel = "app.kubernetes.io/part-of"
	partOfValue = "capstan"
)

// assemble returns embedded manifests and more objects, in the order to apply them.
func assemble(files fs.FS, image string, extras ...runtime.Object) ([]*unstructured.Unstructured, error) {
	objects, err := parseFiles(files)
	if err != nil {
		return nil, err
	}
	for _, extra := range extras {
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(extra)
		if err != nil {
			return nil, err
		}
		delete(fields, "status")
		objects = append(objects, &unstructured.Unstructured{Object: fields})
	}

	for _, object := range objects {
		object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{partOfLabel: partOfValue}))
		if object.GetKind() == "Deployment" && image != "" {
			err := editContainers(object, func(container map[string]any) error {
				return unstructured.SetNestedField(container, image, "image")
			})
			if err != nil {
				return nil, err
			}
		}
	}
	slices.SortStableFunc(objects, func(a, b *unstructured.Unstructured) int {
		return cmp.Compare(manifest.Rank(a.GroupVersionKind().GroupKind()), manifest.Rank(b.GroupVersionKind().GroupKind()))
	})
	return objects, nil
}

func parseFiles(files fs.FS) ([]*unstructured.Unstructured, error) {
	names, err := fs.Glob(files, "*/*.yaml")
	if err != nil {
		return nil, err
	}
	var objects []*unstructured.Unstructured
	for _, name := range names {
		data, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, err
		}
		documents, err := manifest.Parse(data)
		if err != nil {
			return nil, fmt.Errorf("embedded manifest %s: %w", name, err)
		}
		for _, document := range documents {
			objects = append(objects, document.Object)
		}
	}
	return objects, nil
}

func editContainers(deployment *unstructured.Unstructured, edit func(container map[string]any) error) error {
	path := []string{"spec", "template", "spec", "containers"}
	containers, _, err := unstructured.NestedSlice(deployment.Object, path...)
	if err != nil {
		return err
	}
	for _, container := range containers {
		if err := edit(container.(map[string]any)); err != nil {
			return err
		}
	}
	return unstructured.SetNestedSlice(deployment.Object, containers, path...)
}

func apply(ctx context.Context, c client.Client, owner string, objects []*unstructured.Unstructured) error {
	for _, object := range objects {
		err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner(owner), client.ForceOwnership)
		if err != nil {
			return fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

func toYAML(objects []*unstructured.Unstructured) ([]byte, error) {
	documents := make([][]byte, len(objects))
	for i, object := range objects {
		var err error
		if documents[i], err = yaml.Marshal(object.Object); err != nil {
			return nil, err
		}
	}
	return bytes.Join(documents, []byte("---\n")), nil
}
